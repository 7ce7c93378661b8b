"""From the plugin's records and the way the process ended to a Report. Printed text has no say."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from casewright.results import Outcome, Report, StopReason, TestResult
from casewright.runner import diagnosis
from casewright.runner.process import MEMORY_LIMIT, OUTPUT_LIMIT, Finished
from casewright.text import MEGABYTE

_NO_TESTS_COLLECTED = 5
_RUN_FAILED = (1, 6)  # pytest's exit codes for failures and for too many warnings
# Plugins that rerun a test each have a word of their own for an attempt that does not count.
_FINAL_OUTCOMES = ("passed", "failed", "skipped", "xfailed")


def read_records(path: Path) -> list[dict[str, Any]]:
    records = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValueError):  # a killed process leaves half a line
            records.append(json.loads(line))
    return records


def judge(
    records: list[dict[str, Any]],
    process: Finished,
    timeout: float,
    *,
    generated: bool = False,
    trial: bool = False,
) -> Report:
    """A `generated` file does not answer for the whole project's coverage. In a `trial`, a rerun saves no test."""
    tests, running = _tests(records)
    report = Report(tests=list(tests.values()))
    report.warnings += _mark_reruns(records, tests, trial=trial)
    report.warnings += diagnosis.pytest_warnings(records)
    if tests and (left_out := diagnosis.deselection(records)):
        report.notes.append(left_out)
    statuses = [record["status"] for record in records if record["kind"] == "finished"]
    unfinished = running or any(test.outcome == "not_run" for test in report.tests)
    counts = report.counts

    def stop(outcome: Outcome, reason: StopReason, message: str) -> Report:
        for name in running:
            tests[name].outcome, tests[name].message = "error", f"Stopped while this test ran. {message}"
        report.outcome, report.stop_reason, report.message = outcome, reason, message
        return report

    if process.limit:
        outcome: Outcome = "timeout" if process.limit is StopReason.TIME_LIMIT else "error"
        return stop(outcome, process.limit, _limit_message(process.limit, timeout))
    ending = f"signal {-process.exit_code}" if process.exit_code < 0 else f"exit code {process.exit_code}"
    if diagnosis.last_of(records, "ended").get("only_collected") and not report.problems:
        return stop(
            "no_tests", StopReason.COMPLETED, "No test ran. Take --collect-only out of pytest's options."
        )
    if not statuses or running or (unfinished and not report.problems):
        return stop("error", StopReason.CRASHED, f"pytest ended with {ending} before the tests were done.")
    codes = {statuses[-1], process.exit_code} - {0, _NO_TESTS_COLLECTED}
    # The exit code is pytest's own decision, and not that of a crash on the way out.
    decided = diagnosis.last_of(records, "ended").get("status") == process.exit_code
    failed_as_a_whole = decided and process.exit_code in _RUN_FAILED and codes <= set(_RUN_FAILED)
    if report.problems:
        report.outcome = "error" if counts.errors else "failed"
    elif codes and not failed_as_a_whole:
        return stop("error", StopReason.CRASHED, f"No test failed, but pytest ended with {ending}.")
    elif counts.passed or counts.xfailed:
        report.outcome = "passed"
        if codes and generated and (missed := diagnosis.missed_coverage(records)):
            report.warnings.append(f"Run alone, this file makes pytest exit with 1: {missed}.")
        elif codes:
            report.outcome, report.message = "failed", diagnosis.why_run_failed(records, process.output)
    else:
        report.outcome = "no_tests"
        report.message = _all_skipped(report.tests) if counts.skipped else diagnosis.why_no_tests(records)
    return report


def _all_skipped(tests: list[TestResult]) -> str:
    """It names the file, since a job's report may join this run with others in which tests passed."""
    file, *others = {test.id.partition("::")[0] for test in tests}
    return "Every test was skipped." if others else f"Every test in {file} was skipped."


def _limit_message(limit: StopReason, timeout: float) -> str:
    if limit is StopReason.TIME_LIMIT:
        return f"The run took over {timeout:g} s. Raise --timeout if it needs more."
    if limit is StopReason.MEMORY_LIMIT:
        return f"The run used over {MEMORY_LIMIT // MEGABYTE} MB of memory."
    return f"The run printed over {OUTPUT_LIMIT // MEGABYTE} MB. Print less."


def _mark_reruns(records: list[dict[str, Any]], tests: dict[str, TestResult], *, trial: bool) -> list[str]:
    """Returns a warning for each test that passed only on a rerun."""
    warnings = []
    for name, failure in _passed_on_rerun(records, tests).items():
        tests[name].message = f"Passed only on a rerun. It first failed with: {failure}"
        if trial:
            tests[name].outcome = "failed"
        warnings.append(f"{name} passed only on a rerun.")
    return warnings


def _tests(records: list[dict[str, Any]]) -> tuple[dict[str, TestResult], set[str]]:
    """Each test's result, and the tests that began but never ended."""
    tests: dict[str, TestResult] = {}
    running: set[str] = set()
    for record in records:
        if record["kind"] == "collected":
            tests |= {
                name: TestResult(id=name, outcome="not_run") for name in record["ids"] if name not in tests
            }
        elif record["kind"] in ("started", "phase"):
            test = tests.setdefault(record["id"], TestResult(id=record["id"], outcome="not_run"))
            if record["kind"] == "started":
                running.add(test.id)
            else:
                _apply(test, record)
                if record["when"] not in ("setup", "call"):
                    running.discard(test.id)
    for record in records:
        if record["kind"] == "cause" and record["id"] in tests:
            _explain(tests[record["id"]], record)
    return tests, running


def _passed_on_rerun(records: list[dict[str, Any]], tests: dict[str, TestResult]) -> dict[str, str]:
    """The first failure of each test that passed in the end."""
    failures: dict[str, str] = {}
    for record in records:
        if record["kind"] == "phase" and tests[record["id"]].outcome == "passed":
            failure = record["earlier_failure"] if record["outcome"] in _FINAL_OUTCOMES else record["message"]
            if failure is not None:
                failures.setdefault(record["id"], diagnosis.printable(failure))
    return failures


def _apply(test: TestResult, phase: dict[str, Any]) -> None:
    test.seconds = round(test.seconds + phase["seconds"], 4)
    outcome, in_body = phase["outcome"], phase["when"] == "call"
    if test.outcome in ("failed", "error") or outcome not in _FINAL_OUTCOMES:
        return
    if outcome == "failed":
        test.outcome = "failed" if in_body else "error"
        test.failed_in_setup = phase["when"] == "setup"
    elif not phase["subtest"] and (in_body or outcome != "passed"):
        test.outcome = outcome
    else:
        return
    _explain(test, phase)


def _explain(test: TestResult, record: dict[str, Any]) -> None:
    # Under xdist, the message of a test that passed names the worker.
    test.message = "" if test.outcome == "passed" else diagnosis.printable(record["message"])
    test.exception, test.line = record.get("exception", ""), record.get("line")
    test.screenshot = record.get("screenshot", "")
