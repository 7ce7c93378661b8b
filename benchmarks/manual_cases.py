"""Sets of twenty manual cases, half of them in Chinese, on Kinto and httpbin.

python -m benchmarks.manual_cases MODEL SET

SET is a number of the files in benchmarks/cases.
"""

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import casewright as cw
from benchmarks import servers

WRONG_EXPECTATIONS = re.compile(r"k7|k9|h6|h8|[kh]\d[78]")


def main(model, number):
    totals = Counter()
    for start, file in ((servers.kinto, f"kinto_{number}.csv"), (servers.httpbin, f"httpbin_{number}.md")):
        with start() as server:
            report = cw.generate(
                [Path(__file__).with_name("cases") / file, server.spec_url],
                workspace=tempfile.mkdtemp(),
                model=model,
                python=sys.executable,
                base_url=server.url,
                headers=server.headers,
                exclude=server.exclude,
            )
        totals.update(report.usage.model_dump())
        print(*report.files)
        for test in report.tests:
            case = re.search(r"::test_([kh]\d+)", test.id)[1]
            right = test.outcome == ("failed" if WRONG_EXPECTATIONS.fullmatch(case) else "passed")
            totals[test.outcome] += 1
            totals["right"] += right
            totals["false passes"] += test.outcome == "passed" and not right
            if not right:
                print(case, test.outcome, test.message[:200])
    print(dict(totals))


if __name__ == "__main__":
    main(*sys.argv[1:])
