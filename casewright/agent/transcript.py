"""The steps taken so far. The agent keeps no other state, so one agent serves parallel runs."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.agents import AgentAction
from pydantic import Field

from casewright.code import Code
from casewright.results import Report, StopReason, Usage

WRITE, EXECUTE = "write_file", "execute_test_file"


class Action(AgentAction):
    """An action that remembers what deciding on it cost."""

    usage: Usage = Usage()
    repair_attempts: int = 0
    # For a run-and-check instruction: the rest of its steps, waiting for this one's observation.
    continuation: Any = Field(default=None, exclude=True, repr=False)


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
        return [arguments["source_code"] for arguments in self._arguments(WRITE)]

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
        return sum(getattr(action, "repair_attempts", 0) for action, _ in self.steps)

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
        made = getattr(self.versions[0], "report", None) if self.versions else None
        report = Report.merge([verdict, *self._reports(WRITE), self.spent(), *([made] if made else [])])
        if len(self.versions) > 1:
            before, after = (version.splitlines() for version in (self.versions[0], self.versions[-1]))
            report.repairs = [
                "\n".join(difflib.unified_diff(before, after, "supplied", "repaired", lineterm=""))
            ]
        return report
