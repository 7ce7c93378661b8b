"""An invocation is one request or command line for an entry point. Its neighbours differ from it in one thing."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .entry_points import EntryPoint, Framework

NEW_LINES, GOT_IN, TURNED_AWAY = range(3)
_MOST_HINTS, _LONGEST_HINT, _LONGEST_TEXT = 12, 40, 300


@dataclass
class Invocation:
    entry_point: int
    before: list[str]
    given: dict[str, str]  # the source of each field's value
    rank: int = NEW_LINES
    lines: list[int] = field(default_factory=list)
    writes: bool = False  # it succeeded, and may have left something for the next one

    def with_value(self, name: str, value: str) -> Invocation:
        """A row that only the old value named is no longer made."""
        given, row = self.given | {name: value}, self.given.get(name, "").partition(".")[0]
        others = [it for it in self.before if not it.startswith(f"{row} = ")]
        is_needed = not row.isidentifier() or re.search(rf"\b{row}\b", " ".join([*others, *given.values()]))
        return Invocation(self.entry_point, self.before if is_needed else others, given)


def usual(entry_point: EntryPoint) -> dict[str, str]:
    return {it.name: it.values[0] for it in entry_point.fields if it.usual}


def after(writer: Invocation, steps: list[str], number: int, entry_point: EntryPoint) -> Invocation:
    """The plainest invocation that asks for what the writer has left."""
    given = usual(entry_point)
    for it in entry_point.fields:
        if it.name in writer.given and it.place == "path":
            given[it.name] = writer.given[it.name]
    return Invocation(number, steps, given)


def neighbours(invocation: Invocation, framework: Framework, entry_point: EntryPoint) -> Iterator[Invocation]:
    """The likeliest first."""
    given, base = invocation.given, Invocation(invocation.entry_point, invocation.before, invocation.given)
    settings = [
        *framework.runner.recipes.varied(invocation.before),
        *framework.alternatives(entry_point, invocation.before),
    ]
    elsewhere = [replace(base, before=before) for before in settings]
    if invocation.rank == TURNED_AWAY:  # it may take another user to get in
        yield from sorted(
            elsewhere, key=lambda it: not re.search(r"(staff|admin|superuser)=True", str(it.before))
        )
    added = [it for it in entry_point.fields if it.name not in given]
    emptied = [it for it in entry_point.fields if it.name in given]
    yield from _alternating(
        [base.with_value(it.name, it.values[0]) for it in added],
        [base.with_value(it.name, it.values[-1]) for it in emptied],
        elsewhere,
        [base.with_value(it.name, it.values[1]) for it in emptied if it.is_varied_early and it.values[1:]],
    )
    if invocation.writes:
        yield replace(base, before=[*invocation.before, framework.step(entry_point, given)])
    for name in (it.name for it in emptied if it.place != "path"):
        yield replace(base, given={key: it for key, it in given.items() if key != name})
    yield from _alternating(
        *([base.with_value(it.name, value) for value in it.values] for it in entry_point.fields)
    )


def _alternating(*kinds: list[Invocation]) -> Iterator[Invocation]:
    for index in range(max(map(len, kinds), default=0)):
        yield from (kind[index] for kind in kinds if index < len(kind))


def hints(given: dict[str, str], compared: list[tuple[int, Any, Any]]) -> list[tuple[str, str]]:
    """Where a field's value met another in a comparison, that one and its neighbours."""
    found: dict[tuple[str, str], None] = {}
    for name, source in given.items():
        with suppress(ValueError, SyntaxError):  # it is no constant
            value = ast.literal_eval(source)
            for _, left, right in compared:
                for have, want in ((left, right), (right, left)):
                    found.update({(name, repr(it)): None for it in _wanted(value, have, want) if it != value})
    return list(found)[:_MOST_HINTS]


def _texts(value: str, have: str, want: str) -> list[str]:
    """The code may have taken a part of the value, or have put something around it."""
    if len(want) >= _LONGEST_HINT:
        return []
    if have.lower() == value.lower():
        return [want]
    if have and have in value.split():
        return [value.replace(have, want)]
    start, found, end = have.partition(value) if len(value) > 3 else ("", "", "")
    return [want.removeprefix(start).removesuffix(end)] if found and want.startswith(start) else []


def _wanted(value: Any, have: Any, want: Any) -> list[Any]:
    if type(have) not in (str, int, float):
        return []
    if type(want) in (list, tuple, set, frozenset, dict):
        members = [it for it in sorted(want, key=repr) if type(it) is type(have)][:5]
        if isinstance(value, str) and isinstance(have, str):
            return [text for it in members for text in _texts(value, have, it)]
        return [type(value)(it) for it in members] if str(have) == str(value) else []
    if type(want) is str and isinstance(value, str):
        return _texts(value, str(have), want)
    if type(want) not in (int, float) or abs(want) > 1e9:
        return []
    if str(have) in (str(value), f"{value}.0") and type(value) in (str, int, float):
        return [type(value)(it) for it in (want, want + 1, want - 1)]
    if isinstance(value, str) and have == len(value) and 0 < want < _LONGEST_TEXT:
        return ["x" * int(length) for length in (want, want + 1, want - 1)]
    return []
