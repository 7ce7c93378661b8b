import pytest

from casewright.cases.programs import predicates
from casewright.cases.programs.json_fields import documents_in, field_in
from casewright.cases.programs.predicates import Contradicted, Undecided, compare, evaluate, says


@pytest.mark.parametrize(
    ("wanted", "saying", "not_saying"),
    [
        ("ok", ["ok", "status: ok.", "not ok\nok", "no errors, ok"], ["broken", "not ok", "NOT ok", "not_ok", "isn't ok"]),
        ("valid", ["valid", "a knot valid"], ["invalid", "validated", "not yet valid", "non-valid"]),
        ("5", ["5", "n=5.", "5ms", "1,5", "共5条", "wait...5"], ["15", "50", "-5", "0.5", "5.1", "5,000", "utf5"]),
        ("200 rows", ["200 rows"], ["1200 rows", "1,200 rows"]),
        ("2.14.0", ["tool v2.14.0"], ["2.14.01", "12.14.0", "2.14.0rc1", "2.14.0.1"]),
        ("通过", ["测试通过"], ["测试未通过", "不通过", "没有通过", "未能通过", "未全部通过"]),
        ("a.b (c)", ["a.b (c)"], ["axb c"]),
    ],
)  # fmt: skip
def test_says_takes_whole_words_and_numbers_that_are_not_negated(wanted, saying, not_saying):
    assert [text for text in saying + not_saying if says(text, wanted)] == saying


def test_compare_keeps_json_types_apart():
    assert [compare(it, "==", 1) for it in (1, 1.0, True, "1")] == [True, True, False, False]
    with pytest.raises(Contradicted, match="no number"):
        compare(None, "<", 1)


@pytest.mark.parametrize("pattern", ["(", "(a|aa)+$"])
def test_a_pattern_that_is_invalid_or_too_slow_decides_nothing(pattern, monkeypatch):
    monkeypatch.setattr(predicates, "_REGEX_SECONDS", 0.05)
    with pytest.raises(Undecided):
        evaluate(f"not matches(stdout, {pattern!r})", {"stdout": "a" * 100 + "b"})


def test_a_field_is_the_least_deep_one_and_has_one_value():
    documents = documents_in('log\n{"n": 1, "a": {"n": 2, "k": [true]}, "b": {"k": [1]}}', whole=False)
    assert [field_in(documents, name) for name in ("n", "a.n", "b.k[0]")] == [1, 2, 1]
    with pytest.raises(Undecided, match="several values"):
        field_in(documents, "k")
    with pytest.raises(Contradicted, match="has no m"):
        field_in(documents, "m")


@pytest.mark.parametrize("text", ["total 30 000", "total 30\u202f500", "total 30'500", "total 30,500"])
def test_a_part_of_a_grouped_number_is_not_said(text):
    assert (says(text, "30"), says(text, text[-3:]), says(text, text[6:])) == (False, False, True)


def test_two_numbers_side_by_side_are_each_said():
    assert (says("200 512", "200"), says("200 512", "512")) == (True, True)
