"""How the rest of the project uses a module: its calls as cases, and its tests."""

import ast
import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from casewright.code import parse
from casewright.explorer.syntax import decorators_of, elements_of
from casewright.redaction import Redactor
from casewright.runner.project import project_root, python_files
from casewright.sources.python import Function, Module

MOST_FILES, _MOST_CASES, _MOST_STEPS, _MOST_ROWS = 5_000, 300, 6, 30
LARGEST_FILE = 1 << 20
TEST_FILE = re.compile(r"test_.*|.*_test\.py|tests\.py")


@lru_cache(maxsize=MOST_FILES)
def _text(path: Path, modified: int) -> str:
    return path.read_text("utf-8", "replace")


def _users(module: Module, *folders: Path) -> Iterator[tuple[Path, ast.Module, dict[str, str]]]:
    """Files that import from the module, each with its local names for what the module defines."""
    defined = {name.partition(".")[0] for name in (*module.definitions, *module.classes)}
    parts = module.name.split(".")
    mention = re.compile(rf"(?m)^\s*(from|import) .*\b({parts[0]}|{parts[-1]})\b")
    for path in dict.fromkeys(
        path for folder in folders for path in islice(python_files(folder), MOST_FILES)
    ):
        with suppress(OSError):
            status = path.stat()
            text = _text(path, status.st_mtime_ns) if status.st_size < LARGEST_FILE else ""
            if path == module.path and (tree := parse(text)):
                yield path, tree, {name: name for name in defined}
            elif mention.search(text) and any(name in text for name in defined) and (tree := parse(text)):
                yield path, tree, _aliases(tree, parts, defined)


def _aliases(tree: ast.Module, parts: list[str], defined: set[str]) -> dict[str, str]:
    found = {}
    for node in ast.walk(tree):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            home = node.module if isinstance(node, ast.ImportFrom) else None
            origin = (f"{home}.{alias.name}" if home else alias.name).split(".")
            local = alias.asname or alias.name
            if origin[-1] in defined and origin[-2:-1] and origin[-2] in parts:
                found[local] = origin[-1]
            elif origin[-1] in parts:
                found |= {f"{local}.{name}": name for name in defined}
            elif origin[-1] == "*" and origin[-2:-1] and origin[-2] in parts:
                found |= {name: name for name in defined}
    return found


def existing_tests(module: Module, workspace: Path, out: Path) -> list[Path]:
    users = _users(module, project_root(workspace), out)
    return [
        path
        for path, _, aliases in users
        if aliases and TEST_FILE.fullmatch(path.name) and path != module.path
    ]


def calls_in_project(module: Module, workspace: Path) -> list[list[str]]:
    cases: dict[tuple[str, ...], None] = {}
    for _, tree, aliases in _users(module, project_root(workspace)):
        redactor = Redactor(ast.unparse(tree))
        for scope in (
            (tree, *(node for node in ast.walk(tree) if isinstance(node, Function))) if aliases else ()
        ):
            for row in _rows(scope):
                found = _cases(_Resolver(aliases, row).visit(copy.deepcopy(scope)), set(aliases.values()))
                cases |= {
                    steps: None for steps in found if all(redactor.hide(step) == step for step in steps)
                }
    return [list(steps) for steps in islice(cases, _MOST_CASES)]


def _cells_of(row: ast.expr) -> list[ast.expr]:
    return row.args if isinstance(row, ast.Call) else elements_of(row)  # the call is pytest.param


def _rows(scope: ast.AST) -> list[dict[str, ast.expr]]:
    for decorator in decorators_of(scope):
        match decorator:
            case ast.Call(
                func=ast.Attribute(attr="parametrize"),
                args=[names, ast.List(elts=rows) | ast.Tuple(elts=rows), *_],
            ):
                columns = re.findall(r"\w+", ast.unparse(names))
                cells = ([row] if len(columns) == 1 else _cells_of(row) for row in rows)
                return [dict(zip(columns, row, strict=False)) for row in islice(cells, _MOST_ROWS)]
    return [{}]


class _Resolver(ast.NodeTransformer):
    """Writes the module's names bare, and a table's values in place of their columns."""

    def __init__(self, aliases: dict[str, str], row: dict[str, ast.expr]) -> None:
        self.aliases, self.row = aliases, row

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.row.get(node.id, ast.Name(self.aliases.get(node.id, node.id), node.ctx))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        name = self.aliases.get(ast.unparse(node))
        return ast.Name(name, node.ctx) if name else self.generic_visit(node)


def _cases(scope: ast.AST, defined: set[str]) -> Iterator[tuple[str, ...]]:
    """Each call that needs nothing but literals, after the earlier statements that made and used its objects."""
    history: dict[str, tuple[str, ...]] = {}
    pending = list(reversed(list(ast.iter_child_nodes(scope))))
    while pending:
        node = pending.pop()
        value = node.value if isinstance(node, ast.Assign) else node
        names = (
            [part.id for part in ast.walk(value) if isinstance(part, ast.Name)]
            if isinstance(value, ast.expr)
            else [""]
        )
        single = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        if (single or isinstance(node, ast.Call)) and all(
            name in defined or name in history for name in names
        ):
            steps = (
                *dict.fromkeys(step for name in names for step in history.get(name, ())),
                ast.unparse(node),
            )
            changed = [name for name in names if name in history] + (
                [ast.unparse(node.targets[0])] if isinstance(node, ast.Assign) else []
            )
            history |= dict.fromkeys(changed, steps) if len(steps) <= _MOST_STEPS else {}
            yield from [steps] if names else ()
        elif not isinstance(node, Function | ast.ClassDef):
            pending += reversed(list(ast.iter_child_nodes(node)))
