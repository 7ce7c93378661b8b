from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casewright.errors import InputError
from casewright.sources.kinds import Step

STEPS = [Step("GET /a", "200"), Step("GET /b", "404")]
LISTS = "1. GET /a\n2. GET /b", "1. 200\n2. 404"


@pytest.mark.parametrize(
    "body",
    [
        "### Steps\n{}\n### Expected\n{}\n### Priority\nlow",
        "**步骤：**\n{}\n\n**预期结果**：\n{}\n\n---",
        "Steps:\n{}\nExpected results:\n{}\n---",
        "{}\n\nExpected:\n{}",
        "- Steps:\n  1. GET /a\n  2. GET /b\n- Expected:\n  1. 200\n  2. 404\n- Priority: high",
        "1. GET /a\n   - Expected: 200\n2. GET /b\n   - Expected: 404",
        "1. GET /a -> 200\n2. GET /b, expect 404",
        "Step 1: GET /a\nExpected: 200\nStep 2: GET /b\nExpected: 404",
        "| # | Action | Expected |\n|-|-|-|\n| 1 | GET /a | 200 |\n| 2 | GET /b | 404 |",
        "| Field | Value |\n|-|-|\n| Steps | 1. GET /a<br>2. GET /b |\n| Expected | 1. 200<br>2. 404 |",
    ],
)
def test_a_heading_is_a_case(read, body):
    body = body.format(*LISTS)
    found = read("a.md", f"# Shop\n\nPreconditions: up\n\n## TC-1: One\n\n{body}\n\n## Two\n\n{body}\n")
    assert [(case.id, case.title) for case in found.cases] == [("TC-1", "One"), ("", "Two")]
    assert [(case.module, case.preconditions, case.steps) for case in found.cases] == [
        ("Shop", ["up"], STEPS)
    ] * 2
    assert not found.warnings


def test_markdown_values_are_kept_as_typed(read):
    (case,) = read(
        "a.md", "|Title|Steps|Expected|\n|-|-|-|\n|A|type `a|b` in __x__ *y* <name>|a \\| b|\n"
    ).cases
    assert case.steps == [Step("type `a|b` in __x__ *y* <name>", "a | b")]


def test_a_fenced_block_stays_with_its_step(read):
    block = "```yaml\n# Steps\n\ntitle: x\nexpected: y\n```"
    (case,) = read("a.md", f"## A\nSteps: POST /a\n{block}\nExpected: 201\nname: Ann\n").cases
    assert case.steps == [Step(f"POST /a\n{block}", "201\nname: Ann")]


def test_front_matter_names_the_case(read):
    (case,) = read(
        "a.md", "---\ntitle: One\nid: 007\n---\n## Steps\n{}\n## Expected\n{}".format(*LISTS)
    ).cases
    assert (case.id, case.title, case.steps) == ("007", "One", STEPS)


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_labelled_blocks(read, name, gap):
    block = "测试标题：{}\n测试步骤：\n{}\n预期结果：\n{}"
    found = read(name, "测试模块：商店\n" + gap.join(block.format(title, *LISTS) for title in "甲乙"))
    assert [(case.module, case.title, case.steps) for case in found.cases] == [
        ("商店", t, STEPS) for t in "甲乙"
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_one_line_cases(read, name):
    found = read(name, "- GET /a, expect 200\n- GET /c\n- Both: GET /a -> 200; GET /b -> 404\n")
    assert [case.steps for case in found.cases] == [STEPS[:1], STEPS]
    assert found.cases[1].title == "Both"
    assert [f"{name}, line 2" in warning for warning in found.warnings] == [True]


def test_unlabelled_titles_in_text(read):
    found = read("a.txt", "One\nSteps: a\nExpected: x\n\nTwo\nSteps: b\nExpected: y\n\nGET /a -> 200\n")
    assert [case.title for case in found.cases] == ["One", "Two", "GET /a -> 200"]
    assert [case.steps[0].expected for case in found.cases] == ["x", "y", "200"]


LINES = [
    *(
        "# A",
        "## Steps",
        "## Setup",
        "Title: t",
        "Steps:",
        "Step 2: s",
        "Expected:",
        "URL: /a",
        "1. a",
        "2.",
        "",
    ),
    *(
        "---",
        "```",
        "{",
        "|Steps|Expected|",
        "|-|-|",
        "|a|",
        "|",
        "GET /a -> 200",
        "> # q",
        '"',
        "Feature: f",
    ),
]


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(LINES), max_size=12))
def test_any_text_gives_cases_or_an_input_error(read, lines):
    for suffix in ("md", "txt", "csv", "feature"):
        with suppress(InputError):
            assert read(f"a.{suffix}", "\n".join(lines)).cases


def test_a_heading_that_groups_cases_is_no_label(read):
    (case,) = read("a.md", "# Shop\n## API\n### One\nSteps: a\nExpected: x\n").cases
    assert (case.module, case.title) == ("API", "One")


def test_flawed_tables_are_read(read):
    found = read("a.md", "|Steps|Expected|\n|-|-|\n|a|x|y|\n\n|Steps|Expected|More|\n|-|-|\n|b|z|\n")
    assert [case.steps for case in found.cases] == [[Step("a", "x | y")], [Step("b", "z")]]
    assert "line 3: its surplus cells" in found.warnings[0]


def test_a_heading_numbered_like_the_cases_is_a_case_even_if_unread(read):
    found = read(
        "zoo.md",
        "## TC-1 Feed\nHay for all, and none is left over.\n\n## TC-2 Walk\nSteps: GET /b\nExpected: 200\n\n"
        "## REQ-1 Background\nThe zoo is old.\n",
    )
    feed, walk = found.cases
    assert (feed.id, feed.title, feed.steps, walk.unread) == ("TC-1", "Feed", [], [])
    assert "none is left over" in feed.unread[0]
    assert "The zoo is old" in found.warnings[0]


def test_a_numbered_heading_above_cases_is_only_their_group(read):
    found = read("zoo.md", "## TC-1 Animals\n\n### TC-2 Walk\nSteps: GET /b\nExpected: 200\n")
    assert [case.id for case in found.cases] == ["TC-2"]


@pytest.mark.parametrize(
    ("step", "action"),
    [
        ("GET /pens <!-- asked by Ann -->", "GET /pens"),
        ('Type "<!-- x -->" in Note', 'Type "<!-- x -->" in Note'),
        ("Type in Note `<!-- x -->`", "Type in Note `<!-- x -->`"),
    ],
)
def test_a_comment_at_the_end_of_a_line_is_passed_over_unless_quoted(read, step, action):
    (case,) = read("zoo.md", f"## Feed\n**Steps**\n1. {step}\n\n**Expected**\n200\n").cases
    assert [(step.action, step.expected) for step in case.steps] == [(action, "200")]


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ("Expected: 200\nActual: 500", "200"),
        ("Expected:\n200\nActual:\n500", "200"),
        ("Expected:\nPlanned: 3\nActual: 4", "Planned: 3\nActual: 4"),
    ],
)
def test_actual_is_the_last_run_only_where_it_mirrors_expected(read, results, expected):
    (case,) = read("zoo.txt", f"Title: Feed\nSteps: GET /pens\n{results}\n").cases
    assert (case.steps[0].expected, case.unread) == (expected, [])


def test_the_box_of_a_task_list_is_no_part_of_a_step(read):
    (case,) = read("zoo.md", "## Feed\nSteps:\n- [ ] GET /a\n- [x] GET /b\n\nExpected:\n- [ ] 200\n").cases
    assert [(step.action, step.expected) for step in case.steps] == [("GET /a", ""), ("GET /b", "200")]
