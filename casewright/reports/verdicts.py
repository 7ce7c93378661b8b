"""One verdict for each manual case and each requirement, from the results of their tests."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from casewright.results import CaseReading, Report, TestResult, function_of
from casewright.text import clip

# Worst first. A case passes only if all of its tests do, and a requirement if all of its cases do.
STATES = ("failed", "blocked", "error", "not understood", "not run", "passed", "withdrawn")
_LISTED_REQUESTS = 10
_MESSAGE_CHARACTERS = 1_000
_SAID = {
    "passed": ("As expected.", "与预期一致。"),
    "not met": ("Not met: ", "未满足："),
    "assumed": ("Assumed, not checked: ", "假定成立，未检查："),
    "withdrawn": ("Switched off, struck through or hidden in its sheet.", "在表中已停用、划掉或隐藏。"),
    "not selected": ("Not selected for this run.", "本次未选中。"),
    "not run": ("Its test was not run.", "其测试未执行。"),
    "stopped": ("The run stopped before this test.", "执行在此测试之前已停止。"),
}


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

    def actual(self, chinese: bool = False) -> str:
        """What happened, in a few lines."""
        said = {key: both[chinese] for key, both in _SAID.items()}
        if self.state == "withdrawn":
            return said["withdrawn"]
        if self.case.left_out == "not selected":
            return said["not selected"]
        if not self.tests:
            return said["not run"]
        lines = [self._named(test, _what_happened(test, said)) for test in self.tests]
        assumed = dict.fromkeys(it for test in self.tests if test.outcome != "skipped" for it in test.assumed)
        return "\n".join([*lines, *(said["assumed"] + it for it in assumed)])

    @property
    def evidence(self) -> str:
        lines = []
        for test in self.tests:
            lines.append(
                f"{test.id}, line {test.line}" if test.line and test.outcome == "failed" else test.id
            )
            own = [it for it in test.requests if it.phase == "call"]
            own = own or [it for it in test.requests if it.phase == "setup"]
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


def _what_happened(test: TestResult, said: dict[str, str]) -> str:
    if test.outcome == "passed":
        return test.message or said["passed"]
    message = clip(test.message, _MESSAGE_CHARACTERS) or said["stopped"]
    if test.outcome != "failed":
        return message
    # How pytest reached each value is for a programmer, and the report has it.
    message = re.sub(r"(?m)\n +\+ +(?:where|and) .*", "", message).removeprefix("AssertionError: ")
    return f"{said['not met']}{test.sentence}\n{message}" if test.sentence else message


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
