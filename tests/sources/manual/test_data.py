import pytest

from casewright.sources.kinds import Case, Step
from casewright.sources.manual.data import BESIDE_COLUMNS, NO_STEP, SEVERAL_ROWS, for_each_row, with_data


def placed(data, *actions, **api):
    return with_data(Case("t", "here", [Step(action) for action in actions], data=data, api=api))


@pytest.mark.parametrize(
    ("data", "actions", "shares"),
    [
        ('{"n": 1}', ["GET /a", "PUT /a", "GET /a"], ["", '{"n": 1}', ""]),
        ('{"n": 1}', ['POST /login {"u": 1}', "POST /a"], ["", '{"n": 1}']),
        ("n=1", ["POST /a", "GET /a with the test data"], ["", "n=1"]),
        ("第 1 步：n=1\n第 2 步：n=2", ["POST /a", "POST /b"], ["n=1", "n=2"]),
        ("City: Oslo", ["Open /a", "Enter the city", "Click Go"], ["", "City: Oslo", ""]),
        ("Zip: 1\nCity: Oslo", ["Enter the city", "Enter the zip"], ["City: Oslo", "Zip: 1"]),
        ("tag=a&tag=b", ["GET /a"], ["tag=a&tag=b"]),
    ],
)
def test_data_goes_to_the_step_that_takes_it(data, actions, shares):
    case = placed(data, *actions)
    assert [step.action.partition("\n")[2] for step in case.steps] == shares
    assert not case.unread


@pytest.mark.parametrize(
    ("data", "actions"),
    [
        ("n=1", ["POST /a", "POST /b"]),
        ("n=1", ["Open /a", "Click Go"]),
        ("Step 3: n=1", ["POST /a", "GET /a"]),
    ],
)
def test_data_with_no_sure_step_is_unread(data, actions):
    assert placed(data, *actions).unread == [NO_STEP]


@pytest.mark.parametrize(
    "data",
    [
        "n=0\nn=9",
        "n=0; n=9",
        "1. Size: 3\n2. Size: 4",
        '{"n": 1}\n{"n": 2}',
        '{"n": 1}, {"n": 2}',
        "n | status\n1 | 200\n2 | 404",
        "/a\n/b",
        "n: 0, 9, 99",
        "Step 1: n=1\nStep 1: n=2",
    ],
)
def test_several_rows_are_never_taken_for_one(data):
    assert placed(data, "POST /a").unread == [SEVERAL_ROWS]


def test_data_beside_request_columns_is_the_body_or_unread():
    assert placed('{"n": 1}', "POST /a", method="post", url="/a").api["body"] == '{"n": 1}'
    assert placed('{"n": 1}', "POST /a", method="post", url="/a", body="{}").unread == [BESIDE_COLUMNS]


def test_data_on_a_row_of_its_own_step_stays_there(read):
    (case,) = read("a.csv", "Title,Steps,Data,Expected\nA,POST /a,n=1,\n,POST /b,n=2,200\n").cases
    assert [step.action for step in with_data(case).steps] == ["POST /a\nn=1", "POST /b\nn=2"]


def test_data_on_the_first_row_is_the_data_of_the_case(read):
    (case,) = read("a.csv", "Title,Steps,Data,Expected\nA,Open /a,City: Oslo,\n,Enter the city,,ok\n").cases
    assert case.data == "City: Oslo"


def test_rows_that_name_the_same_things_become_cases():
    cases = for_each_row(placed("Age: 17\nAge: 121", "Type the age"))
    assert [(it.steps[0].action, it.unread) for it in cases] == [
        ("Type the age\nAge: 17", []),
        ("Type the age\nAge: 121", []),
    ]
    [uneven] = for_each_row(placed("Age: 17\nName: Al\nAge: 121", "Type the age"))
    assert uneven.unread == [SEVERAL_ROWS]
