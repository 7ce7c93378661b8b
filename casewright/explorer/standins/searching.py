"""Where the search calls on stand-ins: to fill placeholders, add missing set-up and reach private functions."""

from __future__ import annotations

import ast
import functools
import ssl
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from ..errors import is_behaviour
from ..execution import Runner
from ..mutation.tracing import lines_of
from ..operations import Operation
from ..syntax import replace_in_place
from ..trial import Trial
from ..variation import Variation
from .missing_set_up import MissingSetUp
from .mocks import UNTOLD
from .placeholders import has_placeholders
from .privates import CALLS_PRIVATE, Privates
from .probing import Prober, without_unused_mocks

_TRIALS_BEFORE_PRIVATES = 150
_MUTATORS = {"append", "extend", "add", "update", "pop", "remove", "clear", "sort", "insert", "setdefault"}


def _has_outgrown_a_mock(trial: Trial) -> bool:
    if not any("mock." in step for step in trial.steps):
        return False
    return (
        trial.unfit.endswith(UNTOLD) or isinstance(trial.error, StopIteration) or "Mock" in str(trial.error)
    )


class StandIns:
    def __init__(self, runner: Runner, variation: Variation) -> None:
        self._runner, self._variation, self._arguments = runner, variation, variation.arguments
        self._missing = MissingSetUp(runner, self._arguments)
        self._prober = Prober(runner, variation, self._missing.pressing)
        self._privates = next(extension for extension in runner.extensions if isinstance(extension, Privates))
        self._unreached, self._trials = list(self._privates.all), 0
        self._earlier_trials = 0
        self._finished: set[int] = set()  # lines of runs that ended well
        self._sweep: list[tuple[Operation, Operation | None]] = []
        self._sweeps, self._is_reopened = 0, False
        self._changed = functools.cache(self._changed_parameters)
        # Each client would read all certificates, which takes longer than its calls.
        if "httpx" in sys.modules:
            ssl.create_default_context = functools.cache(ssl.create_default_context)  # type: ignore[assignment]

    def remember(self, memory: dict[str, Any]) -> None:
        """What an earlier job has found out."""
        self._prober.remember(memory)
        self._trials += memory["trials"]
        self._earlier_trials = self._trials

    @property
    def memory(self) -> dict[str, Any]:
        return self._prober.memory | {"trials": self._trials - self._earlier_trials}

    def filled(self, steps: list[str]) -> list[str]:
        if has_placeholders(steps):
            return self._prober.filled(steps)
        return without_unused_mocks(steps)

    def next(self) -> list[str]:
        """Now and then, an earlier case whose stand-ins answer otherwise, or a call that no other leads to."""
        chance, self._is_reopened = self._arguments.chance, False
        if chance(0.4 if self._prober.is_fruitful else 0.04):
            return self._prober.further()
        if not self._sweep and (not self._sweeps or chance(0.05)):
            self._sweep, self._sweeps = self._unfinished(), self._sweeps + 1
        if self._sweep and chance(0.6 if self._sweeps == 1 else 0.3):
            return self._variation.calling(*self._sweep.pop(), probing=True)
        return []

    def _unfinished(self) -> list[tuple[Operation, Operation | None]]:
        """Each call, or object and use of it, behind which there are lines that no run has got through."""
        operations, reader = self._runner.operations, self._arguments.reader
        calls: list[tuple[Operation, Operation | None]] = [(root, None) for root in operations.roots]
        calls += [(it, use) for it in operations.roots if it.builds for use in operations.members(it.builds)]
        for private in self._unreached:
            if self._trials >= (0 if private.is_hook else _TRIALS_BEFORE_PRIVATES):
                use = self._privates.operation(private)
                maker = operations.constructor(private.owner) if private.owner else None
                if maker:
                    calls.append((maker, use))
                elif not private.owner:
                    calls.append((use, None))
        missing = self._variation.open_lines - self._finished
        found = [it for it in calls if missing & reader.constants((it[1] or it[0]).function).lines]
        return self._arguments.random.sample(found, len(found))

    def remedies(self, trial: Trial) -> list[list[str]]:
        """Other cases to try. This must be asked before the next trial."""
        if _has_outgrown_a_mock(trial) and not self._is_reopened and self._arguments.chance(0.6):
            self._is_reopened = True  # once, or a mock that cannot be filled would go round for ever
            return [self._prober.reopened(trial.steps)]
        if more := self._missing.pressing(trial.steps, trial):
            return [more]
        if trial.entry_point:  # an invocation is too slow for guesses
            return []
        if named := list(self._with_named_arguments(trial)):
            trial.unfit = trial.unfit or "it would not see the change to its argument"
        return named or self._missing.worthwhile(trial)

    def learn(self, trial: Trial) -> None:
        """Note which functions are reached, and which classes get built, fail to, or reach outside."""
        self._trials += 1
        self._missing.forced.note(trial)
        if not (
            trial.stopped or trial.unfit or (trial.error and not is_behaviour(trial, self._runner.subject))
        ):
            self._finished |= (lines := lines_of(trial.arcs))
            if not CALLS_PRIVATE.search("".join(trial.steps)):
                self._unreached = [it for it in self._unreached if lines.isdisjoint(it.unit.lines)]
        objects = self._arguments.objects
        objects.built.update(type(value) for call in trial.calls for value in call.values)
        if trial.stopped and trial.stopped != "time":
            objects.reaching_out.update(place.owner for place in self._runner.guard.stack if place.owner)
        if trial.error:
            frames = [frame for frame, _ in traceback.walk_tb(trial.error.__traceback__)]
            building = (it for it in frames if it.f_code.co_name in ("__init__", "__post_init__"))
            objects.failures.update({type(frame.f_locals.get("self")) for frame in building})

    def _with_named_arguments(self, trial: Trial) -> Iterator[list[str]]:
        """What the last call may change in place gets a name, so that the change is asserted."""
        if trial.error or trial.stopped or not trial.calls or trial.calls[-1].step != len(trial.steps) - 1:
            return
        operation = trial.calls[-1].operation
        if not (changed := self._changed(operation.function)):
            return
        tree, made = ast.parse(trial.steps[-1]), []
        calls = (it for it in ast.walk(tree) if isinstance(it, ast.Call))
        call = next((it for it in calls if ast.unparse(it.func).rpartition(".")[2] == operation.name), None)
        given = dict(zip((it.name for it in operation.parameters), call.args)) if call else {}
        given.update({it.arg: it.value for it in call.keywords if it.arg} if call else {})
        for name, node in given.items():
            is_free = name not in {
                *self._runner.subject.values,
                *trial.variables,
                *self._runner.fixtures.names,
            }
            if name in changed and is_free and isinstance(node, (ast.List, ast.Dict, ast.Set, ast.Call)):
                made.append(f"{name} = {ast.unparse(node)}")
                replace_in_place(node, name)
        if made:
            yield [*trial.steps[:-1], *made, ast.unparse(tree)]

    def _changed_parameters(self, function: Any) -> set[str]:
        unit = self._runner.subject.unit_at(function.__code__.co_firstlineno)
        places: list[ast.AST] = []
        for node in ast.walk(unit.node) if unit else ():
            if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
                places.append(node.value)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                places.append(node.value.func)
            elif isinstance(node, ast.Attribute) and node.attr in _MUTATORS:
                places.append(node.value)
        return {part.id for place in places for part in ast.walk(place) if isinstance(part, ast.Name)}
