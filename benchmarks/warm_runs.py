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
from casewright.chains.unit.measuring import measure
from casewright.chains.unit.workers import JOBS, PRELOADED
from casewright.options import RunOptions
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
        common = {"module": "shipping", "path": str(module), "focus": [], "prelude": [], "network": False}
        common |= {"marker": str(warm.scratch / "marker"), "banned": [], "seconds": 10, "facts": []}

        def job(name, **payload):
            return warm.call(f"{JOBS}:{name}", common | payload, 60)

        mutants = [int(index) for index in job("survey")["mutants"]]
        found = job("search", cases=[], seeds=[], killed=[], count=1000, seed=0)
        cases = job("select", **found, had_arcs=[], had_killed=[], suspect=[], most=30)
        recorded = [case["test"] for case in cases]
        session = median_ms(lambda: measure(warm, [tests], module, 60, []))
        searching = median_ms(lambda: job("score", tests=recorded, killed=[]))
        times = {
            "a whole pytest session, in a fork": session,
            "the search's run of the same tests, in a fork": searching,
            "a mutant, judged by pytest tests": (
                median_ms(lambda: measure(warm, [tests], module, 60, mutants)) - session
            )
            / len(mutants),
            "a mutant, judged by the search": median_ms(lambda: job("score", tests=recorded, killed=mutants))
            / len(mutants),
        }
    for label, time_taken in times.items():
        print(f"{label}: {time_taken:.1f} ms, {cold / time_taken:.1f} times faster")


if __name__ == "__main__":
    main()
