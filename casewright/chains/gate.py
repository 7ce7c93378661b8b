"""The last check that every generated test passes: a run of its own, under pytest, in another order."""

import tempfile
from pathlib import Path

from casewright.options import RunOptions
from casewright.results import Report
from casewright.runner.project import project_root
from casewright.runner.pytest_run import run_pytest


def trial_run(source: str, workspace: Path, options: RunOptions, *, reverse: bool = True) -> Report:
    """Run `source`, by default last test first, from a temporary folder, with no right to write to the project."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "test_trial.py")
        path.write_text(source, encoding="utf-8")
        order = ["-p", "casewright_guest.reverse"] if reverse else []
        arguments = (*order, "-p", "casewright_guest.alone", *_configuration(workspace))
        return run_pytest(
            path, workspace, options.model_copy(update={"pytest_args": arguments}), read_only=True
        )


def _configuration(workspace: Path) -> list[str]:
    """The project's pytest settings, which pytest would not find from a file outside the project."""
    files = (
        project_root(workspace) / name
        for name in ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
    )
    found = next((file for file in files if file.is_file() and b"pytest" in file.read_bytes()), None)
    return ["-c", str(found)] if found else []


def unproven(report: Report) -> dict[str, str]:
    """The tests that did not pass, by name, each with its reason."""
    return {
        test.id.rpartition("::")[2]: test.message or test.outcome
        for test in report.tests
        if test.outcome not in ("passed", "xfailed")
    }
