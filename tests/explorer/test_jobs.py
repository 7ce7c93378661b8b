"""The explorer as the unit chain uses it: in another interpreter, and with a fixed number of tries."""

import os
import sys
import textwrap
from pathlib import Path

import pytest

from casewright.explorer.origins import PROJECT
from casewright.options import RunOptions
from casewright.runner.warm import Warm

PYTHONS = [sys.executable, *filter(None, [os.environ.get("OLDEST_PYTHON")])]


@pytest.fixture
def explore(request, tmp_path):
    """Gives a function that does one job on the module `shop`."""
    with Warm(getattr(request, "param", sys.executable), RunOptions(), [tmp_path], cwd=tmp_path) as warm:
        job = {"module": "shop", "path": str(tmp_path / "shop.py"), "focus": [], "prelude": []}
        job |= {"network": False, "marker": str(warm.scratch / "marker"), "banned": [], "seconds": 60}
        job |= {"facts": [], "killed": [], "cases": [], "seeds": [], "seed": 0}

        def explore(name, source, **more):
            Path("shop.py").write_text(textwrap.dedent(source))
            return warm.call(f"casewright_explorer.jobs:{name}", job | more, 90)

        yield explore


@pytest.mark.parametrize("explore", PYTHONS, indirect=True)
def test_it_brings_no_casewright_and_hides_no_module_of_the_user(explore):
    for name in ("explorer", "search", "tools", "settings"):
        Path(f"{name}.py").write_text("MINE = True")
    source = """
        import importlib.util, sys
        import casewright_explorer.suite
        import explorer, search, tools, settings

        assert explorer.MINE and search.MINE and tools.MINE and settings.MINE
        assert "casewright" not in sys.modules
        assert not importlib.util.find_spec("oracle") and not importlib.util.find_spec("runner")

        def one():
            return 1
    """
    assert list(explore("survey", source)["functions"]) == ["one"]


def test_the_search_finds_a_value_that_the_code_computes_and_compares(explore):
    source = """
        def prize(ticket: int) -> str:
            if ticket == 83 * 101:
                return "car"
            return "nothing"
    """
    found = explore("search", source, count=300)
    chosen = explore("select", source, **found, had_arcs=[], had_killed=[], suspect=[], most=10)
    assert ["assert prize(8383) == 'car'"] in [case["test"] for case in chosen]


def test_calls_that_could_change_files_later_are_not_kept(explore):
    source = """
        import atexit, os, shutil, sqlite3, threading

        def at_exit():
            atexit.register(shutil.rmtree, "stock", True)

        def in_a_thread():
            threading.Timer(60, shutil.rmtree, ["stock"]).start()

        def once_it_exists():
            if os.path.exists("shop.db"):
                sqlite3.connect("shop.db", isolation_level=None).execute("delete from orders")

        def only_looks():
            return os.path.exists("shop.db")
    """
    harmful = ["at_exit", "in_a_thread", "once_it_exists"]
    seeds = [{"steps": [f"{name}()"], "origin": PROJECT} for name in (*harmful, "only_looks")]
    found = explore("search", source, seeds=seeds, count=0)
    kept = [case["steps"] for case in found["cases"]]
    assert [steps for steps in kept if "monkeypatch.chdir(tmp_path)" not in steps] == [["only_looks()"]]
    assert {steps[-1] for steps in kept} == {"once_it_exists()", "only_looks()"}
    assert {"at_exit", "in_a_thread"} <= {*found["blocked"]}


def test_a_dataclass_with_a_default_factory_is_also_tried_new(explore):
    source = '''
        from dataclasses import dataclass, field

        @dataclass
        class Queue:
            items: list = field(default_factory=list)

            def take(self):
                """Raises IndexError if the queue is empty."""
                return self.items.pop(0) if self.items else None
    '''
    assert [it["function"] for it in explore("search", source, count=1)["suspicions"]] == ["Queue.take"]
