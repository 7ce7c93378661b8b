from pathlib import Path

import pytest

from casewright.sources.manual import read_cases
from casewright.sources.manual.traits import requirement_ids


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.csv", "Title,Steps,Expected,Priority,Requirement\na,GET /a,200,P1,REQ-7", {}),
        ("a.csv", "标题,步骤,预期结果,优先级,需求\na,GET /a,200,P1,REQ-7", {}),
        (
            "a.csv",
            "Title,Steps,Expected,Rank,Epic\na,GET /a,200,P1,REQ-7",
            {"priority": "Rank", "requirement": "Epic"},
        ),
        ("a.md", "## a\nPriority: P1\nRequirement: REQ-7\nSteps: GET /a\nExpected: 200", {}),
        ("a.feature", "@P2\nFeature: f\n@P1 @REQ-7\nScenario: a\nWhen GET /a\nThen 200", {}),
    ],
)
def test_priority_and_requirement_are_read(name, text, columns):
    Path(name).write_text(text, "utf-8")
    [case] = read_cases(Path(name), columns).cases
    assert (case.priority, case.requirement, case.unread) == ("P1", "REQ-7", [])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("A-REQ-01，FR1.2、需求3\n#12; 4.1", ["A-REQ-01", "FR1.2", "需求3", "#12", "4.1"]),
        ("R1: a user can log in, at most 3 times", ["R1"]),
        ("Guests can read, not write", ["Guests can read not write"]),
        ("", []),
    ],
)
def test_requirement_ids(text, ids):
    assert requirement_ids(text) == ids
