import ast
import json
from types import SimpleNamespace

import pytest
import requests

from casewright.chains.api import suite
from casewright.chains.formatting import helpers_for
from casewright.targets import preparation

HELPERS = {it.__name__: it for it in suite.HELPERS}
helpers = SimpleNamespace(**HELPERS)


def reply(body, status=200):
    response = requests.Response()
    response.status_code, response._content = status, json.dumps(body).encode()
    response.url = "http://localhost/v1/items"
    response.request = requests.Request("GET", response.url).prepare()
    return response


@pytest.mark.parametrize(
    ("body", "path", "values"),
    [
        ([{"n": 1}, {"n": 2}], "n", [1, 2]),
        ({"n": 9, "data": {"list": [{"n": 1}]}}, "n", [1]),
        ([{"user": {"login": "a"}}], "user.login", ["a"]),
        ({"id": 1, "parts": [{"n": 3}], "notes": []}, "parts.n", [3]),
        ({"data": []}, "n", []),
        ({"code": 0, "data": {"orders": [{"n": 4}], "total": 1}}, "n", [4]),
    ],
)
def test_a_column_has_each_rows_value(body, path, values):
    assert helpers.column(reply(body), path) == values


@pytest.mark.parametrize("body", [[{"n": 1}, {}], {"n": 1}, {"error": "x"}, ["n"]])
def test_a_column_is_never_made_of_fewer_rows(body):
    with pytest.raises(AssertionError):
        helpers.column(reply(body), "n")


@pytest.mark.parametrize("body", [["bob"], {"data": [{"user": {"login": "bob"}}]}])
def test_a_value_is_listed_whatever_the_rows_are(body):
    assert helpers.listed(reply(body)) == ["bob"]


@pytest.mark.parametrize("value", ["", "..", "../admin/reset", "a/", None, {"id": 1}])
def test_a_reply_cannot_lead_a_path_elsewhere(value):
    with pytest.raises(AssertionError):
        helpers.segment(value)


def test_of_several_lists_none_is_guessed():
    with pytest.raises(pytest.skip.Exception, match="several lists"):
        helpers.listed(reply({"admins": [], "members": ["bob"]}))


def test_a_reply_cannot_add_a_query_or_a_host():
    assert helpers.segment("7?all=1") == "7%3Fall%3D1"
    assert helpers.link(reply({}), "/v1/items/7") == "http://localhost/v1/items/7"
    with pytest.raises(pytest.skip.Exception):
        helpers.link(reply({}), "//other.invalid/items/7")


@pytest.mark.parametrize("response", [reply({}, 401), reply({"code": 401, "msg": "who?"})])
def test_a_strangers_refusal_is_no_verdict(response):
    helpers.needs_recognition(reply({}, 403), "bob")
    with pytest.raises(pytest.skip.Exception, match="recognise bob"):
        helpers.needs_recognition(response, "bob")


def test_a_refusal_of_a_request_that_carried_no_login_is_no_verdict():
    response = reply({}, 403)
    with pytest.raises(pytest.skip.Exception, match="no token or cookie"):
        helpers.needs_login(response, "bob")
    response.request.headers["Cookie"] = "sid=1"
    helpers.needs_login(response, "bob")


def test_a_broken_check_shows_the_reply():
    response = reply({"a": 1})
    with (
        pytest.raises(AssertionError, match=r'200 \{"a": 1\}\nKeyError'),
        helpers.showing(response),
    ):
        response.json()["b"]


def test_each_helper_is_copied_with_all_that_it_needs():
    own = set(HELPERS)
    for name in own:
        tree = ast.parse("\n".join(helpers_for(f"{name}()", preparation, *suite.HELPERS)))
        read = {it.id for it in ast.walk(tree) if isinstance(it, ast.Name)}
        assert read & own <= {it.name for it in tree.body}, name


def test_a_reply_that_is_neither_success_nor_refusal_is_no_verdict():
    helpers.needs_verdict(reply({"ok": False}))
    with pytest.raises(pytest.skip.Exception, match="a success or a refusal"):
        helpers.needs_verdict(reply({"error": "partial", "data": [1]}))
