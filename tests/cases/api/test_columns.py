import pytest

from casewright.cases.api.columns import extractions, step_of_row
from casewright.prose import NotUnderstood


def sent(**row):
    step = step_of_row({"method": "post", "url": "/items"} | row)
    return [(it.place, it.name, it.value) for it in step.values]


@pytest.mark.parametrize(
    "row",
    [{"method": "get", "url": "/items"}, {"url": "GET /items"}, {"method": "GET", "url": "{{host}}/items"}],
)
def test_the_method_and_the_path_may_share_a_cell(row):
    step = step_of_row(row)
    assert (step.operation, step.object.name) == ("GET", "/items")


@pytest.mark.parametrize(
    ("row", "values"),
    [
        ({"headers": '{"X-Page": 2}'}, [("header", "X-Page", "2")]),
        ({"headers": "X-A: b&c\nX-D：e"}, [("header", "X-A", "b&c"), ("header", "X-D", "e")]),
        ({"query": "a=1&b=pen"}, [("query", "a", "1"), ("query", "b", "pen")]),
        ({"query": '{"a": 1}'}, [("query", "a", 1)]),
        ({"body": '{"name": "pen"}'}, [("body", "", {"name": "pen"})]),
        ({"body": "name=pen&note="}, [("body", "", {"name": "pen", "note": ""})]),
        ({"body": "plain words"}, [("body", "", "plain words")]),
        ({"headers": "无", "query": "-", "body": "N/A"}, []),
    ],
)
def test_each_cell_becomes_its_part_of_the_request(row, values):
    assert sent(**row) == values


def test_only_pairs_are_sent_as_a_form():
    bodies = ("a=1", '{"a": 1}')
    assert [step_of_row({"url": "POST /x", "body": it}).manner for it in bodies] == [{"form"}, set()]


def test_parameters_fill_the_gaps_of_a_path():
    step = step_of_row({"url": "GET /users/{}/orders/{}", "query": "7，12"})
    assert (step.object.name, step.values) == ("/users/7/orders/12", ())


@pytest.mark.parametrize(
    ("row", "complaint"),
    [({"method": "GET/POST"}, 'the method "GET/POST"'), ({"headers": "as before"}, "the headers cell")],
)
def test_a_cell_that_cannot_be_read_is_named(row, complaint):
    with pytest.raises(NotUnderstood, match=complaint):
        sent(**row)


def test_values_to_keep_are_read_as_dotted_paths():
    assert extractions("id=data,2; token=$.data.token") == {"id": "data.2", "token": "data.token"}
