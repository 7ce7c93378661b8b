import json

import pytest

from casewright.cases.rows import rows_of
from casewright.chains.parametrize import parametrized
from casewright.models.model import Model
from casewright.sources.kinds import Case, Step
from casewright.sources.manual.data import with_data
from tests.doubles import scripted


def sorted_by(table, data, *, on_screen=False):
    rows = [[dict(zip(("step", "name", "value"), it, strict=True)) for it in row] for row in table]
    case = with_data(
        Case("Names", "row 2", [Step("Open the form"), Step("Save each", "It is refused")], data=data)
    )
    return rows_of([case], Model(scripted(lambda _: json.dumps({"rows": rows}))), on_screen=on_screen)[0].rows


def test_a_model_sorts_data_into_rows():
    table = [[(2, "name", "a b"), (0, "", "too odd")], [(2, "name", "(empty)")]]
    data = "name is in turn:\n1. a b (too odd)\n2. (empty)"
    assert [it.data for it in sorted_by(table, data)] == ["name: a b\ntoo odd", "name: (empty)"]
    first = sorted_by(table, data, on_screen=True)[0]
    assert (first.steps[1].action, first.data, first.unread) == ("Save each\nname: a b", "too odd", [])


@pytest.mark.parametrize(
    ("table", "data"),
    [
        ([[(2, "", "1")], [(2, "", "2")]], "1\n2\n12"),
        ([[(2, "", "1")], [(2, "", "2")]], "age: 1, 2, 3"),
        ([[(2, "", "1")], [(2, "", "3")]], "1\n2"),
        ([[(2, "", "a"), (2, "", "x")], [(2, "", "b"), (2, "", "y")]], "a | x\nb | y\nb | x | y"),
        ([[(2, "", "a"), (2, "", "x")], [(2, "", "b"), (2, "", "y")]], "a | x\nb | y\na | y"),
        ([[(3, "", "1")], [(3, "", "2")]], "1\n2"),
    ],
)
def test_a_row_that_is_dropped_or_made_up_leaves_the_case_whole(table, data):
    [case] = sorted_by(table, data)
    assert case.data == data


def test_rows_that_differ_only_in_values_share_their_code():
    bodies = [[f"# Send {it}", f"r = send({{'name': {it!r}}})", f"assert r.name == {it!r} and r.status_code == {code}"] for it, code in (("a", 201), ("b'", 422))]  # fmt: skip
    decorator, parameters, body = parametrized(bodies)
    assert parameters == ["name_value", "status"] and "pytest.param(\"b'\", 422, id='row2')" in decorator
    assert body[0].splitlines()[::2] == [
        "# Send ...",
        "assert r.name == name_value and r.status_code == status",
    ]
    assert parametrized([["assert a == 1"], ["assert a != 2"]]) is None
