"""What a task left behind, and the plain value that each kind of observation takes from it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from casewright.cases.programs.error_lines import certain_error
from casewright.cases.programs.json_fields import documents_in, field_in
from casewright.cases.programs.predicates import Contradicted, Undecided, last_line, lines
from casewright.errors import InputError
from casewright.reading.program_checks import STREAMS, TRACEBACK, file_of
from casewright.reading.steps import Check, Observation
from casewright.results import Report
from casewright.runner.commands import Command
from casewright.text import plural
from casewright.tools.workspace import Workspace

Stamps = Mapping[str, str]  # for each file, a text that changes when the file is written


def stamps_of(checks: Iterable[Check], workspace: Workspace) -> Stamps:
    return {name: stamp_of(name, workspace) for check in checks if (name := file_of(check))}


def stamp_of(name: str, workspace: Workspace) -> str:
    with suppress(InputError, OSError):
        status = workspace.locate(name).stat()
        return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"
    return ""


@dataclass(frozen=True)
class Seen:
    value: Any
    summary: str  # for the report


@dataclass(frozen=True)
class Evidence:
    workspace: Workspace
    command: Command | None = None
    tests: Report | None = None
    seconds: float = 0.0  # that the tests took
    before_run: Stamps = field(default_factory=dict)
    before_task: Stamps = field(default_factory=dict)

    def observe(self, observation: Observation, *, tentative: bool = False) -> Seen:
        match observation.kind:
            case "exit_code":
                return self._exit_code()
            case "errors":
                return self._errors()
            case "exception":
                return self._exception()
            case "seconds":
                return self._seconds()
            case "running":
                return Seen(not self._process().ended.is_set(), self._process().ending)
            case "tests" | "passed" | "failed" | "skipped":
                return self._count(observation.kind)
            case "exists" | "written":
                return self._file(observation)
            case "field":
                return self._field(observation, tentative=tentative)
        text = self.text(observation.of.name or observation.kind)
        ending = f"it has {plural(len(lines(text)), 'line')}, and ends in {last_line(text)[-200:]!r}"
        return Seen(text, ending if text.strip() else "it is empty")

    def text(self, source: str) -> str:
        """`source` is a stream or the name of a file."""
        if source not in STREAMS:
            text = self.workspace.read(source)
        elif self.tests and source != "stderr":
            text = self.tests.pytest_output
        elif source == "output":
            text = f"{self._process().stdout}\n{self._process().stderr}"
        else:
            text = self._process().stderr if source == "stderr" else self._process().stdout
        return text.replace("\r\n", "\n")

    def is_unchanged(self, name: str, since: Stamps) -> bool:
        return bool(since.get(name)) and since[name] == stamp_of(name, self.workspace)

    @property
    def ending(self) -> str:
        return self.command.ending if self.command else str(self.tests.counts) if self.tests else ""

    @property
    def ended_badly(self) -> bool:
        return bool((self.command and self.command.exit_code) or (self.tests and self.tests.problems))

    @property
    def crashed(self) -> bool:
        """Whether a signal or an uncaught exception ended the program, rather than its own choice."""
        if not (self.command and self.command.exit_code):
            return False
        return self.command.exit_code < 0 or TRACEBACK in self.command.stderr

    def _process(self) -> Command:
        if self.tests:
            raise Undecided("pytest keeps that to itself; put the pytest command in backticks, with -s")
        if not self.command:
            raise Undecided("no program was run")
        return self.command

    def _finished(self) -> Command:
        command = self._process()
        if not command.ended.is_set():
            raise Undecided("it is still running in the background")
        if command.exit_code is None:
            raise Contradicted(f"{command.ending}, without having finished")
        return command

    def verdict(self) -> Report:
        if not self.tests:
            raise Undecided('tests are counted only after "run test_x.py" or "run the tests"')
        if self.tests.outcome not in ("passed", "failed") and not self.tests.problems:
            raise Contradicted(f"pytest gave no verdict: {self.tests.outcome}")
        return self.tests

    def _exit_code(self) -> Seen:
        if self.tests:
            return Seen(0 if self.verdict().outcome == "passed" else 1, self.ending)
        return Seen(self._finished().exit_code, self.ending)

    def _count(self, kind: str) -> Seen:
        tests = self.verdict()
        return Seen(len(tests.tests) if kind == "tests" else dict(tests.counts)[kind], self.ending)

    def _seconds(self) -> Seen:
        if self.tests:
            self.verdict()
        seconds = self.seconds if self.tests else self._finished().seconds
        return Seen(seconds, f"it took {seconds:.2f} s")

    def _errors(self) -> Seen:
        if self.tests:
            return Seen(bool(self.tests.problems), self.ending)
        output = self.text("output")
        position = certain_error(output)
        return Seen(False, "") if position is None else Seen(True, line_at(output, position))

    def _exception(self) -> Seen:
        """The exception that ended the program, not one that it caught. With no traceback, all of stderr."""
        stderr = self.text("stderr")
        if TRACEBACK not in stderr:
            return Seen(stderr, f"there is no traceback, and stderr ends in {last_line(stderr)[-200:]!r}")
        after_heading = stderr.rpartition(TRACEBACK)[2].splitlines()[1:]
        line = next((it for it in after_heading if it and not it.startswith(" ")), "")
        return Seen(line.partition(":")[0], line[:200])

    def _file(self, observation: Observation) -> Seen:
        name = observation.of.name
        if not stamp_of(name, self.workspace):
            self.workspace.locate(name)  # a name outside the workspace is no missing file
            return Seen(False, "there is no such file")
        if observation.kind == "written" and self.is_unchanged(name, self.before_run):
            return Seen(False, "it is there from before the run")
        if observation.kind == "written" and self.is_unchanged(name, self.before_task):
            raise Undecided("an earlier step wrote it")
        return Seen(True, f"it has {plural(self.workspace.locate(name).stat().st_size, 'byte')}")

    def _field(self, observation: Observation, *, tentative: bool) -> Seen:
        name, source = observation.of.name, observation.of.hints
        text = self.text("stdout" if source == "output" else source)
        documents = documents_in(text, whole=observation.of.area == "whole" or source.endswith(".json"))
        if tentative and not any(isinstance(it, dict) for it in documents):
            raise Undecided(f"the {source} is no JSON object, so it has no field {name}")
        if not documents:
            raise Contradicted("it is not JSON")
        value = field_in(documents, name)
        return Seen(value, f"{name} is {json.dumps(value, ensure_ascii=False)}")


def line_at(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    line = text[max(start, position - 100) : position + 200].partition("\n")[0]
    number = text.count("\n", 0, position) + 1
    return f"line {number}: {line!r}"
