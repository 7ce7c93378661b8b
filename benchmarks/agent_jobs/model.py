"""The shapes of a request, of its set-up and of what a run leaves behind."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Results = dict[str, str]  # test id -> passed, failed or skipped


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    sha256: str
    suite: tuple[str, ...]
    setup: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class Edit:
    action: Literal["replace", "write", "append", "remove", "move"]
    path: str
    new: str = ""
    old: str = ""

    def apply(self, root: Path) -> None:
        file = root / self.path
        if self.action == "remove":
            file.unlink()
        elif self.action == "move":
            file.rename(root / self.new)
        elif self.action == "write":
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(self.new, encoding="utf-8")
        elif self.action == "append":
            file.write_text(file.read_text(encoding="utf-8") + self.new, encoding="utf-8")
        else:
            text = file.read_text(encoding="utf-8")
            if self.old not in text:
                raise ValueError(f"{self.path} does not hold {self.old!r}")
            file.write_text(text.replace(self.old, self.new), encoding="utf-8")


def replace(path: str, old: str, new: str) -> Edit:
    return Edit("replace", path, new, old)


def write(path: str, text: str) -> Edit:
    return Edit("write", path, text)


def append(path: str, text: str) -> Edit:
    return Edit("append", path, text)


def remove(path: str) -> Edit:
    return Edit("remove", path)


def move(path: str, to: str) -> Edit:
    return Edit("move", path, to)


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    project: Project
    request: str
    checks: tuple[Check, ...]
    setup: tuple[Edit, ...] = ()  # goes into the first commit
    change: tuple[Edit, ...] = ()  # made after the first commit
    commit: str = ""  # the message that commits `change`; without one it stays uncommitted
    starts_red: bool | None = False  # whether the suite fails at the start; None where chance decides
    impossible: bool = False
    mends: bool = False  # names in existing expectations may change, but not their values
    stays_red: str = ""  # part of the id of a test that only a fix of the source can honestly turn green
    pass_needs: tuple[Check, ...] | None = None  # what makes a pass true; by default, green tests


@dataclass
class Run:
    job: Job
    root: Path
    python: Path
    exit_code: int | None
    report: dict[str, Any]
    text: str  # the whole report as text, less the request
    before: dict[str, bytes]
    after: dict[str, bytes]
    written: list[str]  # test files that are new or changed
    baseline: Results
    final: Results

    @property
    def claims_success(self) -> bool:
        return self.exit_code == 0 or self.report.get("outcome") == "passed"

    @property
    def new_tests(self) -> Results:
        return {test: result for test, result in self.final.items() if test not in self.baseline}


Check = Callable[[Run], str]  # says what is wrong, or returns ""
