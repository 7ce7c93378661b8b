from pathlib import Path

import pytest

import casewright as cw
from casewright.code import as_code
from casewright.errors import InputError

TESTS = "from lib import half\n\ndef test_half():\n    assert half(3) == 1.5\n"
FIX = "def half(n):\n    return n / 2\n"
HELPER = "def three():\n    return 3\n"
FIXTURE = "import pytest\n\n@pytest.fixture\ndef three():\n    return 3\n"
STAR = TESTS.replace("import half", "import *")


def reply(*blocks):
    return "\nAnd:\n".join(f"```python\n{block}```" for block in blocks)


@pytest.mark.parametrize("tests", [TESTS, STAR])
def test_a_suggested_fix_does_not_stand_in_for_the_code_under_test(tests):
    Path("lib.py").write_text("def half(n):\n    return n // 2\n")
    report = cw.run(reply(tests, FIX))
    assert report.outcome == "failed"
    assert "defines half was left out" in report.warnings[0]


@pytest.mark.parametrize(
    "blocks", [(TESTS, HELPER), (FIX, TESTS), (STAR, FIXTURE), (TESTS, "def broken(:\n")]
)
def test_blocks_that_hide_nothing_are_joined(blocks):
    code = as_code(reply(*blocks))
    assert code == "\n\n".join(blocks)
    assert not code.warnings


def test_a_fix_with_tests_of_its_own_is_refused():
    with pytest.raises(InputError, match="imports half and a later one defines it"):
        as_code(reply(TESTS, f"{FIX}\ndef test_again():\n    assert half(1) == 0.5\n"))
