"""Thirty run-and-check instructions, half of them in Chinese and half meant to fail.

python -m benchmarks.verify MODEL SET

SET is the number of a verifications file.
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

import casewright as cw
from benchmarks.scripts import SCRIPTS


def main(model, number):
    totals = Counter()
    with Path(__file__).with_name(f"verifications_{number}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        folder = Path(tempfile.mkdtemp())
        for name, source in SCRIPTS.items():
            (folder / name).write_text(source, encoding="utf-8")
        report = cw.ask(row["instruction"], folder, model, timeout=8, python=sys.executable)
        # "Not understood" is never right, not even for an instruction that should fail.
        right = report.outcome in (("passed",) if row["passes"] == "yes" else ("failed", "timeout"))
        totals.update(report.usage.model_dump())
        totals.update(
            {
                "right": right,
                "false passes": report.outcome == "passed" and not right,
                "false fails": report.outcome in ("failed", "timeout") and not right,
            }
        )
        if not right:
            print(row["instruction"], report, sep="\n  ")
    print(f"of {len(rows)}: {dict(totals)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
