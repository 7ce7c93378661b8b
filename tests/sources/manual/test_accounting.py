"""Whatever is added to a case file, anywhere, is in a case or in a warning."""

import csv
import io
import json
import random
import zipfile
from copy import deepcopy

import pytest

from casewright.errors import InputError

MARK = "zebra"
ADDED = [
    f"the {MARK} is gone",
    f"- the {MARK} should be gone",
    f"7. Feed the {MARK}",
    f"    {MARK}",
    f"**Keeper:** {MARK}",
    f"GET /{MARK}",
    f"| {MARK} | 4 |",
    f"Expected: {MARK}",
    f"Test data: {MARK}",
    f"Preconditions: {MARK}",
]
TEXTS = {
    "labels.md": "# Zoo\n\nPreconditions: open\n\n## T-1: Feed\n\nPriority: high\n\n**Steps**\n1. GET /a\n2. GET /b\n\n"
    "**Expected**\n200\n\n**Author:** Ann\n\n## Walk\n\n1. GET /c -> 200\n2. GET /d -> 404\n",
    "headings.md": "---\ntitle: Feed\n---\n# Purpose:\nTo feed.\n# Steps\n1. GET /a\n# Expected\n200\n# Notes\nslow\n",
    "tables.md": "## Feed\n\n| Field | Value |\n|-|-|\n| ID | T-1 |\n| Priority | Low |\n\n| # | Action | Expected |\n|-|-|-|\n"
    "| 1 | GET /a | 200 |\n\n## All\n\n| ID | Title | Steps | Expected |\n|-|-|-|-|\n| 1 | A | GET /a | 200 |\n",
    "lines.md": "# Zoo\n\n- GET /a -> 200\n- GET /b -> 404\n\n## One\n\nGET /c -> 200\n",
    "labels.txt": "Module: Zoo\nTitle: Feed\nSteps:\n1. GET /a\nExpected: 200\nPriority: high\n\nWalk\nSteps: GET /b\n"
    "Expected: 404\n\nGET /c -> 200\n",
    "lists.txt": "Zoo\n===\n\n1. Feed\n\t- Open /a\n\t- It should be fed\n\nTest Case 2: Walk\n\n  1. Open /b\n"
    "  2. Verify that it walks\n",
    "zoo.feature": "Feature: Zoo\n  Background:\n    Given a zoo\n\n  Scenario: Feed\n    When I feed\n    Then it eats\n\n"
    "  Scenario Outline: Walk\n    When I walk <n>\n    Then it tires\n    Examples:\n      | n |\n      | 1 |\n",
}
SHEET = [
    ["Zoo", "", "", "", "", "", "", ""],
    ["ID", "Title", "Steps", "Data", "Expected", "Keeper's check", "Method", ""],
    ["1", "Feed", "POST /a", "", "", "", "", ""],
    ["", "", "GET /a", "", "200", "", "", ""],
    ["", "", "", "", "", "", "", ""],
    ["2", "Walk", "GET /b", "", "404", "", "", ""],
]
TESTRAIL = (
    "<suite>\n<sections><section>\n<name>Zoo</name>\n<cases><case>\n<title>Feed</title>\n<custom>\n<steps_separated><step>\n"
    "<content>GET /a</content>\n<expected>200</expected>\n</step></steps_separated>\n</custom>\n</case></cases>\n"
    "</section></sections>\n</suite>"
)


def told(read, name, content, **columns):
    try:
        return repr(read(name, content, **columns))
    except InputError as error:
        return str(error)


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("name", TEXTS)
def test_an_added_line_is_never_lost(read, name):
    rng = random.Random(name)
    lines = TEXTS[name].split("\n")
    choices = ADDED + [f"{'#' * level} The {MARK}" for level in (1, 3) if name.endswith(".md")]
    for at in range(3 if lines[0] == "---" else 0, len(lines) + 1):
        for added in rng.sample(choices, 4):
            text = "\n".join([*lines[:at], added, *lines[at:]])
            is_title = added.startswith("#")  # of a group of cases, or of one that the front matter names
            said = told(read, name, text)
            assert MARK in said or is_title or "cannot pass: the table at line" in said, text


def test_an_added_cell_is_never_lost(read):
    for row, cells in enumerate(SHEET):
        for column, cell in enumerate(cells):
            if row != 1 and not cell:
                rows = deepcopy(SHEET)
                rows[row][column] = f"the {MARK}"
                said = told(read, "a.csv", as_csv(rows))
                assert MARK in said or f"the column {SHEET[1][column]!r}" in said.replace("\\", ""), rows


@pytest.mark.parametrize(
    "added", [f"<{MARK}>x</{MARK}>", f"<steps>{MARK}</steps>", f"<expected>{MARK}</expected>"]
)
def test_an_added_testrail_field_is_never_lost(read, added):
    lines = TESTRAIL.split("\n")
    for at in range(1, len(lines)):
        said = told(read, "a.xml", "\n".join([*lines[:at], added, *lines[at:]]))
        assert MARK in said or "the field" in said, at


@pytest.mark.parametrize("kind", ["attached", "callout", "summary", "detached", "note"])
def test_an_added_topic_is_never_lost(read, kind):
    titles = ["Zoo", "Cats", "tc: Feed", "Steps", "Open /a", "It eats", "Priority"]
    for at in range(len(titles)):
        topics = [{"title": title, "children": {"attached": []}} for title in titles]
        for parent, child in enumerate(topics[1:-1]):
            topics[parent]["children"]["attached"].append(child)
        topics[2]["children"]["attached"].append(topics[-1])
        if kind == "note":
            topics[at]["notes"] = {"plain": {"content": MARK}}
        else:
            topics[at]["children"].setdefault(kind, []).append({"title": MARK})
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            archive.writestr("content.json", json.dumps([{"rootTopic": topics[0]}]))
        assert MARK in told(read, "a.xmind", data.getvalue()), titles[at]


@pytest.mark.parametrize(
    ("header", "cell", "blocks", "named"),
    [
        ("Priority", "high", False, False),
        ("Actual Result", "500, it should not", False, False),
        ("Status", "Passed", False, False),
        ("Firefox", "Fail", False, True),
        ("Description", "Verify that lists work", False, True),
        ("Remarks", "slow on Mondays", False, True),
        ("Remarks", "the total must be 3", True, True),
        ("Status", "404", True, True),
        ("Postconditions", "no row is left", True, True),
        ("Database", "no row is left", True, True),
        ("Database", "N/A", False, False),
    ],
)
def test_a_column_is_irrelevant_or_named(read, header, cell, blocks, named):
    text = as_csv([["Title", "Steps", "Expected", header], ["A", "GET /a", "200", cell]])
    found = read("a.csv", text)
    assert (bool(found.cases[0].unread), header in str(found.warnings)) == (blocks, named)
    ignored = read("a.csv", text, ignore=f"Other, {header}")
    assert not ignored.cases[0].unread + ignored.warnings


def test_a_second_column_of_results_adds_to_the_first(read):
    (case,) = read("a.csv", "Steps,Expected,Database\nGET /a,200,no row\n", expected="Database").cases
    assert (set(case.steps[0].expected.split("\n")), case.unread) == ({"200", "no row"}, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "## A\nLog out first.\n\nSteps: GET /a\nExpected: 200\n"),
        ("a.md", "## A\nSteps: GET /a\nExpected: 200\nPriority: low\nno mail is sent\n"),
        ("a.md", "## A\nSteps: GET /a\nExpected: 200\n### Afterwards\nno mail is sent\n"),
        ("a.md", "## A\nSteps: GET /a\nExpected: 200\nNotes: no mail must be sent\n"),
        ("a.md", "## A\n| Size | Price |\n|-|-|\n| 1 | 2 |\n\nSteps: GET /a\nExpected: 200\n"),
        ("a.md", "# Zoo\nTest data: n=1\n## A\nSteps: GET /a\nExpected: 200\n"),
        ("a.md", "## A\n| Database | no row is left |\n|-|-|\n| Steps | GET /a |\n| Expected | 200 |\n"),
        ("a.txt", "GET /a -> 200\nand no mail is sent\n"),
        ("a.csv", "Title,Steps,Expected,Headers\nA,GET /a,200,X-Role: guest\n"),
        ("a.csv", "Title,Steps,Expected\nA,GET /a,200\n,GET /b,404,gone\n"),
        ("a.csv", "Title,Steps,Expected\nA,GET /a,#N/A\n"),
        ("a.feature", "Feature: F\nScenario: A\nWehn I log in\nWhen I look\nThen I see\n"),
        ("a.feature", "Feature: F\nBackground:\nGiven a\nAdn b\nScenario: A\nWhen I look\nThen I see\n"),
        ("a.feature", "Feature: F\nScenario Outline: A\nWhen <a>\nThen b\nExamples:\n|a|total|\n|1|2|\n"),
    ],
)
def test_what_may_be_a_step_or_a_check_is_charged_to_its_case(read, name, text):
    found = read(name, text)
    (case,) = found.cases
    assert case.unread
    assert all(unread in "".join(found.warnings) for unread in case.unread)
