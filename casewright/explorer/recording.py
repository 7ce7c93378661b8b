"""Running a case's steps and writing each down as a line of a test, with its value asserted."""

from __future__ import annotations

import contextlib
import io
import sys
import time
import warnings
from types import CodeType
from typing import TYPE_CHECKING, Any

from .calls import CallTracer
from .guard import Stopped
from .literals import literal
from .observations import equality
from .step_values import settled, variable_name
from .subject import FIXTURES
from .trial import Trial, compiled

if TYPE_CHECKING:
    from .execution import Runner


class Capture:
    """What the steps print, and the warnings that they give. Making one takes over the process's warnings."""

    def __init__(self) -> None:
        self.stdout = io.StringIO()
        self.warned: list[type] = []
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, category, *_, **__: self.warned.append(category)

    def take_printed(self) -> str:
        text = self.stdout.getvalue()
        self.stdout.seek(0)
        self.stdout.truncate()
        return text


class Recorder:
    """Fills one trial. A case that ends at an entry point is recorded by its framework's adapter instead."""

    def __init__(self, runner: Runner, trial: Trial, scope: dict[str, Any], tracer: CallTracer) -> None:
        self._runner, self._subject, self._trial = runner, runner.subject, trial
        self._scope, self._tracer = scope, tracer

    def record(self, steps: list[str]) -> None:
        trial, extensions = self._trial, self._runner.extensions
        started, trial.arcs, trial.calls = time.perf_counter(), self._tracer.arcs, self._tracer.calls
        for index, step in enumerate(steps):
            trial.steps.append(step)
            self._tracer.step = index
            if index == len(steps) - 1:
                for extension in extensions:
                    extension.before_last_step(trial, self._scope)
            try:
                self._record_step()
            except Stopped:
                raise
            except BaseException as error:
                trial.error = error
                break
        trial.seconds = time.perf_counter() - started
        if not trial.error:
            known = {id(value): name for name, value in trial.variables.items()}
            for name, value in reversed(trial.variables.items()):
                trial.final_checks += self._runner.observer.assertions(name, value, known)
        for extension in extensions:
            trial.effects += extension.effects(trial, self._scope)

    def _record_step(self) -> None:
        capture, lines = self._runner.capture, self._trial.lines
        capture.warned.clear()
        line = self._line_for(*self._run_step())
        categories = (self._subject.name_of(kind) for kind in capture.warned if kind is not ResourceWarning)
        if category := next(categories, None):
            line = f"with pytest.warns({category}):\n    " + line.replace("\n", "\n    ")
        lines.append(line)
        if (printed := capture.take_printed()) and (source := literal(printed, self._subject)):
            lines.append(f"assert capsys.readouterr().out == {source}")

    def _run_step(self) -> tuple[Any, CodeType, bool]:
        """The step's value, its code, and whether it is an expression."""
        trial = self._trial
        code, is_expression = compiled(trial.steps[-1])
        sys.settrace(self._tracer)
        try:
            value = eval(code, self._scope)
            if isinstance(value, contextlib._GeneratorContextManager):  # nothing of it has run yet
                trial.steps[-1] = f"with {trial.steps[-1]} as value:\n    pass"
                code, is_expression = compiled(trial.steps[-1])
                value = eval(code, self._scope)
            trial.value = settled(value, trial.steps, self._runner.operations)
        finally:
            sys.settrace(None)
        return trial.value, code, is_expression

    def _line_for(self, value: Any, code: CodeType, is_expression: bool) -> str:
        """The step as it stands in the test. The variables that it makes are noted in the trial."""
        runner, trial = self._runner, self._trial
        step, uses_of = trial.steps[-1], runner.operations.on
        if step in runner.fixtures.project and uses_of(value):
            self._note_variable(step, value)
            return step
        if step in runner.fixtures.names or any(it.is_set_up(step) for it in runner.extensions):
            return step
        if not is_expression:
            for name in code.co_names:
                if "import " not in step and self._is_variable(name):
                    trial.variables[name] = self._scope[name]
                    trial.born.setdefault(name, len(trial.steps) - 1)
            return step
        for name, other in trial.variables.items():
            if other is value and uses_of(value):
                return step if step == name else f"assert {step} is {name}"
        if "tmp_path" in step and ".write_" in step and isinstance(value, int):  # the length of a file
            return step
        if (source := literal(value, self._subject)) and not uses_of(value):
            return equality(step, value, source)
        name = variable_name(type(value), self._scope)
        self._scope[name] = value
        self._note_variable(name, value)
        trial.steps[-1] = f"{name} = {step}"
        return trial.steps[-1]

    def _note_variable(self, name: str, value: Any) -> None:
        self._trial.variables[name] = value
        self._trial.born[name] = len(self._trial.steps) - 1

    def _is_variable(self, name: str) -> bool:
        """Whether a step has bound it, as opposed to an import or a fixture."""
        is_bound = name in self._scope and self._scope[name] is not self._subject.values.get(name)
        return is_bound and name not in self._runner.fixtures.active and name not in FIXTURES
