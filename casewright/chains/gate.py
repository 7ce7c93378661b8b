"""The last check that every generated test passes: a run of its own, under pytest, in another order."""

import tempfile
from pathlib import Path

from casewright.options import RunOptions
from casewright.results import Report
from casewright.runner.pytest_run import run_pytest


def trial_run(source: str, workspace: Path, options: RunOptions) -> Report:
    """Run `source` last test first, from a temporary folder, with no right to write to the project."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "test_trial.py")
        path.write_text(source, encoding="utf-8")
        reversing = options.model_copy(update={"pytest_args": ("-p", "casewright_guest.reverse")})
        return run_pytest(path, workspace, reversing, read_only=True)


def unproven(report: Report) -> dict[str, str]:
    """The tests that did not pass, by name, each with its reason."""
    return {
        test.id.rpartition("::")[2]: test.message or test.outcome
        for test in report.tests
        if test.outcome not in ("passed", "xfailed")
    }
