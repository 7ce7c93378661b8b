"""Narrowing a module to the functions that changed since a git revision."""

import ast
import re
import subprocess
from dataclasses import replace
from pathlib import Path

from casewright.code import parse
from casewright.errors import InputError
from casewright.sources.python import Module

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))?", re.MULTILINE)


def changed_part(module: Module, revision: str) -> Module | None:
    """None if no function in it has changed."""
    folder, file = module.path.parent, module.path.name
    commit = _git(
        folder, revision, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
    ).strip()
    if not _git(folder, revision, "ls-files", "--", file):
        return module  # untracked, so all of it is new
    diff = _git(folder, revision, "diff", "--unified=0", "--no-color", "--no-ext-diff", commit, "--", file)
    # A hunk of no lines is a deletion, after the line that it names.
    lines = {
        line
        for start, count in _HUNK.findall(diff)
        for line in range(int(start), int(start) + max(int(count or 1), 1))
    }
    constants = _changed_constants(module, lines)
    touched = tuple(
        name
        for name, node in module.definitions.items()
        if (_overlaps(node, lines) or constants & _names(node, ast.Load)) and module.covers(name)
    )
    return replace(module, focus=touched) if touched or (diff and module.problem) else None


def _overlaps(node: ast.stmt, lines: set[int]) -> bool:
    return not lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))


def _names(node: ast.AST, use: type[ast.expr_context]) -> set[str]:
    parts = (part for part in ast.walk(node) if isinstance(part, ast.Name | ast.Attribute))
    return {it.id if isinstance(it, ast.Name) else it.attr for it in parts if isinstance(it.ctx, use)}


def _changed_constants(module: Module, lines: set[int]) -> set[str]:
    """The names that changed lines assign in the module or a class, and those computed from them."""
    tree = parse(module.path.read_text("utf-8", "replace"))
    changed: set[str] = set()
    for outer in tree.body if tree else ():
        for node in outer.body if isinstance(outer, ast.ClassDef) else [outer]:
            is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
            if is_assignment and (_overlaps(node, lines) or changed & _names(node, ast.Load)):
                changed |= _names(node, ast.Store)
    return changed


def _git(folder: Path, revision: str, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
        )
    except OSError:
        raise InputError("--diff needs git.", "Install it.") from None
    if done.returncode:
        raise InputError(
            f"git cannot compare with {revision!r}: {done.stderr.strip().rstrip('.')}.",
            "Give --diff a branch, tag or commit.",
        )
    return done.stdout
