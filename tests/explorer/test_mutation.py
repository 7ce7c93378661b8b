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
"""


@pytest.fixture
def shop():
    Path("shop.py").write_text(SOURCE)
    return runpy.run_path("shop.py")


def mutant(text):
    return next(it for it in mutants_of(Patcher("shop.py")) if text in str(it))


def test_mutants_change_operators_numbers_conditions_and_results(shop):
    assert {str(it) for it in mutants_of(Patcher("shop.py")) if it.unit.name == "fee"} == {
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
