"""Source for a value of a given type. Ready-made ones, such as dates and paths, are listed in `samples.py`."""

from __future__ import annotations

import collections.abc as abc
import enum
import inspect
import re
import sqlite3
import typing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from . import samples
from .constants import Constants
from .operations import EMPTY, is_bare_record
from .regex_strings import matching
from .standins.placeholders import DICT, LIST, OBJECT, Placeholder
from .standins.real_or_mock import is_typed_dict
from .trial import Trial
from .type_hints import is_vague, options

if TYPE_CHECKING:
    from .arguments import Arguments

_DEEPEST = 3
_MOST_PATTERNS = 3
_SUPPORTED_BY: dict[Any, type] = {
    **dict.fromkeys((typing.SupportsInt, typing.SupportsIndex, typing.SupportsAbs), int),
    **dict.fromkeys((typing.SupportsFloat, typing.SupportsRound), float),
}
ANY_TYPE: list[Any] = [int, int, int, str, str, str, list, dict, float, bool, tuple, type(None)]


@dataclass
class Context:
    """What a new argument can draw on."""

    constants: Constants
    variables: dict[str, Any] = field(default_factory=dict)
    literals: list[Any] = field(default_factory=list)  # those that the case already uses, such as keys
    receiver: str = ""
    is_probing: bool = False  # the fewest arguments, and a placeholder wherever no annotation says more


def _is_loose(kind: type, inner: tuple[Any, ...]) -> bool:
    """A dict or list whose annotation does not say what is in it."""
    fits = kind in (dict, abc.Mapping, abc.MutableMapping, list, abc.Sequence, abc.Iterable)
    return fits and (not inner or is_vague(inner[-1]))


def _reads_by_name(context: Context) -> bool:
    return any(map(str.isidentifier, context.constants.strings))


class TypedValues:
    def __init__(self, arguments: Arguments) -> None:
        self._arguments, self.subject, self.operations = arguments, arguments.subject, arguments.operations
        self.random, self.chance = arguments.random, arguments.chance
        self.placeholders, self.objects, self.frames = (
            arguments.placeholders,
            arguments.objects,
            arguments.frames,
        )
        self.strings: list[str] = []  # from examples and results
        self._makers: dict[type, list[str]] = {}  # expressions that gave an object of a type
        self._examples: dict[type, list[str]] = {}  # the makers that the project or the model wrote
        self._patterns: list[tuple[str, int]] = []  # that objects compiled for themselves
        self._samples: dict[tuple[str, int], list[str]] = {}

    def odd_value(self, context: Context) -> str:
        """One that ignores the annotation, to reach the code's own checks of type."""
        extremes = ["float('nan')", "float('inf')", "-float('inf')", "b'bytes'", "None", "object()"]
        return self.of_type(self.random.choice([*ANY_TYPE, extremes, extremes]), "", context, 1)

    def of_type(self, hint: Any, name: str, context: Context, depth: int) -> str:
        """`hint` is an annotation, or a list of sources to choose from."""
        choice = self.random.choice
        if isinstance(hint, list):
            return str(choice(hint))
        alternatives = options(hint)
        seldom_none = [option for option in alternatives if option is not type(None) or self.chance(0.3)]
        hint = choice(seldom_none or alternatives)
        origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin is typing.Literal:
            return repr(choice(inner))
        if origin is type and inner and (names := self.objects.subclasses(inner[0])):
            return choice(names)
        if origin in (callable, abc.Callable):
            if self.chance(0.3):
                return self.placeholders.source(Placeholder(name or "function", OBJECT))
            return self._function()
        if not isinstance(origin, type) or origin in (object, Any, abc.Hashable):
            origin = choice([int, str])
        origin = _SUPPORTED_BY.get(origin, origin)
        if origin in (str, int, float, bytes, bool, type(None)):
            return repr(self.scalar(origin, name, context))
        return self._of_class(origin, inner, name, context, depth)

    def _of_class(self, kind: type, inner: tuple[Any, ...], name: str, context: Context, depth: int) -> str:
        choice = self.random.choice
        fitting = [variable for variable, value in context.variables.items() if kind in type(value).__mro__]
        if fitting and self.chance(0.6):
            return choice(fitting)
        if issubclass(kind, enum.Enum) and len(kind):
            return f"{self.subject.name_of(kind)}.{choice(list(kind)).name}"
        if kind.__name__ in samples.EXPRESSIONS and not self.subject.owns(kind):
            return choice(samples.EXPRESSIONS[kind.__name__])
        if kind in self.frames.kinds:
            return self.frames.source(kind, context.constants.strings)
        if kind is sqlite3.Connection and (placeholder := self._arguments.databases.connection(name)):
            return self.placeholders.source(placeholder)
        if is_typed_dict(kind):
            return self._typed_dict(kind, context, depth + 1)
        if issubclass(kind, BaseException) and not inspect.isfunction(kind.__init__):
            return f"{'ValueError' if kind is BaseException else self.subject.name_of(kind)}('failed')"
        is_standard = kind.__module__ in ("builtins", "collections", "collections.abc")
        if is_standard and issubclass(kind, abc.Iterable):
            return self._container(kind, inner, name, context, depth + 1)
        return self._instance(kind, name, context, depth + 1)

    def scalar(self, kind: type, name: str, context: Context) -> Any:
        choice = self.random.choice
        again = [literal for literal in context.literals if type(literal) is kind]
        if again and self.chance(0.45):
            return choice(again)
        if kind in (int, float):
            numbers = context.constants.numbers
            number = (
                choice(numbers) + choice([0, 0, 1, -1])
                if numbers and self.chance(0.3)
                else choice(samples.INTEGERS if kind is int else samples.FLOATS)
            )
            return kind(number)
        if kind in (str, bytes):
            fitting = [
                v
                for pattern, values in samples.BY_NAME.items()
                if re.search(rf"(^|_|e)({pattern})(_|$)", name)
                for v in values
            ]
            text = choice(fitting) if fitting and self.chance(0.4) else self.token(context)
            return text if kind is str else text.encode("utf-8", "replace")
        return choice([True, False]) if kind is bool else None

    def token(self, context: Context) -> str:
        constants, choice = context.constants, self.random.choice
        if (constants.patterns or self._patterns) and self.chance(0.3):
            made = self._samples.setdefault(pattern := choice(constants.patterns + self._patterns), [])
            if len(made) < 40:
                made.append((matching(pattern[0], self.random, pattern[1]) or "")[:200])
            return choice(made)
        pools = [
            constants.strings,
            constants.strings,
            samples.WORDS,
            samples.WORDS,
            samples.FORMATS,
            self.strings,
        ]
        return choice(choice([pool for pool in pools if pool]))

    def _function(self) -> str:
        returned = [
            f"lambda: {name}"
            for name, it in self.subject.public().items()
            if inspect.isclass(it) and not vars(it).get("__init__")
        ]
        return self.random.choice(samples.CALLABLES * 2 + returned[:6])

    def _container(self, kind: type, inner: tuple[Any, ...], name: str, context: Context, depth: int) -> str:
        def item(hint: Any) -> str:
            return self.of_type(hint, name, context, depth)

        if _is_loose(kind, inner) and self.chance(
            0.6 if context.is_probing or _reads_by_name(context) else 0.1
        ):
            return self.placeholders.source(
                Placeholder(name, DICT if issubclass(dict, kind) and kind is not abc.Iterable else LIST)
            )
        count = self.random.choice([0, 1, 2, 2, 3, 3, 4]) if depth <= _DEEPEST else 0
        guess = self.random.choice([int, int, str, str, tuple[str, int]] if depth < 2 else [int, str])
        element = inner[0] if inner and not is_vague(inner[0]) else guess
        if issubclass(kind, abc.Mapping):
            key, value = (inner[0], inner[1]) if len(inner) == 2 else (str, guess)
            return "{" + ", ".join(f"{item(key)}: {item(value)}" for _ in range(count)) + "}"
        if kind is tuple:
            items = [item(part) for part in (inner if inner and ... not in inner else [element] * count)]
            return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
        listed = f"[{', '.join(item(element) for _ in range(count))}]"
        if issubclass(kind, abc.Set):
            return f"{'frozenset' if kind is frozenset else 'set'}({listed})"
        return f"iter({listed})" if issubclass(kind, abc.Iterator) else listed

    def _typed_dict(self, kind: Any, context: Context, depth: int) -> str:
        hints = typing.get_type_hints(kind) if depth <= _DEEPEST + 1 else {}
        keys = [key for key in hints if key in kind.__required_keys__ or self.chance(0.5)]
        return (
            "{" + ", ".join(f"{key!r}: {self.of_type(hints[key], key, context, depth)}" for key in keys) + "}"
        )

    def _instance(self, kind: type, name: str, context: Context, depth: int) -> str:
        if kind in self._examples and (self.chance(0.7) or is_bare_record(self.operations.constructor(kind))):
            return self.random.choice(self._examples[kind])
        made = [
            source for other, sources in self._makers.items() if kind in other.__mro__ for source in sources
        ]
        if made and self.chance(0.65):
            return self.random.choice(made)
        family = [other for other in (kind, *type.__subclasses__(kind)) if self.subject.owns(other)]
        ways = list(filter(None, map(self.operations.constructor, family)))
        if not family and (foreign := self.operations.constructor(kind)):
            required = [
                it
                for it in foreign.parameters
                if it.default is EMPTY and it.kind is inspect.Parameter.POSITIONAL_OR_KEYWORD
            ]
            ways = [replace(foreign, parameters=required)]
        if ways and depth <= _DEEPEST + 1 and not self.objects.wants_mock(kind):
            return self._arguments.call(self.random.choice(ways), context, depth)
        return self.placeholders.source(self.objects.mock(kind, name))

    def learn(self, trial: Trial, natural: bool) -> None:
        """Remember how a case that worked made its objects, and the text that it gave."""
        for name, value in trial.variables.items():
            first = trial.steps[0]
            if trial.born[name] == 0 and first.startswith(f"{name} = ") and "\n" not in first:
                source = first.partition(" = ")[2]
                self._makers.setdefault(type(value), []).append(source)
                if natural:
                    self._examples.setdefault(type(value), []).append(source)
            if self.subject.owns(type(value)) and len(self._patterns) < _MOST_PATTERNS:
                held = (it for it in getattr(value, "__dict__", {}).values() if isinstance(it, re.Pattern))
                found = {(it.pattern, it.flags) for it in held if isinstance(it.pattern, str)}
                self._patterns += sorted(found - set(self._patterns))
        if natural and type(trial.value) is str:
            self.strings.append(trial.value[:200])
