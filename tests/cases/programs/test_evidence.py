from pathlib import Path

import pytest

from casewright.cases.programs.evidence import Evidence, line_at, stamp_of
from casewright.cases.programs.predicates import Contradicted, Undecided
from casewright.options import RunOptions
from casewright.reading.steps import Observation, Reference
from casewright.results import Report, TestResult
from casewright.tools.workspace import Workspace


@pytest.fixture
def workspace():
    return Workspace(".", RunOptions())


def report_of(outcome, *outcomes):
    tests = [TestResult(id=f"test_{n}", outcome=it) for n, it in enumerate(outcomes)]
    return Report(outcome=outcome, tests=tests, pytest_output="one\r\ntwo")


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("exit_code", 1),
        ("errors", True),
        ("tests", 3),
        ("passed", 2),
        ("seconds", 1.5),
        ("stdout", "one\ntwo"),
    ],
)
def test_a_test_run_is_observed_through_its_report(workspace, kind, value):
    evidence = Evidence(workspace, tests=report_of("failed", "passed", "passed", "failed"), seconds=1.5)
    assert evidence.observe(Observation(kind)).value == value


@pytest.mark.parametrize("kind", ["exit_code", "failed", "seconds"])
def test_a_run_with_no_tests_bears_nothing_out(workspace, kind):
    with pytest.raises(Contradicted, match="no verdict"):
        Evidence(workspace, tests=report_of("no_tests")).observe(Observation(kind))


@pytest.mark.parametrize(
    ("tests", "kind", "reason"),
    [
        (None, "exit_code", "no program was run"),
        (None, "passed", "tests are counted only after"),
        (report_of("passed", "passed"), "stderr", "pytest keeps that to itself"),
    ],
)
def test_what_was_not_there_to_see_is_undecided(workspace, tests, kind, reason):
    with pytest.raises(Undecided, match=reason):
        Evidence(workspace, tests=tests).observe(Observation(kind))


def test_a_file_counts_as_written_only_by_the_task_that_wrote_it(workspace):
    written = Observation("written", Reference("out.txt"))
    assert not Evidence(workspace).observe(written).value
    Path("out.txt").write_text("a")
    stamps = {"out.txt": stamp_of("out.txt", workspace)}
    assert Evidence(workspace).observe(written).value
    assert not Evidence(workspace, before_run=stamps).observe(written).value
    with pytest.raises(Undecided, match="an earlier step wrote it"):
        Evidence(workspace, before_task=stamps).observe(written)


def test_a_position_is_shown_as_its_line():
    assert line_at("fine\nERROR here\nfine", 7) == "line 2: 'ERROR here'"
