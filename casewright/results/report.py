"""The Report: its fields, its summary in words, and the merging of several."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel, computed_field

from casewright.errors import CasewrightError, InputError
from casewright.results.linking import link_tests_to_cases
from casewright.results.parts import (
    CaseReading,
    Change,
    Counts,
    Finding,
    ModuleScore,
    OperationResult,
    Outcome,
    Protection,
    Question,
    RuleResult,
    Sheet,
    StepTaken,
    StopReason,
    TestResult,
    Usage,
)
from casewright.text import plural

_WORST_FIRST: tuple[Outcome, ...] = ("timeout", "error", "failed", "passed", "no_tests", "not_run")


class Report(BaseModel):
    schema_version: int = 1
    run_id: str = ""
    outcome: Outcome = "not_run"
    stop_reason: StopReason = StopReason.COMPLETED
    message: str = ""
    answer: str = ""  # a model's own words, which no verdict rests on
    files: list[str] = []
    tests: list[TestResult] = []
    rules: list[RuleResult] = []
    undecided: list[str] = []  # why rules that were understood could not be judged
    cases: list[CaseReading] = []
    operations: list[OperationResult] = []
    changes: list[Change] = []
    unnoticed: list[str] = []  # changed lines that no test would notice, as "src/cart.py:12-14"
    compared: int | None = None  # how many calls a review ran on both revisions
    sheets: list[Sheet] = []
    questions: list[Question] = []
    findings: list[Finding] = []
    nits: list[Finding] = []  # findings of low rank, which do not fail a run
    warnings: list[str] = []
    scores: list[ModuleScore] = []
    notes: list[str] = []
    environment: list[str] = []
    repairs: list[str] = []
    proposals: list[str] = []  # changes that were not applied: a line that says what each is, and its diff
    updates: list[str] = []  # the diffs of test files that were brought up to date
    usage: Usage = Usage()
    protection: Protection | None = None
    pytest_output: str = ""
    steps: list[StepTaken] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def counts(self) -> Counts:
        seen = Counter(test.outcome for test in self.tests)
        return Counts(
            passed=seen["passed"],
            failed=seen["failed"],
            errors=seen["error"],
            skipped=seen["skipped"],
            xfailed=seen["xfailed"],
        )

    @property
    def problems(self) -> list[TestResult]:
        return [test for test in self.tests if test.outcome in ("failed", "error")]

    @property
    def diffs(self) -> dict[str, list[str]]:
        """By the heading under which they are shown."""
        return {"Changed": [*self.updates, *self.repairs], "Proposed, not applied": self.proposals}

    @property
    def tally(self) -> str:
        if self.compared is not None:
            return f"{plural(len(self.changes), 'change')} in {plural(self.compared, 'call')}"
        is_unread = self.stop_reason is StopReason.NOT_UNDERSTOOD
        parts = []
        if self.rules:
            parts.append(f"{sum(rule.holds for rule in self.rules)} of {len(self.rules)} rules hold")
        if self.tests or not (self.rules or is_unread):
            parts.append(str(self.counts))
        if is_unread:
            parts.append(f"undecided: {self.undecided[0]}" if self.undecided else "not understood in full")
        return "; ".join(parts)

    @property
    def verdict(self) -> str:
        return self.outcome.upper().replace("_", " ")

    @property
    def summary(self) -> str:
        summary = "written, not run" if self.outcome == "not_run" and self.files else self.tally
        if blocked := sum(test.blocked for test in self.tests):
            summary += f" ({blocked} blocked)"
        if self.findings:
            summary += f", {plural(len(self.findings), 'finding')}"
        return summary

    @property
    def footer(self) -> list[str]:
        lines = []
        if protection := self.protection:
            writes = "writes confined" if protection.writes_confined else "writes NOT confined on this system"
            lines.append(f"Sandbox: {writes}, network {'closed' if protection.network_closed else 'open'}")
        if self.usage.model_calls:
            lines.append(f"Model: {self.usage}")
        if self.run_id:
            lines.append(f"Run: {self.run_id}")
        return lines

    @property
    def exit_code(self) -> int:
        if self.stop_reason is StopReason.BAD_INPUT:
            return 2
        return {"passed": 0, "not_run": 0, "failed": 1}.get(self.outcome, 3)

    @classmethod
    def stopped(cls, reason: StopReason, message: object) -> Self:
        return cls(outcome="error", stop_reason=reason, message=str(message))

    @classmethod
    def refused(cls, error: CasewrightError | OSError) -> Self:
        if isinstance(error, OSError):
            return cls.stopped(
                StopReason.CRASHED,
                f"The system refused: {error}. Check the free space and the permissions, also of TMPDIR.",
            )
        return cls.stopped(
            StopReason.BAD_INPUT if isinstance(error, InputError) else StopReason.MODEL_ERROR, error
        )

    @classmethod
    def merge(cls, parts: Sequence["Report"]) -> Self:
        """Join reports; the worst part gives the outcome, and any finding fails a run that passed."""
        worst = min(
            parts or [cls()],
            key=lambda part: (_WORST_FIRST.index(part.outcome), part.stop_reason is StopReason.COMPLETED),
        )
        merged = cls(
            outcome=worst.outcome,
            stop_reason=worst.stop_reason,
            message="\n".join(_distinct(part.message for part in parts)),
            answer="\n".join(_distinct(part.answer for part in parts)),
            files=_distinct(file for part in parts for file in part.files),
            warnings=_distinct(warning for part in parts for warning in part.warnings),
            undecided=_distinct(cause for part in parts for cause in part.undecided),
            notes=[note for part in parts for note in part.notes],
            environment=_distinct(name for part in parts for name in part.environment),
            pytest_output="\n".join(_distinct(part.pytest_output for part in parts)),
        )
        for part in parts:
            merged.tests += part.tests
            merged.rules += part.rules
            merged.cases += part.cases
            merged.questions += [it for it in part.questions if it not in merged.questions]
            merged.findings += part.findings
            merged.nits += part.nits
            merged.repairs += part.repairs
            merged.operations += part.operations
            merged.changes += part.changes
            merged.unnoticed += part.unnoticed
            if part.compared is not None:
                merged.compared = (merged.compared or 0) + part.compared
            merged.proposals += part.proposals
            merged.updates += part.updates
            merged.sheets += [it for it in part.sheets if it not in merged.sheets]
            merged.scores += part.scores
            merged.steps += part.steps
            merged.usage.add(part.usage)
            merged.protection = part.protection or merged.protection
        merged.findings.sort(key=lambda finding: finding.rank == "medium")
        if merged.findings and merged.outcome == "passed":
            merged.outcome = "failed"
        link_tests_to_cases(merged)
        return merged

    def to_json(self) -> str:
        return self.model_dump_json(indent=2)

    def to_html(self) -> str:
        from casewright.reports.html import to_html

        return to_html(self)

    def to_markdown(self) -> str:
        from casewright.reports.markdown import to_markdown

        return to_markdown(self)

    def to_junit(self) -> str:
        from casewright.reports.junit import to_junit

        return to_junit(self)

    def save_results(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write a copy of each sheet of manual cases with its verdicts, and give the paths written."""
        from casewright.reports.results_file import save_results

        return save_results(self, Path(path).expanduser(), overwrite=overwrite)

    def __str__(self) -> str:
        """The verdict in a few lines: outcome, counts, paths, failures."""
        ran = self.outcome != "not_run"
        lines = [
            f"{self.outcome}: {self.tally}"
            if ran
            else f"not_run: {'written, not run' if self.files else 'nothing was written'}",
            self.message,
        ]
        lines += [f"The model says: {self.answer}"] if self.answer else []
        lines += [f"File: {file}" for file in self.files]
        for test in self.problems[:10]:
            lines.append(f"{test.label.upper()} {test.id}: {test.message.partition(chr(10))[0][:300]}")
        if len(self.problems) > 10:
            lines.append(f"... and {len(self.problems) - 10} more")
        lines += [f"{'Holds' if it.holds else 'BROKEN'}: {it.rule} ({it.evidence})" for it in self.rules[:20]]
        lines += [f"Finding at {f.where}: expected {f.expected}, got {f.actual}" for f in self.findings[:10]]
        lines += [f"Change at {it.where}: was {it.before}, is {it.after}" for it in self.changes[:10]]
        lines += [f"No test would notice a change to {it}" for it in self.unnoticed[:10]]
        lines += [f"Question: {question}" for question in self.questions[:10]]
        lines += [f"Proposed, not applied: {proposal}" for proposal in self.proposals[:10]]
        lines += map(str, self.scores[:10])
        lines += [f"The tests read: {', '.join(self.environment)}"] if self.environment else []
        lines += [f"Warning: {warning}" for warning in self.warnings[:10]]
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        from casewright.reports.html import to_html

        return to_html(self, page=False)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
