"""A report on stdout, and in the files that were asked for."""

import sys
from argparse import Namespace
from pathlib import Path

from casewright.errors import InputError
from casewright.reports.destination import Format, check_destination
from casewright.reports.terminal import Terminal, plain, render
from casewright.results import Report
from casewright.tools.workspace import write_atomically

_FLAGS: tuple[Format, ...] = ("html", "junit", "markdown")

_REPLACED = (
    "{} will now hold only the selected cases' results. An earlier run's are in the journal: "
    "casewright runs ID --results FILE writes them again."
)


def _asked(arguments: Namespace) -> dict[Format, Path]:
    return {kind: Path(name).expanduser() for kind in _FLAGS if (name := getattr(arguments, kind, None))}


def check_report_files(arguments: Namespace) -> None:
    """Before the work, not after it."""
    asked = _asked(arguments)
    if len({path.resolve() for path in asked.values()}) < len(asked):
        raise InputError(f"--{' and --'.join(asked)} name the same file.", "Give each a file of its own.")
    for kind, path in asked.items():
        check_destination(path, kind, overwrite=getattr(arguments, "overwrite", False))
    if results := getattr(arguments, "results", None):
        from casewright.reports.results_file import check_results_file

        sources = getattr(arguments, "sources", [])
        check_results_file(
            Path(results).expanduser(), sources, overwrite=getattr(arguments, "overwrite", False)
        )


def show(report: Report, arguments: Namespace, *, said: bool = False) -> int:
    """Gives the exit code. `said` is for a report of an error that has been printed already."""
    if getattr(arguments, "json", False):
        print(report.to_json())
    elif not said:
        Terminal(soft_wrap=True).print(render(report))
    return report.exit_code if save(report, arguments) else 2


def save(report: Report, arguments: Namespace) -> bool:
    saved = True
    for kind, path in _asked(arguments).items():
        try:
            # Again, since the job may have made a file of that name.
            check_destination(path, kind, overwrite=getattr(arguments, "overwrite", False))
            drawn = {"html": report.to_html, "junit": report.to_junit, "markdown": report.to_markdown}
            write_atomically(path, drawn[kind]().encode(errors="replace"))
        except (InputError, OSError) as error:
            problem = f"Cannot write {path}: {error.strerror}." if isinstance(error, OSError) else str(error)
            _complain(problem, report, kind)
            saved = False
    # A job that stopped before it had read any case has said why.
    if (results := getattr(arguments, "results", None)) and (report.cases or report.exit_code < 2):
        if getattr(arguments, "select", None) and Path(results).expanduser().is_file():
            print(plain(_REPLACED.format(results)), file=sys.stderr)
        try:
            for path in report.save_results(results, overwrite=getattr(arguments, "overwrite", False)):
                print(plain(f"Results: {path}"), file=sys.stderr if arguments.json else sys.stdout)
        except InputError as error:
            _complain(str(error), report, "results")
            saved = False
    return saved


def _complain(problem: str, report: Report, flag: str) -> None:
    if report.run_id:
        problem += f" Write it elsewhere with: casewright runs {report.run_id} --{flag} FILE"
    print(f"casewright: {problem}", file=sys.stderr)
