import textwrap
from pathlib import Path

import pytest

from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.options import GenerateOptions
from casewright.runner.warm import Warm
from casewright.sources.python import read_module

# Runs in the explorer's process. It leaves out the mutants, and ends when no line is left or to be hoped for.
DRIVER = """
from random import Random

from casewright_explorer.jobs import judged
from casewright_explorer.judge import Case
from casewright_explorer.origins import PROJECT
from casewright_explorer.search import Search


def search(job):
    return judged(job, _search)


def _search(job, judge):
    runner, search = judge.runner, Search(judge, Random(0), set())
    judge.mutants_on = lambda lines: []
    invocations = search.invocations.cases()
    search.invocations.cases = lambda: iter(lambda: search.invocations.hopes_for_lines and next(invocations, False), False)
    search.variation.openings = lambda: []
    search.run([], [], 1, float("inf"))
    trials = [runner.trial(case.steps) for case in search.found]
    tests = [(" ".join(it.title.split()), judge.steadied(judge.test_of(it) or [])) for it in trials]
    return tests, runner.fixtures.definitions, search.obstacles.found, runner.obstacles
"""


@pytest.fixture
def search():
    """Saves the files, and searches the first of them."""

    def search(files):
        for name, text in {**files, "driver.py": DRIVER}.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(textwrap.dedent(text))
        module = read_module(Path(next(iter(files))))
        setting = ImportSetUp.of(module, Path.cwd(), GenerateOptions())
        options = setting.options.model_copy(update={"env": setting.env})
        with Warm(setting.python, options, setting.import_paths, cwd=Path.cwd()) as warm:
            job = {"module": module.name, "path": str(module.path), "focus": [], "prelude": setting.prelude}
            job |= {"in_pytest": setting.in_pytest, "network": False, "banned": []}
            return Found(*warm.call("driver:search", job | {"marker": str(warm.scratch / "marker")}, 200))

    return search


class Found:
    def __init__(self, tests, definitions, obstacles, complaints):
        assert not complaints
        self.tests, self.definitions, self.obstacles = tests, definitions, obstacles

    def title_of(self, *parts):
        """That of the first test which has all these parts."""
        titles = [title for title, lines in self.tests if all(part in "\n".join(lines) for part in parts)]
        assert titles, "\n\n".join("\n".join(lines) for _, lines in self.tests)
        return titles[0]

    def has(self, *parts):
        return self.title_of(*parts) is not None
