"""Which functions a change can reach: those that differ, and their callers. It goes by names, so it may find too many."""

import ast
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from casewright.chains.unit.modules import is_code_to_test
from casewright.chains.unit.usage import LARGEST_FILE, MOST_FILES
from casewright.code import parse
from casewright.runner.project import is_source_folder, python_files

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (ast.Module, ast.ClassDef, *_FUNCTIONS)
_FARTHEST_CALLER = 3  # modules away


@dataclass
class Impact:
    file: Path  # relative to the repository
    distance: int  # 0 for a changed file, 1 for its callers, and so on
    functions: set[str] = field(default_factory=set)  # by qualified name
    edited: set[str] = field(default_factory=set)  # those among them whose own code differs
    lines: set[int] = field(default_factory=set)  # that differ, as they are numbered now


@dataclass(frozen=True)
class _Part:
    """A function, or another statement of a module or a class."""

    function: str
    code: str  # the same however it is laid out or documented
    defines: frozenset[str]
    uses: frozenset[str]


def impacts(root: Path, base: Path, changed: Sequence[Path]) -> list[Impact]:
    """The changed files first, then callers by their distance."""
    found: dict[Path, Impact] = {}
    names: dict[Path, set[str]] = {}
    for file in (it for it in changed if it.suffix == ".py" and _is_product(it)):
        old, new = _read(base / file), _read(root / file)
        differing = set(_parts(old)) ^ set(_parts(new))
        if differing or (old != new and parse(new) is None):
            edited = {part.function for part in differing if part.function}
            found[file] = Impact(file, 0, set(edited), edited, _changed_lines(old, new))
            names[file] = {name for part in differing for name in part.defines}
            _spread(found[file], [*_parts(old), *_parts(new)], names[file], differing)
    paths = (path.relative_to(root) for path in islice(python_files(root), MOST_FILES))
    texts = {file: _read(root / file) for file in paths if _is_product(file)}
    _add_readers(texts, [it for it in changed if it.suffix != ".py"], found, names)
    for distance in range(1, _FARTHEST_CALLER + 1):
        _add_callers(texts, distance, found, names)
    return list(found.values())


def _is_product(file: Path) -> bool:
    return is_code_to_test(file) and all(is_source_folder(folder) for folder in file.parents[:-1])


def _read(path: Path) -> str:
    is_readable = path.is_file() and path.stat().st_size < LARGEST_FILE
    return path.read_text("utf-8-sig", "replace") if is_readable else ""


def _add_readers(
    texts: dict[Path, str], data: list[Path], found: dict[Path, Impact], names: dict[Path, set[str]]
) -> None:
    """A template or a table may be read by any function of a module that names it."""
    for file, text in texts.items():
        if any(f"{it.name}{quote}" in text for it in data for quote in "'\""):
            parts = _parts(text)
            found.setdefault(file, Impact(file, 1)).functions.update(
                filter(None, (it.function for it in parts))
            )
            names.setdefault(file, set()).update(name for part in parts for name in part.defines)


def _add_callers(
    texts: dict[Path, str], distance: int, found: dict[Path, Impact], names: dict[Path, set[str]]
) -> None:
    reached = {file: set(defined) for file, defined in names.items()}
    for file, text in texts.items():
        wanted = {
            name
            for other, defined in reached.items()
            if other != file and (other.stem in text or other.parent.name in text or "from ." in text)
            for name in defined
            if name in text
        }
        if not wanted:
            continue
        impact = found.get(file) or Impact(file, distance)
        imported = _imported(text)
        # A method is reached through an object, so only its class or module need be imported.
        sources = [it for it in reached if imported & {it.stem, it.parent.name, *reached[it]} and it != file]
        wanted &= {name for source in sources for name in reached[source]}
        parts, before = _parts(text), set(wanted)
        _spread(impact, parts, wanted, set())
        names.setdefault(file, set()).update(wanted - before)
        if impact.functions:
            found[file] = impact


def _spread(impact: Impact, parts: list[_Part], names: set[str], reached: set[_Part]) -> None:
    """Add what uses any of the names, and what uses that. `names` grows with them."""
    while more := {part for part in parts if part not in reached and part.uses & names}:
        reached = reached | more
        impact.functions.update(part.function for part in more if part.function)
        names.update(name for part in more for name in part.defines)


def _parts(text: str) -> list[_Part]:
    tree = parse(text)
    if tree is None:
        return []
    for node in ast.walk(tree):
        if isinstance(node, _SCOPES) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return list(_parts_in(tree.body, []))


def _parts_in(statements: list[ast.stmt], classes: list[str]) -> Iterator[_Part]:
    for node in statements:
        if isinstance(node, ast.ClassDef):
            heading = [*node.bases, *node.keywords, *node.decorator_list]
            uses = frozenset(name for it in heading for name in _names(it))
            yield _Part("", node.name + str(list(map(ast.dump, heading))), frozenset([node.name]), uses)
            yield from _parts_in(node.body, [*classes, node.name])
        elif isinstance(node, _FUNCTIONS):
            # Nobody calls __init__ or __eq__ by name: whatever uses the class may reach them.
            defines = classes[-1:] if node.name.startswith("__") and classes else [node.name]
            function = ".".join([*classes, node.name])
            yield _Part(function, ast.dump(node), frozenset(defines), frozenset([*_names(node), *classes]))
        elif isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{node.level} {node.module}" if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                local = alias.asname or alias.name.partition(".")[0]
                yield _Part("", f"{origin} {alias.name} {local}", frozenset([local]), frozenset([alias.name]))
        elif any(isinstance(inner, _FUNCTIONS) for inner in ast.walk(node)):  # such as under `if` or `try`
            yield from _parts_in(list(_statements_under(node)), classes)
            yield _Part("", ast.dump(node), frozenset(_assigned(node)), frozenset())
        else:
            defines = [*_assigned(node), *classes[-1:]]
            yield _Part("", f"{classes} {ast.dump(node)}", frozenset(defines), frozenset(_names(node)))


def _statements_under(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        yield from [child] if isinstance(child, ast.stmt) else _statements_under(child)


def _names(node: ast.AST) -> set[str]:
    parts = (part for part in ast.walk(node) if isinstance(part, ast.Name | ast.Attribute))
    return {part.id if isinstance(part, ast.Name) else part.attr for part in parts}


def _assigned(node: ast.stmt) -> set[str]:
    """Also what it may change in place, as `TABLE["a"] = 1` and `register(TABLE)` do."""
    if isinstance(node, ast.Assign):
        return {name for target in node.targets for name in _names(target)}
    if isinstance(node, ast.AnnAssign | ast.AugAssign):
        return _names(node.target)
    inner = ast.walk(node)
    return _names(node) | {it.asname or it.name for it in inner if isinstance(it, ast.alias)}


def _imported(text: str) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(parse(text) or ast.Pass()):
        if isinstance(node, ast.alias):
            names.update(node.name.split("."))
        elif isinstance(node, ast.ImportFrom):
            names.update((node.module or "").split("."))
    return names


def _changed_lines(old: str, new: str) -> set[int]:
    matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"))
    changes = (change for change in matcher.get_opcodes() if change[0] != "equal")
    return {line + 1 for _, _, _, start, end in changes for line in range(start, end)}
