"""From records to a verdict, with no process."""

import pytest

from casewright.results import StopReason
from casewright.runner import diagnosis
from casewright.runner.process import Finished
from casewright.runner.verdict import judge


def phase(when, outcome="passed", name="t", **more):
    usual = {"subtest": False, "message": "", "earlier_failure": None, "seconds": 0.1}
    return {"kind": "phase", "id": name, "when": when, "outcome": outcome, **usual, **more}


def ran(outcome="passed", name="t", **more):
    phases = [phase("setup", name=name), phase("call", outcome, name, **more), phase("teardown", name=name)]
    return [{"kind": "collected", "ids": [name]}, {"kind": "started", "id": name}, *phases]


def ended(status, **more):
    return [{"kind": "finished", "status": status}, {"kind": "ended", "status": status, **more}]


def judged(records, code=0, limit=None, output=""):
    return judge(records, Finished(code, output, limit), 7)


@pytest.mark.parametrize(
    ("records", "code", "outcome", "message"),
    [
        (ran() + ended(0), 0, "passed", ""),
        (ran("xfailed") + ended(0), 0, "passed", ""),
        (ran("failed") + ended(0), 0, "failed", ""),
        (ran("skipped") + ended(0), 0, "no_tests", "Every test in t was skipped."),
        (ran(), 0, "error", "pytest ended with exit code 0 before the tests were done."),
        (ran()[:1] + ended(0), 0, "error", "pytest ended with exit code 0 before the tests were done."),
        (ran()[:4] + ended(0), -9, "error", "pytest ended with signal 9 before the tests were done."),
        (ran("failed") + ran(name="u")[:1] + ended(1), 1, "failed", ""),
        (ran() + ended(0), 1, "error", "No test failed, but pytest ended with exit code 1."),
        (ran() + ended(3), 3, "error", "No test failed, but pytest ended with exit code 3."),
        (ran() + ended(2), 0, "error", "No test failed, but pytest ended with exit code 0."),
        (
            ran()[:1] + ended(0, only_collected=True),
            0,
            "no_tests",
            "No test ran. Take --collect-only out of pytest's options.",
        ),
    ],
)
def test_only_a_whole_run_whose_records_and_exit_code_agree_passes(records, code, outcome, message):
    report = judged(records, code)
    assert (report.outcome, report.message) == (outcome, message)


@pytest.mark.parametrize(
    ("limit", "outcome", "message"),
    [
        (StopReason.TIME_LIMIT, "timeout", "The run took over 7 s. Raise --timeout if it needs more."),
        (StopReason.MEMORY_LIMIT, "error", "The run used over 4096 MB of memory."),
        (StopReason.OUTPUT_LIMIT, "error", "The run printed over 10 MB. Print less."),
    ],
)
def test_a_limit_is_named_in_the_report_and_in_the_test_that_met_it(limit, outcome, message):
    report = judged(ran() + ran(name="u")[:3], limit=limit)
    assert (report.outcome, report.stop_reason, report.message) == (outcome, limit, message)
    assert [(it.outcome, it.message) for it in report.tests] == [
        ("passed", ""),
        ("error", f"Stopped while this test ran. {message}"),
    ]


@pytest.mark.parametrize(
    ("phases", "outcome", "in_setup"),
    [
        ([phase("setup", "failed"), phase("teardown")], "error", True),
        ([phase("setup", "skipped"), phase("teardown")], "skipped", False),
        ([phase("call"), phase("teardown", "failed")], "error", False),
        ([phase("call", "failed"), phase("teardown", "failed")], "failed", False),
        ([phase("call", "failed", subtest=True), phase("call")], "failed", False),
        ([phase("call"), phase("call", "skipped", subtest=True)], "passed", False),
    ],
)
def test_the_first_failure_of_any_phase_stands(phases, outcome, in_setup):
    [test] = judged(phases + ended(1), 1).tests
    assert (test.outcome, test.failed_in_setup, test.seconds) == (outcome, in_setup, 0.2)


def test_a_failure_keeps_its_cause_in_text_that_can_be_saved():
    cause = {"message": "bad \udc80", "exception": "KeyError", "line": 4, "screenshot": "screen1"}
    report = judged(ran("failed", **cause) + ran(name="u", message="gw0") + ended(1), 1)
    assert [(it.message, it.exception, it.line, it.screenshot) for it in report.tests] == [
        ("bad \\udc80", "KeyError", 4, "screen1"),
        ("", "", None, ""),
    ]


def test_a_run_that_a_plugin_failed_shows_how_the_output_ended():
    report = judged(ran() + ended(1), 1, output="\n".join("abcdefghij") + "\n\n")
    assert report.outcome == "failed"
    assert report.message.splitlines() == [
        "No test failed, but an option, a plugin or conftest.py failed the run. pytest ended with:",
        *"cdefghij",
    ]


def test_tests_that_were_left_out_are_counted():
    left_out = [{"kind": "deselected", "count": count} for count in (1, 2)]
    assert judged(ran() + left_out + ended(0, selection="-k 'a'")).notes == [
        "3 tests did not run, deselected by -k 'a'."
    ]
    assert judged(left_out[:1] + ended(5), 5).message == (
        "1 test did not run, deselected by an option, a plugin or conftest.py. Change the selection in addopts "
        "or --pytest-args, or run without addopts: --pytest-args='-o addopts='."
    )


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ({}, "pytest found no test. Names must start with test_ (functions) or Test (classes)."),
        (
            {"selection": "-m 'a'"},
            "pytest found no test that -m 'a' selects. Change the selection in addopts",
        ),
        (
            {"functions": ["it_", "check_"]},
            "pytest found no test. The project's python_functions takes only it_ check_. ",
        ),
    ],
)
def test_no_tests_has_a_reason(ending, message):
    assert judged(ended(5, **ending), 5).message.startswith(message)


def test_a_flood_of_warnings_is_cut():
    warnings = [{"kind": "warning", "text": str(number)} for number in range(21)]
    assert diagnosis.pytest_warnings(warnings[:20]) == [str(number) for number in range(20)]
    assert diagnosis.pytest_warnings(warnings)[19:] == [
        "19",
        "pytest gave more warnings than these. Its output has them.",
    ]
