"""A report on stdout, and in the files that were asked for."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path

from casewright.errors import InputError
from casewright.reports.terminal import Terminal, render
from casewright.results import Report
from casewright.tools.workspace import write_atomically

# What shows a file to be an earlier report, which may be replaced.
_OURS = {"html": rb"casewright</title>", "junit": rb"<testsuites?\b"}


def _asked(arguments: Namespace) -> dict[str, Path]:
    return {kind: Path(name).expanduser() for kind in _OURS if (name := getattr(arguments, kind, None))}


def check_report_files(arguments: Namespace) -> None:
    """Before the work, not after it."""
    for kind, path in _asked(arguments).items():
        if os.path.isdir(path):  # noqa: PTH112
            raise InputError(f"{path} is a folder.", f"Give --{kind} the name of a file.")
        if os.path.isfile(path) and not getattr(arguments, "overwrite", False):  # noqa: PTH113
            with path.open("rb") as file:
                if (start := file.read(2_000)) and not re.search(_OURS[kind], start):
                    raise InputError(
                        f"{path} exists, and is no such report.",
                        f"Give --{kind} another name, or pass --overwrite.",
                    )


def show(report: Report, arguments: Namespace, *, said: bool = False) -> int:
    """Gives the exit code. `said` is for a report of an error that has been printed already."""
    if arguments.json:
        print(report.to_json())
    elif not said:
        Terminal(soft_wrap=True).print(render(report))
    return report.exit_code if save(report, arguments) else 2


def save(report: Report, arguments: Namespace) -> bool:
    saved = True
    for kind, path in _asked(arguments).items():
        try:
            write_atomically(
                path, (report.to_html() if kind == "html" else report.to_junit()).encode(errors="replace")
            )
        except OSError as error:
            later = f" Write it elsewhere with: casewright runs {report.run_id} --{kind} FILE" * bool(
                report.run_id
            )
            print(f"casewright: Cannot write {path}: {error.strerror}.{later}", file=sys.stderr)
            saved = False
    return saved
