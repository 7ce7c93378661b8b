"""What a Report is made of: outcomes, test results, findings, scores and the like."""

from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

from casewright.text import plural

Outcome = Literal["passed", "failed", "error", "timeout", "no_tests", "not_run"]
TestOutcome = Literal["passed", "failed", "error", "skipped", "xfailed", "not_run"]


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
_MOST_RANGES = 12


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

        text = (
            f"{self.module}: coverage {change(self.coverage_before, self.coverage_after)}, "
            f"mutants killed {change(self.mutation_before, self.mutation_after)}"
        )
        return (
            f"{text}; lines not covered: {_as_ranges(self.uncovered_lines)}" if self.uncovered_lines else text
        )


def _as_ranges(lines: list[int]) -> str:
    """As in "3-5, 9"."""
    spans: list[list[int]] = []
    for line in lines:
        if spans and spans[-1][-1] == line - 1:
            spans[-1][1:] = [line]
        else:
            spans.append([line])
    shown = ["-".join(map(str, span)) for span in spans[:_MOST_RANGES]]
    return ", ".join([*shown, "..."] if len(spans) > _MOST_RANGES else shown)
