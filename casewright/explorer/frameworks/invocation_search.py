"""The search over entry points: the plainest invocation of each, then one change at a time to those that got somewhere.

A request takes as long as a thousand plain calls, so nothing is tried twice, and little is left to chance.
"""

from __future__ import annotations

import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain
from random import Random
from typing import TYPE_CHECKING, Any

from ..mutation.tracing import lines_of
from . import invocations
from .entry_points import EntryPoint, Framework
from .invocations import GOT_IN, NEW_LINES, TURNED_AWAY, Invocation

if TYPE_CHECKING:
    from ..judge import Judge
    from ..trial import Trial

_MOST_STEPS, _MOST_MIXED, _MOST_OTHERS = 10, 60, 12
_FIRST_PREPARATIONS = 4
# How long the changes of an invocation wait for their turn, counted in changes of others.
_PER_RANK, _PER_CHANGE, _FAR_FROM_NEW_LINES, _NO_NEW_LINES = 4, 7, 10, 40
_SOON, _LATER, _LAST = 16, 39, 120


@dataclass
class _Pending:
    invocation: Invocation
    rest: Iterator[Invocation]
    is_shared: bool  # every worker has it, and takes a part
    taken: int = 0


class InvocationSearch:
    """`memory` is JSON, and carries the search from one job to the next. `covered` and `killed` are the search's."""

    def __init__(
        self, judge: Judge, random: Random, memory: dict[str, Any], covered: set[int], killed: set[int]
    ) -> None:
        self._judge, self._runner, self._random = judge, judge.runner, random
        self._covered, self._killed = covered, killed
        self._entry_points: list[tuple[Framework, EntryPoint]] = [
            (it, entry_point) for it in self._runner.frameworks for entry_point in it.entry_points
        ]
        self._own = [self._lines_in(entry_point.functions) for _, entry_point in self._entry_points]
        self._reach = [self._lines_in(entry_point.reach) for _, entry_point in self._entry_points]
        self._worker, self._workers = memory.get("share", (0, 1))
        self._tried, self._features = set(memory.get("tried", ())), set(memory.get("features", ()))
        self._kept = [
            Invocation(**it) for it in memory.get("kept", ()) if it["entry_point"] < len(self._entry_points)
        ]
        self._inherited = len(self._kept)
        self._pending = [self._changes_of(invocation, is_shared=True) for invocation in self._kept]
        self._hinted: deque[Invocation] = deque()
        self._hints: set[tuple[int, str, str]] = set()
        named = self._runner.subject.values.items()  # a key that the code compares with must not be copied
        self._constants = {repr(it): name for name, it in named if name.isupper() and type(it) is str}
        self._current: Invocation | None = None
        self._is_early = True
        self._opens_in_step = (
            len(self._entry_points) < self._workers
        )  # all workers then open every entry point
        covered.update(memory.get("arcs", ()))

    @property
    def memory(self) -> dict[str, Any]:
        return {
            "tried": sorted(self._tried),
            "features": sorted(self._features),
            "arcs": sorted(self._covered) if self._entry_points else [],
            "kept": list(map(asdict, self._kept[self._inherited :])),
        }

    def cases(self) -> Iterator[list[str]]:
        """Call `note` with the trial of each, before asking for the next."""
        for invocation in self._with_hints(self._stages()):
            steps = self._steps(invocation)
            if (key := _digest(steps)) not in self._tried and len(steps) <= _MOST_STEPS:
                self._tried.add(key)
                self._current = invocation
                yield steps
        self._current = None

    def _stages(self) -> Iterator[Invocation]:
        yield from self._openings(at_once=True)
        self._opens_in_step = False
        yield from self._in_turn(_SOON)
        yield from self._sequels()
        yield from self._openings(at_once=False)
        yield from self._in_turn(_LATER)
        self._is_early = False
        yield from self._sequels()
        yield from self._after_other_entry_points()
        yield from self._in_turn(_LAST)
        yield from self._mixed()
        yield from self._in_turn(_LAST)

    def is_new(self, features: Iterable[Any]) -> bool:
        """Whether no invocation has shown all of this. From now on, one has."""
        known = len(self._features)
        self._features.update(map(_digest, features))
        return len(self._features) > known

    @property
    def hopes_for_lines(self) -> bool:
        return self._is_early and not self._missing().isdisjoint(chain(*self._reach))

    @property
    def changed_fields(self) -> int:
        """In how many the invocation under way differs from the plainest."""
        return self._changed_fields(self._current) if self._current else 0

    def _changed_fields(self, invocation: Invocation) -> int:
        given, usual = invocation.given, invocations.usual(self._entry_points[invocation.entry_point][1])
        return sum(given.get(name) != usual.get(name) for name in {*given, *usual})

    def note(self, trial: Trial, compared: list[tuple[int, Any, Any]], *, is_kept: bool) -> None:
        """Before its arcs count as covered."""
        invocation = self._current
        if not invocation or trial.entry_point is not self._entry_points[invocation.entry_point][1]:
            return
        framework, entry_point = self._entry_points[invocation.entry_point]
        invocation = replace(invocation, before=trial.steps[:-1])
        for name, value in invocations.hints(invocation.given, compared):
            if (hint := (invocation.entry_point, name, value)) not in self._hints and len(
                self._hints
            ) < _LAST:
                self._hints.add(hint)
                self._hinted.append(invocation.with_value(name, self._constants.get(value, value)))
        if not is_kept:
            return
        lines = lines_of(trial.arcs)
        succeeded = not trial.unfit and framework.succeeded(trial)
        entered = bool(lines & self._own[invocation.entry_point])
        invocation.rank = GOT_IN if entered or succeeded else TURNED_AWAY
        if entered and lines & self._missing():
            invocation.rank = NEW_LINES
        has_deeds = any(not it.startswith(("says", "reports")) for it in trial.deeds)
        invocation.writes = (succeeded and entry_point.verb in ("post", "put")) or has_deeds
        invocation.lines = sorted(lines)
        self._kept.append(invocation)
        self._pending.append(self._changes_of(invocation, is_shared=self._opens_in_step))

    def _lines_in(self, functions: list[Any]) -> set[int]:
        subject = self._runner.subject
        codes = (it.__code__ for it in functions if it.__code__.co_filename == subject.filename)
        units = filter(None, (subject.unit_at(code.co_firstlineno) for code in codes))
        return {line for unit in units for line in unit.lines} & self._judge.statements

    def _missing(self) -> set[int]:
        return self._judge.statements - lines_of(self._covered)

    def _is_open(self, number: int) -> bool:
        """Whether some of the code behind the entry point has not run, or has a mutant that lives."""
        lines = self._reach[number]
        return bool(lines & self._missing()) or not self._killed.issuperset(self._judge.mutants_on(lines))

    def _got_in(self, number: int) -> bool:
        return any(it.entry_point == number and it.rank != TURNED_AWAY for it in self._kept)

    def _is_mine(self, number: int) -> bool:
        return bool(number % self._workers == self._worker)

    def _steps(self, invocation: Invocation) -> list[str]:
        framework, entry_point = self._entry_points[invocation.entry_point]
        return self._runner.completed([*invocation.before, framework.step(entry_point, invocation.given)])

    def _changes_of(self, invocation: Invocation, *, is_shared: bool) -> _Pending:
        return _Pending(
            invocation,
            invocations.neighbours(invocation, *self._entry_points[invocation.entry_point]),
            is_shared,
        )

    def _with_hints(self, invocations: Iterator[Invocation]) -> Iterator[Invocation]:
        for invocation in invocations:
            yield invocation
            while self._hinted:
                yield self._hinted.popleft()

    def _openings(self, *, at_once: bool) -> Iterator[Invocation]:
        """Further ways to log in can wait, once one has worked."""
        for number, (framework, entry_point) in enumerate(self._entry_points):
            if not (self._is_mine(number) or self._opens_in_step):
                continue
            openings = [
                Invocation(number, it, invocations.usual(entry_point))
                for it in framework.preparations(entry_point)
            ]
            for index, invocation in enumerate(openings):
                is_urgent = index < _FIRST_PREPARATIONS or not self._got_in(number)
                if is_urgent if at_once else self._reach[number] & self._missing():
                    yield invocation
            if at_once and not self._got_in(number):  # though it showed nothing new, its user can be varied
                for invocation in sorted(openings[:_FIRST_PREPARATIONS], key=lambda it: len(it.before))[-1:]:
                    invocation = replace(invocation, before=self._steps(invocation)[:-1], rank=TURNED_AWAY)
                    self._pending.append(self._changes_of(invocation, is_shared=False))

    def _in_turn(self, longest_wait: int) -> Iterator[Invocation]:
        """Changes to the invocations that came nearest to lines that have not run, before those of the others."""
        while self._pending:
            missing, reached = self._missing(), lines_of(self._covered) & self._judge.statements
            edge = {max((it for it in reached if it < line), default=0) for line in missing}
            waits = [self._wait(it, missing, edge) for it in self._pending]
            if min(waits) > longest_wait:
                return
            index = waits.index(min(waits))
            pending = self._pending[index]
            pending.taken += 1
            number, invocation = pending.invocation.entry_point, next(pending.rest, None)
            is_first = pending.invocation is self._best_of(number)
            if invocation is None or not (is_first or self._is_open(number) or not self._got_in(number)):
                del self._pending[index]
            elif not pending.is_shared or self._is_mine(_digest([invocation.before, invocation.given])):
                yield invocation

    def _wait(self, pending: _Pending, missing: set[int], edge: set[int]) -> int:
        invocation, wait = pending.invocation, pending.taken + _PER_RANK * pending.invocation.rank
        wait += _PER_CHANGE * self._changed_fields(invocation)  # or one change would be piled on another
        if not self._got_in(invocation.entry_point):
            return wait if len(invocation.before) > 1 else wait + _FAR_FROM_NEW_LINES
        if not self._reach[invocation.entry_point] & missing:
            return wait + _NO_NEW_LINES
        return wait if edge.intersection(invocation.lines) else wait + _FAR_FROM_NEW_LINES

    def _best_of(self, number: int) -> Invocation | None:
        """Its changes are all tried, since a view may owe its answers to code outside the module."""
        invocations = (it for it in self._kept if it.entry_point == number)
        return min(invocations, key=lambda it: (not it.writes, it.rank), default=None)

    def _sequels(self) -> Iterator[Invocation]:
        """Each entry point after one that writes, in case what it reads can be made in no other way."""
        for number, (framework, entry_point) in enumerate(self._entry_points):
            writers: dict[tuple[int, int], Invocation] = {}
            for it in self._kept:
                if it.writes and self._entry_points[it.entry_point][0] is framework:
                    writers.setdefault((it.entry_point, len(it.before)), it)
            for writer in list(writers.values())[:_MOST_OTHERS]:
                if self._is_open(number):
                    yield invocations.after(writer, self._steps(writer), number, entry_point)

    def _after_other_entry_points(self) -> Iterator[Invocation]:
        for number, (framework, entry_point) in enumerate(self._entry_points):
            writers = [it for it in framework.others if it.verb not in ("get", "delete")]
            for other in writers[:_MOST_OTHERS]:
                step = framework.step(other, invocations.usual(other))
                for before in framework.preparations(entry_point)[:_FIRST_PREPARATIONS]:
                    if self._is_mine(number) and self._reach[number] & self._missing():
                        yield Invocation(number, [*before, step], invocations.usual(entry_point))

    def _mixed(self) -> Iterator[Invocation]:
        """Two invocations of an entry point in one, for what needs both of their changes."""
        for _ in range(_MOST_MIXED):
            if not (invocations := [it for it in self._kept if self._is_open(it.entry_point)]):
                return
            first = self._random.choice(invocations)
            second = self._random.choice([it for it in invocations if it.entry_point == first.entry_point])
            given = first.given | {key: it for key, it in second.given.items() if self._random.random() < 0.6}
            for it in self._entry_points[first.entry_point][1].fields:
                if self._random.random() < 0.2:
                    given[it.name] = self._random.choice(it.values)
            yield Invocation(first.entry_point, self._random.choice([first, second]).before, given)


def _digest(thing: Any) -> int:
    return zlib.crc32(repr(thing).encode())
