"""The Report, from which every output is drawn."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, computed_field

from casewright.errors import CasewrightError, InputError
from casewright.text import plural

Outcome = Literal["passed", "failed", "error", "timeout", "no_tests", "not_run"]
TestOutcome = Literal["passed", "failed", "error", "skipped", "xfailed", "not_run"]
_WORST_FIRST: tuple[Outcome, ...] = ("timeout", "error", "failed", "passed", "no_tests", "not_run")


class StopReason(StrEnum):
    COMPLETED = "completed"
    WRITE_ONLY = "write_only"
    BAD_INPUT = "bad_input"
    NOT_UNDERSTOOD = "not_understood"
    MODEL_ERROR = "model_error"
    STEP_LIMIT = "step_limit"
    REPAIR_LIMIT = "repair_limit"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    OUTPUT_LIMIT = "output_limit"
    CRASHED = "crashed"
    INTERRUPTED = "interrupted"


_NOT_REPEATABLE = (
    "Not repeatable: the case {} when it was first performed. Either it depends on data that it changes, "
    "or the product depends on timing."
)
# How a generated test says that it could not be set up, through pytest.fail or pytest.skip.
_BLOCKED = re.compile(r"(?:Failed: )?(?=Blocked: )")


class SentRequest(BaseModel):
    """A request that the test of a manual case made. Bodies are kept only where the test did not pass."""

    method: str
    url: str
    status: int | None = None  # None if there was no reply
    phase: str = "call"  # or "setup", "teardown" or "probe", by which a test tries whether its login counts
    sent: str = ""
    received: str = ""

    def __str__(self) -> str:
        return f"{self.method} {self.url} -> {self.status or 'no reply'}"


class TestResult(BaseModel):
    __test__ = False

    id: str
    outcome: TestOutcome
    message: str = ""
    exception: str = ""
    line: int | None = None
    seconds: float = 0.0
    screenshot: str = ""
    case: str = ""  # the id of the manual case that it carries out
    requirement: str = ""  # the id of that case's requirement
    blocked: bool = False  # its set-up failed, so it says nothing of the product; the outcome is "error"
    assumed: list[str] = []  # preconditions that were neither made true nor checked
    requests: list[SentRequest] = []
    trace: str = ""  # the path of Playwright's trace of a failure
    sentence: str = ""  # the words of the case whose lines failed
    failed_in_setup: bool = Field(default=False, exclude=True, repr=False)
    # What a page or an app held, for repair. Fields may have passwords in them, so it is never stored.
    screen: Any = Field(default=None, exclude=True, repr=False)

    @property
    def label(self) -> str:
        return "blocked" if self.blocked else self.outcome


class Counts(BaseModel):
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    xfailed: int = 0

    def __str__(self) -> str:
        parts = (f"{count} {name.removesuffix('s') if count == 1 else name}" for name, count in self if count)
        return ", ".join(parts) or "no test ran"


class Finding(BaseModel):
    """A suspected bug in the thing under test."""

    where: str
    expected: str
    actual: str
    evidence: str
    rank: Literal["", "high", "medium", "low"] = ""  # of a finding in code: how sure it is to be a bug
    id: str = ""  # the same in every run, for `casewright dismiss`

    @property
    def title(self) -> str:
        return f"{self.where} [{self.rank}]" if self.rank else self.where


class Change(BaseModel):
    """A call that gives something else than it did at the base revision."""

    where: str
    call: str  # Python statements, one a line
    before: str
    after: str
    intent: Literal["", "intended", "surprising"] = ""  # a model's opinion, from the commit messages
    reason: str = ""

    @property
    def opinion(self) -> str:
        return f"The model thinks it {self.intent}. {self.reason}".strip() if self.intent else ""


LARGE_SPEC = 100  # operations


class OperationResult(BaseModel):
    """How far the exploration of a spec got with one operation."""

    operation: str
    tag: str = ""
    status: int | None = None  # of its best reply; None if it was not sent
    reason: str = ""  # why it was not reached

    @property
    def is_reached(self) -> bool:
        return self.status is not None and self.status < 300


class RuleResult(BaseModel):
    """One thing that an instruction asked to be true, as code checked it."""

    rule: str
    holds: bool
    evidence: str


class Usage(BaseModel):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, other: "Usage") -> None:
        self.model_calls += other.model_calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens

    def __str__(self) -> str:
        return (
            f"{plural(self.model_calls, 'call')}, {self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        )


class Sentence(BaseModel):
    """Words of a case or an instruction, and what they became."""

    words: str
    reader: Literal["phrasebook", "model", "nobody"]
    became: list[str] = []  # lines of code, or for words that nobody read, the reason
    derived: list[str] = []  # constants that a model chose, and the words do not state


class CaseReading(BaseModel):
    """How one manual case or instruction was read."""

    id: str = ""
    title: str = ""
    test: str = ""  # as in "tests/test_shop.py::test_login"
    sentences: list[Sentence] = []
    usage: Usage = Usage()
    held: bool | None = None  # whether it held on a screen while its test was written, if that is known
    module: str = ""
    priority: str = ""
    requirement: str = ""
    assumed: list[str] = []  # preconditions that its test neither makes true nor checks
    sheet: str = ""  # the path of its file
    where: str = ""  # such as "cases.xlsx, sheet Login, row 4"
    story: list[str] = []  # its preconditions and steps, as its test's docstring has them
    left_out: Literal["", "withdrawn", "not selected"] = ""
    understood: bool = True
    kept: bool = False  # whether its test is that of an earlier run, so that it was not read again


class Sheet(BaseModel):
    """A file of manual cases, as it was when it was read."""

    path: str
    sha256: str
    columns: dict[str, str] = {}


class Question(BaseModel):
    """What a requirements document leaves open."""

    requirement: str = ""  # its id
    text: str

    def __str__(self) -> str:
        return f"{self.requirement}: {self.text}" if self.requirement else self.text


class Protection(BaseModel):
    """What the sandbox really enforced."""

    writes_confined: bool
    network_closed: bool


class StepTaken(BaseModel):
    at: float  # seconds since the run began
    text: str


class ModuleScore(BaseModel):
    """Percentages; None where there is nothing to measure."""

    module: str
    coverage_before: float | None
    coverage_after: float | None
    mutation_before: float | None
    mutation_after: float | None
    uncovered_lines: list[int]
    surviving_mutants: list[str]
    covered_lines: list[int] = []
    failing_before: list[str] = []  # the module's existing tests that fail an assertion
    source: str = Field(default="", repr=False)

    def __str__(self) -> str:
        def change(before: float | None, after: float | None) -> str:
            return "not measured" if before is None or after is None else f"{before:.0f}% -> {after:.0f}%"

        spans: list[list[int]] = []
        for line in self.uncovered_lines:
            if spans and spans[-1][-1] == line - 1:
                spans[-1][1:] = [line]
            else:
                spans.append([line])
        missed = ", ".join("-".join(map(str, span)) for span in spans[:12]) + ", ..." * (len(spans) > 12)
        return (
            f"{self.module}: coverage {change(self.coverage_before, self.coverage_after)}, "
            f"mutants killed {change(self.mutation_before, self.mutation_after)}"
            + f"; lines not covered: {missed}"
            * bool(spans)
        )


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
        rules = f"{sum(rule.holds for rule in self.rules)} of {len(self.rules)} rules hold" * bool(self.rules)
        unread = "not understood in full" * (self.stop_reason is StopReason.NOT_UNDERSTOOD)
        if unread and self.undecided:
            unread = f"undecided: {self.undecided[0]}"
        return "; ".join(
            filter(None, [rules, str(self.counts) * bool(self.tests or not (rules or unread)), unread])
        )

    @property
    def verdict(self) -> str:
        return self.outcome.upper().replace("_", " ")

    @property
    def summary(self) -> str:
        summary = "written, not run" if self.outcome == "not_run" and self.files else self.tally
        if blocked := sum(test.blocked for test in self.tests):
            summary += f" ({blocked} blocked)"
        return summary + f", {plural(len(self.findings), 'finding')}" * bool(self.findings)

    @property
    def footer(self) -> list[str]:
        lines = []
        if protection := self.protection:
            writes = "writes confined" if protection.writes_confined else "writes NOT confined on this system"
            lines.append(f"Sandbox: {writes}, network {'closed' if protection.network_closed else 'open'}")
        if self.usage.model_calls:
            lines.append(f"Model: {self.usage}")
        return lines + [f"Run: {self.run_id}"] * bool(self.run_id)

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
        merged._link_tests_to_cases()
        return merged

    def _link_tests_to_cases(self) -> None:
        cases = {function_of(case.test): case for case in self.cases if case.test}
        for test in self.tests:
            if case := cases.get(function_of(test.id)):
                test.case, test.requirement, test.assumed = case.id, case.requirement, case.assumed
                test.blocked = test.blocked or test.failed_in_setup
                if test.outcome != "passed" and (said := _BLOCKED.match(test.message)):
                    test.message, test.blocked = test.message[said.end() :], True
                    test.outcome = "error"
                    self.outcome = "timeout" if self.outcome == "timeout" else "error"
                if (case.held, test.outcome) in ((True, "failed"), (False, "passed")):
                    first = "held" if case.held else "did not hold"
                    test.message = f"{_NOT_REPEATABLE.format(first)} {test.message}".strip()
                    test.outcome = self.outcome = "error"
                # Each action was done a moment ago, so one that now times out shows no fault of the product.
                if (
                    test.outcome == "failed"
                    and test.exception == "TimeoutError"
                    and test.screen
                    and not case.kept
                ):
                    test.message = f"{_NOT_REPEATABLE.format('could be carried out')} {test.message}"
                    test.outcome = self.outcome = "error"
                # A check may find only at run time that it cannot tell which value is meant.
                is_unread = "Not understood" in test.message and self.outcome == "passed"
                if case.kept and not case.understood:  # which no chain has said in this run
                    is_unread = self.outcome in ("passed", "failed", "no_tests")
                if test.outcome == "skipped" and is_unread:
                    self.outcome, self.stop_reason = "error", StopReason.NOT_UNDERSTOOD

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


def function_of(test: str) -> str:
    """What a case and its tests have in common. pytest's ids start at its root, and end in the parameters."""
    file, _, function = test.partition("::")
    return f"{file.rpartition('/')[2]}::{function.partition('[')[0]}"


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
