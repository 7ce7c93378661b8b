"""The source that a model is shown: the functions in question, and the definitions that they need."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from casewright.chains.unit.gaps import Gap
from casewright.code import MAX_CODE_BYTES, parse
from casewright.errors import InputError
from casewright.explorer.syntax import defined_name, first_line, names_in
from casewright.sources.python import Function, Module
from casewright.text import clip, decode, read_bytes

NOT_RUN, NEVER_FALSE = "  # NOT RUN", "  # NEVER FALSE"
_DOCSTRING_LINES = 6
_CONSTANT_LINES = 25
_LONGEST_DEFINITION = 3_000
_MOST_HOPS = 3


class Source:
    def __init__(self, path: Path) -> None:
        text = ""
        with suppress(InputError, OSError):
            text = decode(read_bytes(path, MAX_CODE_BYTES), path)
        self.path, self.lines = path, re.split(r"\r\n?|\n", text)
        self.tree = parse(text) or ast.Module([], [])

    def shown(self, scope: ast.AST, whole: set[ast.AST], marks: dict[int, str] | None = None) -> list[str]:
        """Functions that are not `whole` keep only their signature. With `marks`, lines have their numbers."""
        span = _span(scope) if isinstance(scope, ast.stmt) else range(1, len(self.lines) + 1)
        lines = {n: self.lines[n - 1].rstrip() for n in span}

        def cut(numbers: range, left: str) -> None:
            for number in numbers:
                lines.pop(number, None)
            if left and numbers:
                lines[numbers.start] = re.sub(r"\S.*", "", self.lines[numbers.start - 1]) + left

        for node in _outline(scope):
            if isinstance(node, Function) and node not in whole:
                if node.body[0].lineno > node.lineno:
                    cut(range(_span(node.body[0]).start, _span(node).stop), "...")
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                cut(_span(node)[_CONSTANT_LINES:-1], "...")
            elif isinstance(node, Function | ast.ClassDef | ast.Module) and ast.get_docstring(node):
                cut(_span(node.body[0])[_DOCSTRING_LINES:], '..."""')
        kept = [(n, line) for n, line in sorted(lines.items()) if line and not line.startswith("#")]
        return [line if marks is None else f"{n} {line}{marks.get(n, '')}" for n, line in kept]


def _span(node: ast.stmt) -> range:
    first = first_line(node)
    return range(first, (node.end_lineno or first) + 1)


def _outline(node: ast.AST) -> Iterator[ast.AST]:
    """All but the insides of functions and expressions."""
    yield node
    for child in () if isinstance(node, Function | ast.expr) else ast.iter_child_nodes(node):
        yield from _outline(child)


def module_excerpt(source: Source, gaps: list[Gap], spans: dict[str, list[int]], room: int) -> str:
    """As much as fits of: the functions with gaps, what they call, their callers, and the rest."""
    functions = [node for node in _outline(source.tree) if isinstance(node, Function)]
    starts = {spans[gap.function][0] for gap in gaps}
    wanted = [node for node in functions if _span(node).start in starts]
    called, names = names_in(*wanted) | {"__init__", "__new__"}, {node.name for node in wanted}
    near = [node for node in functions if node.name in called]
    near += [node for node in functions if names & names_in(node)]
    marks = {line: NEVER_FALSE for gap in gaps for line in gap.never_false}
    marks |= {line: NOT_RUN for gap in gaps if not gap.untouched for line in gap.lines}
    whole: set[ast.AST] = set()
    size = len("\n".join(source.shown(source.tree, whole, marks)))
    for node in dict.fromkeys([*wanted, *near, *functions]):
        more = len("\n".join(source.shown(node, {node}, marks)))
        if size + more <= room or not whole:
            whole.add(node)
            size += more
    return clip("\n".join(source.shown(source.tree, whole, marks)), room)


def definitions(
    module: Module, source: Source, gaps: list[Gap], spans: dict[str, list[int]], room: int
) -> str:
    """What those functions and their classes take from the project's other modules. Base classes come first."""
    starts = {spans[gap.function][0] for gap in gaps}
    wanted = [it for it in _outline(source.tree) if isinstance(it, Function) and _span(it).start in starts]
    classes = [it for it in _outline(source.tree) if isinstance(it, ast.ClassDef)]
    classes = [it for it in classes if starts.intersection(_span(it))]
    used = names_in(*wanted) | {"__init__"} | {node.name for node in wanted}
    fields = [node for it in classes for node in it.body if not isinstance(node, Function)]
    names = [
        *sorted(names_in(*(base for it in classes for base in it.bases))),
        *sorted(used | names_in(*fields)),
    ]
    sources = {source.path: source}
    pending, seen, texts = [(source, name) for name in names], set[ast.AST](), []
    for importer, name in pending:
        for home, node in _imported(importer, name, used, module.import_root, sources):
            if node in seen or home is source:
                continue
            seen.add(node)
            methods = [it for it in _outline(node) if isinstance(it, Function)]
            whole: set[ast.AST] = {
                it for it in methods if it.name in used or it is node or len(_span(node)) < 60
            }
            place = home.path.relative_to(module.import_root).as_posix()
            text = clip("\n".join([f"# {place}", *home.shown(node, whole)]), _LONGEST_DEFINITION)
            if len(text) <= room:
                room -= len(text)
                texts.append(text)
                if isinstance(node, ast.ClassDef):
                    pending += [(home, base) for base in sorted(names_in(*node.bases))]
    return "\n\n".join(texts)


def _imported(
    source: Source, name: str, used: set[str], root: Path, sources: dict[Path, Source], hops: int = 0
) -> Iterator[tuple[Source, ast.stmt]]:
    """Where `name` is defined. If it is a module, where its `used` members are."""
    for node in _outline(source.tree) if hops <= _MOST_HOPS else ():
        if isinstance(node, ast.ImportFrom):
            base = source.path.parents[node.level - 1] if 0 < node.level <= len(source.path.parents) else root
            place = base.joinpath(*(node.module or "").split("."))
            for alias in (it for it in node.names if (it.asname or it.name) == name):
                inner = _source_at(place / alias.name, root, sources)
                if home := inner or _source_at(place, root, sources):
                    for member in sorted(used) if inner else [alias.name]:
                        yield from _imported(home, member, set(), root, sources, hops + 1)
    for node in source.tree.body:
        targets = map(ast.unparse, node.targets) if isinstance(node, ast.Assign) else [defined_name(node)]
        if name and name in targets:
            yield source, node


def _source_at(place: Path, root: Path, sources: dict[Path, Source]) -> Source | None:
    for path in (place / "__init__.py", place.parent / f"{place.name}.py"):
        if path.is_relative_to(root) and path.is_file():
            return sources.get(path) or sources.setdefault(path, Source(path))
    return None
