from pathlib import Path

import pytest

from casewright.chains.unit.dismissals import FILENAME, dismiss, dismissed_in
from casewright.chains.unit.findings import rank_of, reason_for, still_shown, worth_reporting
from casewright.cli import main
from casewright.errors import InputError
from casewright.results import Finding, Report
from casewright.results import TestResult as Result
from casewright.sources.python import read_module

LIB = "def capitalised(text: str) -> str:\n    return text[0].upper() + text[1:]\n"
BUG = {"function": "capitalised", "kind": "boundary", "topic": "IndexError", "rank": "medium", "cost": 9}
BUG |= {"expected": "a result", "actual": "IndexError: out of range", "test": ["capitalised('')"]}
ID = "lib.capitalised:boundary-IndexError"


@pytest.fixture
def module():
    Path("lib.py").write_text(LIB)
    return read_module(Path("lib.py"))


def test_a_finding_is_read_back_from_its_mark_and_so_is_one_with_no_id(module):
    messages = [reason_for(BUG, module), "Suspected bug in lib.capitalised. Expected: 6; actual: [5]"]
    new, old = still_shown([Result(id="t", outcome="xfailed", message=it) for it in messages], module)
    assert (new.id, new.rank, new.actual) == (ID, "medium", "IndexError: out of range")
    assert (old.id, old.actual) == ("", "[5]")


def test_one_fault_is_reported_once_at_its_highest_rank(module):
    surer = BUG | {"kind": "crash", "topic": "", "rank": "high", "unless": ""}
    other = BUG | {"kind": "idempotence", "topic": "", "actual": "it differs", "test": ["capitalised('ß')"]}
    assert worth_reporting([BUG, other, surer], module) == [surer, other]


def test_two_errors_of_one_type_are_two_faults(module):
    other = BUG | {
        "kind": "intent",
        "actual": "IndexError: pop from empty list",
        "test": ["capitalised('a')"],
    }
    assert worth_reporting([other, BUG], module) == [BUG, other]


def test_a_pair_is_reported_from_one_end(module):
    there = BUG | {"function": "quote", "kind": "round-trip", "expected": "unquote undoes quote"}
    back = there | {"function": "unquote", "expected": "unquote reads back what quote writes", "test": ["b"]}
    assert worth_reporting([there, back], module) == [there]


@pytest.mark.parametrize(
    ("annotated", "actual", "rank"),
    [
        ("str", "None", "medium"),
        ("int", "1.5", "medium"),
        ("list[int]", "(1,)", "low"),
        ("bool", "''", "low"),
    ],
)
def test_a_loose_annotation_is_a_nit(annotated, actual, rank):
    assert rank_of({"kind": "return", "expected": f"{annotated}, as annotated", "actual": actual}) == rank


def test_a_nit_does_not_fail_a_run():
    nit = Finding(where="lib.f", expected="float", actual="1", evidence="f()", rank="low")
    merged = Report.merge([Report(outcome="passed"), Report(outcome="passed", nits=[nit])])
    assert (merged.outcome, merged.nits) == ("passed", [nit])


def test_only_a_real_finding_can_be_dismissed_and_only_once(module):
    Path("test_lib.py").write_text(f"@mark(reason={reason_for(BUG, module)!r})\ndef test_edge(): ...\n")
    with pytest.raises(InputError, match=f"Did you mean {ID}"):
        dismiss([ID, "lib.capitalised:boundary"], "", Path())
    assert not Path(FILENAME).exists()
    dismiss([ID], "callers\ncheck first", Path())
    assert dismiss([ID], "again", Path())[1] == "You can delete its test: test_lib.py::test_edge"
    assert Path(FILENAME).read_text().splitlines()[1:] == [f"{ID}  # callers check first"]
    assert dismissed_in(Path()) == {ID}


@pytest.mark.slow
def test_a_dismissed_finding_stays_away(generate):
    report, _ = generate(LIB)
    assert [finding.id for finding in report.findings] == [ID]
    assert main(["dismiss", ID]) == 0
    report, _ = generate(LIB, seed=1)
    assert (report.outcome, report.findings) == ("passed", [])
