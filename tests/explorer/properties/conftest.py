import sys
import textwrap
import time

import pytest

from casewright.explorer.origins import DOCUMENTED
from casewright.options import RunOptions
from casewright.runner.warm import Warm


@pytest.fixture(scope="package")
def do(tmp_path_factory):
    """Gives a function that does one job on the module `shop`."""
    folder = tmp_path_factory.mktemp("project")
    options = RunOptions(env={"PYTHONDONTWRITEBYTECODE": "1"})
    with Warm(sys.executable, options, [folder], cwd=folder, preload=["casewright_explorer.jobs"]) as warm:
        job = {"module": "shop", "path": str(folder / "shop.py"), "focus": [], "prelude": [], "banned": []}
        job |= {"network": False, "marker": str(warm.scratch / "marker"), "seconds": 120}

        def do(name, source, **more):
            (folder / "shop.py").write_text(textwrap.dedent(source), encoding="utf-8")
            return warm.call(f"casewright_explorer.properties.{name}", job | more, 180)

        yield do


@pytest.fixture
def check(do):
    """Tries the properties of the source, given examples of calls. Statements of one example are parted by `; `."""

    def check(source, *examples, **more):
        cases = [{"steps": example.split("; "), "origin": DOCUMENTED} for example in examples]
        job = {
            "cases": cases,
            "seed": 0,
            "part": 0,
            "parts": 1,
            "hypothesis": False,
            "until": time.time() + 120,
            "cpu_seconds": 60,
        }
        return do("checking:check", source, **job | more)

    return check


@pytest.fixture
def broken(check):
    """What is broken, above the fold, by function and kind."""

    def broken(*arguments, **more):
        found = check(*arguments, **more)["suspicions"]
        return {(it["function"], it["kind"]): it for it in reversed(found) if it["rank"] != "low"}

    return broken
