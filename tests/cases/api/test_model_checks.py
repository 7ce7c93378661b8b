import pytest

from casewright.errors import UnusableReply
from tests.cases.api.planning import planned, send

LIST = ("GET /items, and look at each price", send("GET /items"))


@pytest.mark.parametrize(
    ("check", "complaint"),
    [
        ("status(2) == 200", "not sent before it"),
        ("status(0) == 200", "not sent before it"),
        ("variable('unique') != ''", "observes no reply"),
        ("text(1) != variable('PATH')", "no variable 'PATH'"),
        ("'{{unique}}' not in text(1)", "only a text"),
        ("all(field(1, 'a') for response_1 in [1])", "needs another name"),
    ],
)
def test_a_check_observes_only_replies_that_there_are(check, complaint):
    with pytest.raises(UnusableReply, match=complaint):
        planned(LIST, checks=[check])


def test_a_reply_whose_status_is_not_checked_must_succeed():
    assert "assert response_1.ok and not refused(response_1)" in planned(LIST, checks=["'x' not in text(1)"])


@pytest.mark.parametrize(
    ("check", "is_guess"),
    [
        ("column(1, 'price') == [1]", False),
        ("column(1, 'cost|fee') == [1]", True),
        ("rows(1)[0]['fee']", True),
    ],
)
def test_only_a_guessed_field_may_be_missing_without_a_verdict(check, is_guess):
    assert ("needs_field(" in planned(LIST, checks=[check])) == is_guess


def test_a_short_secret_stays_out_of_a_check():
    request = send("POST /users", body={"password": "q7z"})
    lines = planned(
        ('POST /users {"password": "q7z"}', request), checks=[r"not matches(text(1), r'\bq7z\b')"]
    )
    assert "q7z" not in lines
    assert lines.count("os.environ['API_PASSWORD']") == 2


@pytest.mark.parametrize(("check", "is_guarded"), [("not refused(1)", True), ("succeeded(1)", False)])
def test_a_denied_outcome_needs_a_plain_reply(check, is_guarded):
    assert ("needs_verdict(response_1)" in planned(LIST, checks=[check])) == is_guarded
