import pytest

from casewright.chains.unit.behaviours import LONGEST, Title
from casewright.chains.unit.titles import _options, shortened

START = "parse settings raises value error when the section is unknown"


@pytest.mark.parametrize("rest", ["with strict mode", "or forbidden", "to readers"])
def test_a_long_title_is_not_cut_after_a_word_that_promises_more(rest):
    assert shortened(f"{START} {rest}") == START


def test_a_title_that_fits_is_left_alone():
    assert shortened("cursor knows what it points to") == "cursor knows what it points to"


def test_a_last_resort_is_offered_only_whole():
    title = Title("parse settings", "gives new sections and defaults", [], [])
    offered = list(_options(title, [title]))
    assert offered[-1].endswith("with further input")
    assert max(map(len, offered)) <= LONGEST
