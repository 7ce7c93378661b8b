"""A throwaway copy of the project. The agent runs everything there, so that no run can change the user's files."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from casewright.errors import InputError
from casewright.results import Report, StopReason
from casewright.runner.project import find_python, project_root
from casewright.runner.pytest_run import run_pytest
from casewright.text import MEGABYTE
from casewright.tools.workspace import Workspace

MOST_FILES, MOST_BYTES = 30_000, 1_000 * MEGABYTE
_LARGEST_COPIED = 20 * MEGABYTE
_LINKED = {".git", ".hg", ".tox", ".nox", "node_modules", "site-packages"}
_LEFT_OUT = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
_DECIDE_A_VERDICT = (".py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
_PYTEST_ARGUMENTS = (
    *("-p", "casewright_guest.choosing", "-p", "casewright_guest.serial"),
    *("--continue-on-collection-errors", "--maxfail=0"),
)
# What differs from run to run would keep a model's replies from being cached.
_VARYING = {
    re.compile(r" in \d+\.\d+s\b(?: \([\d:]+\))?"): "",
    re.compile(r"(?<= at )0x[0-9a-f]{6,}"): "0x...",
    re.compile(rf"{re.escape(tempfile.gettempdir())}[/\\]cw\w{{8}}\b"): "<tmp>",
    re.compile(r"([=_-])\1{4,}(?= |$)", re.MULTILINE): r"\1\1\1",
}


class Copy:
    """`changes` gives files other text. Environments and large files are linked, and so can only be read."""

    def __init__(self, workspace: Workspace, changes: Mapping[str, str] | None = None) -> None:
        self._original, self._changes = project_root(workspace.root), changes or {}
        python = find_python(workspace.root, workspace.options.python)
        self._folder = tempfile.TemporaryDirectory(prefix="cw", ignore_cleanup_errors=True)
        self._top = Path(self._folder.name).resolve() / (self._original.name or "project")
        self.root = self._top / workspace.root.relative_to(self._original)
        allowed = (*workspace.options.allow_write, self._top)
        self.options = workspace.options.model_copy(update={"python": python, "allow_write": allowed})
        self._watched: dict[Path, int] = {}

    def __enter__(self) -> Self:
        try:
            watched = self._fill()
            writer = Workspace(self.root, self.options)
            for name, text in self._changes.items():
                watched.append(writer.replace(name, text))
            self._watched = {path: _digest(path) for path in watched}
        except BaseException:
            self._folder.cleanup()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    def _fill(self) -> list[Path]:
        watched, count, size = [], 0, 0
        for parent, folders, names in os.walk(self._original):
            there = self._top / Path(parent).relative_to(self._original)
            there.mkdir()
            entries = [Path(parent, name) for name in (*folders, *names) if name not in _LEFT_OUT]
            folders.clear()
            for path in entries:
                if path.is_symlink():
                    (there / path.name).symlink_to(self._inside(path.resolve()))
                elif _is_only_linked(path):
                    (there / path.name).symlink_to(path)
                elif path.is_dir():
                    folders.append(path.name)
                else:
                    count, size = count + 1, size + path.stat().st_size
                    if count > MOST_FILES or size > MOST_BYTES:
                        raise InputError(
                            f"{self._original} has over {MOST_FILES:,} files or {MOST_BYTES // MEGABYTE:,} MB, "
                            "which is too much to copy for each run.",
                            "Choose the folder of one project as the workspace.",
                        )
                    shutil.copy2(path, there / path.name)
                    if path.name.endswith(_DECIDE_A_VERDICT):
                        watched.append(there / path.name)
        return watched

    def _inside(self, path: Path) -> Path:
        return self._top / path.relative_to(self._original) if path.is_relative_to(self._original) else path

    def pytest(
        self,
        targets: Sequence[str],
        *,
        offline: bool = False,
        order: str = "",
        without: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Report:
        """With no target, the whole suite. `order` is "reversed", or any other word as the seed of a shuffle."""
        chosen = {"targets": [f"./{it}" for it in targets], "order": order}
        ignored = (f"--ignore={name}" for name in without)
        changes = {
            "env": {**self.options.env, **(env or {}), "CASEWRIGHT_CHOSEN": json.dumps(chosen)},
            "pytest_args": (*self.options.pytest_args, *_PYTEST_ARGUMENTS, *ignored),
            "network": not offline if self.options.network is None else self.options.network,
        }
        first = self.root / (targets[0].partition("::")[0] if targets else "")
        report = run_pytest(first, self.root, self.options.model_copy(update=changes), generated=True)
        report.message, report.pytest_output = self.plain(report.message), self.plain(report.pytest_output)
        report.warnings = list(map(self.plain, report.warnings))
        for test in report.tests:
            test.message = self.plain(test.message)
        if changed := next((path for path, digest in self._watched.items() if _digest(path) != digest), None):
            message = (
                f"The tests changed {changed.relative_to(self._top)} while they ran, so there is no verdict."
            )
            return Report.merge([Report.stopped(StopReason.CRASHED, message), report])
        return report

    def plain(self, text: str) -> str:
        """With paths as the user knows them."""
        text = text.replace(f"{self.root}{os.sep}", "").replace(str(self.root), ".")
        for pattern, stand_in in _VARYING.items():
            text = pattern.sub(stand_in, text)
        return text


def _is_only_linked(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return True
    if path.is_dir():
        return path.name in _LINKED or any((path / it).exists() for it in ("pyvenv.cfg", "conda-meta"))
    return not path.is_file() or path.stat().st_size > _LARGEST_COPIED


def _digest(path: Path) -> int:
    try:
        return hash(path.read_bytes())
    except OSError:
        return 0
