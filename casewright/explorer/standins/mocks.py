"""The calls that the code has made to a case's mocks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..calls import Call
from ..extensions import Extension
from ..literals import is_mock, literal
from ..mutation.tracing import lines_of
from ..subject import source_of
from ..type_hints import conforms
from .imports import classes_in, imported, name_annotated_classes
from .privates import CALLS_PRIVATE

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

UNTOLD = "was not told what to return"
_MOST_CALLS = 6
_MOST_FACTS = 8
_TESTS_A_TYPE = re.compile(r"\b(isinstance|type|hasattr|callable)\(|\bexcept\b|\bis (not )?None\b")
_STANDS_IN = re.compile(r"\w*mock\.|\w\.answer\(|monkeypatch\.|SimpleNamespace\(")


def has_stand_ins(steps: list[str]) -> bool:
    return any(_STANDS_IN.search(step) or CALLS_PRIVATE.search(step) for step in steps)


def _has_impostor(call: Call) -> bool:
    for parameter in call.operation.parameters:
        value = call.arguments.get(parameter.name, parameter.default)
        is_plain = parameter.kind in (parameter.kind.VAR_POSITIONAL, parameter.kind.VAR_KEYWORD)
        is_checked = not is_plain and value is not parameter.default and any(classes_in(parameter.hint))
        # An operator is there to be given anything.
        if is_checked and parameter.name != "other" and not conforms(value, parameter.hint):
            return True
    return False


def _deeds(place: str, set_up: str) -> list[str]:
    """Words for a test's name."""
    called, start = place.rpartition(".")[2].removeprefix("fake_"), re.escape(place)
    if called == "return_value" or "mock_open" in set_up:
        return []
    if re.search(rf"{start}\.side_effect = [\w.]+\(", set_up):
        return [f"when {called} fails"]
    if given := re.search(rf"{start}\.return_value = b?'?([A-Za-z]+)[ '\n]", f"{set_up}\n"):
        return [f"when {called} gives {given[1].lower()}"] if given[1] not in ("hello", called) else []
    return [] if f"{place}." in set_up else [f"calls {called}"]


class Mocks(Extension):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.mock = imported(self.subject, "from unittest import mock")
        self.subject.add_import("from types import SimpleNamespace")
        name_annotated_classes(self.subject, runner.operations)
        lines = enumerate(source_of(self.subject.module).split("\n"), 1)
        self._type_tests = {number for number, line in lines if _TESTS_A_TYPE.search(line)}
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
        if not trial.error and self._contradicts_annotation(trial):
            trial.unfit = "an argument is not of the type that its annotation names"
        if any(value is self.subject.values[self.mock] for call in trial.calls for value in call.values):
            trial.unfit = "it passes the mock module for a mock"
        for name, value in trial.variables.items():
            if is_mock(value) and f"{self.mock}." in (set_up := trial.steps[trial.born[name]]):
                found += self._calls(name, value, set_up, known, trial)
        return found

    def _contradicts_annotation(self, trial: Trial) -> bool:
        """A plain value of another type is let through only to code that asks what it was given."""
        if not any(call.ill_typed for call in trial.calls):
            return False
        return any(map(_has_impostor, trial.calls)) or not self._type_tests & lines_of(trial.arcs)

    def _calls(self, name: str, mock: Any, set_up: str, known: dict[int, str], trial: Trial) -> Iterator[str]:
        by_place: dict[str, list[Any]] = {}
        for path, arguments, keywords in mock.mock_calls:
            place = f"{name}.{path}".replace("()", ".return_value").replace("..", ".").rstrip(".")
            by_place.setdefault(place, []).append((arguments, keywords))
        for place, calls in by_place.items():
            method = place.rpartition(".")[2]
            if method in self._looked_at and f"{place}." not in set_up and "mock_open" not in set_up:
                trial.unfit = f"{place} {UNTOLD}"
            if method.startswith("__"):
                continue
            trial.deeds += [it for it in _deeds(place, set_up) if it not in trial.deeds]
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
        # That a mock was not called says nothing if the code was never given it.
        mentions = sum(bool(re.search(rf"\b{name}\b", step)) for step in trial.steps)
        if not by_place and (mentions > 1 or "patch" in set_up):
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
