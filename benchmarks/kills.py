"""A package-wide generate, killed at twenty random moments and resumed each time.

python -m benchmarks.kills
"""

import ast
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

MODULES = 3
COMMAND = [sys.executable, "-m", "casewright"]
GENERATE = [*COMMAND, "generate", "shop", "--model", "none", "--budget", "1", "--json"]


def project():
    folder = Path(tempfile.mkdtemp())
    (folder / "shop").mkdir()
    (folder / "shop/__init__.py").touch()
    for n in range(MODULES):
        (folder / f"shop/part{n}.py").write_text(
            f"def size(n: int) -> str:\n    return 'big' if n > {n} else 'small'\n"
        )
    return {"cwd": folder, "env": os.environ | {"CASEWRIGHT_HOME": str(folder / ".home")}}


def output(place, *arguments):
    return json.loads(subprocess.run([*COMMAND, *arguments, "--json"], capture_output=True, **place).stdout)


def started(place):
    """The process, once its run is in the journal: before that there is nothing to resume."""
    process = subprocess.Popen(GENERATE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **place)
    process.stderr.readline()
    return process


def main():
    with started(project()) as process:
        began = time.monotonic()
        process.wait()
    whole, moments, totals = time.monotonic() - began, random.Random(0), Counter()
    for _ in range(20):
        with started(place := project()) as process:
            time.sleep(moments.uniform(0, 0.95 * whole))
            process.kill()
        tests = place["cwd"] / "tests"
        before = {path: path.read_bytes() for path in tests.glob("*.py")}
        run = output(place, "runs")["runs"][0]["id"]
        report = output(place, "resume", run)
        steps = [step["text"] for step in output(place, "runs", run)["steps"]]
        totals.update(
            {
                "resumed and passed": report["outcome"] == "passed" and len(report["files"]) == MODULES,
                "files there at the kill": len(before),
                "files changed or lost": sum(path.read_bytes() != data for path, data in before.items()),
                "stray or empty files": sum(not ast.parse(it.read_bytes()).body for it in before)
                + len(list(tests.iterdir()))
                - MODULES,
                "written modules explored again": sum(
                    steps.count(f"Exploring shop.{it.stem[5:]}") > 1 for it in before
                ),
            }
        )
    print(f"a whole run takes {whole:.0f} s; of 20: {dict(totals)}")


if __name__ == "__main__":
    main()
