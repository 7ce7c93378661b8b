"""The project's tests that import a module, directly or through other files."""

import ast
from functools import lru_cache
from itertools import islice
from pathlib import Path

from casewright.chains.unit.usage import LARGEST_FILE, MOST_FILES, TEST_FILE
from casewright.code import parse
from casewright.runner.project import project_root, python_files
from casewright.sources.python import Module


def dependent_tests(module: Module, workspace: Path, out: Path) -> list[Path]:
    """Imports are matched by their last name, which may find too many tests but works in any layout."""
    folders = (project_root(workspace), out)
    paths = {path for folder in folders for path in islice(python_files(folder), MOST_FILES)}
    importers: dict[str, list[Path]] = {}
    for path in paths:
        for name in _imported(path, path.stat().st_mtime_ns):
            importers.setdefault(name, []).append(path)
    reached, pending = {module.path}, [module.path]
    for path in pending:
        found = set(importers.pop(path.parent.name if path.stem == "__init__" else path.stem, ()))
        if path.name == "conftest.py":
            found.update(
                it for it in paths if it.is_relative_to(path.parent) and TEST_FILE.fullmatch(it.name)
            )
        pending += found - reached
        reached |= found
    return sorted(path for path in reached - {module.path} if TEST_FILE.fullmatch(path.name))


@lru_cache(maxsize=MOST_FILES)
def _imported(path: Path, modified: int) -> set[str]:
    try:
        tree = parse(path.read_text("utf-8", "replace")) if path.stat().st_size < LARGEST_FILE else None
    except OSError:
        return set()
    names: set[str] = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            names.update(part for alias in node.names for part in alias.name.split("."))
        if isinstance(node, ast.ImportFrom) and node.module:
            names.update(node.module.split("."))
    return names
