"""Recorded tests as named functions, with calls of the same shape in one parametrized table."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from keyword import iskeyword

from casewright.naming import Names, function, identifier, words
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
    "pytest",
    "complex",
    "range",
}
_OPERATIONS = {
    "init": "",
    "getitem": "lookup",
    "setitem": "assignment",
    "delitem": "deletion",
    "iter": "iteration",
}


@dataclass
class Recorded:
    lines: list[str]
    calls: list[str] = field(default_factory=list)  # qualified names, in order
    documented: bool = False
    clock: bool = False
    changes: list[str] = field(default_factory=list)


@dataclass
class _Row:
    call: ast.Call
    check: str  # "==", "is", or the exception
    expected: str
    around: str = "{}"  # as in list({})


def fixtures_of(lines: list[str], clock: bool) -> list[str]:
    names = {node.id for node in ast.walk(ast.parse("\n".join(lines))) if isinstance(node, ast.Name)}
    return [name for name in FIXTURES if name in names or (clock and name == "clock")]


def functions(tests: list[Recorded], module: Module, names: Names) -> Iterator[str]:
    groups: dict[object, list[tuple[Recorded, _Row | None]]] = {}
    for test in tests:
        row = _row(test)
        shape = row and (
            row.around,
            ast.unparse(row.call.func),
            len(row.call.args),
            *(k.arg for k in row.call.keywords),
        )
        groups.setdefault(
            (shape, row.check, bool(row.expected), test.documented) if row else id(test), []
        ).append((test, row))
    usual = Counter(keyword for test in tests for keyword in _keywords(test))
    for group in groups.values():
        first, rows = group[0][0], [row for _, row in group if row]
        name = names.claim(identifier(f"test {_title(first, rows, usual)}"))
        fixtures = fixtures_of(first.lines, any(test.clock for test, _ in group))
        yield (
            _table(name, rows, fixtures, _parameters(first, module))
            if len(group) > 1
            else function(name, fixtures, _renumbered(first.lines, {*module.definitions, *FIXTURES}))
        )


def _row(test: Recorded) -> _Row | None:
    """The test as a table row, if it is one call with constant arguments."""
    match ast.parse("\n".join(test.lines)).body:
        case [ast.Assert(test=ast.Compare(left=ast.Call() as call, ops=[sign], comparators=[expected]))]:
            row, values = (
                _Row(call, "is" if isinstance(sign, ast.Is) else "==", ast.unparse(expected)),
                [expected],
            )
        case [
            ast.With(
                items=[ast.withitem(context_expr=ast.Call() as raises)], body=[ast.Expr(ast.Call() as call)]
            )
        ] if ast.unparse(raises.func) == "pytest.raises":
            row, values = (
                _Row(
                    call, ast.unparse(raises.args[0]), "".join(ast.unparse(k.value) for k in raises.keywords)
                ),
                [],
            )
        case _:
            return None
    while (inner := _only_call_in(call)) and re.fullmatch(r"[\w.]+", ast.unparse(call.func)):
        row.around = row.around.format(f"{ast.unparse(call.func)}({{}})")
        row.call = call = inner
    values += [*call.args, *(keyword.value for keyword in call.keywords)]
    parts = [part for value in values for part in ast.walk(value)]
    constant = all(part.id in _CONSTANT_NAMES for part in parts if isinstance(part, ast.Name))
    plain = not any(isinstance(part, ast.Lambda | ast.Starred) for part in parts) and all(
        k.arg for k in call.keywords
    )
    return (
        row
        if constant
        and plain
        and (call.args or call.keywords)
        and re.fullmatch(r"[\w.]+", ast.unparse(call.func))
        else None
    )


def _only_call_in(call: ast.Call) -> ast.Call | None:
    match call:
        case ast.Call(args=[ast.Call() as inner], keywords=[]):
            return None if ast.unparse(inner.func).partition(".")[0] in _CONSTANT_NAMES else inner
    return None


def _parameters(test: Recorded, module: Module) -> list[str]:
    name = test.calls[0] if test.calls else ""
    definition = module.functions.get(name) or module.functions.get(f"{name}.__init__")
    found = [*definition.args.posonlyargs, *definition.args.args] if definition else []
    return [parameter.arg for parameter in found if parameter.arg not in ("self", "cls")]


def _table(name: str, rows: list[_Row], fixtures: list[str], parameters: list[str]) -> str:
    call, check, target = rows[0].call, rows[0].check, ast.unparse(rows[0].call.func)
    taken = Names(
        *re.findall(r"\w+", rows[0].around + target),
        "pytest",
        "request",
        "expected",
        "message",
        *FIXTURES,
        check,
    )
    columns: dict[str, list[str]] = {}

    def column(name: str, cells: list[ast.expr]) -> str:
        """What is the same in every row is written into the call."""
        sources = list(map(ast.unparse, cells))
        if len(set(sources)) == 1:
            return sources[0]
        columns[name := taken.claim(name)] = sources
        return name

    arguments = [
        *(
            column((parameters[at:] or ["value"])[0], [row.call.args[at] for row in rows])
            for at in range(len(call.args))
        ),
        *(
            f"{k.arg}={column(str(k.arg), [row.call.keywords[at].value for row in rows])}"
            for at, k in enumerate(call.keywords)
        ),
    ]
    invocation = rows[0].around.format(f"{target}({', '.join(arguments)})")
    compares = check in ("==", "is")
    message = rows[0].expected
    if compares or len({row.expected for row in rows}) > 1:
        columns[message := "expected" if compares else "message"] = [row.expected for row in rows]
    match = f", match={message}" if message else ""
    raising = f"with pytest.raises({check}{match}):\n    {invocation}"
    table = ", ".join(f"({', '.join(cells)})" for cells in zip(*columns.values(), strict=True))
    heading = tuple(columns) if len(columns) > 1 else next(iter(columns), None)
    marks = [f"@pytest.mark.parametrize({heading!r}, [{table}])"] if columns else []
    return function(
        name, [*columns, *fixtures], [f"assert {invocation} {check} expected" if compares else raising], marks
    )


def _renumbered(lines: list[str], taken: set[str]) -> list[str]:
    """Shrinking leaves `cache_3` where there is no `cache`."""
    trees = [ast.parse(line) for line in lines]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)]
    names = {node.id for node in nodes}
    for old in dict.fromkeys(node.id for node in nodes if isinstance(node.ctx, ast.Store)):
        new = re.sub(r"_\d+$", "", old)
        if new not in names | taken and not hasattr(builtins, new) and not iskeyword(new):
            names.add(new)
            for node in nodes:
                node.id = new if node.id == old else node.id
    return list(map(ast.unparse, trees))


def _keywords(test: Recorded) -> list[str]:
    found = (node.arg for node in ast.walk(ast.parse("\n".join(test.lines))) if isinstance(node, ast.keyword))
    return [name for name in dict.fromkeys(found) if name and name not in ("abs", "nan_ok", "encoding")]


def _gist(message: str) -> str:
    kept = [word for word in words(re.sub(r"\\+[a-z]?|'", "", message)) if word not in ("a", "an", "the")][:6]
    return re.sub(r"(?: (?:to|of|or|and|be|by|in|is|for|with|got|not|must))+$", "", " ".join(kept))


def _title(test: Recorded, rows: list[_Row], usual: Counter[str]) -> str:
    def spoken(call: str) -> str:
        owner, _, member = (
            call.rpartition(".<locals>.")[0].rpartition(".") if "<locals>" in call else call.rpartition(".")
        )
        return f"{owner} {_OPERATIONS.get(member.strip('_'), member)}"

    built = re.search(r"\b[A-Z]\w*(?=\()", "\n".join(test.lines))  # a dataclass has no __init__ of its own
    last = test.calls[-1] if test.calls else built[0] if built else "result"
    title = spoken(last)
    if raised := re.search(r"pytest\.raises\((\w+)(?:, match=.(.*).\))?", test.lines[-1]):
        one_message = len({row.expected for row in rows}) <= 1
        # An exception of the project's own says enough; ValueError does not.
        says_little = hasattr(builtins, raised[1])
        return f"{title} raises {(one_message and says_little and _gist(raised[2] or '')) or raised[1]}"
    earlier = [
        call.rpartition(".")[2]
        for call in test.calls[:-1]
        if call != last and "." in call and "<" not in call
    ]
    keywords = sorted(_keywords(test), key=usual.__getitem__)  # the rarest tell it from its neighbours
    if keywords and not earlier:
        title += " with " + " and ".join(keywords[:2])
    elif earlier:
        title += f" after {spoken('.' + earlier[-1])}"
    elif len(rows) <= 1 == len(test.lines) and (
        answer := re.search(r" is (True|False|None)$", test.lines[-1])
    ):
        title += f" gives {answer[1]}"
    return f"{title} as documented" if test.documented else title
