import datetime as dt

import pytest

from casewright.explorer.frameworks import field_values, invocations, row_changes
from casewright.explorer.frameworks.recipes import Recipe, Recipes


@pytest.mark.parametrize(
    ("schema", "first"),
    [
        ({"type": "integer", "minimum": 18}, 18),
        ({"type": "integer", "exclusiveMinimum": 5}, 6),
        ({"type": "string", "maxLength": 3}, "hel"),
        ({"anyOf": [{"type": "null"}, {"$ref": "#/$defs/Color"}]}, "red"),
        (
            {"properties": {"email": {"type": "string"}, "age": {}}, "required": ["email"]},
            {"email": "alice@example.com"},
        ),
    ],
)
def test_the_first_value_keeps_to_the_schema(schema, first):
    assert field_values.of_schema("thing", schema, {"$defs": {"Color": {"enum": ["red"]}}})[0] == first


def test_a_comparison_suggests_values_for_the_field_that_took_part():
    compared = [(1, 2, 50), (2, "hello", ("red", "blue"))]
    found = invocations.hints({"size": "2", "color": "'hello'", "owner": "user.id"}, compared)
    assert found == [("size", "50"), ("size", "51"), ("size", "49"), ("color", "'blue'"), ("color", "'red'")]


@pytest.mark.parametrize(
    ("given", "have", "want", "found"),
    [("Bearer invalid", "invalid", "k7", "Bearer k7"), ("guess", "salt:guess", "salt:open", "open")],
)
def test_a_hint_undoes_what_the_code_did_to_the_value(given, have, want, found):
    assert invocations.hints({"key": repr(given)}, [(1, have, want)]) == [("key", repr(found))]


def test_a_visit_with_an_unknown_id_makes_no_row_for_it():
    invocation = invocations.Invocation(0, ["user = User()", "task = Task(user)"], {"id": "task.id"})
    assert invocation.with_value("id", "999").before == ["user = User()"]


def test_a_row_is_made_once_and_after_its_parent():
    recipes = Recipes()
    recipes.add(Recipe("user", None, ["user = User()"]))
    recipes.add(Recipe("post", None, ["post = Post(user)"]))
    assert recipes.completed(["post", "show(post, user)"]) == [
        "user = User()",
        "post = Post(user)",
        "show(post, user)",
    ]


def test_changes_leave_out_passwords_and_what_the_clock_gave():
    row = {"id": 1, "name": "alice", "password": "x", "born": "2024-03-15", "seen": dt.date(2031, 5, 1)}
    (change,) = row_changes.changes({"user": []}, {"user": [row]}, ["add('alice', '2024-03-15')"])
    assert (change.verb, change.columns) == ("adds", ["name", "born"])
