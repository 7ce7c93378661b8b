"""The steps taken so far. The agent keeps no other state, so one agent serves parallel runs."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.agents import AgentAction
from pydantic import Field, InstanceOf

from casewright import events
from casewright.cases.programs.evidence import Stamps
from casewright.cases.programs.trace import Trace
from casewright.code import Code, reference_to
from casewright.reading.programs import Plan
from casewright.redaction import Redactor
from casewright.results import Report, StopReason, Usage
from casewright.runner.commands import Command
from casewright.tools import READY_MADE
from casewright.tools.observation import Observation

WRITE, EXECUTE, DELEGATE = "write_file", "execute_test_file", "delegate"
BUILT_IN = {DELEGATE, *(tool.name for tool in READY_MADE)}


@dataclass(frozen=True)
class Progress:
    """How far a run-and-check instruction has got."""

    plan: Plan
    steps_left: int
    at: int = 0  # the task that is under way
    reports: tuple[Report, ...] = ()  # of the tasks before it
    before_run: Stamps = field(default_factory=dict)
    before_task: Stamps = field(default_factory=dict)
    began: float = 0.0  # when that task did, by the monotonic clock


@dataclass(frozen=True)
class Following:
    """How far an instruction that a model read has got."""

    trace: Trace
    reports: tuple[Report, ...]
    began: float = 0.0  # when the latest step did


class Action(AgentAction):
    """An action that remembers what deciding on it cost."""

    usage: Usage = Usage()
    repair_attempts: int = 0
    progress: InstanceOf[Progress] | InstanceOf[Following] | None = Field(
        default=None, exclude=True, repr=False
    )


def action_for(tool: str, /, **arguments: Any) -> Action:
    shown = arguments | ({"source_code": reference_to(arguments["source_code"])} if tool == WRITE else {})
    log = json.dumps({"action": tool, "action_input": shown}, ensure_ascii=False)
    if tool not in BUILT_IN:
        events.emit(events.Step(f"Calling {tool}"))
    return Action(tool=tool, tool_input=arguments, log=Redactor(log).hide(log) + "\n")


def was_refused(seen: object) -> bool:
    return str(seen).startswith("Error")


def command_in(seen: object) -> Command | None:
    return seen.command if isinstance(seen, Observation) else None


def report_in(seen: object) -> Report:
    if isinstance(seen, Observation):
        return seen.report
    # LangChain answers bad arguments with plain text.
    return Report.stopped(StopReason.BAD_INPUT, seen) if was_refused(seen) else Report()


@dataclass(frozen=True)
class Transcript:
    steps: Sequence[tuple[AgentAction, Any]]

    def _arguments(self, tool: str) -> list[dict[str, Any]]:
        actions = (action for action, _ in self.steps if action.tool == tool)
        return [action.tool_input for action in actions if isinstance(action.tool_input, dict)]

    def _reports(self, tool: str) -> list[Report]:
        return [seen.report for action, seen in self.steps if action.tool == tool and hasattr(seen, "report")]

    @property
    def filename(self) -> str | None:
        writes = self._arguments(WRITE)
        return writes[-1]["filename"] if writes else None

    @property
    def versions(self) -> list[Code]:
        """The code as first written, then after each repair."""
        written = [arguments["source_code"] for arguments in self._arguments(WRITE)]
        return [it if isinstance(it, Code) else Code(it) for it in written]

    @property
    def executed(self) -> bool:
        """Whether the latest version has been run."""
        return len(self._arguments(EXECUTE)) >= max(1, len(self.versions))

    @property
    def result(self) -> Report | None:
        reports = self._reports(EXECUTE)
        return reports[-1] if reports else None

    @property
    def refusal(self) -> Report | None:
        reports = self._reports(WRITE) + self._reports(EXECUTE)
        return next((report for report in reports if report.stop_reason is StopReason.BAD_INPUT), None)

    @property
    def repair_attempts(self) -> int:
        return sum(action.repair_attempts for action, _ in self.steps if isinstance(action, Action))

    def spent(self) -> Report:
        return Report.merge(
            [Report(usage=action.usage) for action, _ in self.steps if isinstance(action, Action)]
        )

    def report(self) -> Report:
        verdict = self.refusal or self.result or Report(stop_reason=StopReason.WRITE_ONLY)
        if self.executed and not self.result:
            verdict = Report.stopped(
                StopReason.BAD_INPUT, f"Only casewright's own {EXECUTE} gives a verdict."
            )
        made = self.versions[0].report if self.versions else None
        report = Report.merge([verdict, *self._reports(WRITE), self.spent(), *([made] if made else [])])
        report.warnings += self.versions[0].warnings if self.versions else ()
        if len(self.versions) > 1:
            before, after = (version.splitlines() for version in (self.versions[0], self.versions[-1]))
            report.repairs = [
                "\n".join(difflib.unified_diff(before, after, "supplied", "repaired", lineterm=""))
            ]
        return report
