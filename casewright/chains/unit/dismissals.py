"""The findings that a user has dismissed, in a file at the project's root that is meant to be committed."""

import re
from difflib import get_close_matches
from pathlib import Path

from casewright.errors import InputError
from casewright.runner.project import project_root, python_files
from casewright.text import MEGABYTE, decode, read_bytes

FILENAME = "casewright-dismissed.txt"
_HEADING = "# Findings that casewright does not report (format 1). Remove a line to have one reported again."
_IN_A_MARK = re.compile(r" \[(?:high|medium|low), (\S+:[\w-]+)\]")


def _text_of(path: Path) -> str:
    return decode(read_bytes(path, MEGABYTE), path) if path.exists() else ""


def dismissed_in(workspace: Path) -> set[str]:
    lines = _text_of(project_root(workspace.resolve()) / FILENAME).splitlines()
    return {line.partition("#")[0].strip() for line in lines} - {""}


def dismiss(ids: list[str], reason: str, workspace: Path) -> list[str]:
    """Returns what to tell the user. Nothing is written unless every id is that of a finding."""
    if not workspace.is_dir():
        raise InputError(f"{workspace} is not a folder.", "Give the project's folder as --workspace.")
    root, already = project_root(workspace.resolve()), dismissed_in(workspace)
    shown = _tests_of_findings(workspace)
    for name in ids:
        if name not in shown and name not in already:
            near = get_close_matches(name, shown, n=1, cutoff=0.4)
            remedy = (
                f"Did you mean {near[0]}?"
                if near
                else "Copy the id from the report of `casewright generate`."
            )
            raise InputError(f"No test in {workspace.resolve()} shows a finding {name}.", remedy)
    comment = f"  # {' '.join(reason.split())}" if reason.strip() else ""
    if new := [f"{name}{comment}" for name in dict.fromkeys(ids) if name not in already]:
        lines = [*(_text_of(root / FILENAME).splitlines() or [_HEADING]), *new]
        (root / FILENAME).write_text("\n".join(lines) + "\n", encoding="utf-8")
    tests = [f"You can delete its test: {shown[name]}" for name in dict.fromkeys(ids) if name in shown]
    return [f"Dismissed in {root / FILENAME}. Commit that file.", *tests]


def _tests_of_findings(workspace: Path) -> dict[str, str]:
    found = {}
    for path in python_files(workspace):
        text = path.read_text("utf-8", "replace") if path.name.startswith("test") else ""
        for mark in _IN_A_MARK.finditer(text):
            if test := re.compile(r"def (test\w*)").search(text, mark.end()):
                found[mark[1]] = f"{path.relative_to(workspace)}::{test[1]}"
    return found
