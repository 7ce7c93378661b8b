"""Following a refactoring with no model: an error names what is gone, and the source offers what may replace it."""

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from casewright.assistant.project import Project, bound_in, defined_in
from casewright.code import parse
from casewright.explorer.syntax import last_name

_MOST_CANDIDATES = 3
_LIKE = 0.5
_NO_NAME = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")
_NO_MODULE = re.compile(r"No module named '([\w.]+)'")
_NO_ATTRIBUTE = re.compile(
    r"'([\w.]+)'(?: object)? has no attribute '(\w+)'|does not have the attribute '(\w+)'"
)
_NO_KEYWORD = re.compile(r"(\w+)(?:\.__init__)?\(\) got an unexpected keyword argument '(\w+)'")


def is_about_a_name(error: str) -> bool:
    return any(it.search(error) for it in (_NO_NAME, _NO_MODULE, _NO_ATTRIBUTE, _NO_KEYWORD))


def mended_versions(source: str, error: str, project: Project) -> Iterator[str]:
    """The test file with each likely successor in place of what the error names, the likeliest first."""
    if (tree := parse(source)) is None:
        return
    if found := _NO_NAME.search(error):
        yield from _with_other_import(source, found[1], found[2], tree, project)
    elif found := _NO_MODULE.search(error):
        yield from _with_other_module(source, found[1], tree, project)
    elif found := _NO_ATTRIBUTE.search(error):
        yield from _with_other_attribute(source, found[1] or "", found[2] or found[3], tree, project)
    elif found := _NO_KEYWORD.search(error):
        yield from _with_other_keyword(source, found[1], found[2], tree, project)


def _with_other_import(
    source: str, old: str, module: str, tree: ast.Module, project: Project
) -> Iterator[str]:
    if homes := project.definitions.get(old):
        yield from (_imported_from(source, tree, module, old, _module_of(it, project)) for it in homes[:3])
    for successor in _modules_like(f"{module}.{old}", tree, project):
        yield _renamed(source, old, successor.rpartition(".")[2])
    if module in project.modules:
        offered = set(bound_in(project.tree(project.modules[module])))
        if "*" in offered:
            offered = set(project.definitions)
        yield from (_renamed(source, old, new) for new in _successors(old, offered, project))


def _with_other_attribute(
    source: str, owner: str, old: str, tree: ast.Module, project: Project
) -> Iterator[str]:
    is_module = owner in project.modules
    files = [project.modules[owner]] if is_module else project.definitions.get(owner, project.sources)
    offered = {name for file in files for name in defined_in(project.tree(file))}
    for new in _successors(old, offered, project):
        yield re.sub(rf"(?<=\.){old}\b|(?<=, [\"']){old}(?=[\"'], )", new, source)
    if is_module:
        yield from _with_other_module(source, f"{owner}.{old}", tree, project)


def _with_other_keyword(
    source: str, callee: str, old: str, tree: ast.Module, project: Project
) -> Iterator[str]:
    calls = [it for it in ast.walk(tree) if isinstance(it, ast.Call) and last_name(it.func) == callee]
    keywords = [it for call in calls for it in call.keywords]
    offered = project.parameters.get(callee, set()) - {"**", *(it.arg or "" for it in keywords)}
    for new in sorted(offered, key=lambda it: (-_likeness(old, it), it))[:_MOST_CANDIDATES]:
        yield _at(source, [it for it in keywords if it.arg == old], old, new)


def _with_other_module(source: str, old: str, tree: ast.Module, project: Project) -> Iterator[str]:
    name = re.escape(old)
    for new in _modules_like(old, tree, project):
        # A bare `import cart` is used as `cart.total`, so the old name stays, as an alias.
        text = re.sub(
            rf"(?m)^( *import ){name}(?=\r?$)", rf"\1{new}" + ("" if "." in old else f" as {old}"), source
        )
        dotted = rf"(?<![\w.]){name}(?=\.\w)" if "." in old else rf"(?<=[\"']){name}(?=\.\w)"
        yield re.sub(rf"(?<=from ){name}(?=[ .])|(?<=import ){name}(?= as |\.)|{dotted}", new, text)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio()


def _successors(old: str, offered: set[str], project: Project) -> list[str]:
    """Where git knows the old name, its successor is new beside its neighbours. Elsewhere, it must look alike."""
    likely = {it for it in offered if _likeness(old, it) >= _LIKE}
    if former := project.former_neighbours(old):
        for names in (defined_in(project.tree(file)) for file in project.sources):
            if len(former & names) >= max(len(former) // 2, 1):
                likely |= offered & names
        likely -= former
    likely = {
        it for it in likely - {old} if it in project.definitions and it[0].isupper() == old[0].isupper()
    }
    return sorted(likely, key=lambda it: (-_likeness(old, it), it))[:_MOST_CANDIDATES]


def _module_of(file: str, project: Project) -> str:
    return min((name for name, it in project.modules.items() if it == file), key=len, default="")


def _modules_like(old: str, tree: ast.Module, project: Project) -> list[str]:
    """Those that define all that the tests take from the old one."""
    nodes, short = list(ast.walk(tree)), old.rpartition(".")[2]
    wanted = {
        it.name
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module == old
        for it in node.names
    }
    wanted |= set(re.findall(rf"(?<!from )\b{short}\.(\w+)", ast.unparse(tree))) - {"py"}
    files = [file for file in project.sources if wanted and wanted <= defined_in(project.tree(file))]
    modules = filter(None, (_module_of(file, project) for file in files))
    return sorted(modules, key=lambda it: -_likeness(old, it))[:_MOST_CANDIDATES]


def _renamed(source: str, old: str, new: str) -> str:
    named = [
        it
        for it in ast.walk(ast.parse(source.removeprefix("\ufeff")))
        if (isinstance(it, ast.Name) and it.id == old) or (isinstance(it, ast.alias) and it.name == old)
    ]
    return _at(source, named, old, new)


def _at(source: str, nodes: "list[ast.keyword] | list[ast.Name | ast.alias]", old: str, new: str) -> str:
    """With the name replaced where each node begins. Columns count bytes."""
    mark = "\ufeff" if source.startswith("\ufeff") else ""
    lines = source.removeprefix(mark).encode().splitlines(keepends=True)
    for line, column in sorted(((it.lineno - 1, it.col_offset) for it in nodes), reverse=True):
        lines[line] = lines[line][:column] + new.encode() + lines[line][column + len(old.encode()) :]
    return mark + b"".join(lines).decode()


def _imported_from(source: str, tree: ast.Module, module: str, name: str, home: str) -> str:
    lines, end = source.split("\n"), "\r" if "\r\n" in source else ""
    imports = [it for it in ast.walk(tree) if isinstance(it, ast.ImportFrom) and it.module == module]
    for node in sorted(imports, key=lambda it: -it.lineno):
        moving, staying = ([it for it in node.names if (it.name == name) is side] for side in (True, False))
        if moving:
            statements = [
                ast.ImportFrom(it, names, 0) for it, names in ((module, staying), (home, moving)) if names
            ]
            indent = lines[node.lineno - 1][: node.col_offset]
            lines[node.lineno - 1 : node.end_lineno] = [
                f"{indent}{ast.unparse(it)}{end}" for it in statements
            ]
    return "\n".join(lines)
