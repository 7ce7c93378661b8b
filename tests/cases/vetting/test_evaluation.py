import pytest

from casewright.cases.vetting import evaluation
from casewright.cases.vetting.evaluation import evaluate
from casewright.cases.vetting.functions import Unclear, number_after, numbers, words


def test_each_way_that_a_predicate_can_end():
    trials = [
        "x == [1, 2]",
        "x == []",
        "all(nonempty(x[2:]))",
        "x[5]",
        "one(x) == 1",
        "len('a' * 9000000000)",
    ]
    states = [outcome.state for outcome in evaluate([(predicate, {"x": [1, 2]}) for predicate in trials])]
    assert states == ["true", "false", "false", "broken", "unclear", "unclear"]


def test_an_endless_predicate_decides_nothing(monkeypatch):
    monkeypatch.setattr(evaluation, "SECONDS", 0.5)
    assert evaluate([("not matches(x, '(a+)+$')", {"x": "a" * 60 + "!"})])[0].state == "unclear"


def test_numbers_and_words_are_whole():
    assert numbers("v2 worker-3 ¥1,200.50, -4 and 7件") == [1200.5, -4, 7]
    assert words("worker-21: a@b.c 已停用") == ["worker-21", "a@b.c", "已停用"]


@pytest.mark.parametrize(
    "text, number", [("Subtotal: 5\nTotal: $42.", 42), ("合计为 -3", -3), ("total=90%", 0.9)]
)
def test_a_number_is_found_by_its_label(text, number):
    assert number_after(text, "total", "合计") == number


@pytest.mark.parametrize("text", ["Total: 1\nTotal: 2", "Subtotal: 5", "Total: unknown, tax 3"])
def test_a_label_with_no_single_number_is_unclear(text):
    with pytest.raises(Unclear):
        number_after(text, "total")


def test_a_text_or_a_number_is_handed_back():
    trials = [(it, {"seen": "id 7"}) for it in ("seen[3:]", "len(seen)", "seen.split()", "seen * 300000")]
    assert [outcome.value for outcome in evaluate(trials)] == ["7", 4, None, None]


def test_a_number_is_not_taken_from_the_first_group_of_a_longer_one():
    trials = [
        ("number_after(text, 'Total') == 30", {"text": it}) for it in ("Total: 30 000", "Total: 30, ok")
    ]
    assert [outcome.state for outcome in evaluate(trials)] == ["unclear", "true"]
