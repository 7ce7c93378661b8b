"""Filling the holes of a case by running it with probes, and going further from the runs that got somewhere."""

from __future__ import annotations

import ast
import builtins
import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from ..arguments import Arguments, Context
from ..errors import is_behaviour
from ..execution import Runner, Trial
from . import probes, sites, texts
from .holes import DICT, HOLE, LIST, TEXT, has_holes
from .plans import Plan
from .shapes import Run, Shape
from .writing import ROWS, Writer

_MOST_RESTARTS = 8
_MOST_REPAIRS = 3
_MOST_LINES = 4_000
_PROBE = re.compile(r"__probe_\d+__")
_BUILTINS = {
    "isinstance": probes.is_instance,
    "hasattr": probes.has_attribute,
    "getattr": probes.get_attribute,
}


@dataclass
class Attempt:
    steps: list[str]  # with holes
    plan: Plan
    filled: list[str]
    has_failed: bool
    arcs: set[int]
    uses: int = 0


class Prober:
    def __init__(
        self, runner: Runner, arguments: Arguments, needs: Callable[[list[str], Trial], list[str] | None]
    ) -> None:
        """`needs` gives the steps with the set-up that a trial turned out to lack."""
        self._runner, self._arguments, self._needs = runner, arguments, needs
        self._subject, self._random = runner.subject, arguments.random
        self._handlers = sites.Handlers(self._subject)
        self._modules = [vars(module) for module in self._subject.siblings()]
        self._kept: list[Attempt] = []
        self._reached: set[tuple[int, bool]] = set()

    def filled(self, steps: list[str]) -> list[str]:
        attempt = self._attempt(steps, Plan(self._random))
        is_new = self._keep(attempt)
        for _ in range(_MOST_REPAIRS if is_new and attempt.plan.asked else 0):
            if attempt.has_failed:
                attempt = self._attempt(attempt.steps, attempt.plan.varied(has_failed=True))
                self._keep(attempt)
        return attempt.filled

    def further(self) -> list[str]:
        """An earlier case with other answers, or nothing."""
        for _ in range(4 if self._kept else 0):
            parent = min(self._random.choices(self._kept, k=2), key=lambda it: it.uses / len(it.plan.asked))
            parent.uses += 1
            attempt = self._attempt(parent.steps, parent.plan.varied(parent.has_failed))
            is_sound = not (attempt.has_failed or attempt.plan.has_odd_form)
            if self._keep(attempt) or (is_sound and self._arguments.chance(0.3)):
                return attempt.filled
        return []

    @property
    def is_fruitful(self) -> bool:
        """Whether a kept run has answers that have hardly been varied."""
        return any(it.uses < 3 * len(it.plan.asked) for it in self._kept)

    def _keep(self, attempt: Attempt) -> bool:
        reached = {(arc, grade) for arc in attempt.arcs for grade in (True, attempt.has_failed)}
        if reached <= self._reached:
            return False
        self._reached |= reached
        self._kept += [attempt] if attempt.plan.asked else []
        return True

    def _attempt(self, steps: list[str], plan: Plan) -> Attempt:
        for _ in range(_MOST_RESTARTS):
            plan.is_stale, plan.asked = False, {}
            run = Run(plan, self._arguments, self._context(steps), self._handlers, probes.Probe)
            writer = Writer(self._taken(steps), self._arguments.mock)
            shapes: dict[str, Shape] = {}
            probed = self._with_probes(steps, run, writer, shapes)
            with self._watching(run, shapes):
                trial = self._runner.trial(probed, most_lines=_MOST_LINES)
            if not plan.is_stale:
                if not (more := self._needs(steps, trial)):
                    break
                steps = more
        filled = []
        for step in probed[: len(trial.steps)]:
            step = _PROBE.sub(lambda found: writer.argument(shapes[found[0]]), step)
            filled += [*writer.set_up, step]
            writer.set_up = []
        has_failed = bool(trial.stopped or (trial.error and not is_behaviour(trial, self._subject)))
        return Attempt(steps, plan, _without_unused_mocks(filled), has_failed, trial.arcs)

    def _context(self, steps: list[str]) -> Context:
        by_name = self._runner.operations.by_name
        called = [it for name in re.findall(r"\w+", steps[-1]) for it in by_name.get(name, ()) if it.function]
        return Context(self._arguments.reader.constants(called[0].function if called else None))

    def _taken(self, steps: list[str]) -> set[str]:
        assigned = re.findall(r"(?m)^(\w+) = ", "\n".join(steps))
        fixtures = self._runner.fixtures.names
        return {*self._subject.values, *vars(builtins), *fixtures, *assigned, "request", "clock", "result"}

    def _with_probes(self, steps: list[str], run: Run, writer: Writer, shapes: dict[str, Shape]) -> list[str]:
        probed: list[str] = []
        seen: list[str] = []

        def fill(found: re.Match[str]) -> str:
            hole = self._arguments.holes[found[1]]
            path = f"{found[1]}.{seen.count(found[1])}"
            seen.append(found[1])
            if hole.choices:
                return HOLE.sub(fill, run.plan.one_of(f"{path} choice", hole.choices))
            if hole.set_up:
                name = writer.claim(hole.name)
                probed.append(hole.set_up.replace("{it}", name))
                return name
            shapes[name := f"__probe_{len(shapes)}__"] = run.shape_for(hole, path)
            return name

        for step in steps:
            step = HOLE.sub(fill, step) if has_holes([step]) else step
            probed.append(step)
        return probed

    @contextmanager
    def _watching(self, run: Run, shapes: dict[str, Shape]) -> Iterator[None]:
        values = self._subject.values
        given = [(names, name) for names in self._modules for name in _BUILTINS if name not in names]
        for names, name in given:
            names[name] = _BUILTINS[name]
        values.update({name: shape.value() for name, shape in shapes.items()})
        try:
            with pytest.MonkeyPatch.context() as patch:
                _see_through_parsers(patch, run)
                if run.marked:
                    _see_through_files(patch, run)
                yield
        finally:
            for names, name in [*given, *((values, name) for name in shapes)]:
                names.pop(name, None)


def _without_unused_mocks(steps: list[str]) -> list[str]:
    """A mock is left over when the argument that it was has been replaced."""
    kept: list[str] = []
    for step in reversed(steps):
        made = re.match(r"(\w+) = \w*mock\.", step)
        if not made or re.search(rf"\b{made[1]}\b(?!=)", "\n".join(kept)):
            kept.insert(0, ast.unparse(ast.parse(step)))
    return kept


def _behind(text: Any, run: Run) -> Shape | None:
    """The shape that a text or an open file stands for."""
    if isinstance(text, texts.File):
        return text.content
    if type(text) is probes.Probe:
        return None if probes.shape_of(text).source else probes.shape_of(text)
    return run.marked.get(text) if type(text) is str else None


def _see_through_parsers(patch: pytest.MonkeyPatch, run: Run) -> None:
    def parser(real: Callable[..., Any], at: int) -> Callable[..., Any]:
        def parse(*arguments: Any, **keywords: Any) -> Any:
            if shape := _behind(arguments[at], run) if len(arguments) > at else None:
                return texts.decoded(shape).value()
            result = real(*arguments, **keywords)
            return shape.value() if (shape := _behind(result, run)) else result

        return parse

    def rows(lines: Any, *arguments: Any, real: Any = csv.DictReader, **keywords: Any) -> Any:
        if arguments or keywords or not isinstance(lines, texts.File):
            return real(lines, *arguments, **keywords)
        table = texts.decoded(lines.content, LIST)
        table.name = ROWS
        count = table.one_of("length", [2, 1, 0, 3])
        table.items = table.items or [table.part(f"[{at}]", "row", DICT) for at in range(count)]
        for row in table.items:
            row.cell_kind = TEXT
        return iter([row.value() for row in table.items])

    patch.setattr(json, "loads", parser(json.loads, 0))
    patch.setattr(json.JSONDecoder, "decode", parser(json.JSONDecoder.decode, 1))
    patch.setattr(csv, "DictReader", rows)
    with suppress(KeyError, AttributeError):  # JSON is YAML too
        patch.setattr(sys.modules["yaml"], "load", parser(sys.modules["yaml"].load, 0))


def _see_through_files(patch: pytest.MonkeyPatch, run: Run) -> None:
    def opener(real: Callable[..., Any]) -> Callable[..., Any]:
        def opened(*arguments: Any, **keywords: Any) -> Any:
            file = real(*arguments, **keywords)
            if type(file) is io.TextIOWrapper and file.mode in ("r", "rt") and file.seekable():
                start = file.buffer.peek(20)[:20].decode("ascii", "replace")
                if start in run.marked:
                    file.close()
                    return texts.File(run.marked[start])
            return file

        return opened

    patch.setattr(builtins, "open", opener(builtins.open))
    patch.setattr(Path, "open", opener(Path.open))
