import pytest

from casewright.agent.repair_guard import weakening
from casewright.results import TestResult

IMPORT = "from calc import add\n"
CHECK = "    assert add(1, 2) == 4\n"
TEST = f"def test_add():\n{CHECK}"
OTHER = "def test_text():\n    assert add('a', 'b') == 'a.b'\n    assert True\n"
GOOD = IMPORT + TEST + OTHER
FIXTURE = "import pytest\n@pytest.fixture\ndef total():\n    return add(1)\n"
USER = "def test_total(total):\n    assert total == 3\n"
MISSING = "fixture 'total' not found"


def judge(before, after, message="", line=4):
    return weakening(before, after, TestResult(id="t", outcome="error", message=message, line=line))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("test_add():", "test_add()"),
        ("(1, 2)", "(1, 2"),
        ("== 4", "= 4"),
        ("def test_add", "deff test_add"),
        (CHECK, CHECK.lstrip()),
        ("'a.b'", "'a.b"),
        (IMPORT, ""),
        ("calc", "calcs"),
        ("import add", "imprt add"),
    ],
)
def test_syntax_and_imports_may_be_mended(right, wrong):
    assert judge(GOOD.replace(right, wrong), GOOD) == ""


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (GOOD.replace("add(1", "addd(1"), GOOD, "name 'addd' is not defined"),
        (FIXTURE + USER, FIXTURE.replace("(1)", "(1, 2)") + USER, "TypeError"),
        (USER, FIXTURE + USER, MISSING),
        ("patch('a')\n", "from unittest.mock import patch\npatch('a')\n", "name 'patch' is not defined"),
        ("np.ones(1)\n", "import numpy as np\nnp.ones(1)\n", "name 'np' is not defined"),
        ("from maths import sqrt\nsqrt(1)\n", "from math import sqrt\nsqrt(1)\n", ""),
    ],
)
def test_names_and_set_up_may_be_mended(before, after, message):
    assert judge(before, after, message) == ""


@pytest.mark.parametrize(
    "broken", [GOOD.replace("calc", "calcs"), GOOD.replace("add():", "add()")], ids=["import", "syntax"]
)
@pytest.mark.parametrize(
    ("right", "weak"),
    [
        ("== 4", "== 3"),
        ("== 4", "!= 4"),
        ("== 4", "== -4"),
        ("== 4", "== 4 or True"),
        ("(1, 2)", "(2, 2)"),
        ("'a.b'", "'a b'"),
        (OTHER, ""),
        ("test_add", "check_add"),
        (TEST, f"@pytest.mark.skip\n{TEST}"),
        (TEST, f"@pytest.mark.xfail\n{TEST}"),
        (TEST, f'"""\n{TEST}"""\n'),
        (OTHER, "".join(f"    {line}" for line in OTHER.splitlines(keepends=True))),
        (CHECK, f"    pass\n#{CHECK}"),
        (CHECK, f"    return\n{CHECK}"),
        (CHECK, f"    if False:\n    {CHECK}"),
        (CHECK, f"    try:\n    {CHECK}    except AssertionError:\n        pass\n"),
        (IMPORT, "def add(a, b):\n    return 4\n"),
        (IMPORT, "import os; add = lambda a, b: 4\n"),
        (IMPORT, "from unittest.mock import MagicMock as add\n"),
        (IMPORT, "from helpers import always_four as add\n"),
        (IMPORT, "from operator import add\n"),
        (IMPORT, f"{IMPORT}from operator import add\n"),
    ],
)
def test_weakening_is_refused(broken, right, weak):
    assert judge(broken, GOOD.replace(right, weak))


@pytest.mark.parametrize("weak", ["add(1, 2 == 4)", "add(1, 2), 4", "add(1), 2 == 4", "(add(1), 2 == 4)"])
def test_a_bracket_may_not_swallow_the_comparison(weak):
    assert judge(GOOD.replace("2)", "2"), GOOD.replace("add(1, 2) == 4", weak))


@pytest.mark.parametrize(
    "body",
    [
        "return 3",
        "try:\n        return add(1)\n    except TypeError:\n        return 3",
        "return (lambda: 3)()",
    ],
)
def test_a_fixture_may_not_become_a_stub(body):
    assert "stand in" in judge(FIXTURE + USER, FIXTURE.replace("return add(1)", body) + USER)


def test_a_builtin_may_not_replace_the_code_under_test():
    test = "def test_round():\n    assert round(1.2) == 1\n"
    assert "something else" in judge(f"from money import round\n{test}", test)


def test_no_change_and_no_python_are_refused():
    assert judge(GOOD, GOOD + "# mended\n") == "It changes nothing."
    assert judge(GOOD, "def (") == "It is not valid Python."
