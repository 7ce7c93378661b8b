import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casewright.sources.kinds import Step
from casewright.sources.manual.sentences import split
from casewright.sources.manual.steps import entries, pair

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.mark.parametrize(
    "text",
    [
        "1. a\n2. b",
        "1、a；2、b",
        "1) a 2) b",
        "（1）a\n（2）b",
        "①a\n②b",
        "Step 1: a\nStep 2: b",
        "- a\n- b",
        "a\n\nb",
    ],
)
def test_lists_are_cut_into_entries(text):
    assert [entry.rstrip("；") for entry in entries(text)] == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    ["1.5 seconds pass", 'POST /a\n{\n  "n": 1\n}', "GET /a\nX-Token: t", "Send:\n```\n1. a\n2. b\n```"],
)
def test_one_step_stays_whole(text):
    assert entries(text) == [text]


@pytest.mark.parametrize(
    ("expected", "results"),
    [
        ("1. x\n2. y\n3. z", ["x", "y", "z"]),
        ("1.200\n2.201\n3.404", ["200", "201", "404"]),
        ("1. \n2. \n3. z", ["", "", "z"]),
        ("2. y\n3. z", ["", "y", "z"]),
        ("Step 1: x\nStep 2: y", ["x", "y", ""]),
        ("1. After step 2, x\n2. After step 2, y\n3. z", ["", "x\ny", "z"]),
        ("第1步后，x\ny", ["x", "", "y"]),
        ("the name typed in step 1", ["", "", "the name typed in step 1"]),
        ("1. x", ["", "", "x"]),
        ("1. x\n2. y", ["", "", "1. x\n2. y"]),
        ("x\ny\nz", ["", "", "x\ny\nz"]),
        ("1. w\n2. x\n3. y\n4. z", ["", "", "1. w\n2. x\n3. y\n4. z"]),
    ],
)
def test_results_are_paired_only_where_numbers_correspond(expected, results):
    assert [step.expected for step in pair("1. a\n2. b\n3. c", expected)[0]] == results


@seeded
@given(st.integers(0, 4), st.lists(st.sampled_from(["", "1. ", "2. ", "3、", "- ", "    1. "]), max_size=5))
def test_no_expected_text_is_lost(count, marks):
    actions = "\n".join(f"{n + 1}. act" for n in range(count))
    steps, _ = pair(actions, "\n".join(f"{mark}result{n}" for n, mark in enumerate(marks)))
    kept = " ".join(step.expected for step in steps)
    assert all(kept.count(f"result{n}") == 1 for n in range(len(marks)))


@seeded
@given(st.dictionaries(st.text(max_size=5), st.lists(st.floats(0, 9) | st.text('1. "{]`\n', max_size=6))))
def test_json_stays_with_its_step(value):
    body = json.dumps(value, indent=1)
    assert entries(f"1. POST /a\n{body}\n2. GET /a") == [f"POST /a\n{body}", "GET /a"]


@pytest.mark.parametrize(
    ("text", "action", "expected"),
    [
        ("GET /x, expect 200", "GET /x", "200"),
        ("GET /nope -> 404", "GET /nope", "404"),
        ("GET /x -> 200, should contain a", "GET /x", "200, should contain a"),
        ('POST /x {"a": "b -> c, expect d"} returns 201', 'POST /x {"a": "b -> c, expect d"}', "returns 201"),
        ("Open Home -> Settings, the page should say hi", "Open Home -> Settings", "the page should say hi"),
        ("打开登录页，点击登录，应看到 欢迎", "打开登录页，点击登录", "应看到 欢迎"),
        ("打开应用，点击返回，预期：首页", "打开应用，点击返回", "首页"),
        ("GET /x，响应为空，应返回 200", "GET /x，响应为空", "应返回 200"),
    ],
)
def test_a_sentence_is_split_at_its_result(text, action, expected):
    assert split(text) == Step(action, expected)
