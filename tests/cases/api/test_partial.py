import pytest

from casewright.errors import UnusableReply
from tests.cases.api import planning
from tests.cases.api.planning import planned, send
from tests.reading.references import REFERENCES, script

_USER = {
    "type": "object",
    "required": ["name"],
    "properties": {"name": {"type": "string"}, "email": {"type": "string"}},
}
_WRITE = {
    "requestBody": {"content": {"application/json": {"schema": _USER}}},
    "responses": {"200": {"description": ""}},
}
CREATE = send("POST /users", body={"name": "tom"})


def spec(method):
    paths = {"/users": {"post": _WRITE}, "/users/{id}": {method: _WRITE}}
    return {"openapi": "3.0.0", "info": {"title": "", "version": "1"}, "paths": paths}


@pytest.mark.parametrize(
    ("method", "step", "sent"),
    [
        ("patch", "Update the user with email=t2@x.io", {"email"}),
        ("patch", "Update the user with an empty email", {"email"}),
        ("patch", "Update the user", {"name", "email"}),
        ("put", "Update the user with email=t2@x.io", {"name", "email"}),
    ],
)
def test_a_patch_gains_no_required_field(monkeypatch, method, step, sent):
    monkeypatch.setitem(REFERENCES, "users.json", spec(method))
    written = script([('POST /users {"name": "tom"}', ""), (step, "200")], "users.json")
    assert set(written.calls[-1].body) == sent


def plan(monkeypatch, words, body):
    monkeypatch.setattr(planning, "SPEC", spec("patch"))
    return planned((words, CREATE, send("PATCH /users/{{1.id}}", body=body)), spec=True)


@pytest.mark.parametrize("name", ["tom", "{{1.name}}", "{{unique}}", "Test"])
def test_a_model_may_not_send_a_field_along(monkeypatch, name):
    with pytest.raises(UnusableReply, match="sends name, which"):
        plan(monkeypatch, "新建用户 tom，然后把他的邮箱改成 t2@x.io", {"name": name, "email": "t2@x.io"})


@pytest.mark.parametrize(
    ("words", "body"),
    [
        ("change his email to t2@x.io", {"email": "t2@x.io"}),
        ("make him bob, at t2@x.io", {"name": "bob", "email": "t2@x.io"}),
        ("update him with tom and t2@x.io", {"name": "tom", "email": "t2@x.io"}),
        ("give him a new name and t2@x.io", {"name": "{{unique}}", "email": "t2@x.io"}),
        ("make him bob, at some other address", {"name": "bob", "email": "a@example.com"}),
        ("把用户名改掉，邮箱改成 t2@x.io", {"username": "{{1.username}}2", "email": "t2@x.io"}),
        ("change his email to t2@x.io and lock him", {"email": "t2@x.io", "locked": True}),
    ],
)
def test_a_model_may_send_what_the_words_change(monkeypatch, words, body):
    patch = plan(monkeypatch, f"Create the user tom, then {words}", body).partition("api.patch(")[2]
    assert all(repr(name) in patch for name in body)
