from contextlib import suppress

import pytest
from casewright.chains.ui.expectations import read_expected
from casewright.chains.ui.steps import passwords_in, read_precondition, read_step
from hypothesis import given
from hypothesis import strategies as st

from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.reading.kind import kind_of
from casewright.sources.kinds import Case, Cases, Step


def brief(actions):
    return "; ".join(
        " ".join(
            filter(
                None,
                [it.verb, it.target.name, it.target.row and f"@{it.target.row}", it.value and f"={it.value}"],
            )
        )
        for it in actions
    )


@pytest.mark.parametrize(
    ("step", "actions"),
    [
        ("打开登录页，用户名输入 admin，点击【登录】", "open 登录页; type 用户名 =admin; click 登录"),
        ("Enter username ada and password s3cret-1", "type username =ada; type password =s3cret-1"),
        ("输入用户名ada，密码s3cret-1，然后登录", "type 用户名 =ada; type 密码 =s3cret-1; login"),
        ('Type "a, b and c" into Notes and press Enter', "type Notes =a, b and c; press =Enter"),
        (
            "Password 和 Password confirmation 都输入 x-1",
            "type Password =x-1; type Password confirmation =x-1",
        ),
        ("点击 bob 所在行的删除，在弹窗中点击确定", "click 删除 @bob; confirm"),
        ("Click Yes, I'm sure", "click Yes, I'm sure"),
        ("Click Save and continue editing", "click Save and continue editing"),
        ("Go to Users > Add user", "open Users; open Add user"),
        ("Visit http://old-host:8000/a/b?c=1.", "visit =http://old-host:8000/a/b?c=1"),
        ("在城市下拉框中选择 北京", "select 城市下拉框 =北京"),
        ("Log in as ada, password s3cret-1", "login ada =s3cret-1"),
        ("使用 ada / s3cret-1 登录", "login ada =s3cret-1"),
        ("Leave Name empty and save", "clear Name; submit save"),
        ("Start adding a group, call it QA and save", "open add group; type name =QA; submit save"),
        ("用 ada 和 s3cret-1 登录", "login ada =s3cret-1"),
        ("Do a little dance", "unknown Do a little dance"),
    ],
)
def test_steps(step, actions):
    assert brief(read_step(step)) == actions


def test_preconditions_that_no_action_brings_about_are_assumed():
    assert [it.verb for it in read_precondition("已登录；用户 bob 已存在；位于用户列表页")] == [
        "login",
        "assume",
        "open",
    ]
    assert read_precondition("Not logged in.") == []


@pytest.mark.parametrize(
    ("expected", "checks"),
    [
        ("应看到 Site administration", "text Site administration"),
        ('The message "The group "QA" was added." appears', 'text The group "QA" was added'),
        ("列表中只显示 alice，不显示 bob", "text alice; not text bob; count"),
        ('I can\'t see "Stock"', "not text Stock"),
        ("I am redirected to /home/", "url /home/"),
        ("登录失败", "login"),
        ('It says "Too short." No success message appears', "text Too short; not text Successfully"),
        ("The modal closes", "not dialog"),
        ("弹窗不关闭", "dialog"),
        ("Login succeeds", "not login"),
        ("The Save button is disabled", "not enabled Save button"),
        ('"a" is listed before "b"', "unread"),
        ('It shows "a" or "b"', "unread"),
        ("The layout looks tidy", "unread"),
    ],
)
def test_expected_results(expected, checks):
    read = (
        " ".join(filter(None, ["not" * it.negated, it.kind, it.text or it.target.name]))
        for it in read_expected(expected)
    )
    assert "; ".join(read) == checks


@pytest.mark.parametrize(
    "text", ["密码输入 hunter2", "log in as ada with password hunter2", "her password is hunter2"]
)
def test_passwords_are_found(text):
    assert "hunter2" in passwords_in(text)


@pytest.mark.parametrize(
    "expected",
    ['The row of ada shows "12"', "The ada row shows 12", "ada 所在行显示 12", "“ada”的年龄为“12”"],
)
def test_a_result_about_one_row_keeps_its_row(expected):
    assert [(it.text, it.target.row) for it in read_expected(expected)] == [("12", "ada")]


WORDS = ["click", "输入", "“", "”", '"', " and ", "，", "in ", "password ", "/", "登录", "shows ", "[", "]", "(", "a", " ", "\n", "not ", "3 rows"]  # fmt: skip


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=14).map("".join))
def test_any_text_is_read_or_refused(text):
    with suppress(NotUnderstood):
        assert all(action.verb for action in read_step(text) + read_precondition(text))
        assert all(check.kind for check in read_expected(text))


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
    with pytest.raises(InputError, match="--kind"):
        kind("GET /users", "Click Save")
