import re
import unittest
from collections.abc import Iterable, Iterator
from typing import Any

import pytest

from casewright.cases.vetting.allowed import Checks, function_sources
from casewright.cases.vetting.functions import Unclear, numbers
from casewright.reading.offer import Observable

OBSERVABLES = [Observable("x", "any JSON"), Observable("y", "any JSON"), Observable("status", "int")]


def predicate_of(expression):
    return Checks(OBSERVABLES).make("words", expression).predicate


@pytest.mark.parametrize(
    ("expression", "x", "y", "holds"),
    [
        ("x()['count'] == 1", {"count": True}, None, False),
        ("x()['count'] == 1", {"count": 1.0}, None, True),
        ("x() == True", True, None, True),
        ("x() == True", 1, None, False),
        ("x() != True", 1, None, False),
        ("not any(it == True for it in x())", [0, 1], None, False),
        ("not any(it != 1 for it in x())", [1, True], None, False),
        ("x() == y()", {"a": [False]}, {"a": [0]}, False),
        ("x() == y()", {"a": [False], "b": 1}, {"b": 1, "a": [False]}, True),
        ("x() == len(y())", True, [5], False),
        ("x() == (len(y()) > 0)", True, [5], True),
        ("all(v == y()[k] for k, v in x().items())", {"a": True}, {"a": 1}, False),
        ("[k for k in x() if x()[k] != y()[k]] == []", {"a": True}, {"a": 1}, False),
        ("x().items() <= y().items()", {"a": True}, {"a": 1, "b": []}, False),
        ("x().items() <= y().items()", {"a": True}, {"a": True, "b": []}, True),
        ("set(x()) == y().keys()", ["a", "b"], {"b": 1, "a": 2}, True),
        ("1 in x().values()", {"a": True}, None, False),
        ("x() in (1, True)", True, None, True),
        ("x() in y()", "ell", "hello", True),
        ("x().count(1) == 2", [1, True], None, False),
        ("sum(a == b for a, b in zip(x(), y())) == 2", [1, True, True], [1, True, 1], True),
        ("isinstance(x(), int)", True, None, False),
        ("isinstance(x(), int)", 1, None, True),
        ("all(isinstance(it, (int, float)) for it in x())", [1.5, False], None, False),
        ("isinstance(x(), (bool, int))", True, None, True),
        ("isinstance(x(), bool)", True, None, True),
        ("set(x()) == {1}", [1, True], None, False),
        ("set(x()) == {True}", [True, True], None, True),
        ("{it for it in x()} == {1}", [1, True], None, False),
        ("set(x()) <= {0, 1}", [0, True], None, False),
        ("set(x()) <= set(y())", [0, True], [True, 0, 2], True),
        ("set(x()) - set(y()) == set()", [True], [1], False),
        ("set(x()) - set(y()) == {True}", [True, 2], [2], True),
        ("len(set(x())) == 1", [1, True], None, False),
        ("sorted(x(), reverse=True) == x()", [True, False], None, True),
        ("sorted(x(), key=abs) == x()", [1, -2], None, True),
    ],
)
def test_a_json_boolean_equals_no_number(expression, x, y, holds):
    predicate = predicate_of(expression)
    names = {"re": re, "unittest": unittest, "Iterable": Iterable, "Any": Any, "seen_x": x, "seen_y": y}
    exec("\n".join(function_sources([predicate])), names)  # as a generated file has them
    assert eval(predicate, names) is holds


@pytest.mark.parametrize(
    "expression", ["x() == 'ok'", "x() == 42", "len(x()) == 1", "status() == 1", "x() is True", "x() > 0"]
)
def test_a_comparison_that_cannot_confuse_them_stays_plain(expression):
    assert "strict" not in predicate_of(expression)


@pytest.mark.parametrize(
    "expression",
    [
        *("x()[0] > 0", "x()[0] + 1 == 2", "sum(x()) == 1", "max(it for it in x()) >= 1"),
        *("float(one(x())) == 1", "(x()[0] or 0) > 0", "sum([x()[0], 2]) == 3", "max(set(x())) == 1"),
        *("2 > x()[0] != 5", "-x()[0] < 0", "(x()[0] if x() else 0) > 0"),
    ],
)
def test_a_json_boolean_is_no_amount(expression):
    predicate = predicate_of(expression)
    names = {"unittest": unittest, "Iterable": Iterable, "Iterator": Iterator, "Any": Any}
    exec("\n".join(function_sources([predicate])), names)
    assert eval(predicate, names | {"seen_x": [1]})
    with pytest.raises(TypeError, match="true is no number"):
        eval(predicate, names | {"seen_x": [True]})


def test_a_spaced_number_is_never_taken_for_its_first_part():
    assert numbers("30\u202f000 or 1'200.5 on 2024-01-05 100") == [30_000, 1200.5, 2024, 100]
    with pytest.raises(Unclear, match="30 000"):
        numbers("Total: 30 000")


@pytest.mark.parametrize(
    "text",
    ["Total:30 000", "30 000EUR", "30 000/month", "-30 000", "30 500-40 500", "¥30 000元", "1 234 567.5"],
)
def test_a_spaced_number_is_unclear_whatever_stands_beside_it(text):
    with pytest.raises(Unclear, match="one number or several"):
        numbers(text)


@pytest.mark.parametrize(
    ("text", "found"), [("at 12:30 100", [12, 30, 100]), ("worker-2 100", [100]), ("3 1000", [3, 1000])]
)
def test_numbers_that_cannot_be_one_are_kept_apart(text, found):
    assert numbers(text) == found


def test_a_boolean_among_numbers_is_not_in_order():
    predicate = predicate_of("sorted(x()) == x()")
    names = {"unittest": unittest, "Iterable": Iterable, "Any": Any, "seen_x": [0, True, 2]}
    exec("\n".join(function_sources([predicate])), names)
    with pytest.raises(TypeError):
        eval(predicate, names)
