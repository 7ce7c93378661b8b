import time
from contextlib import suppress

import pytest

from casewright.errors import InputError
from casewright.sources.kinds import Step

STEPS = [Step("Open /pens"), Step("Click Feed", "the pen should be full")]
LIST = "1. Open /pens\n2. Click Feed"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.md",
            f"Feed\n====\n# Objective:\nTo eat.\n# Steps:\n{LIST}\n# Expected:\nthe pen should be full\n# Risks:\nNone",
        ),
        ("a.md", f"```markdown\n## Feed\nSteps:\n{LIST}\nExpected: the pen should be full\n```"),
        ("a.md", f"## Feed\n{LIST}\n3. Verify that the pen should be full"),
        ("a.md", "## Feed\n- Open /pens\n- Click Feed\n- the pen should be full"),
        ("a.md", "# Zoo\n1. Feed\n   - Open /pens\n   - Click Feed\n   - the pen should be full"),
        (
            "a.md",
            "|Title|Steps|Expected|\n|-|-|-|-|\n|Feed|1. Open /pens<br>2. Click Feed|the pen should be full|",
        ),
        ("a.txt", f"Test case #4: Feed\n\n{LIST}\n3. the pen should be full"),
        ("a.txt", f"Feed\n{LIST}\n3. the pen should be full"),
        ("a.txt", "Zoo\n===\n\n1. Feed\n  - Open /pens\n  - Click Feed\n  - the pen should be full"),
        ("a.txt", "1. Feed\n\t* Open /pens\n\t* Click Feed\n\t* the pen should be full"),
    ],
)
def test_one_case_in_many_layouts(read, name, text):
    (case,) = read(name, text).cases
    assert (case.title, case.steps, case.unread) == ("Feed", STEPS, [])


def test_a_table_of_fields_under_a_heading(read):
    table = "| Item | Value |\n|-|-|\n| Test ID | Z-4 |\n| Preconditions | hungry |\n| Author | Ann |"
    (case,) = read("a.md", f"## Z-4 - Feed\n**Scenario:** Pens\n\n{table}\n\nSteps: a\nExpected: x").cases
    assert (case.id, case.title, case.preconditions, case.unread) == ("Z-4", "Feed", ["hungry"], [])


def test_with_no_column_of_steps_the_case_is_the_action(read):
    (case,) = read("a.md", "|Case|Expected|Result|\n|-|-|-|\n|**Pens**|||\n|Open /pens|3 pens|ok|").cases
    assert (case.module, case.steps) == ("Pens", [Step("Open /pens", "3 pens")])


def test_the_last_run_is_not_what_is_expected(read):
    (case,) = read("a.csv", "URL,Status code (actual),Result,Status code\n/a,500,Failed,404\n").cases
    assert (case.api["status"], case.steps, case.unread) == ("404", [Step("/a")], [])


def test_a_field_of_a_form_is_not_taken_for_a_label(read):
    (case,) = read(
        "a.md", "## A\n**Steps:** Fill in\n- **Type:** cat\n- Priority: 1\n\n**Expected:** x"
    ).cases
    assert [step.action for step in case.steps] == ["Fill in", "**Type:** cat", "Priority: 1"]


def test_same_as_above(read):
    cases = read("a.csv", "标题,前置条件,步骤,预期\n甲,已登录,a,x\n乙,同上，有订单,b,Ditto\n").cases
    assert (cases[1].preconditions, cases[1].steps) == (["已登录", "有订单"], [Step("b", "x")])


def test_preconditions_above_the_header_are_for_every_case(read):
    found = read("a.csv", "Zoo\nPreconditions:,open\nSteps,Expected\na,x\nb,y\n")
    assert ([case.preconditions for case in found.cases], found.warnings) == ([["open"]] * 2, [])


@pytest.mark.parametrize("fault", ["Tehn b", '"""\n{}', "| a |\n| a | b |"])
def test_a_faulty_scenario_leaves_the_others(read, fault):
    text = f"Feature: F\nScenario: A\nWhen a\n{fault}\nScenario: B\nWhen a\nThen b\n"
    assert [bool(case.unread) for case in read("a.feature", text).cases] == [True, False]


@pytest.mark.parametrize("run", [" ", "\t", "-", "*", "1", "|"])
@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.csv"])
def test_a_long_run_is_read_quickly(read, name, run):
    long = f"a{run * 30_000}b"
    text = (
        f"Steps,Data,Expected\n{long},{long},{long}"
        if name == "a.csv"
        else f"## A{long}\n{long}\nSteps: {long}"
    )
    started = time.process_time()
    with suppress(InputError):
        read(name, text)
    assert time.process_time() - started < 2
