"""Recorded tests as named functions. Short ones that differ only in their values share a parametrized table."""

import ast
import builtins
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from keyword import iskeyword

from casewright.chains.unit.behaviours import parameters_of, result_in_words
from casewright.chains.unit.titles import titles
from casewright.explorer.syntax import replace_in_place
from casewright.naming import Names, function, identifier
from casewright.sources.python import Module

FIXTURES = ("clock", "tmp_path", "capsys")
_CONSTANT_NAMES = {
    "dt",
    "Decimal",
    "Fraction",
    "UUID",
    "Path",
    "float",
    "set",
    "frozenset",
    "complex",
    "range",
}
_FOR_BUILTINS = {"dict": "mapping", "list": "items", "set": "members"}
_MOST_STATEMENTS, _MOST_COLUMNS = 4, 5
_RUN = re.compile(r"(.)\1{19,}", re.DOTALL)


@dataclass
class Recorded:
    lines: list[str]
    calls: list[str] = field(default_factory=list)  # qualified names, in order
    documented: bool = False
    clock: bool = False
    changes: list[str] = field(default_factory=list)
    title: str = ""  # given by a framework
    deeds: list[str] = field(default_factory=list)  # what extensions saw it do, or did to it
    arcs: list[int] = field(default_factory=list)
    last_arcs: list[int] = field(default_factory=list)  # those that only its last step takes
    held_before: list[str] = field(default_factory=list)  # claims that were true before its last step
    last_calls: int = 0  # how many of the calls that step makes


def fixtures_of(lines: list[str], clock: bool) -> list[str]:
    names = {node.id for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)}
    return [name for name in FIXTURES if name in names or (clock and name == "clock")]


def functions(tests: list[Recorded], module: Module, names: Names) -> Iterator[str]:
    tidy = (replace(test, lines=_tidied(test.lines, {*module.definitions, *FIXTURES})) for test in tests)
    groups = _groups({tuple(test.lines): test for test in tidy}.values(), module)
    for group, title in zip(groups, titles([[*group] for group in groups], module, names.taken), strict=True):
        name, first = names.claim(identifier(f"test {title}")), group[0]
        fixtures = fixtures_of(first.lines, any(test.clock for test in group))
        columns, lines = _table(group, module)
        rows = ", ".join(f"({', '.join(cells)})" for cells in zip(*columns.values(), strict=True))
        heading = tuple(columns) if len(columns) > 1 else next(iter(columns), None)
        marks = [f"@pytest.mark.parametrize({heading!r}, [{rows}])"] if columns else []
        yield _with_runs_folded(function(name, [*columns, *fixtures], lines, marks))


def _groups(tests: Iterable[Recorded], module: Module) -> list[list[Recorded]]:
    alike: dict[object, list[Recorded]] = {}
    for test in tests:
        tree = ast.parse("\n".join(test.lines))
        last = tree.body[-1]
        claim = last.test if isinstance(last, ast.Assert) else None
        # That is another behaviour, with a name of its own.
        passes_through = isinstance(claim, ast.Compare) and result_in_words(claim) == "input unchanged"
        for _, cell in list(_cells(tree, module)):
            replace_in_place(cell, "_")
        _number_variables(tree)
        _make_positional(tree, module)
        is_short = len(tree.body) <= _MOST_STATEMENTS and not test.title
        alike.setdefault((ast.dump(tree), passes_through, *test.calls) if is_short else id(test), []).append(
            test
        )
    groups = []
    for group in alike.values():
        groups += [group] if len(_table(group, module)[0]) <= _MOST_COLUMNS else [[test] for test in group]
    return groups


def _number_variables(tree: ast.Module) -> None:
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    made = list(dict.fromkeys(node.id for node in nodes if isinstance(node.ctx, ast.Store)))
    for node in nodes:
        node.id = f"_{made.index(node.id)}" if node.id in made else node.id


def _make_positional(tree: ast.Module, module: Module) -> None:
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        following = _parameters(ast.unparse(call.func).rpartition(".")[2], module)[len(call.args) :]
        while following and call.keywords and call.keywords[0].arg == following.pop(0):
            call.args.append(call.keywords.pop(0).value)


def _parameters(name: str, module: Module) -> list[str]:
    known = module.definitions.items()
    fitting = (it for full, it in known if full.removesuffix(".__init__").rpartition(".")[2] == name)
    return parameters_of(next(fitting, None))


def _cells(node: ast.AST, module: Module) -> Iterator[tuple[str, ast.expr]]:
    """The values that may differ from row to row, each with a name for its column."""
    named: dict[ast.AST, str] = {}
    match node:
        case ast.Call(func=ast.Attribute(attr="raises")):
            return  # another error is another behaviour
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            parameters = itertools.chain(_parameters(name, module), itertools.repeat("value"))
            named = dict(zip(node.args, parameters, strict=False))
        case ast.keyword(arg=str(name), value=value):
            named = {value: name}
        case ast.Assert(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[expected])):
            yield from _cells(left, module)
            if is_constant(expected):
                yield f"expected_{left.attr}" if isinstance(left, ast.Attribute) else "expected", expected
            return
        case ast.Compare(ops=[sign], comparators=[other]) if not isinstance(sign, ast.Is):
            named = {other: "other"}
        case ast.Subscript(slice=key):
            named = {key: "key"}
    for child in ast.iter_child_nodes(node):
        if child in named and isinstance(child, ast.expr) and is_constant(child):
            yield named[child], child
        else:
            yield from _cells(child, module)


def is_constant(value: ast.expr) -> bool:
    parts = list(ast.walk(value))
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    return names <= {*_CONSTANT_NAMES, "pytest"} and not any(
        isinstance(part, ast.Lambda | ast.Starred | ast.Slice) for part in parts
    )


def _table(group: list[Recorded], module: Module) -> tuple[dict[str, list[str]], list[str]]:
    """The columns and the body. What is the same in every row stays in the body."""
    trees = [ast.parse("\n".join(test.lines)) for test in group]
    used = (node.id for node in ast.walk(trees[0]) if isinstance(node, ast.Name))
    taken = {*used, "pytest", "request", *FIXTURES}
    columns: dict[str, list[str]] = {}
    for cells in zip(*(list(_cells(tree, module)) for tree in trees), strict=True):
        sources, (name, first) = [ast.unparse(cell) for _, cell in cells], cells[0]
        if len(set(sources)) > 1:
            name = _free(
                name,
                taken,
                (name, f"{name}_text" if sources[0][0] in "'\"" else f"{name}_value", f"other_{name}"),
            )
            columns[name] = sources
            replace_in_place(first, name)
    return columns, list(map(ast.unparse, trees[0].body))


def _free(name: str, taken: set[str], options: Iterable[str]) -> str:
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    found = next(it for it in itertools.chain(options, numbered) if it not in taken and not iskeyword(it))
    taken.add(found)
    return found


def _tidied(lines: list[str], taken: set[str]) -> list[str]:
    """Shrinking leaves variables that nothing reads, and `cache_3` where there is no `cache`."""
    tree = ast.parse("\n".join(lines))
    read = {it.id for it in ast.walk(tree) if isinstance(it, ast.Name) and not isinstance(it.ctx, ast.Store)}
    for index, statement in enumerate(tree.body):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as call) if name not in read:
                # The variable may be what keeps the object alive.
                if not ast.unparse(call.func).rpartition(".")[2][:1].isupper():
                    tree.body[index] = ast.Expr(call)
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    acts = [ast.unparse(it) for it in tree.body if not isinstance(it, ast.Assert)]
    derived = re.match(r"(\w+) = [a-z_]+\.", acts[-1]) if acts else None
    made_last = derived[1] if derived else ""
    taken = {*taken, *(node.id for node in nodes), *dir(builtins), "request"}
    for old in dict.fromkeys(node.id for node in nodes if isinstance(node.ctx, ast.Store)):
        if (stem := re.sub(r"_\d+$", "", old)) != old:
            stem = _FOR_BUILTINS.get(stem, stem)
            new = _free(
                stem, taken, (stem, "result" if old == made_last else stem, f"other_{stem}", f"third_{stem}")
            )
            for node in nodes:
                node.id = new if node.id == old else node.id
    return list(map(ast.unparse, tree.body))


def _with_runs_folded(source: str) -> str:
    """`"a" * 256` says what 256 letters do not."""
    tree = ast.parse(source)
    strings = [it for it in ast.walk(tree) if isinstance(it, ast.Constant) and isinstance(it.value, str)]
    if any(isinstance(it, ast.JoinedStr) for it in ast.walk(tree)):
        return source
    for node in strings:
        text = str(node.value)
        if run := _RUN.search(text):
            head, tail = text[: run.start()], text[run.end() :]
            parts = [head and repr(head), f"{run[1]!r} * {len(run[0])}", tail and repr(tail)]
            replace_in_place(node, " + ".join(filter(None, parts)))
    return ast.unparse(tree)
