"""How many bugs that really shipped are found. It needs uv.

python -m benchmarks.bugs MODEL [ROW ...]

BUGS names the table and BUDGET the seconds for each row; rows count from 1. casewright is given the buggy release, the module and the function. A bug is
found when the test of a finding fails there, and passes on the release that mended it. Nits are counted apart.
FINDINGS_ONLY=1 saves most of the time: no other test is chosen, asked for or scored.
"""

import ast
import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

import casewright as cw
from casewright.chains.unit import chain
from casewright.errors import InputError
from casewright.models.model import Model

TABLE = Path(os.environ.get("BUGS", Path(__file__).parents[2] / "shared/bench/bugs.tsv"))
BUDGET = float(os.environ.get("BUDGET", 60))
TEST_SECONDS = 20


def interpreter(row, release):
    folder = platformdirs.user_cache_path("casewright-bench") / "bugs" / f"{row['package']}-{row[release]}"
    python = folder / "bin/python"
    if not (folder / "ready").exists():
        subprocess.run(["uv", "venv", "-q", "--clear", "--python", sys.executable, folder], check=True)
        wanted = [
            f"{row['package']}=={row[release]}",
            *row["extra_requirements"].split(),
            "pytest",
            "coverage",
        ]
        subprocess.run(
            ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", python, *wanted], check=True
        )
        (folder / "ready").touch()
    return python


def test_of(finding, file):
    """The finding's test, in a copy of the file with no marks: one that hangs is marked not to be run."""
    tree = ast.parse(file.read_bytes())
    for node in tree.body:
        if any(f"{finding.id}]" in ast.unparse(mark) for mark in getattr(node, "decorator_list", ())):
            node.decorator_list = []
            copy = file.with_name("unmarked.py")
            copy.write_text(ast.unparse(tree), encoding="utf-8")
            return f"{copy}::{node.name}"
    raise LookupError(f"{file} has no test for {finding.id}")


def passes(test, python):
    # A loop that never ends may also fill the memory.
    command = [
        "sh",
        "-c",
        'ulimit -v 2000000; exec "$@"',
        "sh",
        python,
        "-m",
        "pytest",
        "-qp",
        "no:cacheprovider",
        test,
    ]
    try:
        return (
            subprocess.run(
                command, capture_output=True, timeout=TEST_SECONDS, cwd=tempfile.gettempdir()
            ).returncode
            == 0
        )
    except subprocess.TimeoutExpired:
        return False


def measure(number, row, model):
    buggy, mended, folder = interpreter(row, "buggy"), interpreter(row, "fixed"), tempfile.mkdtemp()
    try:
        report = cw.generate(
            f"{row['module']}:{row['target']}", workspace=folder, python=buggy, model=model, budget=BUDGET
        )
    except InputError as error:
        report = cw.Report.refused(error)
    lines, ranks = [], set()
    for finding in [*report.findings, *report.nits]:
        test = test_of(finding, Path(report.files[0]))
        is_mended = not passes(test, buggy) and passes(test, mended)
        ranks |= {finding.rank} if is_mended else set()
        state = "mended" if is_mended else "not mended"
        lines.append(f"{state}, {finding.rank}, {finding.id}: {finding.evidence} -> {finding.actual}")
    verdict = "found" if ranks - {"low"} else "only a nit" if ranks else "missed"
    heading = (
        f"{number} {row['package']} {row['target']}: {verdict}, {report.usage.model_calls} calls, {folder}"
    )
    print(heading, *lines, *report.warnings, *filter(None, [report.message]), sep="\n    ", flush=True)
    return verdict


def leave_out_other_tests():
    chain._choose = lambda *_: []
    chain.account = lambda *_, **__: cw.Report()
    exploring = chain.Exploration
    chain.Exploration = lambda pool, knowledge, _, *more: exploring(pool, knowledge, Model("none"), *more)


def main(model, *numbers):
    if os.environ.get("FINDINGS_ONLY"):
        leave_out_other_tests()
    if not TABLE.is_file():
        sys.exit("Set BUGS to the table of bugs.")
    with TABLE.open(encoding="utf-8") as file:
        rows = dict(enumerate(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE), 1))
    verdicts = [measure(number, rows[number], model) for number in map(int, numbers or rows)]
    print(
        f"{verdicts.count('found')} of {len(verdicts)} found, and {verdicts.count('only a nit')} more as a nit"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
