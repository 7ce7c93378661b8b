"""What a step such as "call it again" or "delete it" takes from the step before."""

import pytest

from casewright.cases.api.following import following
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import GUEST
from casewright.reading.steps import Reference, Step, Value

TOKEN = Value("Bearer abc", "Authorization", "header")
NAME = Value("pen", "name", "body")


def step(operation, path="", *values, hints="", actor="", manner=""):
    return Step("words", operation, Reference(path, hints), values, actor, frozenset(manner.split()))


def after(last, now):
    return following(now, last, last.operation)


def test_a_repeat_sends_the_same_request_with_the_values_that_it_changes():
    last = step("POST", "/items", NAME, Value(1, "count", "body"), actor="ada")
    repeat = after(last, step("send", "", Value(2, "count", "body"), manner="again"))
    assert (repeat.operation, repeat.object.name, repeat.actor) == ("POST", "/items", "ada")
    assert {it.name: it.value for it in repeat.values} == {"name": "pen", "count": 2}


@pytest.mark.parametrize("change", [{"actor": GUEST, "manner": "again"}, {"manner": "again with_token"}, {"manner": "again bad_token"}])  # fmt: skip
def test_a_repeat_with_other_credentials_leaves_the_old_ones_behind(change):
    last = step("POST", "/items", NAME, TOKEN, actor="ada", manner="basic")
    repeat = after(last, step("send", **change))
    assert repeat.values == (NAME,)
    assert (repeat.actor, repeat.manner) == (change.get("actor", ""), set(change["manner"].split()))


def test_a_repeat_with_a_header_of_its_own_is_neither_a_guest_nor_a_bad_token():
    last = step("GET", "/me", actor=GUEST, manner="bad_token")
    repeat = after(last, step("send", "", TOKEN, manner="again"))
    assert (repeat.actor, repeat.values, repeat.manner) == ("", (TOKEN,), {"again"})


def test_a_repeat_with_a_body_is_no_longer_without_one():
    last = step("POST", "/items", manner="no_body")
    assert "no_body" in after(last, step("send", manner="again")).manner
    assert "no_body" not in after(last, step("send", "", NAME, manner="again")).manner


def test_a_write_to_another_path_needs_its_values_again():
    with pytest.raises(NotUnderstood, match="State its values again"):
        after(step("POST", "/items", NAME), step("POST", "/orders", manner="again"))


@pytest.mark.parametrize(
    ("last", "path"),
    [
        (step("GET", "/items/7"), "/items/7"),
        (step("POST", "/items", NAME), "/items/{id}"),
        (step("GET", "/items"), ""),
        (step("POST", "/login"), ""),
    ],
)
def test_delete_it_means_one_record_and_never_a_list(last, path):
    assert after(last, step("delete", manner="same")).object.name == path


def test_a_step_about_another_kind_of_record_takes_nothing():
    now = step("delete", hints="order", manner="same")
    assert after(step("GET", "/items/7"), now) == now
