import logging
import runpy
import sys
from pathlib import Path

import pytest

from casewright.explorer.mutation.mutants import mutants_of
from casewright.explorer.mutation.patching import Patcher, swapped
from casewright.explorer.mutation.tracing import Tracer, lines_of

SOURCE = """\
def fee(total):
    if total > 50:
        return 0
    return total + 5

class Cart:
    __rate = 2
    def price(self, count):
        return count * self.__rate

def ship(order, sent, log):
    "Sends it."
    def label():
        order["label"] = "to " + name
    name = order["name"]
    log.info("shipping %s", name)
    if not name:
        raise ValueError("no name")
    label()
    sent.append(name)
"""


@pytest.fixture
def shop():
    Path("shop.py").write_text(SOURCE)
    return runpy.run_path("shop.py")


def mutant(text):
    return next(it for it in mutants_of(Patcher("shop.py")) if text in str(it))


def test_mutants_change_operators_numbers_conditions_and_results(shop):
    assert {str(it) for it in mutants_of(Patcher("shop.py")) if it.unit.name == "fee"} == {
        "line 1: the body of `fee` to `pass`",
        "line 2: `if total > 50:` to `if not total > 50:`",
        "line 2: `total > 50` to `total >= 50`",
        "line 2: `50` to `51`",
        "line 3: `return 0` to `return None`",
        "line 3: `0` to `1`",
        "line 4: `return total + 5` to `return None`",
        "line 4: `total + 5` to `total - 5`",
        "line 4: `5` to `6`",
    }


def test_a_mutant_reaches_earlier_references_and_is_undone_after_an_error(shop):
    fee = shop["fee"]
    with pytest.raises(TypeError), swapped(mutant("total >= 50").swap):
        assert fee(50) == 0
        fee("much")
    assert fee(50) == 55


def test_a_mutated_method_keeps_its_private_names(shop):
    with swapped(mutant("count + self").swap):
        assert shop["Cart"]().price(5) == 7


@pytest.mark.parametrize(("total", "lines"), [(60, {2, 3}), (10, {2, 4})])
def test_the_tracer_sees_the_branch_that_was_taken(shop, total, lines):
    tracer, earlier = Tracer("shop.py"), sys.gettrace()
    sys.settrace(tracer)
    shop["fee"](total)
    sys.settrace(earlier)
    assert lines_of(tracer.arcs) == lines


def test_mutants_delete_effects_and_change_strings_but_leave_logs_and_messages(shop):
    found = [str(it).partition(": ")[2] for it in mutants_of(Patcher("shop.py")) if it.unit.name == "ship"]
    assert set(found) == {
        "the body of `ship` to `pass`",
        "the body of `label` to `pass`",
        "`order['label'] = 'to ' + name` to `pass`",
        "`raise ValueError('no name')` to `pass`",
        "`label()` to `pass`",
        "`sent.append(name)` to `pass`",
        "`'label'` to `'XXlabel'`",
        "`'to '` to `'XXto '`",
        "`'name'` to `'XXname'`",
        "`'to ' + name` to `'to ' - name`",
        "`if not name:` to `if not not name:`",
    }


@pytest.mark.parametrize(
    ("text", "label", "names"),
    [("body of `ship`", None, []), ("body of `label`", None, ["Ann"]), ("`sent.append", "to Ann", [])],
)
def test_a_deletion_takes_away_that_effect_and_no_other(shop, text, label, names):
    order, sent = {"name": "Ann"}, []
    with swapped(mutant(text).swap):
        shop["ship"](order, sent, logging.getLogger())
    assert (order.get("label"), sent) == (label, names)


def test_a_named_number_and_the_mode_of_appending_are_changed():
    source = (
        "CAP = 10\n\ndef fee(n):\n    return min(n, CAP)\n\n"
        "def note():\n    with open('notes.txt', 'a') as file:\n        file.write('x')\n"
    )
    Path("fees.py").write_text(source)
    fees = runpy.run_path("fees.py")
    mutants = {str(it).partition(" to ")[2]: it for it in mutants_of(Patcher("fees.py"))}
    with swapped(mutants["`CAP + 1`"].swap):
        assert fees["fee"](50) == 11
    Path("notes.txt").write_text("old")
    with swapped(mutants["`open('notes.txt', 'w')`"].swap):
        fees["note"]()
    assert Path("notes.txt").read_text() == "x"
