"""Examining tests that a model wrote, one file each: whether they pass, what they touch, and what they are worth."""

from __future__ import annotations

import signal
import threading
import time
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pytest

from .guest import is_project_code, redirection
from .model_test_rules import ModelTestRules
from .mutation.mutants import mutants_of
from .mutation.patching import Patcher
from .mutation.tracing import Tracer, lines_of
from .other_environment import change_secrets, move_clock, move_machine
from .rerunning import first_to_fail

Json = dict[str, Any]
_SECONDS_A_TEST = 10
_SECONDS_TO_START = 60  # the first test also sets up what the session shares, such as a database


@dataclass
class Outcome:
    problem: str = ""
    started: bool = False  # whether it got past its imports and fixtures
    arcs: set[int] = field(default_factory=set)
    killed: set[int] = field(default_factory=set)  # those that no earlier test kills
    effects: set[tuple[str, str]] = field(default_factory=set)


class Examiner:
    """A pytest plugin, which takes over the running of the tests."""

    def __init__(self, job: Json) -> None:
        self.job = job
        self.outcomes = {Path(file).name: Outcome() for file in job["files"]}
        self.conduct = ModelTestRules(job["path"], job["files"], job["network"])
        self.witness = redirection.current().witness
        self.home = str(Path.home())
        self.seconds: dict[Any, float] = {}
        self.lines: dict[Any, set[int]] = {}
        self.unjudged: list[int] = []  # the mutants for which time ran out

    def of(self, node: Any) -> Outcome:
        return self.outcomes.get(_file_of(node), Outcome())

    def pytest_sessionstart(self, session: Any) -> None:
        session.config.option.verbose = 2  # or pytest shortens the values that differ
        if elsewhere := self.job.get("elsewhere"):
            session.config._tmp_path_factory.getbasetemp()  # pytest checks that the user owns it
            if elsewhere["days_ahead"]:
                move_clock(elsewhere["days_ahead"])
            if elsewhere["moves"] == "before the import":
                _move(elsewhere)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        with self._watching(collector):
            report = (yield).get_result()
        if not report.passed:
            last = str(report.longrepr).strip().splitlines()[-1]
            self.of(collector).problem = f"cannot be collected: {last.removeprefix('E ').strip()}"

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """What the project's own fixtures do, its own tests do too."""
        before = set(self.witness.noted)
        yield
        if getattr(fixturedef.func, "__globals__", {}).get("__file__") not in self.job["files"]:
            self.witness.noted &= before

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        yield
        outcome = self.of(item)
        outcome.started |= call.when == "call"
        if call.excinfo and not outcome.problem:
            outcome.problem = self.conduct.fault or self._failure(item, call.excinfo)

    def _failure(self, item: Any, error: Any) -> str:
        frames = traceback.extract_tb(error.tb)
        ours = [frame for frame in frames if frame.filename in (*self.job["files"], self.job["path"])]
        places = [f"  in {frame.name}: {frame.line}" for frame in ours[-3:]]
        row = f" for {item.name.partition('[')[2][:-1][:80]}" if "[" in item.name else ""
        text = error.exconly()
        if isinstance(error.value, pytest.FixtureLookupError):
            text = f"there is no fixture {error.value.argname!r}"
        return "\n".join([f"failed{row}:", *places, text])

    @contextmanager
    def _watching(self, node: Any) -> Iterator[None]:
        outcome = self.of(node)
        self.witness.noted.clear()
        Path(self.job["marker"]).write_text(_file_of(node))
        with _time_limit(_SECONDS_A_TEST if self.seconds else _SECONDS_TO_START):
            yield
        Path(self.job["marker"]).write_text("")
        outcome.effects |= {(kind, path.replace(self.home, "~")) for kind, path in self.witness.noted}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        if (elsewhere := self.job.get("elsewhere")) and elsewhere["moves"] == "after the import":
            _move(elsewhere)
        for item in session.items:
            self._run(item)
        for name, outcome in self.outcomes.items():
            if not any(_file_of(item) == name for item in session.items):
                outcome.problem = outcome.problem or "was not collected by pytest."
        if not self.job["seconds"]:
            return True
        for item in reversed(session.items):
            if not (outcome := self.of(item)).problem:
                self._run(item)
                if outcome.problem:
                    outcome.problem = f"passed once, but when run again after the others {outcome.problem}"
        self._kill_mutants([item for item in session.items if not self.of(item).problem])
        return True

    def _run(self, item: Any) -> None:
        outcome, tracer, started = self.of(item), Tracer(self.job["path"]), time.monotonic()
        with self._watching(item), self.conduct.watching(tracer):
            # With the session as the next item, pytest keeps what the whole session shares.
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=item.session)
        outcome.problem = self.conduct.fault or outcome.problem
        outcome.arcs |= tracer.arcs
        self.seconds[item], self.lines[item] = time.monotonic() - started, lines_of(tracer.arcs)

    def _kill_mutants(self, items: list[Any]) -> None:
        if not items:
            return
        deadline = time.monotonic() + self.job["seconds"]
        if threading.active_count() > 1:  # a fork would have the fixture, but not its thread
            items[0].session._setupstate.teardown_exact(None)
        # A test that fails here with no mutant would seem to kill them all.
        while items and (broken := first_to_fail([], items, self.seconds, patience=10)) is not None:
            del items[broken]
        mutants = mutants_of(Patcher(self.job["path"]))
        for done, index in enumerate(self.job["mutants"]):
            if time.monotonic() > deadline:
                self.unjudged = self.job["mutants"][done:]
                return
            reaching = [item for item in items if not self.lines[item].isdisjoint(mutants[index].lines)]
            if reaching and (first := first_to_fail(mutants[index].swap, reaching, self.seconds)) is not None:
                self.of(reaching[first]).killed.add(index)

    def files_read(self) -> list[str]:
        return sorted(filter(is_project_code, self.witness.read))

    def result(self) -> Json:
        return {
            name: {key: sorted(it) if isinstance(it, set) else it for key, it in asdict(outcome).items()}
            for name, outcome in self.outcomes.items()
        }


def _file_of(node: Any) -> str:
    """Under a conftest.py, a file is collected in that one's place."""
    return str(getattr(node.getparent(pytest.Module), "stray", node.path).name)


def _move(elsewhere: Json) -> None:
    change_secrets(elsewhere["secrets"])
    move_machine(elsewhere["unset"], elsewhere["given"], elsewhere["wholly"])


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    if not hasattr(signal, "setitimer"):  # the job's own time-out remains
        yield
        return
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"it took over {seconds} s"))
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
