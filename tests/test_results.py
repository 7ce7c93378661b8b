import json

import pytest

from casewright.results import CaseReading, Counts, Finding, Question, Report, StopReason, TestResult, Usage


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


def of_a_case(test):
    case = CaseReading(id="TC-1", test="test_a.py::test_a", requirement="R1", assumed=["There is a cart"])
    return Report.merge([Report(cases=[case]), Report(outcome="passed", tests=[test])])


@pytest.mark.parametrize(
    ("outcome", "message"), [("failed", "Failed: Blocked: no cart"), ("skipped", "Blocked: no cart")]
)
def test_a_case_that_says_it_is_blocked_is_neither_a_pass_nor_a_failure(outcome, message):
    report = of_a_case(TestResult(id="test_a.py::test_a[2]", outcome=outcome, message=message))
    [test] = report.tests
    assert (report.exit_code, test.outcome, test.label) == (3, "error", "blocked")
    assert (test.message, test.requirement, test.assumed) == ("Blocked: no cart", "R1", ["There is a cart"])


def test_a_failed_fixture_blocks_only_the_test_of_a_case():
    failed = {"outcome": "error", "failed_in_setup": True}
    assert of_a_case(TestResult(id="test_a.py::test_a", **failed)).tests[0].blocked
    assert not of_a_case(TestResult(id="test_a.py::test_other", **failed)).tests[0].blocked


def test_a_check_that_quotes_the_word_blocked_still_fails():
    test = TestResult(id="test_a.py::test_a", outcome="failed", message="AssertionError: Blocked: spam")
    assert of_a_case(test).tests[0].label == "failed"


def test_a_models_answer_and_open_questions_are_shown_as_such():
    part = Report(answer="It looks <fine>.", questions=[Question(requirement="R2", text="How long?")])
    report = Report.merge([part, part])
    assert "The model says: It looks <fine>.\nQuestion: R2: How long?" in str(report)
    assert report.to_html().count("It looks &lt;fine&gt;.") == report.to_html().count("R2: How long?") == 1


@pytest.mark.parametrize(
    ("exception", "kept", "outcome"),
    [("TimeoutError", False, "error"), ("TimeoutError", True, "failed"), ("AssertionError", False, "failed")],
)
def test_an_action_that_times_out_just_after_it_was_performed_blames_no_product(exception, kept, outcome):
    test = TestResult(id="t.py::test_a", outcome="failed", exception=exception, screen=["Saving"])
    report = Report(outcome="failed", tests=[test], cases=[CaseReading(test=test.id, kept=kept)])
    assert Report.merge([report]).tests[0].outcome == outcome
