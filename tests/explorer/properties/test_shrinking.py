from casewright.explorer.properties.claims import Claim
from casewright.explorer.properties.shrinking import inlined, shrunk


def test_steps_keywords_items_and_characters_go_but_nothing_becomes_empty():
    claim = Claim(("unused = 5", "value = f(['one', 'a;b', 'two'], 1234, wide=True)"), ("check(value)",))
    assert shrunk(claim, lambda it: ";" in "".join(it.given)).given == ("value = f([';'], 1)",)


def test_a_literal_is_written_in_place_unless_it_can_change():
    lines = ["key = 'a'", "items = [1]", "items.append(key)", "assert f(items, key)"]
    assert inlined(lines) == ["items = [1]", "items.append('a')", "assert f(items, 'a')"]


def test_a_name_that_is_used_after_the_crash_stays_defined():
    claim = Claim(("expected = g()", "unused = g()"), ("assert crashes() == expected",))
    assert shrunk(claim, lambda it: True).given == ("expected = g()",)
