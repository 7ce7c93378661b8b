import re
import socket
import time
from pathlib import Path

import pytest

from casewright.chains.unit.baseline import Baseline
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Knowledge
from casewright.chains.unit.model_gate import Gate
from casewright.chains.unit.workers import WorkerPool
from casewright.options import GenerateOptions
from casewright.sources.python import read_module

SHOP = """
import os, shutil, socket, time

API_TOKEN = "tok-93f1c07be2a84d55"

def tax(amount):
    return amount // 10

def total(amount):
    return amount + tax(amount)

def year():
    return time.gmtime(time.time()).tm_year * 1000 + time.gmtime(time.time()).tm_yday

def clear():
    shutil.rmtree("stock")
    return 1

def is_up(port):
    try:
        socket.create_connection(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True

def token():
    return API_TOKEN

def letters():
    return "".join({"a", "b", "c", "d"})

class Till:
    def rate(self):
        return 2

    def price(self):
        return 3 * self.rate()
"""
REPLY = """
import os, socket, time
import shop
from shop import *

def test_good():
    assert total(100) == 110

def test_again():
    assert total(100) == 110

def test_wrong():
    assert total(100) == 111

def test_patches_a_function():
    with patch("shop.tax", return_value=1):
        assert total(100) == 101

def test_patches_with_a_lambda(monkeypatch):
    monkeypatch.setattr(shop, "tax", lambda amount: 1)
    assert total(100) == 101

def test_patches_an_instance():
    till = Till()
    till.rate = Mock(return_value=1)
    assert till.price() == 3

def test_removes():
    assert clear() == 1

def test_mocks_the_outside():
    with patch("shutil.rmtree") as remove:
        assert clear() == 1
    remove.assert_called_once_with("stock")

def test_connects():
    assert is_up(PORT) is False

def test_today():
    assert year() == TODAY

def test_secret():
    assert token() == "tok-93f1c07be2a84d55"

def test_nothing_real():
    assert len("ab") == 2

def test_leaks():
    os.environ["PATH"] = "gone"
    assert tax(20) == 2

def test_exits():
    os._exit(0)
    assert tax(20) == 2
"""


@pytest.fixture
def gate():
    Path("shop.py").write_text(SHOP)
    Path("stock").mkdir()
    Path("stock/items.csv").touch()
    setting = ImportSetUp.of(read_module(Path("shop.py")), Path.cwd(), GenerateOptions())
    with WorkerPool(setting, [0], []) as pool:
        yield Gate(pool, Knowledge(pool.one("survey", {})), Baseline([]))


def test_each_unfit_test_is_told_why(gate):
    now = time.gmtime()
    with socket.create_server(("127.0.0.1", 0)) as server:
        reply = REPLY.replace("PORT", str(server.getsockname()[1]))
        tests = gate.reader.tests_in(reply.replace("TODAY", str(now.tm_year * 1000 + now.tm_yday)))
        gate.admit(tests, 20)
    problems = {test.name.removeprefix("test_"): test.problem for test in tests}
    expected = {
        "again": "runs nothing new",
        "wrong": "assert 110 == 111",
        "patches_a_function": "replaces tax",
        "patches_with_a_lambda": "replaces tax",
        "patches_an_instance": "replaces rate",
        "removes": "removes stock, stock/items.csv",
        "connects": "uses the network",
        "today": "depends on the date",
        "secret": "is a secret",
        "nothing_real": "runs none of",
        "leaks": "leaves the variable PATH",
        "exits": "did not finish",
    }
    assert {name: problems[name] for name, words in expected.items() if words not in problems[name]} == {}
    assert [test.name for test in gate.kept] == ["test_good", "test_mocks_the_outside"]
    killed = [gate.knowledge.mutants[index][1] for index in gate.kept[0].killed]
    assert "line 10: `amount + tax(amount)` to `amount - tax(amount)`" in killed
    assert Path("stock/items.csv").exists()


@pytest.mark.slow
def test_a_test_that_depends_on_the_hash_seed_is_dropped(gate):
    both = (
        "def test_total():\n    assert total(100) == 110\ndef test_order():\n    assert letters() == '{}'\n"
    )
    gate.admit(probe := gate.reader.tests_in(both.format("?")), 5)
    order = re.search(r"assert '(\w+)' ==", probe[1].problem)[1]
    gate.admit(gate.reader.tests_in(both.format(order)), 5)
    assert [test.name for test in gate.kept] == ["test_total", "test_order"]
    gate.keep_the_steady()
    assert [test.name for test in gate.kept] == ["test_total"]


def test_a_test_is_judged_under_the_projects_conftest():
    Path("shop.py").write_text(SHOP)
    Path("tests").mkdir()
    Path("tests/conftest.py").write_text("import pytest\n@pytest.fixture\ndef amount():\n    return 100\n")
    setting = ImportSetUp.of(read_module(Path("shop.py")), Path.cwd(), GenerateOptions())
    reply = "def test_good(amount):\n    assert tax(amount) == 10\ndef test_bad():\n    assert tax(10) == 5\n"
    with WorkerPool(setting, [0], []) as pool:
        gate = Gate(pool, Knowledge(pool.one("survey", {})), Baseline([]))
        gate.admit(tests := gate.reader.tests_in(reply), 5)
    assert gate.kept == tests[:1]
    assert "assert 1 == 5" in tests[1].problem
