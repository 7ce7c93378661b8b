"""The stand-ins' part in the search."""

from __future__ import annotations

import ast
import functools
import ssl
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from ..arguments import Arguments
from ..execution import Runner, Trial
from .holes import has_holes
from .needs import Needs
from .probing import Prober

_MUTATORS = {"append", "extend", "add", "update", "pop", "remove", "clear", "sort", "insert", "setdefault"}


class StandIns:
    def __init__(self, runner: Runner, arguments: Arguments) -> None:
        self._runner, self._arguments = runner, arguments
        self._needs = Needs(runner, arguments)
        self._prober = Prober(runner, arguments, self._needs.pressing)
        self._changed = functools.cache(self._changed_parameters)
        # Each client would read all certificates, which takes longer than its calls.
        if "httpx" in sys.modules:
            ssl.create_default_context = functools.cache(ssl.create_default_context)  # type: ignore[assignment]

    def filled(self, steps: list[str]) -> list[str]:
        return self._prober.filled(steps) if has_holes(steps) else steps

    def next(self) -> list[str]:
        """Now and then, an earlier case whose stand-ins answer otherwise."""
        return (
            self._prober.further()
            if self._arguments.chance(0.4 if self._prober.is_fruitful else 0.04)
            else []
        )

    def remedies(self, trial: Trial) -> list[list[str]]:
        """Other cases to try. This must be asked before the next trial."""
        self._learn(trial)
        if more := self._needs.pressing(trial.steps, trial):
            return [more]
        if trial.door:  # a visit is too slow for guesses
            return []
        return [*self._needs.worthwhile(trial), *self._with_named_arguments(trial)]

    def _learn(self, trial: Trial) -> None:
        """Note which classes get built, which fail to, and which reach outside."""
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
                node.__class__, node.__dict__ = ast.Name, {"id": name, "ctx": ast.Load()}  # type: ignore[assignment]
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
