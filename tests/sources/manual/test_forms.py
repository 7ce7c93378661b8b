"""Sheets on which each case is a form."""

import pytest

from casewright.sources.kinds import Step
from tests.sources.manual.test_withdrawal import states, workbook

HEADER = ["Step", "Action", "Expected Result"]
FORMS = [
    ["Test Case ID", "TC-1", "Priority", "High"],
    ["Title", "Get"],
    ["Preconditions", "POST /items"],
    [],
    HEADER,
    [1, "GET /items/1", 200],
    [2, "GET /items/9", 404],
    [],
    ["Test Case ID", "TC-2"],
    ["Title", "List"],
    HEADER,
    [1, "GET /items", 200],
]


@pytest.mark.parametrize("columns", [{}, {"steps": "Action"}])
def test_each_form_is_one_case(read, columns):
    found = read("a.xlsx", workbook(rows=FORMS), **columns)
    assert [(it.id, it.title, it.preconditions, it.steps) for it in found.cases] == [
        ("TC-1", "Get", ["POST /items"], [Step("GET /items/1", "200"), Step("GET /items/9", "404")]),
        ("TC-2", "List", [], [Step("GET /items", "200")]),
    ]
    assert found.warnings == []


@pytest.mark.parametrize("name", ["Postconditions", "Database"])
@pytest.mark.parametrize("at", [2, 7])
def test_a_field_that_is_not_read_keeps_its_case_from_passing(read, name, at):
    first, second = read("a.xlsx", workbook(rows=[*FORMS[:at], [name, "has one row"], *FORMS[at:]])).cases
    assert (len(first.steps), name in first.unread[0], second.unread) == (2, True, [])


@pytest.mark.parametrize("at", [2, 7])
def test_a_loose_line_keeps_its_case_from_passing(read, at):
    first, second = read("a.xlsx", workbook(rows=[*FORMS[:at], ["Check the log"], *FORMS[at:]])).cases
    assert (len(first.steps), len(first.unread), second.unread) == (2, 1, [])


def test_a_form_whose_title_is_struck_is_withdrawn(read):
    assert states(read("a.xlsx", workbook(struck=["B10"], rows=FORMS))) == ["run", "withdrawn"]


def test_the_title_of_a_sheet_makes_no_form(read):
    found = read("a.csv", "Title,Smoke tests\nSteps,Expected\nGET /a,200\nGET /b,200\n")
    assert len(found.cases) == 2
