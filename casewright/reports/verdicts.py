"""One verdict for each manual case and each requirement, from the results of their tests."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from casewright.results import CaseReading, Report, TestResult, function_of
from casewright.text import clip

# Worst first. A case passes only if all of its tests do, and a requirement if all of its cases do.
STATES = ("failed", "blocked", "error", "not understood", "not run", "passed", "withdrawn")
_LISTED_REQUESTS = 10
_MESSAGE_CHARACTERS = 1_000


@dataclass
class CaseVerdict:
    readings: list[CaseReading]  # several, if rows of its data became tests of their own
    tests: list[TestResult] = field(default_factory=list)
    states: list[str] = field(default_factory=list)  # of its tests, in their order
    is_complete: bool = True  # whether each reading has a test with a result

    @property
    def case(self) -> CaseReading:
        return self.readings[0]

    @property
    def state(self) -> str:
        if self.case.left_out == "withdrawn" and set(self.states) <= {"not run"}:
            return "withdrawn"
        states = list(self.states)
        if not self.is_complete:
            states.append("not run" if all(it.understood for it in self.readings) else "not understood")
        return worst(states)

    @property
    def actual(self) -> str:
        """What happened, in a few lines."""
        if self.state == "withdrawn":
            return "Switched off, struck through or hidden in its sheet."
        if self.case.left_out == "not selected":
            return "Not selected for this run."
        if not self.tests:
            return "Its test was not run."
        lines = [self._named(test, what_happened(test)) for test in self.tests]
        assumed = dict.fromkeys(it for test in self.tests if test.outcome != "skipped" for it in test.assumed)
        return "\n".join([*lines, *(f"Assumed, not checked: {it}" for it in assumed)])

    @property
    def evidence(self) -> str:
        lines = []
        for test in self.tests:
            lines.append(
                f"{test.id}, line {test.line}" if test.line and test.outcome == "failed" else test.id
            )
            own = [it for it in test.requests if it.phase == "call"] or test.requests
            if len(own) > _LISTED_REQUESTS:
                lines.append(f"({len(own) - _LISTED_REQUESTS} earlier requests)")
            lines += map(str, own[-_LISTED_REQUESTS:])
            files = {"Screenshot": test.screenshot, "Trace": test.trace}
            lines += [f"{kind}: {path}" for kind, path in files.items() if path]
        return "\n".join(lines)

    def _named(self, test: TestResult, text: str) -> str:
        if len(self.tests) == 1:
            return text
        _, bracket, row = test.id.partition("[")
        return f"{bracket + row or f'[{self.tests.index(test) + 1}]'} {text}"


def what_happened(test: TestResult) -> str:
    if test.outcome == "passed":
        return test.message or "As expected."
    message = clip(test.message, _MESSAGE_CHARACTERS) or "The run stopped before this test."
    return f"Not met: {test.sentence}\n{message}" if test.sentence and test.outcome == "failed" else message


def worst(states: Iterable[str]) -> str:
    return min(states, key=STATES.index, default="not run")


def _state(test: TestResult, case: CaseReading) -> str:
    if test.outcome == "skipped":
        return "not run" if case.understood and "Not understood" not in test.message else "not understood"
    return {"xfailed": "failed", "not_run": "not run"}.get(test.outcome, test.label)


def case_verdicts(report: Report) -> list[CaseVerdict]:
    """In the order of their sheets."""
    tests = defaultdict(list)
    for test in report.tests:
        tests[function_of(test.id)].append(test)
    verdicts: dict[tuple[str, str], CaseVerdict] = {}
    for case in (it for it in report.cases if it.where):
        verdict = verdicts.setdefault((case.sheet, case.where), CaseVerdict([]))
        own = tests[function_of(case.test)] if case.test else []
        verdict.readings.append(case)
        verdict.tests += own
        verdict.states += [_state(test, case) for test in own]
        verdict.is_complete &= bool(own)
    return list(verdicts.values())


def by_requirement(verdicts: Iterable[CaseVerdict]) -> dict[str, list[CaseVerdict]]:
    found = defaultdict(list)
    for verdict in verdicts:
        for requirement in filter(None, verdict.case.requirement.split(", ")):
            found[requirement].append(verdict)
    return dict(found)
