"""A report on stdout, and in the files that were asked for."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from casewright.errors import CasewrightError, InputError
from casewright.reports.destination import Format, check_destination
from casewright.reports.terminal import Terminal, plain, render
from casewright.results import Report
from casewright.tools.workspace import write_atomically

_REPLACED = (
    "{} will now hold only the selected cases' results. An earlier run's are in the journal: "
    "casewright runs ID --results FILE writes them again."
)


@dataclass(frozen=True)
class Output:
    """The flags that say where a report goes. A command has only some of them."""

    json: bool = False
    html: str | None = None
    junit: str | None = None
    markdown: str | None = None
    results: str | None = None
    overwrite: bool = False
    # These two matter to the sheet of results.
    sources: Sequence[str] = ()
    select: Sequence[str] | None = None

    @classmethod
    def of(cls, arguments: Namespace) -> Self:
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in vars(arguments).items() if name in names})

    def storable(self) -> dict[str, Any]:
        """With absolute paths, since `resume` may be given in another folder."""
        files = {"html": self.html, "junit": self.junit, "markdown": self.markdown, "results": self.results}
        return {flag: str(Path(name).expanduser().absolute()) for flag, name in files.items() if name} | {
            "overwrite": self.overwrite
        }

    def with_earlier(self, stored: dict[str, Any]) -> Self:
        """A flag that is given now replaces the one that the run began with."""
        return replace(self, **{flag: value for flag, value in stored.items() if not vars(self)[flag]})

    def check(self) -> None:
        """Before the work, not after it."""
        files = self._files()
        if len({path.resolve() for path in files.values()}) < len(files):
            raise InputError(f"--{' and --'.join(files)} name the same file.", "Give each a file of its own.")
        for kind, path in files.items():
            check_destination(path, kind, overwrite=self.overwrite)
        if self.results:
            from casewright.reports.results_file import check_results_file

            check_results_file(Path(self.results).expanduser(), self.sources, overwrite=self.overwrite)

    def show(self, report: Report) -> int:
        """Prints and saves the report, and gives the exit code."""
        if self.json:
            print(report.to_json())
        else:
            Terminal(soft_wrap=True).print(render(report))
        return report.exit_code if self.save(report) else 2

    def refuse(self, error: CasewrightError | OSError) -> int:
        """As `show`, for a command that stopped with an error."""
        report = Report.refused(error)
        print(f"casewright: {report.message}", file=sys.stderr)
        if self.json:
            print(report.to_json())
        return report.exit_code if self.save(report) else 2

    def save(self, report: Report) -> bool:
        """Whether every file could be written."""
        saved = [self._save_as(kind, path, report) for kind, path in self._files().items()]
        # A job that stopped before it had read any case has said why.
        if self.results and (report.cases or report.exit_code < 2):
            saved.append(self._save_results(self.results, report))
        return all(saved)

    def _files(self) -> dict[Format, Path]:
        names: dict[Format, str | None] = {"html": self.html, "junit": self.junit, "markdown": self.markdown}
        return {kind: Path(name).expanduser() for kind, name in names.items() if name}

    def _save_as(self, kind: Format, path: Path, report: Report) -> bool:
        draw = {"html": report.to_html, "junit": report.to_junit, "markdown": report.to_markdown}[kind]
        try:
            # Again, since the job may have made a file of that name.
            check_destination(path, kind, overwrite=self.overwrite)
            write_atomically(path, draw().encode(errors="replace"))
        except (InputError, OSError) as error:
            problem = f"Cannot write {path}: {error.strerror}." if isinstance(error, OSError) else str(error)
            _complain(problem, report, kind)
            return False
        return True

    def _save_results(self, name: str, report: Report) -> bool:
        if self.select and Path(name).expanduser().is_file():
            print(plain(_REPLACED.format(name)), file=sys.stderr)
        try:
            for path in report.save_results(name, overwrite=self.overwrite):
                print(plain(f"Results: {path}"), file=sys.stderr if self.json else sys.stdout)
        except InputError as error:
            _complain(str(error), report, "results")
            return False
        return True


def _complain(problem: str, report: Report, flag: str) -> None:
    if report.run_id:
        problem += f" Write it elsewhere with: casewright runs {report.run_id} --{flag} FILE"
    print(f"casewright: {problem}", file=sys.stderr)
