"""A team's sheets of API and web cases on a running server, scored against the true verdicts.

python -m benchmarks.regression_sheet SHEET... [--spec FILE] --truth FILE --base-url URL
    [--account NAME=PASSWORD]... [--model NAME] [--reruns 3] [--workspace FOLDER] [--only ID]...

Each line of the truth file has a case's id, "passed" or "failed", and the reason, with tabs between them. The
reason is printed beside each failure's message, for a reader to judge whether it failed for the right one.
Reruns use plain pytest, with casewright made unimportable. To time the job with no model's time in it, run it
again against a fresh server while the model's replies are kept.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import casewright as cw
from casewright.accounts import Accounts
from casewright.options import GenerateOptions

_PLAIN_PYTEST = "import sys, pytest; sys.modules['casewright'] = None; sys.exit(pytest.main(sys.argv[1:]))"


def verdict_of(outcomes):
    """A case passes only if all its rows do, and fails if any does."""
    if "failed" in outcomes:
        return "failed"
    return "passed" if set(outcomes) == {"passed"} else "no verdict"


def score(report, truth):
    by_case = defaultdict(list)
    for test in report.tests:
        by_case[test.case].append(test)
    right = false_passes = false_failures = 0
    selected = (case.id for case in report.cases if case.left_out != "not selected")
    cases = [it for it in dict.fromkeys(selected) if it in truth]
    for case in cases:
        (expected, reason), tests = truth[case], by_case[case]
        verdict = verdict_of([it.outcome for it in tests])
        right += verdict == expected
        false_passes += verdict == "passed" != expected
        false_failures += verdict == "failed" != expected
        print(f"{case}: {verdict}{'' if verdict == expected else ', WRONG'}")
        if verdict != "passed" or verdict != expected:
            print(f"    truth: {expected}, {reason}")
        for test in tests:
            if test.outcome != "passed":
                print(f"    {test.id.rpartition('::')[2][-40:]}: {' '.join(test.message.split())[:500]}")
        for words in dict.fromkeys(words for it in tests for words in it.assumed):
            print(f"    assumed: {words}")
    print(f"{right} of {len(cases)} right, {false_passes} false passes, {false_failures} false failures")


def plain_outcomes(files, workspace, env):
    with tempfile.TemporaryDirectory() as folder:
        junit = Path(folder, "junit.xml")
        command = [sys.executable, "-c", _PLAIN_PYTEST, "-q", "--tb=line", f"--junitxml={junit}", *files]
        subprocess.run(command, cwd=workspace, env=env, capture_output=True)
        outcomes = {}
        for test in ElementTree.parse(junit).iter("testcase"):
            ends = [it for it in test if it.tag in ("failure", "error", "skipped")]
            is_blocked = any("Blocked: " in it.get("message", "") for it in ends)
            outcome = {"failure": "failed"}.get(ends[0].tag, ends[0].tag) if ends else "passed"
            outcomes[test.get("name")] = "error" if is_blocked else outcome
        return outcomes


def rerun(report, arguments, accounts):
    given = Accounts(GenerateOptions(accounts=accounts)).environment
    env = {name: it for name, it in os.environ.items() if not name.startswith("LLM_")}
    env |= given | {"BASE_URL": arguments.base_url} | dict(it.split("=", 1) for it in arguments.env)
    if missing := [name for name in report.environment if name not in env]:
        print(f"The reruns lack {', '.join(missing)}, which the sheets state. Give them with --env.")
    first = {it.id.rpartition("::")[2]: it.outcome for it in report.tests}
    for number in range(1, arguments.reruns + 1):
        started = time.monotonic()
        outcomes = plain_outcomes(report.files, arguments.workspace, env)
        changed = {name: (it, outcomes.get(name)) for name, it in first.items() if outcomes.get(name) != it}
        print(f"Plain run {number}, {time.monotonic() - started:.0f} s: {changed or 'the same verdicts'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sheets", nargs="+", type=Path)
    parser.add_argument("--spec", action="append", default=[], type=Path, help="or a capture")
    parser.add_argument("--truth", required=True, type=Path)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--account", action="append", default=[], metavar="NAME=PASSWORD")
    parser.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="for the reruns")
    parser.add_argument("--only", action="append", metavar="ID")
    parser.add_argument("--model", default="none")
    parser.add_argument("--reruns", type=int, default=3)
    parser.add_argument("--workspace", default=None)
    arguments = parser.parse_args()
    arguments.workspace = arguments.workspace or tempfile.mkdtemp(prefix="regression-sheet-")
    Path(arguments.workspace).mkdir(parents=True, exist_ok=True)
    rows = [line.split("\t") for line in arguments.truth.read_text("utf-8").splitlines() if "\t" in line]
    truth = {row[0]: (row[1], " ".join(row[2:])) for row in rows}
    accounts = dict(it.split("=", 1) for it in arguments.account)

    started = time.monotonic()
    report = cw.generate(
        [it.resolve() for it in (*arguments.sheets, *arguments.spec)],
        workspace=arguments.workspace,
        model=arguments.model,
        python=sys.executable,
        base_url=arguments.base_url,
        accounts=accounts,
        select=arguments.only,
        overwrite=True,
    )
    seconds = time.monotonic() - started
    score(report, truth)
    print(f"{seconds:.0f} s; model: {report.usage}", *report.files, sep="\n")
    written = "".join(Path(it).read_text("utf-8") for it in report.files) + report.to_json()
    given = Accounts(GenerateOptions(accounts=accounts))
    print(
        "Secrets in a file or the report:", [name for name, it in given.environment.items() if it in written]
    )
    if arguments.reruns:
        rerun(report, arguments, accounts)


if __name__ == "__main__":
    main()
