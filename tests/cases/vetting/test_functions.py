"""What a model's predicate may call, and the script that evaluates it, in this process."""

import io
import json
import sys

import pytest

from casewright.cases.vetting import child
from casewright.cases.vetting.functions import (
    Unclear,
    as_amount,
    lines,
    matches,
    nonempty,
    number_after,
    one,
    strict,
    words,
)


def test_strict_values_differ_only_where_a_boolean_meets_a_number():
    assert strict({"a": [True, (0, {False})]}) == strict(strict({"a": [True, (0.0, {False})]}))
    assert strict({"a": [True]}) != strict({"a": [1]})
    assert strict(iter([True, "ab"])) == strict([True, "ab"]) != strict([False, "ab"])
    assert strict({"a": True}.items()) <= strict({"a": True, "b": 1}.items())
    assert strict({"a": 1}.keys()) == {"a"}


def test_amounts_keep_their_form_and_refuse_a_boolean_at_any_depth():
    assert [as_amount(it) for it in (2, "ab", (1, 2), {"a": 1}.values(), iter([3]))] == [
        2,
        "ab",
        (1, 2),
        [1],
        [3],
    ]
    with pytest.raises(TypeError, match="false is no number"):
        as_amount([[False]])


def test_none_or_several_is_not_one_and_nothing_proves_nothing():
    assert (one([5]), nonempty(iter([0]))) == (5, [0])
    for items in ([], [5, 5]):
        with pytest.raises(Unclear, match=f"{len(items)} values fit"):
            one(items)
    with pytest.raises(AssertionError, match="the list is empty"):
        nonempty([])


def test_texts_are_taken_apart_into_whole_pieces():
    assert lines(" a \n\n b\n") == ["a", "b"]
    assert words("worker-21, a@b.c: 完成!") == ["worker-21", "a@b.c", "完成"]
    assert (matches("a\nb", "^b$"), matches("ab", "^b")) == (True, False)


@pytest.mark.parametrize(
    ("text", "number"), [("TOTAL: ¥1,200.50.", 1200.5), ("subtotal 1, total is -2", -2), ("合计为90%", 0.9)]
)
def test_the_number_after_a_label(text, number):
    assert number_after(text, "total", "合计") == number


@pytest.mark.parametrize(
    ("predicate", "outcome"),
    [
        ("x == [1, 2]", ["true", "", None]),
        ("len(x) - 2", ["false", "", 0]),
        ("'a' * 3", ["true", "", "aaa"]),
        ("1e101", ["true", "", None]),
        ("nonempty([])", ["false", "there is nothing to check: the list is empty", None]),
        ("one(x)", ["unclear", "Not understood: 2 values fit where the check means one.", None]),
        ("x[5]", ["broken", "IndexError: list index out of range", None]),
        ("open('a')", ["broken", "NameError: name 'open' is not defined", None]),
    ],
)
def test_the_child_says_how_each_predicate_ended(monkeypatch, capsys, predicate, outcome):
    monkeypatch.setitem(sys.modules, "resource", None)  # or its memory limit would be ours
    job = {"names": ["len", "one", "nonempty"], "trials": [[predicate, {"x": [1, 2]}]]}
    monkeypatch.setattr(sys, "stdin", io.StringIO(json.dumps(job)))
    child.main()
    assert json.loads(capsys.readouterr().out) == outcome
