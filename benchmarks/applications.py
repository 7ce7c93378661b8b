"""Coverage of application modules from CoverUp's published suite, beside CoverUp's own result.

python -m benchmarks.applications [--model none] [--budget 60] [--python PYTHON_3_10] [--install] [MODULE ...]

A MODULE picks the rows whose name contains it. BENCH names the folder with applications.tsv and score.py.
Needs Linux, uv and bwrap. The tests of each module's last run stay in the folder that its line names.
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import platformdirs

import casewright as cw

BENCH = Path(os.environ.get("BENCH", Path(__file__).parents[2] / "shared/bench"))
CACHE = platformdirs.user_cache_path("casewright-bench") / "applications"
LOCATE = "import importlib.util as u, sys; print(u.find_spec(sys.argv[1]).origin)"


def install(requirement, python):
    """The interpreter of an environment with that one project, made once."""
    folder = CACHE / requirement.replace("==", "-")
    if not (folder / "ready").exists():
        subprocess.run(["uv", "venv", "-q", "--clear", "--python", python, folder], check=True)
        add = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", folder]
        subprocess.run([*add, requirement, "pytest", "coverage", "setuptools<70"], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def confined(work, *command):
    """The output of a command that can write only in `work`, and has no network."""
    box = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", work, work, "--chdir", work]
    box += ["--unshare-net", "--die-with-parent"]
    env = os.environ | {"TMPDIR": str(work), "HOME": str(work), "SCORE_MUTANTS": "0"}
    done = subprocess.run([*box, *command], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout.strip().splitlines()[-1]


def measure(module, python, options):
    work = options.keep / module
    shutil.rmtree(work, ignore_errors=True)
    (work / "tests").mkdir(parents=True)
    file, started = Path(confined(work, python, "-c", LOCATE, module)), time.monotonic()
    report = cw.generate(file, workspace=work, python=python, model=options.model, budget=options.budget)
    seconds = round(time.monotonic() - started)
    (work / "report.txt").write_text(
        "\n".join(map(str, [report.message, *report.warnings, *report.findings]))
    )
    with (work / "report.txt").open("a") as file:
        print("\nuncovered:", *(score.uncovered_lines for score in report.scores), file=file)
    score = json.loads(confined(work, python, BENCH / "score.py", module, work / "tests"))
    facts = {key: score[key] for key in ("coverage", "passed", "failed")}
    return facts | {"calls": report.usage.model_calls, "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("modules", nargs="*", metavar="MODULE")
    parser.add_argument("--model", default="none")
    parser.add_argument("--budget", type=float, default=60)
    parser.add_argument("--python", default="3.10", help="the interpreter for new environments")
    parser.add_argument("--install", action="store_true", help="only make the environments")
    parser.add_argument("--keep", type=Path, default=CACHE / "runs", metavar="FOLDER", help="for the tests")
    options = parser.parse_args()
    if not (BENCH / "applications.tsv").is_file():
        parser.error("set BENCH to the folder with applications.tsv and score.py")
    table = csv.DictReader((BENCH / "applications.tsv").read_text().splitlines(), delimiter="\t")
    rows = [row for row in table if any(name in row["module"] for name in options.modules or [""])]
    results = []
    for row in rows or parser.error("no row has such a module"):
        python = install(row["requirement"], options.python)
        if not options.install:
            results.append(measure(row["module"], python, options) | {"coverup": float(row["coverup_gpt4o"])})
            print(options.keep / row["module"], json.dumps(results[-1]), flush=True)
    if len(results) > 1:
        print(json.dumps({key: round(statistics.mean(it[key] for it in results), 1) for key in results[0]}))


if __name__ == "__main__":
    main()
