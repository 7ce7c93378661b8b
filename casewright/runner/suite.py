"""Measuring pytest files against one module, in a warm interpreter."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from casewright.redaction import Redactor
from casewright.results import Report
from casewright.runner.process import Finished
from casewright.runner.pytest_run import tidy
from casewright.runner.verdict import judge, read_records
from casewright.runner.warm import JobFailed, Warm

_JOBS = "casewright_guest.suite"


@dataclass(frozen=True)
class Measurement:
    report: Report
    arcs: set[int]  # of the tests that pass
    killed: set[int]
    judged_all: bool


@dataclass(frozen=True)
class Coverage:
    percent: float
    missing_lines: list[int]
    executed_lines: list[int]


def _job(warm: Warm, files: Sequence[Path], module_file: Path) -> dict[str, Any]:
    (records := warm.scratch / "records").unlink(missing_ok=True)
    return {"files": list(map(str, files)), "path": str(module_file), "records": str(records)}


def measure(
    warm: Warm, files: Sequence[Path], module_file: Path, seconds: float, mutants: Sequence[int]
) -> Measurement:
    """Mutants are judged for `seconds`. The tests themselves have the run's time-out."""
    job = _job(warm, files, module_file) | {"mutants": list(mutants), "seconds": seconds}
    found = warm.call(f"{_JOBS}:measure", job, seconds + warm.options.timeout)
    report = judge(read_records(warm.scratch / "records"), Finished(found["status"], "", None), seconds)
    tidy(
        report,
        Redactor(*(file.read_text("utf-8", "replace") for file in files), env=warm.options.env),
        warm.sandbox,
    )
    return Measurement(report, set(found["arcs"]), set(found["killed"]), found["judged_all"])


def coverage_of(warm: Warm, files: Sequence[Path], module_file: Path) -> Coverage | None:
    # Our coverage package alone, so that the user's interpreter needs none and sees nothing else of ours.
    library, ours = warm.scratch / "library", find_spec("coverage")
    if ours and ours.origin and not library.exists():
        shutil.copytree(Path(ours.origin).parent, library / "coverage")
    try:
        found = warm.call(
            f"{_JOBS}:cover", _job(warm, files, module_file) | {"library": str(library)}, warm.options.timeout
        )
    except JobFailed:
        return None
    return Coverage(**found) if found else None
