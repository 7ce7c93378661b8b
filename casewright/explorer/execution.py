"""Running a case or a recorded test, each time with fresh fixtures and under the guard."""

from __future__ import annotations

import contextlib
import logging
import random
import re
import sys
import threading
import types
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from .calls import CallTracer
from .clocks import CountingClock, stop_clocks
from .extensions import Extension
from .fixtures import Fixtures, SetUpFailed
from .frameworks.entry_points import EntryPoint, Framework
from .frameworks.recipes import Recipes
from .guard import Guard
from .guest import SEARCHES, is_project_code, redirection
from .hazards import Hazards
from .isolation import ModuleState
from .mutation.tracing import Tracer
from .observations import Observer
from .operations import EMPTY, Operations
from .recording import Capture, Recorder
from .registry import extensions_for
from .session import Session
from .subject import Subject
from .support import Clock
from .trial import Trial, compiled

_SECONDS = 1.0
_ENTRY_POINT_SECONDS = 5.0  # the first request compiles templates, and a password's hash is slow on purpose
_PART_OF_THE_PROGRAM = re.compile(r"[\\/](templates|locale|static)([\\/]|$)|\.pyc?$")


class Runner:
    def __init__(self, subject: Subject, network: bool, session: Session | None = None) -> None:
        self.fixtures = Fixtures(subject, session)
        self.subject, self.operations, self.observer = subject, Operations(subject), Observer(subject)
        self.clock = CountingClock()
        self.network, self.guard = network, Guard(network)
        self.hazards = Hazards(subject)
        self._import_searched = any(kind == SEARCHES for kind, _ in redirection.current().witness.noted)
        self.changed: set[str] = set()  # the module state that runs have touched
        self.capture = Capture()
        logging.disable()
        self.broken: dict[tuple[str, ...], str] = {}  # why fixtures cannot be set up; empty where they can
        self.recipes = Recipes()
        self.obstacles: list[str] = []
        self.changed_by_fixtures: list[str] = []  # the user's files, in the last `peek`
        self._tracer: Tracer | CallTracer | None = None
        self.failures: dict[str, str] = {}  # of the fixtures that were peeked at
        self._state: ModuleState | None = None  # not before the extensions have imported what they need
        self.extensions: list[Extension] = []
        self.frameworks: list[Framework] = []
        self.extensions = extensions_for(self)
        self.frameworks = [extension for extension in self.extensions if isinstance(extension, Framework)]
        # A view's tests are not to carry a clock only because some model stamps its rows.
        has_entry_points = any(framework.entry_points for framework in self.frameworks)
        self.clocked = stop_clocks([subject.module] if has_entry_points else subject.siblings(), self.clock)
        if self.clocked:
            subject.values["clock"] = self.clock
        self.obstacles += [extension.obstacle for extension in self.extensions if extension.obstacle]
        self.operations.supplied = lru_cache(None)(
            lambda it: [s for extension in self.extensions for s in extension.arguments(it)]
        )
        self._state = ModuleState(subject)
        self.broken.clear()

    def peek(self, name: str, look: Callable[[Any], Any] = lambda it: it) -> Any:
        """What `look` makes of a fixture's value. None if it cannot be set up."""
        self.fixtures.files_changed()
        found = None
        try:
            with self.scope([name], 0, _ENTRY_POINT_SECONDS) as scope, contextlib.suppress(Exception):
                found = look(scope[name])
        except SetUpFailed as failure:
            self.failures[name] = str(failure)
        self.changed_by_fixtures = self.fixtures.files_changed()
        return found

    def trace_threads(self) -> None:
        """For a framework that calls the module from threads of its own, which may outlast a step."""
        threading.settrace(lambda *event: self._tracer and self._tracer(*event))

    def entry_point_of(self, step: str) -> tuple[Framework, EntryPoint] | None:
        return next(
            ((it, entry_point) for it in self.frameworks if (entry_point := it.entry_point_of(step))), None
        )

    def completed(self, steps: list[str]) -> list[str]:
        steps = self.recipes.completed(steps)
        for extension in self.extensions:
            steps = extension.completed(steps)
        return steps

    def outcome_arcs(self, test: list[str]) -> set[int]:
        return {arc for framework in self.frameworks for arc in framework.outcome_arcs(test)}

    def can_set_up(self, lines: list[str]) -> bool:
        """The first time is untraced, since it also does what later ones will find done."""
        names = self.fixtures.named_in(lines)
        if names not in self.broken:
            self.broken[names] = ""
            try:
                with self.scope(lines, 0, _SECONDS):
                    pass
            except SetUpFailed as failure:
                self.broken[names] = str(failure)
        return not self.broken[names]

    @contextlib.contextmanager
    def scope(
        self, lines: list[str], seed: int, seconds: float, tracer: Tracer | None = None
    ) -> Iterator[dict[str, Any]]:
        """The namespace for one guarded run of the lines, with their fixtures. Module state is restored after it."""
        capsys = types.SimpleNamespace(
            readouterr=lambda: types.SimpleNamespace(out=self.capture.take_printed())
        )
        names, stack = self.fixtures.named_in(lines), contextlib.ExitStack()
        self.clock.seconds = Clock.START
        stdout, sys.stdout = sys.stdout, self.capture.stdout
        try:
            scope = {**self.subject.values, "capsys": capsys}
            if names or self.fixtures.always:
                self._tracer = tracer
                with self.fixtures.unguarded(tracer):
                    given = {"capsys": capsys, "clock": self.clock}
                    values = stack.enter_context(self.fixtures.set_up(names, given))
                scope.update({name: values[name] for name in names})
            self.subject.tmp_path = scope.get("tmp_path")
            random.seed(seed)
            self.capture.take_printed()
            with self.guard.watching(seconds):
                yield scope
        finally:
            sys.settrace(None)
            self._tracer = self.subject.tmp_path = None
            try:
                with self.fixtures.unguarded() if names or self.fixtures.always else contextlib.nullcontext():
                    stack.close()
            finally:
                sys.stdout = stdout
                self.changed |= self._state.restore() if self._state else set()

    def first_failure(
        self, lines: list[str], *, seed: int = 0, seconds: float = _SECONDS, tracer: Tracer | None = None
    ) -> int | None:
        """The index of the line at which the test fails, or None if it passes."""
        index, passed = 0, False
        invokes = any(line.startswith(f"{it.result} = ") for it in self.frameworks for line in lines)
        seconds = (
            max(seconds, _ENTRY_POINT_SECONDS if seconds == _SECONDS else _SECONDS) if invokes else seconds
        )
        try:
            with (
                self.scope(lines, seed, seconds, tracer if invokes else None) as scope,
                contextlib.suppress(BaseException),
            ):
                self._tracer = tracer
                sys.settrace(tracer or self.guard.fallback_tracer(seconds))
                for index, line in enumerate(lines):  # noqa: B007
                    exec(compiled(line)[0], scope)
                passed = True
        except SetUpFailed:
            return 0
        return None if passed and not self.guard.reason else index

    def trial(
        self, steps: list[str], *, seed: int = 0, most_lines: int = 20_000, seconds: float = _SECONDS
    ) -> Trial:
        watched = [*steps, *(name for extension in self.extensions for name in extension.watches(steps))]
        if not self.can_set_up(watched):
            return Trial(list(steps), unfit=self.broken[self.fixtures.named_in(watched)])
        trial = Trial()
        tracer = CallTracer(self.subject.filename, self.operations.by_place, self.guard, most_lines)
        set_up = Tracer(self.subject.filename)
        framework, entry_point = self.entry_point_of(steps[-1]) or (None, None)
        try:
            if framework:
                with self.scope(watched, seed, _ENTRY_POINT_SECONDS, set_up) as scope:
                    trial.steps, trial.entry_point = list(steps), entry_point
                    trial.tmp_path = str(scope.get("tmp_path", ""))
                    framework.invoke(trial, scope, tracer)
            else:
                with self.scope(watched, seed, seconds) as scope:
                    trial.tmp_path = str(scope.get("tmp_path", ""))
                    Recorder(self, trial, scope, tracer).record(steps)
        except SetUpFailed as failure:
            trial.unfit = str(failure)
        trial.arcs, trial.calls = tracer.arcs, tracer.calls
        self._note_what_the_guard_saw(trial, tracer.others)
        if framework:
            trial.arcs |= set_up.arcs  # an app factory runs in a fixture
            trial.arcs |= self.outcome_arcs(trial.lines + trial.effects)
            # What a framework passes to a view says nothing of a bug.
            trial.calls = trial.calls if trial.stopped else []
        # An error that passes through an `except` or `finally` looks to the tracer like a return of None.
        last = trial.calls[-1] if trial.calls else None
        if trial.error and last and last.step == tracer.step and last.returned is None:
            last.returned = EMPTY
        return trial

    def _note_what_the_guard_saw(self, trial: Trial, ran: set[int]) -> None:
        trial.stopped, trial.consulted = self.guard.reason, self.guard.consulted
        if self.frameworks:
            trial.consulted = [
                it for it in trial.consulted if is_project_code(it) and not _PART_OF_THE_PROGRAM.search(it)
            ]
        if not trial.stopped and self._could_do_harm(trial, ran):
            trial.stopped = "files that it may change"

    def execute(self, line: str, scope: dict[str, Any], tracer: CallTracer) -> None:
        self._tracer = tracer
        sys.settrace(tracer)
        try:
            exec(compiled(line)[0], scope)
        finally:
            sys.settrace(None)

    def _could_do_harm(self, trial: Trial, ran: set[int]) -> bool:
        """Whether the same calls might change the user's files once other files are there."""
        functions = [call.operation.function for call in trial.calls]
        if any(self.hazards.can_change_later(function, ran) for function in functions):
            return True
        if trial.consulted:
            return any(map(self.hazards.can_change, functions))
        if self._import_searched and not any("tmp_path" in step for step in trial.steps):
            return any(map(self.hazards.can_remove, functions))
        return False
