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
from casewright.sources.python import Module

_PYTEST_BROKE = (3, 4)  # its exit codes for an internal error and for wrong usage


@dataclass(frozen=True)
class Measurement:
    report: Report
    arcs: set[int]  # of the tests that pass
    killed: set[int]
    unjudged: set[int]  # mutants that a test reaches, but for which there was no time


@dataclass(frozen=True)
class Coverage:
    percent: float
    missing_lines: list[int]
    executed_lines: list[int]
    missing_branches: list[tuple[int, int]]  # from a line to a line; below zero, out of the function


def _call(
    warm: Warm, name: str, files: Sequence[Path], module_file: Path, timeout: float, **more: Any
) -> Any:
    """Run with the project's options, on which its tests may depend.

    A plugin's options can break pytest here, where it may neither write its report nor send it.
    The job is then done again without them.
    """
    records = warm.scratch / "records"

    def attempt(*, plain: bool) -> Any:
        records.unlink(missing_ok=True)
        job = {"files": list(map(str, files)), "path": str(module_file), "records": str(records)}
        return warm.call(f"casewright_explorer.{name}", job | more | {"plain": plain}, timeout)

    found = attempt(plain=False)
    return attempt(plain=True) if found and found["status"] in _PYTEST_BROKE else found


def measure(
    warm: Warm, files: Sequence[Path], module_file: Path, seconds: float, mutants: Sequence[int]
) -> Measurement:
    """Mutants are judged for `seconds`. The tests themselves have the run's time-out."""
    limit = seconds + warm.options.timeout
    found = _call(warm, "suite:measure", files, module_file, limit, mutants=list(mutants), seconds=seconds)
    report = judge(read_records(warm.scratch / "records"), Finished(found["status"], "", None), seconds)
    tidy(
        report,
        Redactor(*(file.read_text("utf-8", "replace") for file in files), env=warm.options.env),
        warm.sandbox,
    )
    return Measurement(report, set(found["arcs"]), set(found["killed"]), set(found["unjudged"]))


def coverage_of(warm: Warm, files: Sequence[Path], module_file: Path) -> Coverage | None:
    # Our coverage package alone, so that the user's interpreter needs none and sees nothing else of ours.
    library, ours = warm.scratch / "library", find_spec("coverage")
    if ours and ours.origin and not library.exists():
        shutil.copytree(Path(ours.origin).parent, library / "coverage")
    try:
        found = _call(warm, "suite:cover", files, module_file, warm.options.timeout, library=str(library))
    except JobFailed:
        return None
    if not found:
        return None
    branches = [(start, end) for start, end in found["missing_branches"]]
    return Coverage(found["percent"], found["missing_lines"], found["executed_lines"], branches)


def examine(warm: Warm, files: Sequence[Path], module_file: Path, timeout: float, **more: Any) -> Any:
    """What `explorer.model_test_runs` finds out about each file's test."""
    return _call(warm, "suite:examine", files, module_file, timeout, **more)


def rerecord(warm: Warm, file: Path, module: Module, **more: Any) -> Any:
    """What `explorer.rerecording` notes of the file's expected values."""
    job = {"module": module.name, **more}
    found = _call(warm, "rerecording:rerecord", [file], module.path, warm.options.timeout, **job)
    if found["broken"] or found["status"] in _PYTEST_BROKE:
        raise JobFailed(found["broken"] or "pytest could not start. Run it yourself to see why.")
    return found
