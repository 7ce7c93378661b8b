"""Jobs that run pytest files inside a warm interpreter, to see what they cover and kill."""

from __future__ import annotations

import os
import sys
import tempfile
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

from .model_test_runs import Examiner
from .mutation.mutants import mutants_of
from .mutation.patching import Patcher
from .mutation.tracing import Tracer, lines_of
from .rerunning import first_to_fail, tracing

Json = dict[str, Any]


def run_pytest(job: Json, *plugins: object) -> int:
    os.environ["CASEWRIGHT_RECORDS"] = job["records"]
    cache = Path(job["records"]).with_name("cache")
    arguments = ["-p", "casewright_guest.recorder", "-p", "no:langsmith_plugin", "-o", f"cache_dir={cache}"]
    arguments += [
        "--capture=no",
        "--tb=no",
        "--continue-on-collection-errors",
        "-W",
        "ignore::pytest.PytestAssertRewriteWarning",
    ]
    if job["plain"]:
        arguments += ["-p", "casewright_guest.plain"]
    try:
        return int(pytest.main([*job["files"], *arguments], ["casewright_guest.alone", *plugins]))
    except Exception:  # pytest lets out what a plugin raises before or after the session
        if job["plain"]:
            raise
        return int(pytest.ExitCode.INTERNAL_ERROR)


class _Measurer:
    def __init__(self, job: Json) -> None:
        self.job = job
        self.arcs: dict[str, set[int]] = {}
        self.seconds: dict[str, float] = {}
        self.unsound: set[str] = set()
        self.killed: set[int] = set()
        self.unjudged: set[int] = set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        tracer, started = Tracer(self.job["path"]), time.monotonic()
        with tracing(tracer):
            yield
        self.arcs[item.nodeid], self.seconds[item.nodeid] = tracer.arcs, time.monotonic() - started

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed:
            self.unsound.add(report.nodeid)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: Any) -> Generator[None, Any, None]:
        yield
        deadline = time.monotonic() + self.job["seconds"]
        self.arcs = {name: arcs for name, arcs in self.arcs.items() if name not in self.unsound}
        items = sorted(
            (item for item in session.items if self.arcs.get(item.nodeid)),
            key=lambda it: self.seconds[it.nodeid],
        )
        lines = {item.nodeid: lines_of(self.arcs[item.nodeid]) for item in items}
        seconds = {item: self.seconds[item.nodeid] for item in items}
        mutants = mutants_of(Patcher(self.job["path"])) if items and self.job["mutants"] else []
        for index in self.job["mutants"] if mutants else ():
            reaching = [item for item in items if not lines[item.nodeid].isdisjoint(mutants[index].lines)]
            if reaching and time.monotonic() > deadline:
                self.unjudged.add(index)
            elif reaching and first_to_fail(mutants[index].swap, reaching, seconds) is not None:
                self.killed.add(index)


def warm_up() -> None:
    """Have pytest import and compile all that it needs, with nothing of the project in reach."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
        os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="", PYTEST_PLUGINS="")
        Path(folder, "pytest.ini").touch()
        Path(folder, "test_warm_up.py").write_text("def test_it():\n    assert 1\n")
        pytest.main([folder, "--capture=no", "--import-mode=importlib", "-p", "no:cacheprovider"])


def measure(job: Json) -> Json:
    measurer = _Measurer(job)
    status = run_pytest(job, measurer)
    arcs = sorted({arc for found in measurer.arcs.values() for arc in found})
    return {
        "status": status,
        "arcs": arcs,
        "killed": sorted(measurer.killed),
        "unjudged": sorted(measurer.unjudged),
    }


def examine(job: Json) -> Json:
    """Tests that a model wrote. With no `seconds` for mutants, they only run once, here or `elsewhere`."""
    examiner = Examiner(job)
    status = run_pytest(job, examiner)
    found = {"tests": examiner.result(), "read": examiner.files_read(), "unjudged": examiner.unjudged}
    return {"status": status, **found}


def cover(job: Json) -> Json | None:
    """Lines and branches together, as coverage.py counts them."""
    sys.path.append(job["library"])
    try:
        import coverage
    except (ImportError, SyntaxError):  # ours may be too new for this Python
        return None
    measured = coverage.Coverage(data_file=None, branch=True, include=[job["path"]], config_file=False)
    measured.start()
    status = run_pytest(job) if job["files"] else 0
    measured.stop()
    with Path(os.devnull).open("w") as nowhere:
        percent = measured.report([job["path"]], file=nowhere)
    _, statements, _, missing, _ = measured.analysis2(job["path"])
    branches = measured._analyze(job["path"]).missing_branch_arcs()
    return {
        "status": status,
        "missing_branches": sorted((start, end) for start, ends in branches.items() for end in ends),
        "percent": percent,
        "missing_lines": missing,
        "executed_lines": sorted({*statements} - {*missing}),
    }
