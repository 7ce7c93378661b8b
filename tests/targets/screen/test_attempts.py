import unittest

import pytest

from casewright.targets.screen.attempts import attempts


def check(values, seconds=0):
    for attempt in attempts(seconds):
        with attempt:
            seen_rows = values.pop(0)
            if seen_rows is None:
                raise unittest.SkipTest
            assert seen_rows[0] == "a"


def test_a_block_is_repeated_until_it_passes():
    values = [None, ["a"], ["unused"]]
    check(values, seconds=5)
    assert values == [["unused"]]


@pytest.mark.parametrize("rows", [["b"], []])
def test_the_last_failure_shows_what_was_seen(rows):
    with pytest.raises(AssertionError) as failure:
        check([rows])
    assert f"Observed: seen_rows = {rows}" in str(failure.value)


def test_what_stays_unclear_is_a_skip():
    with pytest.raises(unittest.SkipTest):
        check([None])
