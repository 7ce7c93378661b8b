"""Assertions that say what a value is, through its public face only."""

from __future__ import annotations

import ast
import collections.abc as abc
import inspect
import io
import keyword
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import Element

from .literals import is_local, is_mock, is_of, literal
from .subject import Subject, members_of

_VIEWS: list[tuple[tuple[type, ...], list[str]]] = [
    ((re.Pattern,), ["{}.pattern"]),
    ((re.Match,), ["{}.group()", "{}.groups()"]),
    ((io.StringIO, io.BytesIO), ["{}.getvalue()"]),
    ((Element,), ["{}.tag", "{}.attrib", "{}.text", "[it.tag for it in {}]"]),
]
_DEEPEST = 3
_MOST_ITEMS = 4
_MOST_KEYS = 30
_MOST_ROWS = 12
_MOST_ASSERTIONS = 45


def equality(expression: str, value: Any, source: str) -> str:
    bare = isinstance(
        ast.parse(expression, mode="eval").body, (ast.Call, ast.Name, ast.Attribute, ast.Subscript, ast.BinOp)
    )
    identical = value is None or isinstance(value, (bool, type))
    return f"assert {expression if bare else f'({expression})'} {'is' if identical else '=='} {source}"


class Observer:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._with_effects: set[tuple[type, str]] = set()  # properties that change their object
        self._tables = {
            id(it)
            for it in members_of(subject.module).values()
            if isinstance(it, (list, dict, set, tuple)) and it
        }

    def assertions(self, name: str, value: Any, known: dict[int, str]) -> list[str]:
        """`known` names the objects that have been described already."""
        return list(islice(self._describe(name, value, known, 0), _MOST_ASSERTIONS))

    def _describe(self, place: str, value: Any, known: dict[int, str], depth: int) -> Iterator[str]:
        if depth and id(value) in self._tables:
            return
        if (source := literal(value, self.subject)) is not None:
            yield equality(place, value, source)
        # Whether two equal texts or paths are one object is an accident.
        elif not isinstance(value, (str, bytes, Path)) and known.setdefault(id(value), place) != place:
            yield f"assert {place} is {known[id(value)]}"
        elif is_mock(value):
            yield from self._set_on_mock(place, value, known, depth)
        elif is_of(value, "pandas") or is_of(value, "numpy"):
            yield from self._cells(place, value)
        elif isinstance(value, str):
            yield from (
                ()
                if is_local(value, self.subject)
                else [f"assert len({place}) == {len(value)}", f"assert {place}.startswith({value[:40]!r})"]
            )
        elif type(value) in (list, tuple, dict):
            yield f"assert len({place}) == {len(value)}"
            keys = list(value)[:_MOST_KEYS] if isinstance(value, dict) else range(len(value))[:_MOST_ITEMS]
            for key in keys if depth < _DEEPEST else ():
                if written := literal(key, self.subject, False):
                    yield from self._describe(f"{place}[{written}]", value[key], known, depth + 1)
        else:
            yield from self._object(place, value, known, depth)

    def _set_on_mock(self, place: str, mock: Any, known: dict[int, str], depth: int) -> Iterator[str]:
        for name, value in list(vars(mock).items()):
            if not name.startswith("_") and name != "method_calls" and not is_mock(value):
                yield from self._describe(f"{place}.{name}", value, known, depth + 1)

    def _cells(self, place: str, value: Any) -> Iterator[str]:
        """Of an array, a series or a frame."""
        if not hasattr(value, "shape") or not value.shape:
            yield from self._viewed(place, value, ["str({})"])
            return
        short = "{}" if len(value) <= _MOST_ROWS else "{}[:5]" if is_of(value, "numpy") else "{}.head()"
        if hasattr(value, "columns"):
            whole = list(self._viewed(place, value, [f"{short}.to_dict('list')"]))
            yield from whole or self._viewed(place, value, ["list({}.columns)"])
            for name in () if whole else value.columns[:_MOST_ROWS]:
                if written := literal(name, self.subject, False):
                    yield from self._cells(f"{place}[{written}]", value[name])
        else:
            # Missing values and times have no plain literal.
            views = [f"{short}.tolist()", f"{short}.astype(str).tolist()", "{}.ravel()[:5].tolist()"]
            yield from islice(self._viewed(place, value, views), 1)
        if short != "{}" or not value.size:
            yield f"assert {place}.shape == {tuple(value.shape)}"
        if hasattr(value, "iloc") and list(value.index[:_MOST_ROWS]) != list(range(len(value))[:_MOST_ROWS]):
            yield from self._viewed(place, value, [f"{short}.index.tolist()"])
        if hasattr(value, "columns"):
            yield from self._viewed(place, value, ["{}.dtypes.astype(str).tolist()"])

    def _viewed(self, place: str, value: Any, views: list[str]) -> Iterator[str]:
        for view in views:
            with suppress(Exception):
                if source := literal(eval(view.format("it"), {"it": value}), self.subject):
                    yield f"assert {view.format(place)} == {source}"

    def _object(self, place: str, value: Any, known: dict[int, str], depth: int) -> Iterator[str]:
        kind, owned = type(value), self.subject.owns(type(value))
        if kind is SimpleNamespace:
            for name, attribute in vars(value).items() if depth < _DEEPEST else ():
                yield from self._describe(f"{place}.{name}", attribute, known, depth + 1)
            return
        views = _library_views(value)
        if owned:
            views += [
                f"{name}({{}})" for name in ("str", "repr") if self.subject.owns(getattr(kind, f"__{name}__"))
            ]
        views += _container_views(value)
        if (owned or not (depth or views)) and depth < _DEEPEST:
            for name, attribute in self._attributes(value):
                yield from self._describe(f"{place}.{name}", attribute, known, depth + 1)
        yield from self._viewed(place, value, views)
        # The class of a path is named for the system.
        if kind_name := self.subject.name_of(Path if isinstance(value, Path) else kind):
            yield f"assert isinstance({place}, {kind_name})"
        elif not depth and not views:
            yield (
                f"assert callable({place})"
                if callable(value)
                else f"assert type({place}).__name__ == {kind.__name__!r}"
            )

    def _attributes(self, value: Any) -> Iterator[tuple[str, Any]]:
        kind = type(value)
        own = [base for base in kind.__mro__ if self.subject.owns(base)]
        computed = [
            name for base in own for name, member in vars(base).items() if inspect.isdatadescriptor(member)
        ]
        for name in dict.fromkeys([*getattr(value, "__dict__", ()), *computed]):
            if (
                not isinstance(name, str)
                or name.startswith("_")
                or not name.isidentifier()
                or keyword.iskeyword(name)
                or (kind, name) in self._with_effects
            ):
                continue
            before = dict(getattr(value, "__dict__", {}))
            with suppress(Exception):
                attribute = getattr(value, name)
                changed = any(vars(value).get(key) is not old for key, old in before.items())
                if changed or attribute is value:
                    self._with_effects.add((kind, name))
                    if before:
                        vars(value).update(before)
                elif not inspect.isroutine(attribute):
                    yield name, attribute


def _library_views(value: Any) -> list[str]:
    """Expressions that show a well-known object, with {} for the object."""
    kind = type(value)
    views = []
    if hasattr(kind, "status_code"):  # a response
        views += ["{}.status_code", "{}.content"]
    if hasattr(kind, "base_fields"):  # a form of Django
        views += ["sorted({}.errors)", "{}.cleaned_data"]
    views += [view for classes, own in _VIEWS if isinstance(value, classes) for view in own]
    if hasattr(kind, "add_done_callback") and hasattr(kind, "done"):  # a future
        if value.cancelled():
            return ["{}.cancelled()"]
        views += ["{}.done()", "{}.result()", "repr({}.exception())"] if value.done() else ["{}.done()"]
    return views


def _container_views(value: Any) -> list[str]:
    if isinstance(value, abc.Mapping):
        return ["dict({}.items())", "len({})"]
    if isinstance(value, abc.Set):
        return ["set({})", "len({})"]
    if isinstance(value, abc.Collection):
        return ["list({})", "len({})"]
    return ["len({})"] if isinstance(value, abc.Sized) else []
