from pathlib import Path

from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Knowledge
from casewright.chains.unit.workers import WorkerPool
from casewright.explorer.origins import VARIED
from casewright.options import GenerateOptions
from casewright.sources.python import read_module

SOURCE = """
def slug(text, separator=None):
    if separator:
        return separator.join(text.split())
    return text.replace(" ", "-")

class Cart:
    def __init__(self, owner):
        self.owner = owner
        self.count = 0

    def add(self, name):
        self.count += 1
"""
CASES = [
    ["slug('hello', separator='_')"],
    ["slug('Hello World')"],
    ["cart = Cart('qzxv')", "slug('hello')", "cart.add('pxq7')"],
]


def test_chosen_tests_are_plain_and_to_the_point():
    Path("shop.py").write_text(SOURCE)
    setting = ImportSetUp.of(read_module(Path("shop.py")), Path.cwd(), GenerateOptions())
    with WorkerPool(setting, [0], []) as pool:
        job = Knowledge(pool.one("survey", {})).state | {"had_arcs": [], "had_killed": [], "suspect": []}
        cases = [{"steps": steps, "origin": VARIED} for steps in CASES]
        chosen = pool.one("select", job | {"cases": cases, "most": 9}, 30)
        tests = [it["lines"] for it in pool.one("polish", job | {"chosen": chosen}, 30)]
    assert ["assert slug('Hello World', separator='_') == 'Hello_World'"] in tests
    [adding] = [lines for lines in tests if "add(" in "".join(lines)]
    assert adding[2:] == ["assert cart.count == 1"]
    assert not any(word in "".join(adding) for word in ("qzxv", "pxq7", "slug"))
