"""The search through doors: the plainest call of each, then one change at a time to those that got somewhere.

A request takes as long as a thousand plain calls, so nothing is tried twice, and little is left to chance.
"""

from __future__ import annotations

import ast
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from random import Random
from typing import TYPE_CHECKING, Any

from .doors import Door, Framework

if TYPE_CHECKING:
    from ..execution import Runner, Trial

_MOST_STEPS, _MOST_HINTS, _MOST_MIXED = 8, 12, 60


@dataclass
class Visit:
    door: int
    before: list[str]
    given: dict[str, str]
    hints: list[list[str]] = field(
        default_factory=list
    )  # fields, each with a value that the code compared it to
    rank: int = 0  # 0 if it reached new lines, 1 if it got further in another way, 2 if it was turned away
    writes: bool = False  # it succeeded, and may have left something for the next one


class Visits:
    """`memory` is JSON, and carries the search from one job to the next."""

    def __init__(
        self, runner: Runner, random: Random, memory: dict[str, Any], is_open: Callable[[Door], bool]
    ) -> None:
        self._runner, self._random, self._is_open = runner, random, is_open
        self._doors: list[tuple[Framework, Door]] = [
            (it, door) for it in runner.frameworks for door in it.doors
        ]
        self._tried = set(memory.get("tried", ()))
        self._kept = [Visit(**it) for it in memory.get("kept", ()) if it["door"] < len(self._doors)]
        self._fresh: list[Visit] = []
        self._queues: list[deque[Iterator[Visit]]] = [deque(), deque(), deque()]
        for visit in random.sample(self._kept, len(self._kept)):
            self._queues[visit.rank].append(self._neighbours(visit))
        self._current: Visit | None = None

    @property
    def memory(self) -> dict[str, Any]:
        """What this job has added."""
        return {"tried": sorted(self._tried), "kept": list(map(asdict, self._fresh))}

    def cases(self) -> Iterator[list[str]]:
        """Call `keep` for each that gets somewhere, before asking for the next."""
        for visits in (
            self._openings(),
            self._turned_away(),
            self._sequels(within=True),
            self._in_turn(1),
            self._sequels(within=False),
            self._in_turn(),
            self._mixed(),
            self._in_turn(),
        ):
            for visit in visits:
                steps = self._steps(visit)
                key = zlib.crc32(repr(steps).encode())
                if key not in self._tried and len(steps) <= _MOST_STEPS + 2:
                    self._tried.add(key)
                    self._current = visit
                    yield steps

    def keep(self, trial: Trial, compared: list[tuple[int, Any, Any]], rank: int) -> None:
        visit = self._current
        if visit and trial.door is self._doors[visit.door][1]:
            framework = self._doors[visit.door][0]
            code = getattr(trial.value, framework.outcome, None)
            writes = code in (0, *range(200, 400)) and any(
                not it.startswith(("says", "reports")) for it in trial.deeds
            )
            writes |= code in (200, 201) and self._doors[visit.door][1].verb in ("post", "put")
            kept = Visit(visit.door, trial.steps[:-1], visit.given, _hints(visit, compared), rank, writes)
            self._kept.append(kept)
            self._fresh.append(kept)
            self._queues[rank].append(self._neighbours(kept))

    def _steps(self, visit: Visit) -> list[str]:
        framework, door = self._doors[visit.door]
        return self._runner.completed([*visit.before, framework.step(door, visit.given)])

    def _plainest(self, number: int, before: list[str]) -> Visit:
        return Visit(number, before, _usual(self._doors[number][1]))

    def _openings(self) -> Iterator[Visit]:
        for number in self._random.sample(range(len(self._doors)), len(self._doors)):
            framework, door = self._doors[number]
            for before in framework.preparations(door):
                yield self._plainest(number, before)

    def _turned_away(self) -> Iterator[Visit]:
        """For a door that no opening has got through."""
        through = {it.door for it in self._kept if it.rank < 2}
        for visit in [it for it in self._kept if it.door not in through]:
            yield from self._neighbours(visit)

    def _sequels(self, *, within: bool) -> Iterator[Visit]:
        """Each door after one that writes, in case what it reads can be made in no other way."""
        for number, (framework, door) in enumerate(self._doors):
            writers = {
                it.door: it
                for it in reversed(self._kept)
                if it.writes and self._doors[it.door][0] is framework
            }
            for writer in writers.values() if self._is_open(door) else ():
                yield self._plainest(number, self._steps(writer))
            for other in framework.others[:12] if not within and self._is_open(door) else ():
                if other.verb not in ("get", "delete"):
                    for before in framework.preparations(door)[:3]:
                        yield self._plainest(number, [*before, framework.step(other, _usual(other))])

    def _in_turn(self, ranks: int = 3) -> Iterator[Visit]:
        while queue := next(filter(None, self._queues[:ranks]), None):
            if visit := next(neighbours := queue.popleft(), None):
                queue.append(neighbours)
                yield visit

    def _neighbours(self, visit: Visit) -> Iterator[Visit]:
        framework, door = self._doors[visit.door]
        is_first = not any(
            it.door == visit.door for it in self._kept[: self._kept.index(visit)] if it.before == visit.before
        )
        for neighbour in self._changes(visit, framework, door):
            if not (is_first or self._is_open(door)):
                return
            yield neighbour

    def _changes(self, visit: Visit, framework: Framework, door: Door) -> Iterator[Visit]:
        """The likeliest first."""
        given, base = visit.given, Visit(visit.door, visit.before, visit.given)

        def with_value(name: str, value: str) -> Visit:
            return replace(base, given=given | {name: value})

        others = (*framework.alternatives(door, visit.before), *self._runner.recipes.varied(visit.before))
        if visit.rank == 2:  # it may take another user to get in
            yield from (replace(base, before=before) for before in others)
        yield from (with_value(it.name, it.values[0]) for it in door.fields if it.name not in given)
        yield from (with_value(name, value) for name, value in visit.hints)
        yield from (with_value(it.name, it.values[-1]) for it in door.fields)
        yield from (replace(base, before=before) for before in others)
        if visit.writes:
            yield replace(base, before=self._steps(visit))
        for name in (it.name for it in door.fields if it.name in given and it.place != "path"):
            yield replace(base, given={key: it for key, it in given.items() if key != name})
        for index in range(1, max((len(it.values) for it in door.fields), default=0)):
            yield from (with_value(it.name, it.values[index]) for it in door.fields if index < len(it.values))

    def _mixed(self) -> Iterator[Visit]:
        """Two visits of a door in one, for what needs both of their changes."""
        for _ in range(_MOST_MIXED):
            if not (visits := [it for it in self._kept if self._is_open(self._doors[it.door][1])]):
                return
            first = self._random.choice(visits)
            second = self._random.choice([it for it in visits if it.door == first.door])
            given = first.given | {key: it for key, it in second.given.items() if self._random.random() < 0.6}
            for it in self._doors[first.door][1].fields:
                if self._random.random() < 0.2:
                    given[it.name] = self._random.choice(it.values)
            yield Visit(first.door, self._random.choice([first, second]).before, given)


def _usual(door: Door) -> dict[str, str]:
    return {it.name: it.values[0] for it in door.fields if it.usual}


def _hints(visit: Visit, compared: list[tuple[int, Any, Any]]) -> list[list[str]]:
    """Where a field's value met another in a comparison, that one and its neighbours."""
    found: dict[tuple[str, str], None] = {}
    for name, source in visit.given.items():
        with suppress(ValueError, SyntaxError):  # it is no constant
            value = ast.literal_eval(source)
            for _, left, right in compared:
                for have, want in ((left, right), (right, left)):
                    found.update({(name, repr(it)): None for it in _wanted(value, have, want) if it != value})
    return [list(it) for it in found][:_MOST_HINTS]


def _wanted(value: Any, have: Any, want: Any) -> list[Any]:
    if type(have) not in (str, int, float):
        return []
    if type(want) in (list, tuple, set, frozenset, dict) and str(have) == str(value):
        return [type(value)(it) for it in sorted(want, key=repr) if type(it) is type(have)][:5]
    if type(want) is str and isinstance(value, str) and str(have).lower() == value.lower():
        return [want] if len(want) < 40 else []
    if type(want) not in (int, float) or abs(want) > 1e9:
        return []
    if str(have) in (str(value), f"{value}.0") and type(value) in (str, int, float):
        return [type(value)(it) for it in (want, want + 1, want - 1)]
    if isinstance(value, str) and have == len(value) and 0 < want < 300:
        return ["x" * int(length) for length in (want, want + 1, want - 1)]
    return []
