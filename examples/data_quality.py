"""Two plain functions let the agent profile CSV files and write a report, which it then checks."""

import csv
import os
import sys
import tempfile
from pathlib import Path

import casewright as cw

profiles = {}


def profile_csv_files(folder: str) -> str:
    """Profile the CSV files in a folder: count their rows and empty cells."""
    for path in sorted(Path(folder).glob("*.csv")):
        rows = list(csv.reader(path.read_text("utf-8").splitlines()))[1:]
        profiles[path.name] = len(rows), sum(not cell for row in rows for cell in row)
    if not profiles:
        raise ValueError(f"{folder} is no folder with CSV files")
    return f"Profiled {len(profiles)} files."


async def write_report(path: str) -> str:
    """Write the Markdown data-quality report of the profiled files."""
    lines = [f"- {name}: {rows} rows, {empty} empty" for name, (rows, empty) in profiles.items()]
    Path(path).write_text("\n".join(["# Data quality", "", *lines]), encoding="utf-8")
    return f"Wrote {path}."


os.chdir(tempfile.mkdtemp())
Path("data").mkdir()
Path("data/users.csv").write_text("id,name\n1,Ada\n2,\n")
Path("data/orders.csv").write_text("id,total\n1,9.50\n")

report = cw.ask(
    "Profile the CSV files in the folder data, then write the report to quality.md. "
    'Confirm that quality.md contains "users.csv: 2 rows, 1 empty".',
    tools=[profile_csv_files, write_report],
)
print(report, *report.notes, sep="\n")
sys.exit(report.exit_code)
