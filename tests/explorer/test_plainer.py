import types

import pytest

from casewright.explorer.errors import wording_of
from casewright.explorer.goals import Candidate, cover, without_the_idle
from casewright.explorer.isolation import ModuleState
from casewright.explorer.judge import Case
from casewright.explorer.mutation.tracing import ARC_BASE
from casewright.explorer.relevance import as_plain_claim, inlined, is_tautology, the_point, without_wiring
from casewright.explorer.simplifying import (
    fewer_arguments,
    needed_by,
    oddness,
    plainer_kinds,
    plainer_values,
    shorter,
    words_in,
)


def results(edits):
    return [edit.steps for edit in edits]


def test_gibberish_is_odder_than_a_word_of_the_module():
    words = words_in("def ship(parcel): ...")
    assert oddness(["ship('parcel')"], words) < oddness(["ship('pxrcql')"], words)
    assert oddness(["ship(10)"], words) < oddness(["ship(7919)"], words)


def test_a_step_needs_only_those_that_make_its_variables():
    assert needed_by(["a = A()", "b = B()", "c = a.f()", "c.g()"], 3) == ["a = A()", "c = a.f()", "c.g()"]


def test_a_derived_object_gives_way_to_its_origin():
    assert ["a = A()", "a.g('b', b=1)"] in results(shorter(["a = A()", "b = a.f()", "b.g('b', b=1)"]))


def test_a_chain_that_makes_an_object_is_cut_short():
    found = results(shorter(["job = every().day.at('10:30')", "job.tag(1)"]))
    assert [it[0] for it in found if len(it) == 2] == ["job = every()", "job = every().day"]


def test_arguments_and_items_are_left_out_one_at_a_time():
    assert results(fewer_arguments(["f([1, 2], x=3)"])) == [
        ["f([1, 2])"],
        ["f(x=3)"],
        ["f([2], x=3)"],
        ["f([1], x=3)"],
    ]


def test_a_value_changes_wherever_it_stands():
    edits = plainer_values(["d.put('qzx')", "d.get('qzx')"], {}, words_in(""))
    assert results(edits)[0] == ["d.put('hello')", "d.get('hello')"]


def test_what_is_stood_in_for_stays_as_it_is():
    steps = ["monkeypatch.setenv('QZX', 'hello')", "mock.Mock(spec=['read', 'qzx'])"]
    assert results(plainer_values(steps, {}, words_in(""))) == []
    assert results(fewer_arguments(steps[1:])) == []


def test_text_is_tried_for_bytes():
    assert results(plainer_kinds(["f(b'1.2')"], set())) == [["f('1.2')"]]


def test_a_word_is_tried_for_a_stored_value_that_does_not_matter():
    assert results(plainer_kinds(["c[1] = None", "c.size = tmp_path"], {"tmp_path"})) == [
        ["c[1] = 'apple'", "c.size = tmp_path"]
    ]


def test_an_odd_test_does_not_stand_for_plain_ones():
    one, two, odd = (Candidate(Case([], 0), [], 0, goals) for goals in ({1}, {2}, {1, 2, 3}))
    assert cover({one: 30, two: 30, odd: 200}, 10) == [one, two, odd]
    assert odd.goals == {3}


def test_a_test_that_only_expects_none_needs_a_line_or_a_mutant_of_its_own():
    goals = {"adds an arc": {ARC_BASE + 5}, "kills": {-1}}
    tests = [
        Candidate(Case([it], 0), ["assert f() is None"], 0, goals[it]) for it in ("adds an arc", "kills")
    ]
    assert without_the_idle(tests, had={5}) == tests[1:]
    assert without_the_idle(tests, had=set()) == tests


def test_checks_that_held_before_the_last_step_are_beside_the_point():
    assert the_point({"assert c.size == 1": 5, "assert c.name == 'a'": 0}, False) == ["assert c.size == 1"]


@pytest.mark.parametrize(
    ("line", "plain"),
    [
        ("assert (a < b) is True", "assert a < b"),
        ("assert (1 in a) is False", "assert 1 not in a"),
        ("assert (a == b) is False", "assert (a == b) is False"),
        ("assert f() is True", "assert f() is True"),
    ],
)
def test_a_comparison_is_asserted_directly(line, plain):
    assert as_plain_claim(line) == plain


@pytest.mark.parametrize(
    ("message", "pattern"),
    [
        ("attribute 'major' is readonly", "attribute 'major' is readonly"),
        ("'major' is negative. Mend it.", "is negative"),
        ("1.2 is not a valid version", "is not a valid version"),
        ("Unknown unit of length 'x'", "Unknown unit of length"),
        ("重量不能为负数", "重量不能为负数"),
        ("'rc/two' is not a token", "is not a token"),
        ("-", ""),
    ],
)
def test_an_error_is_matched_by_words_that_say_something(message, pattern):
    assert wording_of(message) == pattern


def test_a_variable_that_is_read_once_and_first_is_inlined():
    assert inlined(["a = A(1)", "b = a.f()", "assert b.size == 2"]) == ["assert A(1).f().size == 2"]


@pytest.mark.parametrize(
    "later",
    [
        ["a.f()", "assert a.size == 2"],
        ["assert g(h(), a) == 2"],
        ["with pytest.raises(KeyError):\n    a.f()"],
    ],
)
def test_inlining_changes_neither_what_runs_nor_its_order(later):
    assert inlined(["a = A(1)", *later]) == ["a = A(1)", *later]


def test_only_a_global_that_was_rebound_needs_to_be_put_back():
    module = types.ModuleType("counting")
    module.count = 1
    state = ModuleState(types.SimpleNamespace(module=module, owns=lambda _: False))
    module.count, module.late = 2, types
    assert (state.restore(), module.count) == ({"module=count"}, 1)


def test_the_links_of_a_linked_list_are_not_asserted():
    checks = ["assert d.root[0] is d.root", "assert len(d.root) == 4", "assert d.size == 0"]
    assert without_wiring(checks) == ["assert d.size == 0"]


def test_a_call_compared_with_itself_is_no_test():
    assert (is_tautology("d.keys() == d.keys()"), is_tautology("d.keys() == e.keys()")) == (True, False)
