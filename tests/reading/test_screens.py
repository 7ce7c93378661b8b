from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.reading.kind import by_kind, kind_of
from casewright.reading.passwords import passwords_in
from casewright.reading.screen_results import read_results, results_by_step
from casewright.reading.screen_steps import read_precondition, read_step
from casewright.sources.kinds import Case, Cases, Step
from tests.reading.notation import NOTATIONS


@pytest.mark.parametrize(
    ("result", "checks"),
    [
        ('The title is "Orders"', [("title", "title == 'Orders'")]),
        ('The title contains "Orders"', [("title", "shows(title, 'Orders')")]),
        ("I am redirected to /home/", [("url", "is_at(url, '/home/')")]),
        ("The URL ends with /add/", [("url", "ends_in(url, '/add/')")]),
        ("The Name field does not contain ada", [("value", "not shows(value, 'ada')")]),
        ("The modal closes", [("dialog", "not is_open(dialog)")]),
        ("The dialog does not appear", [("dialog", "not dialog")]),
        ('The price of pear is "70"', [("cell", "cell == '70'")]),
        ("邮箱输入框下方显示“此项必填”", [("beside", "shows(beside, '此项必填')")]),
        ("Only alice is listed", [("list", "shows(list, 'alice')"), ("rows", "rows == 1")]),
    ],
)
def test_a_result_says_what_is_observed_and_what_must_hold(result, checks):
    assert [(it.observation.kind, it.predicate) for it in read_results(result)] == checks


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("step", "Do a little dance"),
        ("step", "Click Save twice"),
        ("step", "Click Delete if the row is old"),
        ("result", '"a" is listed before "b"'),
        ("result", 'It shows "a" or "b"'),
        ("result", "保存成功"),
        ("result", "alice and bob are listed, email a@b.c"),
        ("precondition", "Logged in as someone without rights"),
    ],
)
def test_what_is_not_wholly_read_is_refused(kind, words):
    assert NOTATIONS[kind](words) is None


def test_a_result_moves_to_the_step_that_it_begins_with():
    stated = ["", '- After step 1, shows "A".\n- 第 2 步后显示“B”']
    assert [it.strip() for it in results_by_step(stated)] == ['shows "A".', "显示“B”"]
    assert results_by_step(["", 'Shows "Failed at step 1"']) == ["", 'Shows "Failed at step 1"']


@pytest.mark.parametrize(
    "text",
    [
        "密码输入 hunter2",
        "密码输入 hunter2 两次",
        "log in as ada with password hunter2",
        "quietly log in as ada / hunter2",
        "slowly type hunter2 into both password fields",
        "her password is hunter2",
    ],
)
def test_passwords_are_found_whether_or_not_the_step_is_read(text):
    assert passwords_in(text) == ["hunter2"]


WORDS = ["click", "输入", "“", "”", '"', " and ", "，", "in ", "password ", "/", "登录", "shows ", "[", "]", "(", "a", " ", "\n", "not ", "3 rows"]  # fmt: skip


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=14).map("".join))
def test_any_text_is_read_or_refused(text):
    with suppress(NotUnderstood):
        assert all(it.words for it in read_step(text) + read_precondition(text) + read_results(text))


def test_the_kind_is_inferred_where_it_is_clear():
    def kind(*steps, **options):
        cases = Cases("c", [Case("t", "w", [Step(step)]) for step in steps])
        return kind_of(cases, False, GenerateOptions(**options))

    assert [kind("GET /users"), kind("点击登录"), kind("Tap Login"), kind("GET /", kind="web")] == [
        "api",
        "web",
        "app",
        "web",
    ]
    assert kind("Click Keys", "The API table is shown") == "web"
    with pytest.raises(InputError, match="--kind"):
        kind("GET /users", "Click Save")


def test_a_file_of_both_kinds_is_split_and_a_doubtful_case_goes_with_its_sheet():
    steps = {"接口": ["GET /a", "GET /b", "查看列表页"], "页面": ["点击登录", "查看列表"]}
    cases = [
        Case("t", f"a.xlsx, sheet {name}, row 2", [Step(it)]) for name, own in steps.items() for it in own
    ]
    parts = by_kind(Cases("a", cases), True, GenerateOptions())
    assert (parts["api"].cases, parts["web"].cases) == (cases[:3], cases[3:])
    assert list(by_kind(Cases("a", cases), True, GenerateOptions(kind="api"))) == ["api"]
