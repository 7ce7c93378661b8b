import pytest

from casewright.redaction import Redactor


@pytest.mark.parametrize(
    "text",
    [
        'password = "abc12345"',
        '{"api_key": "abc12345"}',
        'headers["Authorization"] = "abc12345"',
        'token: str = "abc12345"',
        '密码 = "abc12345"',
        "Bearer abc12345",
        "postgres://me:abc12345@db/shop",
        "/login?token=abc12345&next=1",
        "sk-abc12345abc12345abc",
    ],
)
def test_secrets_are_hidden_and_restored(text):
    redactor = Redactor(text)
    hidden = redactor.hide(text)
    assert "abc12345" not in hidden
    assert redactor.hide(hidden) == hidden
    assert redactor.restore(hidden, text) == text


@pytest.mark.parametrize(
    "text", ['max_tokens = "100000"', 'TOKEN_FIELD = "access_token"', 'password = "x"', "Basic arithmetic"]
)
def test_ordinary_text_is_left_alone(text):
    assert Redactor(text).hide(text) == text


def test_a_secret_that_is_part_of_a_placeholder_is_restored():
    text = 'token = "abc12345"; password = "secret"'
    redactor = Redactor(text)
    assert redactor.restore(redactor.hide(text), text) == text


def test_the_ends_of_a_shortened_secret_are_hidden():
    redactor = Redactor(env={"SHOP_TOKEN": "abcdefghijklmnopqrstuvwxyz"})
    placeholder = redactor.hide("abcdefghijklmnopqrstuvwxyz")
    assert redactor.hide_remnants("'abcdefgh...tuvwxyz' == 1") == f"'{placeholder}...{placeholder}' == 1"


def test_a_placeholder_cannot_pull_in_a_secret_from_elsewhere():
    redactor = Redactor(env={"SHOP_TOKEN": "abc12345"})
    placeholder = redactor.hide("abc12345")
    assert redactor.restore(placeholder, "x = 1") == placeholder != "abc12345"
