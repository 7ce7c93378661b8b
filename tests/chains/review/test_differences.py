import pytest

from casewright.chains.review.differences import (
    Difference,
    difference,
    is_fair,
    shortenings,
    without_detours,
    without_inherited,
)

CASE = {"steps": ["cart = Cart()", "cart.add(1)"], "cost": 1}


def outcome(ending="returned", result="None", **more):
    usual = {
        "step": 1,
        "effects": [],
        "values": {},
        "function": "Cart.add",
        "types": ["int"],
        "is_odd": False,
    }
    return usual | {"ending": ending, "result": result} | more


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (outcome(result="1"), outcome(result="True"), ("returns 1", "returns True")),
        (outcome(), outcome("crashed", "KeyError: 1"), ("returns None", "raises KeyError: 1")),
        (outcome(), outcome("stopped", "time"), ("returns None", "does not finish")),
        (outcome("refused", "ValueError: a"), outcome("refused", "ValueError: b"), ("raises ValueError: a", "raises ValueError: b")),
        (outcome(values={"cart.size": "1"}), outcome(values={"cart.size": "2"}), ("cart.size is 1", "cart.size is 2")),
        (outcome(), outcome("impossible", "NameError: name 'Cart' is", step=0), ("goes on", "raises NameError: name 'Cart' is")),
    ],
)  # fmt: skip
def test_what_a_caller_would_notice_is_a_difference(old, new, said):
    found = difference(CASE, old, new, {"Cart"})
    assert (found.before, found.after) == said


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (outcome(), outcome(values={"cart.colour": "'red'"})),
        (outcome("impossible", "TypeError: unexpected keyword"), outcome()),
        (outcome(), outcome("impossible", "NameError: name 'os' is not defined")),
        (outcome("crashed", "KeyError: 1"), outcome("mistyped", "TypeError: no")),
    ],
    ids=["a new attribute", "a new parameter", "an import that went", "another accident"],
)
def test_what_no_caller_relied_on_is_none(old, new):
    assert difference(CASE, old, new, {"Cart"}) is None


def test_a_type_error_counts_only_for_types_that_the_function_takes():
    old, new = outcome(), outcome("mistyped", "TypeError: no")
    assert is_fair(old, new, {"Cart.add": {("int",)}})
    assert not is_fair(old, new, {"Cart.add": {("str",)}})


def test_an_assignment_is_not_said_to_return_none():
    case = {"steps": ["cart = Cart()", "line = cart.add(1)"], "cost": 1}
    found = difference(case, outcome(), outcome("crashed", "KeyError: 1"), {"Cart"})
    assert (found.before, found.after) == ("works", "raises KeyError: 1")


def change(*steps, function="Cart.add", after="returns 2"):
    return Difference(steps, function, "returns 1", after, "returned returned", 1)


def test_a_call_is_also_tried_with_only_the_steps_that_it_depends_on():
    steps = ("shop = Shop()", "other = Cart()", "cart = Cart(shop)", "other.add(2)", "cart.add(1)")
    shorter = shortenings(change(*steps))
    assert shorter[-1] == ("shop = Shop()", "cart = Cart(shop)", "cart.add(1)")
    assert [len(it) for it in shorter[:-1]] == [4, 4, 4, 4]
    assert shortenings(change("fee(1)")) == []


def test_a_longer_way_to_the_same_change_is_not_listed():
    direct, detour = change("fee(1)", function="fee"), change("cart = Cart()", "fee(1)", function="Cart")
    other = change("configure(3)", "fee(1)", function="fee", after="returns 3")
    assert without_detours([detour, direct, other]) == [direct, other]


def state(*steps, size="2"):
    step = len(steps) - 1
    old, new = (outcome(step=step, values={"cart.size": it}) for it in ("1", size))
    return difference({"steps": steps, "cost": 1}, old, new, {"Cart"})


def test_a_state_that_already_differed_is_not_blamed_on_a_later_call():
    made = state("cart = Cart()")
    looked_at = state("cart = Cart()", "cart.total()")
    changed_further = state("cart = Cart()", "cart.add(1)", size="3")
    made_otherwise = state("cart = Cart(4)", "cart.clear()")
    kept = without_inherited([made, looked_at, changed_further, made_otherwise])
    assert kept == [made, changed_further, made_otherwise]


def test_a_result_is_listed_though_an_earlier_call_changed_in_the_same_way():
    both = [change("cart.peek()"), change("cart.peek()", "cart.pop()")]
    assert without_inherited(both) == both
