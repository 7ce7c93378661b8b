import json

import pytest

from casewright.results import CaseReading, Counts, Finding, Report, StopReason, TestResult, Usage


@pytest.mark.parametrize(
    ("outcome", "code"),
    [("passed", 0), ("not_run", 0), ("failed", 1), ("error", 3), ("timeout", 3), ("no_tests", 3)],
)
def test_exit_codes(outcome, code):
    assert Report(outcome=outcome).exit_code == code


def test_merging_keeps_the_worst_outcome_and_adds_up_the_rest():
    passed = Report(
        outcome="passed",
        files=["a"],
        tests=[TestResult(id="a", outcome="passed")],
        usage=Usage(model_calls=2),
    )
    merged = Report.merge([passed, Report.stopped(StopReason.BAD_INPUT, "No."), passed])
    assert (merged.outcome, merged.exit_code, merged.message, merged.files) == ("error", 2, "No.", ["a"])
    assert (merged.counts.passed, merged.usage.model_calls) == (2, 4)
    assert Report.merge([]) == Report(usage=Usage(model_calls=0))


def test_a_finding_fails_a_run_that_passed():
    found = Report(findings=[Finding(where="f", expected="1", actual="2", evidence="docstring")])
    assert Report.merge([found, Report(outcome="passed")]).exit_code == 1


def test_json_has_the_promised_fields_and_reads_back():
    report = Report(outcome="failed", tests=[TestResult(id="中", outcome="failed")])
    data = json.loads(report.to_json())
    assert set(data) >= {"schema_version", "outcome", "stop_reason", "files", "tests", "findings", "usage"}
    assert data["counts"] == {"passed": 0, "failed": 1, "errors": 0, "skipped": 0, "xfailed": 0}
    assert Report.model_validate(data) == report


def test_counts_read_as_english():
    assert [str(Counts(errors=n)) for n in range(3)] == ["no test ran", "1 error", "2 errors"]


def test_the_summary_stays_short():
    tests = [TestResult(id=f"t{n}", outcome="failed", message="why\nmore") for n in range(25)]
    lines = str(Report(outcome="failed", tests=tests)).splitlines()
    assert (lines[0], lines[1], lines[-1]) == ("failed: 25 failed", "FAILED t0: why", "... and 15 more")


def test_a_test_gains_its_case_and_one_that_could_not_decide_is_no_pass():
    read = Report(cases=[CaseReading(id=f"TC-{n}", test=f"tests/test_shop.py::test_{n}") for n in (1, 2)])
    tests = [
        TestResult(id="sub/tests/test_shop.py::test_1[a/b]", outcome="passed"),
        TestResult(
            id="sub/tests/test_shop.py::test_2", outcome="skipped", message="Not understood: 2 values fit"
        ),
    ]
    merged = Report.merge([read, Report(outcome="passed", tests=tests)])
    assert [test.case for test in merged.tests] == ["TC-1", "TC-2"]
    assert (merged.outcome, merged.stop_reason) == ("error", "not_understood")


@pytest.mark.parametrize(
    "held, outcome, judged",
    [
        (True, "failed", "error"),
        (False, "passed", "error"),
        (False, "failed", "failed"),
        (None, "failed", "failed"),
    ],
)
def test_a_case_that_ends_otherwise_than_it_first_did_has_no_verdict(held, outcome, judged):
    made = Report(cases=[CaseReading(test="t.py::test_a", held=held)])
    ran = Report(outcome=outcome, tests=[TestResult(id="t.py::test_a", outcome=outcome)])
    report = Report.merge([ran, made])
    assert (report.outcome, report.tests[0].outcome) == (judged, judged)
    assert report.tests[0].message.startswith("Not repeatable") == (judged == "error")
