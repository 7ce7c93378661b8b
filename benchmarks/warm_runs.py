"""A test run and a mutant's verdict in a warm interpreter, beside a new pytest process for each.

python -m benchmarks.warm_runs
"""

import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import casewright as cw
from benchmarks.environments import environment
from casewright.chains.unit.crew import PRELOADED
from casewright.options import RunOptions
from casewright.runner.suite import measure
from casewright.runner.warm import Warm


def median_ms(action):
    times = []
    for _ in range(15):
        started = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def main():
    python = str(environment("pytest", "pytest") / "python")
    folder = Path(tempfile.mkdtemp())
    module = Path(shutil.copy(Path(cw.__file__).with_name("example") / "shipping.py", folder))
    tests = Path(cw.generate(module, workspace=folder, model="none", python=python).files[0])
    command = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    cold = median_ms(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))
    print(f"new pytest process: {cold:.0f} ms")
    with Warm(python, RunOptions(), [folder], cwd=folder, preload=PRELOADED) as warm:
        survey = {"module": "shipping", "path": str(module), "focus": [], "prelude": [], "network": False}
        survey |= {"marker": str(warm.scratch / "marker"), "banned": []}
        mutants = [
            int(index) for index in warm.call("casewright_guest.unit.jobs:survey", survey, 60)["mutants"]
        ]
        run = median_ms(lambda: measure(warm, [tests], module, 60, []))
        judged = (median_ms(lambda: measure(warm, [tests], module, 60, mutants)) - run) / len(mutants)
    print(f"warm run: {run:.0f} ms, {cold / run:.1f} times faster")
    print(
        f"one of {len(mutants)} mutants, by pytest tests: {judged:.1f} ms, {cold / judged:.0f} times faster"
    )


if __name__ == "__main__":
    main()
