from pathlib import Path

import pytest

from casewright.chains.review.impact import impacts
from casewright.chains.review.own_tests import spans

PRICES = '''RATE = 2

def _scaled(n):
    """Old words."""
    return n * RATE

def price(n):
    return _scaled(n)

def name():
    return "shop"

class Basket:
    def __init__(self):
        self.items = []

    def size(self):
        return len(self.items)
'''
CALLERS = {
    "shop/orders.py": "from shop.prices import price as cost\n\ndef total(n):\n    return cost(n)\n\ndef other():\n    pass\n",
    "shop/views.py": "from . import orders\n\ndef show():\n    return orders.total(1)\n",
    "shop/stock.py": "def price():\n    pass\n\ndef value():\n    return price()\n",
    "shop/labels.py": "def label():\n    return open('labels.json').read()\n",
    "tests/test_prices.py": "from shop.prices import price\n\ndef test_price():\n    price(1)\n",
}


def reached(old, new, changed="shop/prices.py"):
    for root, prices in (("base", PRICES), ("now", PRICES.replace(old, new))):
        for name, text in (CALLERS | {"shop/prices.py": prices}).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
    found = impacts(Path("now").resolve(), Path("base").resolve(), [Path(changed)])
    return {it.file.stem: it.functions for it in found}


@pytest.mark.parametrize(("old", "new"), [("n * RATE", "n + RATE"), ("RATE = 2", "RATE = 3")])
def test_a_change_reaches_its_callers_in_every_module(old, new):
    assert reached(old, new) == {"prices": {"_scaled", "price"}, "orders": {"total"}, "views": {"show"}}


@pytest.mark.parametrize(("old", "new"), [("Old words", "New words"), ("n * RATE", "(n*RATE)  # twice")])
def test_layout_comments_and_docstrings_change_nothing(old, new):
    assert reached(old, new) == {}


def test_a_changed_constructor_reaches_every_method():
    assert reached("= []", "= [0]") == {"prices": {"Basket.__init__", "Basket.size"}}


def test_a_changed_data_file_reaches_the_module_that_names_it():
    assert reached("", "", "shop/labels.json") == {"labels": {"label"}}


def test_spans():
    assert spans({3, 7, 8, 9}) == "3, 7-9"
