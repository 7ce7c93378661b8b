from pathlib import Path

import pytest

BUGS = '''
    def double(n: int) -> int:
        """
        >>> double(3)
        6
        """
        return n + 2

    def root(x: float) -> float:
        """如果 x 小于 0，抛出 ValueError。"""
        return abs(x) ** 0.5

    def name(n: int) -> str:
        if n > 0:
            return "some"

    def mean(values: list[int]) -> float:
        """The mean, or 0 for an empty list."""
        return sum(values) / len(values)

    def first(values: list[int]) -> int:
        """The first item of a list that is not empty."""
        return values[0]

    def loose(a, b):
        return a + b
'''


def test_contradictions_become_strict_xfails_and_bad_input_does_not(generate):
    report, code = generate(BUGS, budget=8)
    assert sorted(finding.where.split()[0] for finding in report.findings) == [
        "lib.double",
        "lib.mean",
        "lib.name",
        "lib.root",
    ]
    assert (report.outcome, report.counts.xfailed, code.count("strict=True")) == ("failed", 4, 4)
    assert "double(3) == 6" in code
    assert code.count("assert double(") == 1
    assert "TypeError" not in code

    again, _ = generate(Path("lib.py").read_text("utf-8"), budget=8)
    assert (len(again.findings), again.files) == (4, [])

    focused, _ = generate(Path("lib.py").read_text("utf-8"), "lib.py::first")
    assert not focused.findings


@pytest.mark.slow
def test_a_qualified_or_withdrawn_exception_is_no_promise(generate):
    report, _ = generate('''
        def check(n: int, strict: bool = False) -> int:
            """In strict mode, raises ValueError if n is negative."""
            if n < 0 and strict:
                raise ValueError("negative")
            return max(n, 0)

        def absolute(n: int) -> int:
            """No longer raises ValueError if n is negative."""
            return abs(n)
    ''')
    assert (report.outcome, report.findings) == ("passed", [])


@pytest.mark.slow
def test_an_index_out_of_range_is_not_blamed_on_a_zero_beside_it(generate):
    report, _ = generate('''
        def pick(items: list[str], places: list[int]) -> list[str]:
            """The items at these places, which count from 0."""
            return [items[place] for place in places]
    ''')
    assert (report.outcome, report.findings) == ("passed", [])
