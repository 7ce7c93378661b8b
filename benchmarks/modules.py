"""Unit tests for ten real modules, beside Pynguin.

python -m benchmarks.modules MODEL|pynguin [MODULE ...] [--budget 60] [--keep FOLDER]

SCORER names the scoring script, which takes a module and a folder of tests and prints JSON.
--keep leaves each module's tests and report in a folder of its name.
"""

import argparse
import ast
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import casewright as cw
from benchmarks.environments import environment

TUNED_ON = {
    "slugify.slugify": "python-slugify==9.2.1",
    "isodate.isoduration": "isodate==0.7.2",
    "docstring_parser.google": "docstring-parser==0.18.0",
    "schedule": "schedule==1.2.2",
    "cachetools": "cachetools==8.0.5",
}
HELD_OUT = {
    "inflection": "inflection==0.6.1",
    "humanize.number": "humanize==4.17.0",
    "semver.version": "semver==3.2.2",
    "string_utils.validation": "python-string-utils==1.0.0",
    "boltons.dictutils": "boltons==26.2.0",
}
MODULES = TUNED_ON | HELD_OUT
SCORER = Path(os.environ.get("SCORER", Path(__file__).parents[2] / "shared/bench/score.py"))
SHUFFLE = "import os, random\ndef pytest_collection_modifyitems(items):\n    random.Random(os.environ['PYTHONHASHSEED']).shuffle(items)"


def output(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, **keywords).stdout.strip()


def generate(module, tool, python, budget, keep):
    file = Path(output(python, "-c", f"import importlib.util as u; print(u.find_spec({module!r}).origin)"))
    folder, started = keep / module if keep else Path(tempfile.mkdtemp()), time.monotonic()
    folder.mkdir(parents=True, exist_ok=not keep)  # earlier tests would count as the project's own
    facts = {
        "functions": sum(
            isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
            for n in ast.walk(ast.parse(file.read_bytes()))
        )
    }
    if tool == "pynguin":
        (folder / "tests").mkdir()
        command = [
            environment("pynguin", "pynguin==0.48.*", *MODULES.values()) / "pynguin",
            "--module-name",
            module,
        ]
        command += [
            "--project-path",
            folder,
            "--output-path",
            folder / "tests",
            "--maximum-search-time",
            str(budget),
        ]
        output(
            "timeout",
            str(budget + 90),
            *command,
            "--seed",
            "1",
            "--assertion-generation",
            "SIMPLE",
            cwd=folder,
            env=os.environ | {"PYNGUIN_DANGER_AWARE": "1"},
        )
    else:
        report = cw.generate(file, workspace=folder, python=python, model=tool, budget=budget)
        (folder / "report.json").write_text(report.model_dump_json(indent=1), encoding="utf-8")
        facts["calls"] = report.usage.model_calls
        print(
            *report.scores, report.message, *report.findings, *report.warnings, folder, sep="\n  ", flush=True
        )
    return folder, facts | {"seconds": round(time.monotonic() - started)}


def score(module, folder, python):
    result = json.loads(output(python, SCORER, module, folder / "tests"))
    (folder / "shuffle.py").write_text(SHUFFLE)
    command = [python, "-m", "pytest", "-q", "-p", "shuffle", "-p", "no:cacheprovider", "tests"]
    runs = (
        subprocess.run(
            command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": str(seed)}, capture_output=True
        )
        for seed in random.Random(0).sample(range(100, 9999), 10)
    )
    return result | {"failing shuffled runs": sum(run.returncode != 0 for run in runs)}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tool")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--budget", type=int, default=60)
    parser.add_argument("--keep", type=lambda it: Path(it).resolve())
    given = parser.parse_args()
    if not SCORER.is_file():
        sys.exit("Set SCORER to the scoring script.")
    python = environment("modules", "pytest", "coverage", *MODULES.values()) / "python"
    made = {it: generate(it, given.tool, python, given.budget, given.keep) for it in given.names or MODULES}
    with ThreadPoolExecutor(2) as pool:
        rows = [
            row | made[row["module"]][1]
            for row in pool.map(lambda module: score(module, made[module][0], python), made)
        ]
    print(*rows, sep="\n")
    for label, half in (("tuned on", TUNED_ON), ("held out", HELD_OUT), ("all", MODULES)):
        if part := [row for row in rows if row["module"] in half]:
            means = {
                key: round(statistics.mean(row[key] or 0 for row in part), 1)
                for key in ("coverage", "mutation", "seconds")
            }
            print(
                label,
                means,
                f"{sum(r['passed'] for r in part) / sum(r['functions'] for r in part):.1f} cases a function",
            )


if __name__ == "__main__":
    main()
