"""The shape of a probed value: its kind, and the keys, items and attributes that the code has asked for."""

from __future__ import annotations

import inspect
import re
import typing
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..type_hints import UNKNOWN, is_vague
from . import use_sites
from .placeholders import BYTES, CONTENT, DICT, JSON, LIST, OBJECT, PLACEHOLDER, TEXT, TUPLE, Placeholder
from .probe_answers import Plan

if TYPE_CHECKING:
    from ..arguments import Arguments
    from ..typed_values import Context

_MOST_SHAPES = 400
_MOST_CALLS = 30
_PREDICATE = re.compile(
    r"^_?(is|has|can)(_|dir$|file$|link$|atty$)|exists$|^(access|ok|done|cancelled|contains)$"
)
_NUMBER = re.compile(r"(^|_)(id|count|size|total|number|port|code|amount|price|quantity|age|rc|page)$")
_TEXT_BY_NAME = {
    r"mail": "user@example.com",
    r"url|uri$|link$|href": "https://example.com/path",
    r"(^|_)date$|_on$": "2024-03-15",
    r"_at$|time(stamp)?$": "2024-03-15T10:30:00",
    r"version$": "1.2.3",
    r"host(name)?$": "example.com",
    r"encoding|charset": "utf-8",
}
_OTHER_FORMS = ["None", "None", "None", "''", "'1'", "0", "1", "True", "[]", "{}", "('a', 'b')"]
_NOT_JSON = ["b'data'"]


class TooMuch(BaseException):
    """The code would go on asking for ever."""


def plain_text(name: str) -> str:
    fitting = (text for pattern, text in _TEXT_BY_NAME.items() if re.search(pattern, name.lower()))
    return next(fitting, name.strip("_") or "text")


@dataclass
class Run:
    """What the probes of one run share."""

    plan: Plan
    arguments: Arguments
    context: Context
    handlers: use_sites.Handlers
    probe: Callable[[Shape], Any]
    marked: dict[str, Shape] = field(default_factory=dict)  # by the text that stands for each in transit
    shapes: int = 0

    def shape_for(self, placeholder: Placeholder, path: str) -> Shape:
        shape = Shape(
            self,
            path,
            placeholder.name,
            placeholder.kind,
            spec=placeholder.spec,
            spec_source=placeholder.spec_source,
        )
        shape.is_instance = placeholder.is_instance
        if placeholder.kind in (JSON, CONTENT):
            shape.kind, shape.is_data = TEXT if placeholder.kind == CONTENT else "", True
            shape.marker = f"probe{len(self.marked)}"
            self.marked[shape.marker] = shape
        elif placeholder.spec is not None:
            shape.kind = OBJECT
        elif not placeholder.kind and (source := self.plan.one_of(f"{path} form", [""], 0)):
            shape.become(source)
        return shape


@dataclass(eq=False)
class Shape:
    run: Run
    path: str  # how the code got to it, which is the same in each run
    name: str
    kind: str = ""
    spec: Any = None
    spec_source: str = ""
    is_instance: bool = True
    is_data: bool = False  # it has to be written as JSON or text
    marker: str = ""
    source: str = ""  # once the value is settled
    exact: Any = None
    inner: dict[str, Shape] = field(default_factory=dict)  # the placeholders in that source
    is_empty: bool = False
    is_changed: bool = False
    is_hashed: bool = False
    is_raised: bool = False
    is_async: bool = False
    items: list[Shape] | None = None  # of a list, or the pieces of a text
    separator: str = ""
    start: str = ""
    middle: list[str] = field(default_factory=list)
    end: str = ""
    decoded: Shape | None = None  # what the text holds, as JSON or as rows
    entries: dict[Any, Shape] = field(default_factory=dict)
    cell_kind: str = ""  # what every entry is
    keys: dict[Any, Shape] = field(default_factory=dict)  # those that are probes themselves
    attributes: dict[str, Shape] = field(default_factory=dict)
    written: dict[Any, Any] = field(default_factory=dict)  # entries or attributes that the code has set
    results: list[Shape | None] = field(default_factory=list)  # of calls; None where nothing looked
    _value: Any = UNKNOWN

    @property
    def text(self) -> str:
        return self.marker or plain_text(self.name)

    @property
    def is_number(self) -> bool:
        return not self.kind and bool(_NUMBER.search(self.name.lower()))

    def value(self) -> Any:
        """What the code is given."""
        if self._value is UNKNOWN:
            self._value = self.exact if self.source else self.run.probe(self)
        return self._value

    def whether(self, question: str, usual: bool, chance: float = 0.25) -> bool:
        return self.run.plan.whether(f"{self.path} {question}", usual, chance)

    def one_of(self, question: str, options: list[Any], chance: float = 0.25) -> Any:
        return self.run.plan.one_of(f"{self.path} {question}", options, chance)

    def settle(self, value: Any) -> None:
        self.source, self.exact = repr(value), value

    def become(self, source: str) -> None:
        def named(found: re.Match[str]) -> str:
            name = f"__inner_{len(self.inner)}__"
            self.inner[name] = self.run.shape_for(
                self.run.arguments.placeholders[found[1]], f"{self.path}/{name}"
            )
            return name

        self.source = PLACEHOLDER.sub(named, source)
        names = {name: shape.value() for name, shape in self.inner.items()}
        self.exact = eval(self.source, self.run.arguments.subject.values, names)

    def start_again_as(self, hint: Any) -> None:
        """The code wants an object of a kind that is better built than imitated."""
        run = self.run
        run.plan.correct(f"{self.path} form", run.arguments.typed.of_type(hint, self.name, run.context, 1))

    def part(self, step: str, name: str, kind: str = "", hint: Any = UNKNOWN) -> Shape:
        run = self.run
        run.shapes += 1
        if run.shapes > _MOST_SHAPES:
            raise TooMuch
        part = Shape(run, self.path + step, name, kind, is_data=self.is_data)
        question = f"{part.path} form"
        if not is_vague(hint):

            def typed() -> str:
                return run.arguments.typed.of_type(hint, name, run.context, 2)

            source = run.plan.answer(question, None, typed, 1) or typed()
            if found := PLACEHOLDER.fullmatch(source):
                return run.shape_for(run.arguments.placeholders[found[1]], part.path)
        elif kind in (TEXT, BYTES):
            source = run.plan.answer(question, "", lambda: part._other_text(kind), 0)
        elif kind:
            source = ""
        elif name in run.arguments.reader.nullable and part.whether("is None", False, 0.2):
            source = "None"
        elif _PREDICATE.search(name) and step.startswith("("):
            source = repr(part.whether("holds", True, 0.3))
        else:
            source = run.plan.answer(question, "", part._other_form, 0)
        if source:
            part.become(source)
        return part

    def _other_text(self, kind: str) -> str:
        text = self.run.plan.random.choice(["1", self.run.arguments.typed.token(self.run.context)])
        return repr(text.encode("utf-8", "replace") if kind == BYTES else text)

    def _other_form(self) -> str:
        arguments, random = self.run.arguments, self.run.plan.random
        if arguments.chance(0.4):
            return repr(arguments.typed.scalar(random.choice([int, str]), self.name, self.run.context))
        return str(random.choice(_OTHER_FORMS if self.is_data else _OTHER_FORMS + _NOT_JSON))

    def listed(self, count: int | None = None) -> list[Shape]:
        """Its items. Their number is settled by the first use."""
        if self.items is None:
            self.kind = self.kind or (TUPLE if count and not self.is_data else LIST)
            count = 0 if self.is_empty else count or self.one_of("length", [1, 2, 2, 0, 3], 0.4)
            name = re.sub(r"(?<=[^s])s$", "", self.name)
            self.items = [self.part(f"[{index}]", name) for index in range(count)]
        elif count and count != len(self.items) and not self.is_empty:
            self.run.plan.correct(f"{self.path} length", count)
        return self.items

    def pieces(self, separator: str, count: int | None) -> list[Shape]:
        if self.items is None:
            usual = [1, 2, 2, 3] if separator == "\n" else [2, 1, 3, 3, 4, 5, 6, 8]
            count = 0 if self.is_empty else count or self.one_of("length", usual, 0.4)
            self.separator = separator
            self.items = [self.part(f"[{at}]", "abcdefgh"[at % 8], self.kind) for at in range(count)]
        return self.items

    def entry(self, key: Any) -> Shape:
        if key not in self.entries:
            name = key if isinstance(key, str) else self.name
            self.entries[key] = self.part(f"[{key!r}]", name, self.cell_kind)
        return self.entries[key]

    def has(self, key: Any, usual: bool = True) -> bool:
        self.kind = DICT
        if key in self.entries or key in self.written:
            return True
        if self.is_empty or not self.whether(f"has {key!r}", usual, 0.3):
            return False
        self.entry(key)
        return True

    def all_keys(self) -> list[Any]:
        self.kind = DICT
        if not (self.entries or self.is_empty):
            for key in "abc"[: self.one_of("length", [1, 2, 2, 0, 3], 0.4)]:
                self.keys[key] = Shape(self.run, f"{self.path}<{key}>", key, TEXT, is_data=True)
                self.entry(key)
        return [self.keys[key].value() if key in self.keys else key for key in self.entries]

    def attribute(self, name: str) -> Shape:
        self.kind = OBJECT
        if name not in self.attributes:
            member = inspect.getattr_static(self.spec, name, None) if self.spec else None
            member = getattr(member, "__func__", member)
            if inspect.isroutine(member) or name.startswith("__"):
                self.attributes[name] = Shape(self.run, f"{self.path}.{name}", name, OBJECT, spec=member)
                self.attributes[name].is_instance = False
            else:
                hint = _hints(getattr(member, "fget", None)).get(
                    "return", _hints(self.spec).get(name, UNKNOWN)
                )
                self.attributes[name] = self.part(f".{name}", name, hint=hint)
        return self.attributes[name]

    def result(self, kind: str = "") -> Shape | None:
        """Of one more call."""
        self.kind, step = OBJECT, f"({len(self.results)})"
        if len(self.results) >= _MOST_CALLS:
            raise TooMuch
        errors = self.run.handlers.ready_for()
        last = self.results[-1] if self.results else None
        result: Shape | None
        if errors and (error := self.one_of(f"{step} raises", ["", *errors], 0.15)):
            result = Shape(self.run, self.path + step, self.name, is_raised=True)
            result.become(error)
        elif use_sites.is_discarded():
            result = None
        elif last and not last.is_raised and self.whether("is steady", True, 0.4):
            result = last
        elif inspect.isclass(self.spec) and not self.is_instance:
            result = Shape(self.run, self.path + step, self.name.lower(), OBJECT, spec=self.spec)
        else:
            called = self.spec.__call__ if inspect.isclass(self.spec) else self.spec
            name = re.sub(r"^_*(fake_)?((get|fetch|read|load|find)_)?", "", self.name)
            name = name if _PREDICATE.search(name) else use_sites.stored_as() or name
            result = self.part(step, name, kind, _hints(called).get("return", UNKNOWN))
        self.results.append(result)
        return result


def _hints(thing: Any) -> dict[str, Any]:
    with suppress(Exception):  # it has none, or they name what only a type checker imports
        return {name: it for name, it in typing.get_type_hints(thing).items() if "Self" not in str(it)}
    return {}
