"""Who a precondition says is calling."""

import pytest

from casewright.prose import NotUnderstood
from casewright.reading.api_steps import read_precondition


def callers(words):
    return [(step.operation, step.actor) for step in read_precondition(words)]


@pytest.mark.parametrize(
    ("words", "actor"),
    [
        ("管理员已登录", "管理员"),
        ("已以李四身份登录", "李四"),
        ("使用王小明的账号登录", "王小明"),
        ("用户已登录", ""),
    ],
)
def test_an_account_may_be_named_in_chinese(words, actor):
    assert callers(words) == [("logged_in", actor)]


@pytest.mark.parametrize("words", ["以非管理员身份登录", "张三和李四已登录", "管理员未登录"])
def test_a_negation_or_a_pair_is_not_taken_for_a_name(words):
    with pytest.raises(NotUnderstood):
        read_precondition(words)
