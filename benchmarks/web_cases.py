"""Sets of sixteen manual cases on the Django admin, half of them in Chinese and four with a wrong expectation.

python -m benchmarks.web_cases embedded|none SET [RERUNS]

SET is the number of an admin file in benchmarks/cases. RERUNS is how often plain pytest runs the result.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import casewright as cw
from benchmarks import servers

WRONG_EXPECTATIONS = ("w04", "w08", "w11", "w15")


def main(model, number, reruns="0"):
    totals, started = Counter(), time.monotonic()
    with servers.django_admin() as url:
        cases = next(Path(__file__).with_name("cases").glob(f"admin_{number}.*"))
        report = cw.generate(
            cases, workspace=tempfile.mkdtemp(), model=model, python=sys.executable, base_url=url
        )
        seconds = (time.monotonic() - started) / len(report.tests)
        for test in report.tests:
            case = re.search(r"::test_(w\d+)", test.id)[1]
            right = test.outcome == ("failed" if case in WRONG_EXPECTATIONS else "passed")
            totals.update({"right": right, "false passes": test.outcome == "passed" and not right})
            if not right:
                print(case, test.outcome, test.message[:400])
        print(*report.files, *report.warnings, sep="\n")
        print(dict(totals), report.usage, f"{seconds:.0f} s a case")
        source = Path(report.files[0]).read_text("utf-8")
        # Passwords are numbered in the order in which the cases first state them.
        stated = list(dict.fromkeys(map(str, _passwords(cases))))
        env = {
            "BASE_URL": url,
            **{f"UI_PASSWORD_{n}".removesuffix("_1"): it for n, it in enumerate(stated, 1)},
        }
        assert all(name in env for name in re.findall(r"UI_PASSWORD\w*", source))
        results = Counter()
        for _ in range(int(reruns)):
            done = subprocess.run(
                [sys.executable, "-m", "pytest", "-v", "--tb=no", *report.files],
                env=os.environ | env,
                capture_output=True,
                text=True,
            )
            results[" ".join(re.findall(r"::test_(w\d+)\S* (?:FAILED|ERROR|SKIPPED)", done.stdout))] += 1
        print("cases that did not pass, with the number of reruns:", dict(results))


def _passwords(cases):
    from casewright.reading.passwords import passwords_in
    from casewright.sources.manual import read_cases

    for case in read_cases(cases).cases:
        for text in (*case.preconditions, *(step.action for step in case.steps)):
            yield from passwords_in(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
