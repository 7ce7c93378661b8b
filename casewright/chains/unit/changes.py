"""Narrowing a module to the functions that changed since a git revision."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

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
    touched = tuple(
        name
        for name, node in module.definitions.items()
        if not lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1)) and module.covers(name)
    )
    return replace(module, focus=touched) if touched or (diff and module.problem) else None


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
