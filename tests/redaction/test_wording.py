"""What counts as a secret in a case or an instruction, and the forms in which it is then hidden."""

import base64
import html
import json
import shlex
import time
from urllib.parse import quote, quote_plus

import pytest

from casewright.redaction import Redactor

KEY = "k9-Lantern"


def having_read(words):
    redactor = Redactor()
    redactor.add_words(words)
    return redactor


@pytest.mark.parametrize(
    "words",
    [
        f"The password is {KEY}.",
        f"Call it with API key {KEY}, then wait",
        f'Enter "{KEY}" in the password field',
        f'Set "Password" to "{KEY}"',
        f"Set both password fields to {KEY}",
        f'Set the "Password" inputs to {KEY}',
        f"Log in as ada/{KEY}",
        f"Change the password from {KEY} to it",
        f"Change ada's password from x to {KEY}.",
        f'Update the password of user ada from "a" to "{KEY}"',
        f"Reset the password for ada to {KEY}",
        f"Replace the password 1 with {KEY}",
        f"将密码从1改为{KEY}",
        f"Log in with the test account\nada / {KEY}",
        f"Log in with ada and {KEY}",
        f"输入密码{KEY}，点击登录",
        f"密码为“{KEY}”",
        f"在“密码”输入框中输入{KEY}",
        f"使用admin/{KEY}登录",
        f"账号/密码：admin/{KEY}",
        f"| user | password |\n|---|---|\n| ada | {KEY} |",
        f"run sync.py --db-pass {KEY}, then look",
        f"run `sync.py --api-key='{KEY}'`",
        f'["sync", "--token", "{KEY}"]',
        f"mysql -uroot -p{KEY} shop",
        f"curl -u ada:{KEY} $URL",
        f"DB_PASSWORD={KEY} python sync.py",
        f"user: ada, pass: {KEY}",
        f"run the tests pass={KEY}",
        f"user=ada&password={KEY}&next=1",
        json.dumps(json.dumps(json.dumps({"password": KEY}))),
        "payload=" + quote(json.dumps({"password": KEY})),
        f'mutation {{ login(password: "{KEY}") {{ id }} }}',
        f"<password>{KEY}</password>",
        "Basic " + base64.b64encode(f"ada:{KEY}".encode()).decode(),
    ],
)
def test_a_stated_secret_is_hidden_wherever_it_comes_back(words):
    assert having_read(words).hide(f"echo {KEY}") == "echo <secret-1>"


@pytest.mark.parametrize(
    "words",
    [
        "Password is required",
        "It has Username and Password fields",
        "It has Username and Password Fields, and a button",
        "Fill the name and password boxes",
        "Clear the name and password inputs, then wait",
        "It shows the Email and Password labels",
        "The table has Name and Token columns",
        "Change the password from Settings to check the mail",
        "Change the password from weak to strong",
        "Change the password length from 1000 to 2000",
        'Copy the token from "Settings" to "Profile"',
        'Set the password label to "Your secret"',
        "Search the catalogue\npens / AB12345",
        "Log in\nStep 2: GET /repos/ada/qa-17",
        "Logged in as ada\nRepository: ada/qa-a017",
        "Log in\napplication/json",
        "Leave the password empty; click Save",
        'Click "Forgot password" and see "Welcome"',
        "password 6-20 characters",
        "password 1000 characters long",
        "Change password: success",
        "Open the mail with password reset link",
        "The token expires_in is 3600",
        "extract token=data.token",
        "with password ${PASSWORD}",
        "mutation($password: String!) { login(password: $password) }",
        '{"password": "This field is required."}',
        "sync.py --password-file secrets.txt --max-tokens 100000 --show-token and more",
        "sort_key=created_at",
        "Row 2 cannot pass: line 14 was not read",
        'The check should pass "Checkout" and go on',
        "All tests pass: 1250 in total",
        "密码长度为6-20位",
        "密码错误3次后锁定",
        "点击“忘记密码”按钮，提示“OK”",
        "修改密码：POST /password",
    ],
)
def test_words_about_secrets_stay(words):
    assert having_read(words).hide(words) == words


@pytest.mark.parametrize(("lead", "value"), [("with password ", "lantern"), ("--pin ", "4821")])
def test_a_plain_or_short_value_is_hidden_only_where_it_is_named(lead, value):
    hidden = having_read(lead + value).hide(f"{lead}{value}, {value}")
    assert hidden == f"{lead}<secret-1>, {value}"


@pytest.mark.parametrize(
    "old, new", [("Aa11bb22", "Dd33ee44"), ('"open sesame"', '"Dd33ee44"'), ("apple", "banana")]
)
def test_both_passwords_of_a_change_are_hidden(old, new):
    words = f"Change the password from {old} to {new}"
    assert (
        having_read(words).hide(words).replace('"', "") == "Change the password from <secret-1> to <secret-2>"
    )


@pytest.mark.parametrize(
    "value",
    [
        "Server=db;User Id=sa;Password={};",
        "DRIVER=x;UID=sa;PWD={}",
        "AccountName=shop;AccountKey={};",
        "host=db password='{}' port=5432",
        "https://{}@localhost/1",
    ],
)
def test_a_secret_inside_a_variable_is_hidden(value):
    redactor = Redactor(env={"CONN": value.format("abcdef0123456789abcd")})
    assert redactor.hide(value.format("abcdef0123456789abcd")) == value.format("<secret-1>")


def test_a_password_that_is_a_word_is_not_cut_out_of_longer_words():
    redactor = Redactor(env={"DB_PASSWORD": "postgres", "PIN_SECRET": "123456", "TOKEN": "required"})
    text = "postgresql, test_postgres, 91234567, required"
    assert redactor.hide(f"{text}: postgres") == f"{text}: <secret-1>"


@pytest.mark.parametrize(
    "encode",
    [
        quote,
        quote_plus,
        json.dumps,
        repr,
        html.escape,
        shlex.quote,
        lambda secret: repr(secret.encode()),
        lambda secret: repr(json.dumps(secret)),
        lambda secret: json.dumps(json.dumps(secret, ensure_ascii=False)),
    ],
)
def test_an_escaped_secret_is_hidden(encode):
    secret = "Lantern \"/\\'é&密 Harbour"
    hidden = Redactor(env={"SHOP_TOKEN": secret}).hide(encode(secret))
    assert hidden.strip("b'\"\\") == "<secret-1>"


@pytest.mark.parametrize("user", ["ada", "adam", "adams"])
def test_a_password_is_hidden_in_base64(user):
    encoded = base64.b64encode(f"{user}:{KEY}".encode()).decode()
    shown, placeholder, rest = Redactor(env={"PASSWORD": KEY}).hide(encoded).partition("<secret-1>")
    assert (len(shown) <= 8, placeholder, rest) == (True, "<secret-1>", "")


@pytest.mark.parametrize(
    "piece", [" ", "\\", ".", "eyJ-", '{"password":', "token:-", "密码", "token=a1b2c3{} "]
)
def test_time_grows_with_the_length_of_a_text(piece):
    def seconds(count):
        text = "password" + "".join(piece.replace("{}", str(number)) for number in range(count))
        began = time.process_time()
        having_read(text).hide(text)
        return time.process_time() - began

    assert seconds(4_000) < 20 * seconds(500) + 0.1
