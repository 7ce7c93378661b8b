import pytest

from casewright.prose import NotUnderstood
from tests.reading.references import ADMIN, script

PAY = 'POST /pay {"sum": 1} with header X-Trace: abc'


def sent(*steps, **case):
    return script([(step, "200") for step in steps], **case).calls


@pytest.mark.parametrize(
    "steps",
    [
        ["GET /items as bob"],
        ["登录后 POST /orders"],
        ["GET /items with an expired token"],
        ["GET /items?page=1 page=2"],
        ['POST /items with ["a"] and colour=red'],
        ["Create an item, 3"],
        ["curl http://localhost/v1/items twice"],
        ["GET http://[bad/items"],
        ["GET /items", "Delete it"],
        [PAY, "GET /items", "POST /pay again"],
        ['POST /items {"a": 1}', 'POST /items {"a": 2}', "Get the item using the id from step 1"],
    ],
)
def test_no_other_request_is_sent_in_place_of_the_stated_one(steps):
    with pytest.raises(NotUnderstood):
        sent(*steps, reference="shop.json")


@pytest.mark.parametrize("again", ["Send the same request again", "POST /pay again", "再次 POST /pay"])
def test_a_repeated_request_keeps_its_body_and_headers(again):
    first, second = sent(PAY, again)
    assert second == first


def test_a_request_with_no_parameters_takes_none_from_the_capture():
    assert str(sent("POST /items with no parameters", reference="shop.har")[-1]) == "POST /items"


@pytest.mark.parametrize(
    ("precondition", "headers"),
    [
        ("Logged in as bob", ADMIN),
        ("Logged in as admin", {"Authorization": "Bearer a-long-token"}),
        ("The user is an auditor", ADMIN),
        ("游客", ADMIN),
    ],
)
def test_the_header_never_stands_in_for_another_actor(precondition, headers):
    with pytest.raises(NotUnderstood):
        sent("GET /items", preconditions=[precondition], headers=headers)


def test_the_header_never_stands_in_for_a_login_of_the_case():
    login = "POST /login with user=bob and password=pw-bob-1"
    assert "Bearer" in sent(login, "GET /items with the token", headers=ADMIN)[1].source
    with pytest.raises(NotUnderstood, match="with the login or with --header"):
        sent(login, "GET /items", headers=ADMIN)


def test_a_word_taken_for_a_name_cannot_show_that_a_record_is_gone():
    gone = ("Get the lamp item", "404")
    assert str(script([("Delete the lamp item", ""), gone], "shop.json").calls[1]) == "GET /items/lamp"
    with pytest.raises(NotUnderstood, match="which record"):
        script([gone], "shop.json")


@pytest.mark.parametrize(("values", "encoding"), [("size=L", "json"), ("a form with size=L", "form")])
def test_a_body_is_json_unless_the_step_asks_for_a_form(values, encoding):
    [call] = sent(f"POST /pay with {values}")
    assert call.encoding == encoding
