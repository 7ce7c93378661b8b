import pytest

from casewright.cases.api.placeholders import Placeholders, carried, carried_fields
from casewright.errors import UnusableReply

REPLY = {"stock": 10, "id": "a/b"}


def value_of(expression):
    scope = {
        "response_1": REPLY,
        "field": lambda reply, name, *_: reply[name],
        "segment": lambda it: f"<{it}>",
    }
    return eval(expression.source, scope)


def after_one_request(case=""):
    return Placeholders(memory=None, case=case, variables=[], sent=1)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("{{1.stock}}", 10),
        ("{{1.stock plus 2}}", 12),
        ("{{1.stock minus 0.5}}", 9.5),
        ("only {{1.stock}} left", "only 10 left"),
        ("{{3 times ab}}", "ababab"),
    ],
)
def test_a_placeholder_gives_its_value_when_the_test_runs(written, value):
    assert value_of(after_one_request().filled(written)) == value


def test_a_value_in_a_path_is_one_segment():
    assert value_of(after_one_request().url("/items/{{1.id}}")) == "/items/<a/b>"


@pytest.mark.parametrize(
    "written", ["{{2.id}}", "{{0.id}}", "{{token}}", "${token}", "<secret-1>", "{{7*7}}"]
)
def test_a_placeholder_that_stands_for_nothing_is_sent_back(written):
    with pytest.raises(UnusableReply):
        after_one_request().filled(written)


def test_braces_that_the_case_states_are_test_data():
    assert after_one_request("Search for {{7*7}}").filled("{{7*7}}") == "{{7*7}}"


@pytest.mark.parametrize("path", ["items", "/items/{id}", "/items#top", "/items\n"])
def test_an_unfinished_path_is_sent_back(path):
    with pytest.raises(UnusableReply, match="is no path"):
        after_one_request().url(path)


def test_a_carried_header_is_told_from_a_carried_field():
    written = "{{1.id}} {{2 header ETag}}"
    assert (carried(written), carried_fields(written)) == ([(1, "id"), (2, "ETag")], [(1, "id")])
