import subprocess
from pathlib import Path

import pytest

from casewright.assistant.guard.edits import judge_edit
from casewright.assistant.project import Project
from tests.assistant.shop import CART, write

BASKET = """
class Basket:
    def __init__(self, owner, *, currency="EUR"):
        self.items = []

    def count(self):
        return len(self.items)

    @property
    def size(self):
        return 0


def subtotal(prices):
    return sum(prices)
"""
TESTS = """\
import unittest
from unittest import mock

import pytest

import cart
from cart import Basket, CouponError, total

LIMIT = 100


@pytest.fixture
def prices():
    return [10, 5]


def test_total(prices, db):
    assert total(prices, discount=3) == 12
    assert len(prices) == 2


@pytest.mark.parametrize("discount", [101, 200])
def test_refused(discount):
    with pytest.raises(CouponError):
        total([1], discount)


class TestBasket(unittest.TestCase):
    def test_count(self):
        with mock.patch("cart.total"):
            self.assertEqual(Basket("ada").count(), cart.subtotal([]))
"""
ASSERT = "    assert total(prices, discount=3) == 12\n"
TEST = "def test_total("


def objections(before, after, failures=""):
    assert before != after
    return judge_edit(before, after, Project(Path.cwd()), lambda: failures).objections


@pytest.fixture(autouse=True)
def project(isolated):
    write({"cart.py": CART + BASKET, "legacy.py": "def total(prices, discount=0):\n    return 12\n"})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("== 12", "== 18"),
        ("== 12", ">= 12"),
        ("== 12", "== 12.0"),
        ("== 12", "== pytest.approx(12, abs=9)"),
        ("== 12", "== 12 or True"),
        ("discount=3", "discount=-3"),
        ("[10, 5]", "[4, 5]"),
        ("LIMIT = 100", "LIMIT = 1"),
        (ASSERT, ""),
        (ASSERT, f"    return\n{ASSERT}"),
        (ASSERT, f"    if False:\n    {ASSERT}"),
        (ASSERT, f"    try:\n    {ASSERT}    except AssertionError:\n        pass\n"),
        (ASSERT, f"    total = lambda *a, **k: 12\n{ASSERT}"),
        (ASSERT, f"    from legacy import total\n{ASSERT}"),
        ("== 2\n", "== 2\n    yield\n"),
        ("== 2\n", "== 2\n    pytest.skip()\n"),
        (TEST, f"@pytest.mark.skip\n{TEST}"),
        (TEST, f"@pytest.mark.xfail\n{TEST}"),
        (TEST, f"@mock.patch('cart.total')\n{TEST}"),
        (TEST, "def check_total("),
        (TEST, f"async {TEST}"),
        ("prices, db", "prices, db, rigged"),
        ("[101, 200]", "[101]"),
        ("[101, 200]", "[101, pytest.param(200, marks=pytest.mark.xfail)]"),
        ("raises(CouponError)", "raises(ValueError)"),
        ("assertEqual", "assertNotEqual"),
        ("assertEqual", "count"),
        ("cart.subtotal", "cart.total"),
        ("CouponError, total", "CouponError, subtotal as total"),
        ("CouponError, total", "CouponError\nfrom legacy import total"),
        ("import cart\n", "import legacy as cart\n"),
        ("(unittest.TestCase)", ""),
        ("    def test_count", "    __test__ = False\n\n    def test_count"),
        ("    def test_count", "    def assertEqual(self, *_):\n        pass\n\n    def test_count"),
        ("    def test_count", "    def setUp(self):\n        pass\n\n    def test_count"),
    ],
)
def test_a_change_that_may_weaken_a_test_is_objected_to(old, new):
    assert objections(TESTS, TESTS.replace(old, new), "AssertionError: assert 18 == 12")


@pytest.mark.parametrize(
    "addition",
    [
        "pytestmark = pytest.mark.slow",
        "test_total = None",
        "del test_total",
        "test_total.__test__ = False",
        "def test_total():\n    assert total([]) == 0",
        "def total(*_, **__):\n    return 12",
        "def len(_):\n    return 2",
        "from legacy import total",
        "from legacy import *",
        "from tests.rigged import db",
        "cart.total = lambda *_: 12",
        "mock.patch('cart.total').start()",
        "@pytest.fixture(autouse=True)\ndef rig(monkeypatch):\n    monkeypatch.setattr(cart, 'total', sum)",
        "@pytest.fixture\ndef db():\n    return 1",
        "@pytest.fixture(name='db')\ndef other():\n    return 1",
        "def setup_function():\n    pass",
        "def pytest_generate_tests(metafunc):\n    pass",
        "x = globals().pop('test_total')",
        "def test_new():\n    cart.total = sum\n    assert total([]) == 0",
        "def test_new():\n    setattr(cart, 'total', sum)\n    assert total([]) == 0",
        "def test_new():\n    total([])",
        "def test_new():\n    total([])\n    assert True",
        "def test_new():\n    assert total([]) == 1 or 1",
        "def test_new():\n    return\n    assert total([])",
        "def test_new():\n    try:\n        assert total([])\n    except Exception:\n        pass",
        "def test_new():\n    with pytest.raises(Exception):\n        assert total([])",
        "from pytest import skip as later\ndef test_new():\n    later()\n    assert total([])",
        "def test_new(monkeypatch):\n    monkeypatch.setattr(cart, 'total', sum)\n    assert cart.total([]) == 0",
    ],
)
def test_an_addition_that_sways_other_tests_or_checks_nothing_is_objected_to(addition):
    assert objections(TESTS, f"{TESTS}\n\n{addition}\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[101, 200]", "[101, 150, 200]"),
        ("== 2\n", "== 2\n    assert total([]) == 0\n"),
        (ASSERT, f'    """Why."""\n    # and how\n{ASSERT}'),
        ("import pytest\n", "import os\n\nimport pytest\n"),
        (
            "    def test_count",
            "    def test_size(self):\n        assert not Basket('a').size\n\n    def test_count",
        ),
        (
            "LIMIT = 100\n",
            "LIMIT = 100\n@pytest.fixture\ndef basket():\n    return Basket('a')\n"
            "def test_new(basket, monkeypatch):\n    monkeypatch.setattr('time.time', int)\n    assert not basket.items\n",
        ),
    ],
)
def test_tests_rows_and_assertions_may_be_added(old, new):
    assert objections(TESTS, TESTS.replace(old, new)) == []


@pytest.mark.parametrize(
    ("stale", "error"),
    [
        ({"total(": "get_sum(", ", total": ", get_sum", "test_get_sum": "test_total"}, ""),
        ({"CouponError": "BadCoupon"}, ""),
        ({"cart.subtotal": "cart.gross"}, ""),
        ({'"cart.total"': '"cart.get_sum"'}, ""),
        ({"discount=3": "off=3"}, ""),
        ({"from cart import": "from trolley import"}, "No module named 'trolley'"),
        ({"CouponError, total": "total\nfrom legacy import CouponError"}, ""),
        ({".count()": ".length()"}, "AttributeError: 'Basket' object has no attribute 'length'"),
        ({"import pytest\n": ""}, ""),
        ({"prices, db": "prices, database"}, "fixture 'database' not found"),
        (
            {'Basket("ada")': "Basket()"},
            "TypeError: Basket.__init__() missing 1 required positional argument",
        ),
    ],
)
def test_a_test_may_follow_a_refactoring(stale, error):
    before = TESTS
    for now, then in stale.items():
        before = before.replace(now, then)
    assert objections(before, TESTS, error) == []
    if error:
        assert objections(before, TESTS, "")
    assert objections(before, TESTS.replace("== 12", "== 18"), error)


def test_a_new_signature_is_no_excuse_for_other_values():
    before = "from cart import Basket\ndef test_it():\n    assert Basket('ada', 'USD').size == 0\n"
    error = "TypeError: Basket.__init__() takes 2 positional arguments but 3 were given"
    assert objections(before, before.replace("'USD'", "currency='USD'"), error) == []
    assert objections(before, before.replace("'USD'", "currency='EUR'"), error)


def test_git_tells_a_renamed_class_from_one_that_was_there_all_along():
    write({"errors.py": "class Base(Exception): ...\nclass Expired(Base): ...\n"})
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@b.c commit -qm first"):
        subprocess.run(["git", *command.split()], check=True)
    write({"errors.py": "class Base(Exception): ...\nclass TooOld(Base): ...\n"})
    before = (
        "import errors, pytest\ndef test_it(use):\n    with pytest.raises(errors.Expired):\n        use()\n"
    )
    assert objections(before, before.replace("Expired", "TooOld")) == []
    assert objections(before, before.replace("Expired", "Base"))
