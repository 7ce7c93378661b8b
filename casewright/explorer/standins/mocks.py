"""The calls that the code has made to a case's mocks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..calls import Call
from ..hints import conforms
from ..literals import is_mock, literal
from ..scenes import Scene
from .naming import classes_in, imported, name_annotated_classes

if TYPE_CHECKING:
    from ..execution import Runner, Trial

_MOST_CALLS = 6
_MOST_FACTS = 8
_STANDS_IN = re.compile(r"\w*mock\.|\w\.answer\(|monkeypatch\.|SimpleNamespace\(")


def has_stand_ins(steps: list[str]) -> bool:
    return any(map(_STANDS_IN.search, steps))


def _has_impostor(call: Call) -> bool:
    for parameter in call.operation.parameters:
        value = call.arguments.get(parameter.name, parameter.default)
        is_plain = parameter.kind in (parameter.kind.VAR_POSITIONAL, parameter.kind.VAR_KEYWORD)
        is_checked = not is_plain and value is not parameter.default and any(classes_in(parameter.hint))
        # An operator is there to be given anything.
        if is_checked and parameter.name != "other" and not conforms(value, parameter.hint):
            return True
    return False


class Mocks(Scene):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.mock = imported(self.subject, "from unittest import mock")
        self.subject.add_import("from types import SimpleNamespace")
        name_annotated_classes(self.subject, runner.operations)
        nodes = list(ast.walk(self.subject.patcher.tree))
        dropped = [node.value for node in nodes if isinstance(node, ast.Expr)]
        discarded = {node.value if isinstance(node, ast.Await) else node for node in dropped}
        self._looked_at = {
            node.func.attr
            for node in nodes
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node not in discarded
        }

    def is_set_up(self, step: str) -> bool:
        return step.startswith("monkeypatch.")

    def effects(self, trial: Trial, scope: dict[str, Any]) -> Iterable[str]:
        known = {id(value): name for name, value in trial.variables.items()}
        found: list[str] = []
        if not trial.error and any(map(_has_impostor, trial.calls)):
            trial.unfit = "an argument is not of the class that its annotation names"
        for name, value in trial.variables.items():
            if is_mock(value) and f"{self.mock}." in (set_up := trial.steps[trial.born[name]]):
                found += self._calls(name, value, set_up, known, trial)
        return found

    def _calls(self, name: str, mock: Any, set_up: str, known: dict[int, str], trial: Trial) -> Iterator[str]:
        by_place: dict[str, list[Any]] = {}
        for path, arguments, keywords in mock.mock_calls:
            place = f"{name}.{path}".replace("()", ".return_value").replace("..", ".").rstrip(".")
            by_place.setdefault(place, []).append((arguments, keywords))
        for place, calls in by_place.items():
            method = place.rpartition(".")[2]
            if method in self._looked_at and f"{place}." not in set_up and "mock_open" not in set_up:
                trial.unfit = f"{place} was not told what to return"
            if method.startswith("__"):
                continue
            if len(calls) > _MOST_CALLS:
                yield f"assert {place}.call_count == {len(calls)}"
                continue
            facts: list[str] = []
            written = []
            for at, (arguments, keywords) in enumerate(calls):
                where = f"{place}.call_args_list[{at}]" if calls[1:] else f"{place}.call_args"
                written.append(self._call(where, arguments, keywords, known, facts))
            yield f"assert {place}.call_args_list == [{', '.join(written)}]"
            yield from facts
        if not by_place:
            yield f"assert {name}.mock_calls == []"

    def _call(
        self, place: str, arguments: Any, keywords: dict[str, Any], known: dict[int, str], facts: list[str]
    ) -> str:
        def written(where: str, value: Any) -> str:
            if source := literal(value, self.subject) or known.get(id(value)):
                return source
            described = self.runner.observer.assertions(where, value, dict(known))
            facts.extend(islice((it for it in described if "__name__" not in it), _MOST_FACTS))
            return f"{self.mock}.ANY"

        given = [written(f"{place}.args[{at}]", value) for at, value in enumerate(arguments)]
        given += [f"{name}={written(f'{place}.kwargs[{name!r}]', it)}" for name, it in keywords.items()]
        return f"{self.mock}.call({', '.join(given)})"
