"""Filling the placeholders of a case by running it with probes, and going further from the runs that got somewhere."""

from __future__ import annotations

import ast
import builtins
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pytest

from ..errors import is_behaviour
from ..execution import Runner
from ..trial import Trial
from ..typed_values import Context
from ..variation import Variation
from . import probe_parsers, probes, use_sites
from .placeholders import PLACEHOLDER, has_placeholders
from .probe_answers import Plan, promise
from .probe_builtins import BUILTINS
from .shape_source import Writer
from .shapes import Run, Shape

_MOST_RESTARTS = 8
_MOST_REPAIRS = 3
_MOST_LINES = 4_000
_PROBE = re.compile(r"__probe_\d+__")
_MADE = re.compile(r"(\w+) = (\w*mock\.|SimpleNamespace\()")


@dataclass
class Attempt:
    steps: list[str]  # with placeholders
    plan: Plan
    has_failed: bool
    filled: list[str] = field(default_factory=list)
    trial: Trial | None = None  # with probes; an earlier job's attempt has none
    uses: int = 0

    @property
    def worth(self) -> int:
        """How much there is to vary."""
        return 2 + min(len(self.plan.asked), 30)


class Prober:
    def __init__(
        self, runner: Runner, variation: Variation, needs: Callable[[list[str], Trial], list[str] | None]
    ) -> None:
        """`needs` gives the steps with the set-up that a trial turned out to lack."""
        arguments = variation.arguments
        self._runner, self._arguments, self._variation, self._needs = runner, arguments, variation, needs
        self._subject, self._random = runner.subject, arguments.random
        self._handlers = use_sites.Handlers(self._subject)
        self._modules = [vars(module) for module in self._subject.siblings()]
        self._kept: list[Attempt] = []
        self._changed: Counter[str] = Counter()
        self._origins: dict[str, str] = {}  # the placeholder that each variable was last made for
        self._reached: set[tuple[int, bool]] = set()

    def remember(self, memory: dict[str, Any]) -> None:
        self._arguments.placeholders.stored.update(memory["placeholders"])
        for found in memory["attempts"]:
            plan = Plan(self._random, found["answers"])
            plan.asked = dict.fromkeys(plan.answers)
            self._kept.append(Attempt(found["steps"], plan, found["has_failed"]))
            self._reached |= _goals(found["arcs"], found["has_failed"])

    @property
    def memory(self) -> dict[str, Any]:
        """JSON, with which a later job goes on from this one's attempts."""
        attempts = [
            {
                "steps": it.steps,
                "answers": {question: it.plan.answers[question] for question in it.plan.asked},
                "has_failed": it.has_failed,
                "arcs": sorted(it.trial.arcs),
            }
            for it in self._kept
            if it.trial and it.plan.asked
        ]
        return {"placeholders": self._arguments.placeholders.stored if attempts else {}, "attempts": attempts}

    def filled(self, steps: list[str]) -> list[str]:
        attempt = self._attempt(without_unused_mocks(steps), Plan(self._random))
        is_new = self._keep(attempt)
        for _ in range(_MOST_REPAIRS if is_new and attempt.plan.asked else 0):
            if attempt.has_failed and attempt.plan.asked:
                attempt = self._attempt(attempt.steps, attempt.plan.varied(True, self._changed))
                self._keep(attempt)
        return attempt.filled

    def further(self) -> list[str]:
        """An earlier case with other answers or other steps, or nothing."""
        for _ in range(4 if self._kept else 0):
            parent = max(self._random.choices(self._kept, k=3), key=self._promise)
            parent.uses += 1
            if not parent.plan.asked or self._arguments.chance(0.4 if parent.has_failed else 0.2):
                attempt = self._attempt(self._other_steps(parent), Plan(self._random, parent.plan.answers))
                if self._variation.is_odd:
                    continue
            else:
                attempt = self._attempt(parent.steps, parent.plan.varied(parent.has_failed, self._changed))
            is_sound = not (attempt.has_failed or attempt.plan.has_odd_form)
            if self._keep(attempt) or (is_sound and self._arguments.chance(0.3)):
                return attempt.filled
        return []

    def _promise(self, attempt: Attempt) -> float:
        best = max((promise(question, self._changed) for question in attempt.plan.asked), default=0)
        return best + 0.3 / (1 + attempt.uses)

    def _other_steps(self, parent: Attempt) -> list[str]:
        """The placeholders stay open, since the code may now ask other things of them."""
        parent.trial = parent.trial or self._attempt(parent.steps, parent.plan).trial
        trial = replace(parent.trial or Trial(), steps=parent.steps)
        return self._variation.vary(trial, [], trial)

    @property
    def is_fruitful(self) -> bool:
        """Whether a kept run has hardly been varied."""
        return any(it.uses < 3 * it.worth for it in self._kept)

    def _keep(self, attempt: Attempt) -> bool:
        reached = _goals(attempt.trial.arcs if attempt.trial else (), attempt.has_failed)
        if reached <= self._reached:
            return False
        self._reached |= reached
        self._kept += [attempt]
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
            self._correct_key(trial.error, plan)
            if not plan.is_stale:
                if not (more := self._needs(steps, trial)):
                    break
                steps = more
        filled = []
        for step in probed[: len(trial.steps)]:
            step = _PROBE.sub(lambda found: self._written(shapes[found[0]], writer), step)
            filled += [ast.unparse(ast.parse(it)) for it in (*writer.set_up, step)]
            writer.set_up = []
        has_failed = bool(trial.stopped or (trial.error and not is_behaviour(trial, self._subject)))
        return Attempt(steps, plan, has_failed, without_unused_mocks(filled), trial)

    def _written(self, shape: Shape, writer: Writer) -> str:
        source = writer.argument(shape)
        if source.isidentifier():
            self._origins[source] = f"__placeholder_{shape.path.partition('.')[0]}__"
        return source

    def reopened(self, steps: list[str]) -> list[str]:
        """The steps with placeholders in place of their mocks, for when those have been asked something new."""
        for made in filter(None, map(_MADE.match, steps)):
            if placeholder := self._origins.get(name := made[1]):
                use = re.compile(rf"(?<![\w.'\"]){name}(?=[,)\]]|$)")
                steps = [use.sub(placeholder, step) for step in steps if step != made.string]
        return steps

    def _correct_key(self, error: BaseException | None, plan: Plan) -> None:
        """A real dict does not ask a probe anything, so one that it has refused becomes one of its keys."""
        if isinstance(error, KeyError) and error.args and type(error.args[0]) is probes.Probe:
            question = f"{probes.shape_of(error.args[0]).path} form"
            if not plan.answers.get(question) and (keys := use_sites.keys_wanted(error, self._subject)):
                plan.correct(question, repr(self._random.choice(keys)))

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
            placeholder = self._arguments.placeholders[found[1]]
            path = f"{found[1]}.{seen.count(found[1])}"
            seen.append(found[1])
            if placeholder.choices:
                return PLACEHOLDER.sub(fill, run.plan.one_of(f"{path} choice", placeholder.choices))
            if placeholder.set_up:
                name = writer.claim(placeholder.name)
                probed.append(placeholder.set_up.replace("{it}", name))
                return name
            name = f"__probe_{len(shapes)}__"
            shapes[name] = run.shape_for(placeholder, path)
            return name

        for step in steps:
            step = PLACEHOLDER.sub(fill, step) if has_placeholders([step]) else step
            probed.append(step)
        return probed

    @contextmanager
    def _watching(self, run: Run, shapes: dict[str, Shape]) -> Iterator[None]:
        values = self._subject.values
        given = [(names, name) for names in self._modules for name in BUILTINS if name not in names]
        for names, name in given:
            names[name] = BUILTINS[name]
        values.update({name: shape.value() for name, shape in shapes.items()})
        try:
            with pytest.MonkeyPatch.context() as patch:
                probe_parsers.see_through_parsers(patch, run)
                if run.marked:
                    probe_parsers.see_through_files(patch, run)
                yield
        finally:
            for names, name in [*given, *((values, name) for name in shapes)]:
                names.pop(name, None)


def _goals(arcs: Iterable[int], has_failed: bool) -> set[tuple[int, bool]]:
    """An arc counts again when a run that ends well reaches it."""
    return {(arc, grade) for arc in arcs for grade in (True, has_failed)}


def without_unused_mocks(steps: list[str]) -> list[str]:
    """A mock is left over when the argument that it was has been replaced."""
    kept: list[str] = []
    for step in reversed(steps):
        made = _MADE.match(step) if kept else None
        if not made or re.search(rf"\b{made[1]}\b(?!=)", "\n".join(kept)):
            kept.insert(0, step)
    return kept
