"""Linking each test to its manual case, and correcting the verdicts that only both together can tell."""

import re
from typing import TYPE_CHECKING

from casewright.results.parts import CaseReading, StopReason, TestResult

if TYPE_CHECKING:
    from casewright.results.report import Report

_NOT_REPEATABLE = (
    "Not repeatable: the case {} when it was first performed. Either it depends on data that it changes, "
    "or the product depends on timing."
)
# How a generated test says that it could not be set up, through pytest.fail or pytest.skip.
_BLOCKED = re.compile(r"(?:Failed: )?(?=Blocked: )")


def function_of(test: str) -> str:
    """What a case and its tests have in common. pytest's ids start at its root, and end in the parameters."""
    file, _, function = test.partition("::")
    return f"{file.rpartition('/')[2]}::{function.partition('[')[0]}"


def link_tests_to_cases(report: "Report") -> None:
    cases = {function_of(case.test): case for case in report.cases if case.test}
    for test in report.tests:
        if case := cases.get(function_of(test.id)):
            test.case, test.requirement, test.assumed = case.id, case.requirement, case.assumed
            _mark_blocked(report, test)
            _mark_not_repeatable(report, test, case)
            _mark_not_understood(report, test, case)


def _mark_blocked(report: "Report", test: TestResult) -> None:
    test.blocked = test.blocked or test.failed_in_setup
    if test.outcome != "passed" and (said := _BLOCKED.match(test.message)):
        test.message, test.blocked = test.message[said.end() :], True
        test.outcome = "error"
        if report.outcome != "timeout":
            report.outcome = "error"


def _mark_not_repeatable(report: "Report", test: TestResult, case: CaseReading) -> None:
    if (case.held, test.outcome) in ((True, "failed"), (False, "passed")):
        at_first = "held" if case.held else "did not hold"
    # Each action was done a moment ago, so one that now times out shows no fault of the product.
    elif test.outcome == "failed" and test.exception == "TimeoutError" and test.screen and not case.kept:
        at_first = "could be carried out"
    else:
        return
    test.message = f"{_NOT_REPEATABLE.format(at_first)} {test.message}".strip()
    test.outcome = report.outcome = "error"


def _mark_not_understood(report: "Report", test: TestResult, case: CaseReading) -> None:
    if case.kept and not case.understood:  # which no chain has said in this run
        is_unread = report.outcome in ("passed", "failed", "no_tests")
    else:  # a check may find only at run time that it cannot tell which value is meant
        is_unread = "Not understood" in test.message and report.outcome == "passed"
    if test.outcome == "skipped" and is_unread:
        report.outcome, report.stop_reason = "error", StopReason.NOT_UNDERSTOOD
