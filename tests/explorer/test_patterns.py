import re
from random import Random

import pytest

from casewright.explorer.regex_strings import matching


@pytest.mark.parametrize(
    "pattern", [r"[A-Z]{2}-\d{4}", r"(red|green)/\1", r"[^@\s]+@\w+\.(?:com|org)", r"[一-龥]{2,3}"]
)
def test_a_sample_matches_its_pattern(pattern):
    samples = [matching(pattern, Random(seed)) for seed in range(20)]
    assert [it for it in samples if not re.fullmatch(pattern, it)] == []


@pytest.mark.parametrize("pattern", ["(unclosed", "(a{1000}){1000}"])
def test_a_broken_or_huge_pattern_has_no_sample(pattern):
    assert matching(pattern, Random(0)) is None
