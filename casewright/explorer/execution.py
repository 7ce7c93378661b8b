"""Running a case, which is a list of statements, to record it; and running the recorded test again."""

from __future__ import annotations

import ast
import contextlib
import io
import logging
import random
import re
import sys
import threading
import time
import types
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from .calls import Call, CallTracer
from .extensions import Extension
from .fixtures import Fixtures, SetUpFailed
from .frameworks.entry_points import EntryPoint, Framework
from .frameworks.recipes import Recipes
from .guard import Guard, Stopped
from .guest import SEARCHES, is_project_code, redirection
from .hazards import Hazards
from .isolation import ModuleState
from .literals import literal
from .mutation.tracing import Tracer
from .observations import Observer, equality
from .operations import EMPTY, Operations
from .registry import extensions_for
from .session import Session
from .step_values import settled, variable_name
from .subject import FIXTURES, Subject, source_of
from .support import Clock

CASE_FILE = "<case>"
_READS_CLOCK = re.compile(
    r"\b(now|utcnow|today|time|monotonic|perf_counter|sleep)\(|\btime\.(time|monotonic)\b"
)
# Such a module would read the real clock here and the stand-in there. So would the library that checks its tokens.
_KEEPS_CLOCK = re.compile(
    r"default_factory=[\w.]*\b(time|monotonic|now|utcnow|today)\b(?!\()|\bjwt\.encode\("
)
_SECONDS = 1.0
_ENTRY_POINT_SECONDS = 5.0  # the first request compiles templates, and a password's hash is slow on purpose
_PART_OF_THE_PROGRAM = re.compile(r"[\\/](templates|locale|static)([\\/]|$)|\.pyc?$")


@lru_cache(maxsize=20_000)
def compiled(step: str) -> tuple[types.CodeType, bool]:
    """The code, and whether it is an expression."""
    tree = ast.parse(step)
    if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        return compile(ast.Expression(tree.body[0].value), CASE_FILE, "eval"), True
    return compile(tree, CASE_FILE, "exec"), False


@dataclass
class Trial:
    """What one run of a case showed. After an error or a stop, its last step is the one that met it."""

    steps: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # the steps as a test, with their results asserted
    variables: dict[str, Any] = field(default_factory=dict)
    born: dict[str, int] = field(default_factory=dict)  # the step that made each variable
    value: Any = None  # of the last step
    error: BaseException | None = None
    stopped: str = ""
    consulted: list[str] = field(default_factory=list)  # paths outside the temporary folder
    arcs: set[int] = field(default_factory=set)
    calls: list[Call] = field(default_factory=list)
    final_checks: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)  # assertions that extensions add, also after an error
    unfit: str = ""  # why it is to be no test, though nothing stopped it
    entry_point: Any = None  # that the last step goes through
    deeds: list[str] = field(default_factory=list)  # its effects in words, such as "sends mail"
    title: str = ""
    seconds: float = 0.0


class CountingClock(Clock):
    reads = 0

    def time(self) -> float:
        self.reads += 1
        return self.seconds

    def sleep(self, seconds: float) -> None:
        self.reads += 1
        self.seconds += seconds


class Runner:
    def __init__(self, subject: Subject, network: bool, session: Session | None = None) -> None:
        self.fixtures = Fixtures(subject, session)
        self.subject, self.operations, self.observer = subject, Operations(subject), Observer(subject)
        self.clock = CountingClock()
        self.network, self.guard = network, Guard(network)
        self.hazards = Hazards(subject)
        self._import_searched = any(kind == SEARCHES for kind, _ in redirection.current().witness.noted)
        self.changed: set[str] = set()  # the module state that runs have touched
        self._output = io.StringIO()
        self._warned: list[type] = []
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, category, *_, **__: self._warned.append(category)
        logging.disable()
        self.broken: dict[tuple[str, ...], str] = {}  # why fixtures cannot be set up; empty where they can
        self.recipes = Recipes()
        self.obstacles: list[str] = []
        self.changed_by_fixtures: list[str] = []  # the user's files, in the last `peek`
        self._tracer: Any = None
        self.failures: dict[str, str] = {}  # of the fixtures that were peeked at
        self._state: ModuleState | None = None  # not before the extensions have imported what they need
        self.extensions: list[Extension] = []
        self.frameworks: list[Framework] = []
        self.extensions = extensions_for(self)
        self.frameworks = [extension for extension in self.extensions if isinstance(extension, Framework)]
        self.clocked = self._stop_clocks()
        self.obstacles += [extension.obstacle for extension in self.extensions if extension.obstacle]
        self.operations.supplied = lru_cache(None)(
            lambda it: [s for extension in self.extensions for s in extension.arguments(it)]
        )
        self._state = ModuleState(subject)
        self.broken.clear()

    def _stop_clocks(self) -> list[types.ModuleType]:
        """A view's tests are not to carry a clock only because some model stamps its rows."""
        has_entry_points = any(framework.entry_points for framework in self.frameworks)
        clocked = []
        for module in [self.subject.module] if has_entry_points else self.subject.siblings():
            stand_ins = self.clock.stand_ins(module)
            if stand_ins and _READS_CLOCK.search(text := source_of(module)) and not _KEEPS_CLOCK.search(text):
                vars(module).update(stand_ins)
                self.subject.values["clock"] = self.clock
                clocked.append(module)
        return clocked

    def peek(self, name: str, look: Callable[[Any], Any] = lambda it: it) -> Any:
        """What `look` makes of a fixture's value. None if it cannot be set up."""
        self.fixtures.files_changed()
        found = None
        try:
            with self._scope([name], 0, _ENTRY_POINT_SECONDS) as scope, contextlib.suppress(Exception):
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
                with self._scope(lines, 0, _SECONDS):
                    pass
            except SetUpFailed as failure:
                self.broken[names] = str(failure)
        return not self.broken[names]

    @contextlib.contextmanager
    def _scope(
        self, lines: list[str], seed: int, seconds: float, tracer: Any = None
    ) -> Iterator[dict[str, Any]]:
        capsys = types.SimpleNamespace(readouterr=lambda: types.SimpleNamespace(out=self._printed()))
        names, stack = self.fixtures.named_in(lines), contextlib.ExitStack()
        self.clock.seconds = Clock.START
        stdout, sys.stdout = sys.stdout, self._output
        try:
            scope = {**self.subject.values, "capsys": capsys}
            if names or self.fixtures.always:
                self._tracer = tracer
                with self.fixtures.unguarded(tracer):
                    given = {"capsys": capsys, "clock": self.clock}
                    values = stack.enter_context(self.fixtures.set_up(names, given))
                scope.update({name: values[name] for name in names})
            random.seed(seed)
            self._printed()
            with self.guard.watching(seconds):
                yield scope
        finally:
            sys.settrace(None)
            self._tracer = None
            try:
                with self.fixtures.unguarded() if names or self.fixtures.always else contextlib.nullcontext():
                    stack.close()
            finally:
                sys.stdout = stdout
                self.changed |= self._state.restore() if self._state else set()

    def _printed(self) -> str:
        text = self._output.getvalue()
        self._output.seek(0)
        self._output.truncate()
        return text

    def first_failure(
        self, lines: list[str], *, seed: int = 0, seconds: float = _SECONDS, tracer: Any = None
    ) -> int | None:
        """The index of the line at which the test fails, or None if it passes."""
        index, passed = 0, False
        invocations = any(line.startswith(f"{it.result} = ") for it in self.frameworks for line in lines)
        seconds = (
            max(seconds, _ENTRY_POINT_SECONDS if seconds == _SECONDS else _SECONDS)
            if invocations
            else seconds
        )
        try:
            with (
                self._scope(lines, seed, seconds, tracer if invocations else None) as scope,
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
        trial, tracer = (
            Trial(),
            CallTracer(self.subject.filename, self.operations.by_place, self.guard, most_lines),
        )
        watched = [*steps, *(name for extension in self.extensions for name in extension.watches(steps))]
        if not self.can_set_up(watched):
            return Trial(list(steps), unfit=self.broken[self.fixtures.named_in(watched)])
        way, set_up = self.entry_point_of(steps[-1]), Tracer(self.subject.filename)
        try:
            with self._scope(
                watched, seed, _ENTRY_POINT_SECONDS if way else seconds, set_up if way else None
            ) as scope:
                if way:
                    trial.steps, trial.entry_point = list(steps), way[1]
                    way[0].invoke(trial, scope, tracer)
                else:
                    self._play(trial, steps, scope, tracer)
        except SetUpFailed as failure:
            trial.unfit = str(failure)
        trial.stopped, trial.arcs, trial.calls = self.guard.reason, tracer.arcs, tracer.calls
        trial.consulted = self.guard.consulted
        if self.frameworks:
            trial.consulted = [
                it for it in trial.consulted if is_project_code(it) and not _PART_OF_THE_PROGRAM.search(it)
            ]
        if not trial.stopped and self._could_do_harm(trial, tracer.others):
            trial.stopped = "files that it may change"
        if way:
            trial.arcs |= set_up.arcs  # an app factory runs in a fixture
            trial.arcs |= self.outcome_arcs(trial.lines + trial.effects)
            # What a framework passes to a view says nothing of a bug.
            trial.calls = trial.calls if trial.stopped else []
        # An error that passes through an `except` or `finally` looks to the tracer like a return of None.
        if (
            trial.error
            and trial.calls
            and trial.calls[-1].step == tracer.step
            and trial.calls[-1].returned is None
        ):
            trial.calls[-1].returned = EMPTY
        return trial

    def _play(self, trial: Trial, steps: list[str], scope: dict[str, Any], tracer: CallTracer) -> None:
        started, trial.arcs, trial.calls = time.perf_counter(), tracer.arcs, tracer.calls
        for step in steps:
            trial.steps.append(step)
            tracer.step = len(trial.steps) - 1
            for extension in self.extensions if len(trial.steps) == len(steps) else ():
                extension.before_last_step(trial, scope)
            try:
                self._step(trial, scope, tracer)
            except Stopped:
                raise
            except BaseException as error:
                trial.error = error
                break
        trial.seconds = time.perf_counter() - started
        known: dict[int, str] = {id(value): name for name, value in trial.variables.items()}
        for name, value in () if trial.error else reversed(trial.variables.items()):
            trial.final_checks += self.observer.assertions(name, value, known)
        for extension in self.extensions:
            trial.effects += extension.effects(trial, scope)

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

    def _step(self, trial: Trial, scope: dict[str, Any], tracer: CallTracer) -> None:
        code, is_expression = compiled(trial.steps[-1])
        self._warned.clear()
        sys.settrace(tracer)
        try:
            value = eval(code, scope)
            if isinstance(value, contextlib._GeneratorContextManager):  # nothing of it has run yet
                trial.steps[-1] = f"with {trial.steps[-1]} as value:\n    pass"
                code, is_expression = compiled(trial.steps[-1])
                value = eval(code, scope)
            trial.value = value = settled(value, trial.steps, self.operations)
        finally:
            sys.settrace(None)
        line = step = trial.steps[-1]
        if step in self.fixtures.project and self.operations.on(value):
            trial.variables[step], trial.born[step] = value, len(trial.steps) - 1
        elif step in self.fixtures.names or any(extension.is_set_up(step) for extension in self.extensions):
            pass
        elif not is_expression:
            for name in code.co_names:
                if (
                    name in scope
                    and scope[name] is not self.subject.values.get(name)
                    and name not in self.fixtures.active
                    and name not in FIXTURES
                    and "import " not in step
                ):
                    trial.variables[name] = scope[name]
                    trial.born.setdefault(name, len(trial.steps) - 1)
        elif same := next(
            (name for name, other in trial.variables.items() if other is value and self.operations.on(value)),
            None,
        ):
            line = f"assert {step} is {same}" if step != same else step
        elif "tmp_path" in step and isinstance(value, int) and ".write_" in step:
            pass
        elif (source := literal(value, self.subject)) and not self.operations.on(value):
            line = equality(step, value, source)
        else:
            name = variable_name(type(value), scope)
            trial.steps[-1] = line = f"{name} = {step}"
            scope[name], trial.variables[name], trial.born[name] = value, value, len(trial.steps) - 1
        if category := next(
            (self.subject.name_of(kind) for kind in self._warned if kind is not ResourceWarning), None
        ):
            line = f"with pytest.warns({category}):\n    " + line.replace("\n", "\n    ")
        trial.lines.append(line)
        if (printed := self._printed()) and (source := literal(printed, self.subject)):
            trial.lines.append(f"assert capsys.readouterr().out == {source}")
