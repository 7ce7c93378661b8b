"""Whether an argument of some class is to be the real thing or a mock."""

from __future__ import annotations

import dataclasses
import inspect
import typing
from collections import Counter
from functools import cache, cached_property
from random import Random
from typing import Any

from ..subject import Subject
from ..type_hints import options
from .placeholders import OBJECT, Placeholder

_FAILURES_TO_GIVE_UP = 4
_MOST_SUBCLASSES = 30


class Objects:
    def __init__(self, subject: Subject, random: Random) -> None:
        self._subject, self._random = subject, random
        self.resembling, self.subclasses = cache(self._resembling), cache(self._subclasses)
        self.built: set[type] = set()
        self.failures: Counter[type] = Counter()
        self.reaching_out: set[type] = set()  # a method of theirs was stopped

    def wants_mock(self, kind: type) -> bool:
        """Of a class that has a constructor."""
        if kind not in self.built and self.failures[kind] >= _FAILURES_TO_GIVE_UP:
            return self._random.random() < 0.8
        if kind in self.reaching_out:
            return self._random.random() < 0.5
        is_record = dataclasses.is_dataclass(kind) or issubclass(kind, (tuple, dict, list, BaseException))
        return not (is_record or self._subject.owns(kind)) and self._random.random() < 0.4

    def _resembling(self, name: str, used: frozenset[str]) -> list[type]:
        """The project's classes that have all those attributes, and either the name or several of them."""
        found = []
        for kind in self._subject.values.values():
            if inspect.isclass(kind) and self._subject.owns(kind):
                initial = getattr(kind.__init__, "__code__", None)
                members = {
                    *dir(kind),
                    *getattr(initial, "co_names", ()),
                    *getattr(kind, "__annotations__", ()),
                }
                is_named = kind.__name__.lower().endswith(name.replace("_", "").lower())
                found += [kind] if used <= members and (is_named or len(used) > 1) else []
        return found

    def _subclasses(self, base: Any) -> list[str]:
        """The names of that class and of those below it."""
        family = [it for it in options(base) if inspect.isclass(it) and it not in (object, Any)]
        for kind in family:
            family += type.__subclasses__(kind) if len(family) < _MOST_SUBCLASSES else []
        return list(filter(None, map(self._subject.name_of, family)))

    def some_class(self) -> str:
        if "make_dataclass" in self._subject.values and self._random.random() < 0.7:
            return f"make_dataclass('Record', [('name', {self._random.choice(self._field_types)})])"
        own = [name for name, it in self._subject.public().items() if inspect.isclass(it)]
        return self._random.choice([*own, "dict"])

    @cached_property
    def _field_types(self) -> list[str]:
        aliases = (name for name, it in self._subject.values.items() if typing.get_origin(it))
        return ["str", "int", *aliases]

    def mock(self, kind: type, name: str) -> Placeholder:
        name = name or kind.__name__
        source = self._subject.name_of(kind)
        return (
            Placeholder(name, spec=kind, spec_source=source)
            if source
            else Placeholder(name, OBJECT, spec=kind)
        )


def is_typed_dict(kind: type) -> bool:
    return inspect.isclass(kind) and issubclass(kind, dict) and hasattr(kind, "__total__")
