import sys
import textwrap

import pytest

from casewright.options import RunOptions
from casewright.runner.warm import Warm

# Runs in the explorer's process. It leaves out the mutants, which take most of a search's time.
DRIVER = """
from random import Random

from casewright_explorer.jobs import judged
from casewright_explorer.judge import Case
from casewright_explorer.origins import PROJECT
from casewright_explorer.search import Search


def tests(job):
    return judged(job, _tests)


def _tests(job, judge):
    judge.mutants_on = lambda lines: []
    search = Search(judge, Random(0), set())
    search.run([], [Case([call], PROJECT) for call in job["calls"]], job["tries"], float("inf"))
    made = (judge.test_of(judge.runner.trial(case.steps)) for case in search.found)
    return ["\\n".join(judge.steadied(test)) for test in made if test]
"""


@pytest.fixture(scope="package")
def explorer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("standins")
    (folder / "driver.py").write_text(DRIVER)
    with Warm(sys.executable, RunOptions(), [folder], cwd=folder) as warm:
        yield warm, folder


@pytest.fixture
def found(explorer, request):
    """Gives the tests that the search makes of a module, from these calls and that many tries of its own."""
    warm, folder = explorer

    def found(source, *calls, tries=0):
        path = folder / f"{request.node.originalname.replace('test', 'shop', 1)}_{len(source)}.py"
        path.write_text(textwrap.dedent(source))
        job = {"module": path.stem, "path": str(path), "focus": [], "prelude": [], "network": False}
        job |= {"marker": str(warm.scratch / "marker"), "banned": [], "calls": calls, "tries": tries}
        return Tests(warm.call("driver:tests", job, 120))

    return found


class Tests(list):
    def one_with(self, *parts):
        fitting = [test for test in self if all(part in test for part in parts)]
        assert fitting, "\n\n".join(self)
        return fitting[0]
