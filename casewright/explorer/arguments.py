"""Source for a call and its arguments."""

from __future__ import annotations

import collections.abc as abc
import enum
import inspect
import re
import sqlite3
import typing
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

from . import samples
from .calls import CALLABLE_NAME
from .constants import Constants, Reader
from .docstring_promises import UNKNOWN_NAME
from .execution import Trial
from .literals import literal
from .operations import EMPTY, Operation, Operations, Parameter, is_bare_record
from .regex_strings import matching
from .standins.data_frames import Frames
from .standins.imports import imported
from .standins.placeholders import DICT, LIST, OBJECT, TEXT, Placeholder, Placeholders
from .standins.real_or_mock import Objects, is_typed_dict
from .standins.sqlite_connections import Databases
from .type_hints import is_vague, options

_KIND = inspect.Parameter
_DEEPEST = 3
_MOST_PATTERNS = 3
_BY_NAME: list[tuple[str, list[Any]]] = [
    (CALLABLE_NAME, [callable]),
    (r"path$|file(name)?$|folder|dir(ectory)?$", [samples.EXPRESSIONS["Path"]]),
    (r"^(n|i|j|num|x|y|a|b|year|month|ttl|id)$|_id$|size|count|index|len|limit|width|height|number|seconds|amount|price|qty|max|min|interval", [int, int, int, float]),
    (r"text|str|name|word|line|message|prefix|suffix|pattern|format|title|^s$", [str]),
    (r"^(key|k|tag)$", [str, str, str, int]),
    (r"^(is|has|use|allow)_|flag|strict|reverse", [bool]),
    (r"map|dict|config|options|params|data", [dict, dict, list]),
    (r"seq|list|iter|^args$|[^s]s$", [list, list, dict, str]),
]  # fmt: skip
_OF_PLAIN_VALUES = {*dir(str), *dir(list), *dir(set), *dir(int), *dir(bytes)}
_SUPPORTED_BY: dict[Any, type] = {
    **dict.fromkeys((typing.SupportsInt, typing.SupportsIndex, typing.SupportsAbs), int),
    **dict.fromkeys((typing.SupportsFloat, typing.SupportsRound), float),
}
_OF_DICTS = {*dir(dict), "[]"}
_NAMES_A_FILE = re.compile(r"(path|file|file_?name)s?$")
_NAMES_A_FOLDER = re.compile(r"(^|_)(folder|dir|directory|cwd)$")
_NAMES_A_CLASS = re.compile(r"(^|_)(cls|klass|class_?)$")
_TEMPORARY_FILES = ["str(tmp_path / 'data.txt')", "str(tmp_path / 'data.txt')", "str(tmp_path)"]
_ANYTHING: list[Any] = [int, int, int, str, str, str, list, dict, float, bool, tuple, type(None)]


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


class Arguments:
    def __init__(self, operations: Operations, reader: Reader, random: Random) -> None:
        self.operations, self.reader, self.random = operations, reader, random
        self.subject = operations.subject
        self.seen: dict[str, list[str]] = {}  # arguments that worked, by parameter name
        self.makers: dict[type, list[str]] = {}  # expressions that gave an object of a type
        self.strings: list[str] = []  # from examples and results
        self._examples: dict[type, list[str]] = {}  # the makers that the project or the model wrote
        self._patterns: list[tuple[str, int]] = []  # that objects compiled for themselves
        self._samples: dict[tuple[str, int], list[str]] = {}
        self.placeholders, self.mock = Placeholders(), imported(self.subject, "from unittest import mock")
        self.objects, self.frames = Objects(self.subject, random), Frames(self.subject, random)
        self._databases = Databases(self.subject, random)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def call(self, operation: Operation, context: Context, depth: int = 0) -> str:
        if "{args}" not in operation.form:
            needed = [*operation.parameters, Parameter("key"), Parameter("value")]
            needed = [p for p in needed if p.kind is not _KIND.VAR_POSITIONAL][
                : 2 if "{1}" in operation.form else "{0}" in operation.form
            ]
            return operation.form.format(
                *(f"({self.value(p, context, depth)})" for p in needed), it=context.receiver
            )
        given, by_position = [], True
        optional = sum(p.default is not EMPTY for p in operation.parameters)
        for parameter in operation.parameters:
            if parameter.kind is _KIND.VAR_POSITIONAL:
                count = self.random.choice([0, 1, 1, 2]) if by_position and not context.is_probing else 0
                given += [self.value(parameter, context, depth) for _ in range(count)]
            elif parameter.kind is _KIND.VAR_KEYWORD:
                is_given = not context.is_probing and self.chance(0.25)
                given += [self.keyword(parameter, context, depth)] if is_given else []
            elif parameter.default is EMPTY and by_position and parameter.kind is not _KIND.KEYWORD_ONLY:
                given.append(self.value(parameter, context, depth))
            elif parameter.kind is _KIND.POSITIONAL_ONLY:
                by_position = by_position and self.chance(0.5)
                given += [self.value(parameter, context, depth)] if by_position else []
            elif parameter.default is EMPTY or self._wants(parameter, optional, context):
                given.append(self.keyword(parameter, context, depth))
                by_position = False
            else:
                by_position = False
        return operation.form.format(it=context.receiver, args=", ".join(given))

    def _wants(self, parameter: Parameter, optional: int, context: Context) -> bool:
        """Whether to give a parameter that is one of so many optional ones."""
        if context.is_probing:
            return bool(
                parameter.default is None and self.reader.members_used(parameter) and self.chance(0.6)
            )
        return not self.reader.is_ignored(parameter) and self.chance(min(0.4, 1.5 / optional))

    def keyword(self, parameter: Parameter, context: Context, depth: int = 0) -> str:
        name = parameter.name
        if parameter.kind is _KIND.VAR_KEYWORD:
            known = [word for word in context.constants.strings if word.isidentifier() and word.islower()]
            name = self.random.choice([*known[:20], "a", "b"])
        return f"{name}={self.value(parameter, context, depth)}"

    def value(self, parameter: Parameter, context: Context, depth: int = 0) -> str:
        supplied = self.operations.supplied(parameter)  # a session, a row or a fixture
        is_session = getattr(parameter.hint, "__name__", "").endswith("Session")  # never worth a mock
        if supplied and (is_session or self.chance(0.9)):
            return self.random.choice(supplied)
        if parameter.name == "request" and "RequestFactory" in self.subject.values:
            keys = [
                key
                for key in dict.fromkeys(context.constants.strings)
                if key.isidentifier() and self.chance(0.7)
            ]
            data = {key: self.scalar(self.random.choice([int, str]), key, context) for key in keys[:6]}
            return f"RequestFactory().{self.random.choice(['get', 'get', 'post'])}('/', {data!r})"
        types, compared = self.reader.usage(parameter)
        if source := self._by_use(parameter, context, depth):
            return source
        if compared and self.chance(0.4):
            return repr(self.random.choice(compared))
        promises_errors = "Error" in (getattr(parameter.function, "__doc__", None) or "")
        if parameter.hint is str and self.chance(0.12 if promises_errors else 0.02):
            return repr(UNKNOWN_NAME)
        if parameter.name in self.seen and self.chance(0.25):
            return self.random.choice(self.seen[parameter.name])
        if isinstance(parameter.default, bool) and self.chance(0.9):
            return repr(not parameter.default)
        if isinstance(parameter.default, str) and parameter.default and self.chance(0.3):
            return repr(samples.changed_string(parameter.default, self.random, lambda: self.token(context)))
        hint = parameter.hint
        if is_vague(hint):
            hint = self._guess(parameter, types, context)
        elif types and self.chance(0.1):
            hint = self.random.choice(types)
        return self.of_type(hint, parameter.name, context, depth)

    def _by_use(self, parameter: Parameter, context: Context, depth: int) -> str:
        """For a parameter whose annotation says too little: what the code does with it decides."""
        name, used, is_open = parameter.name, self.reader.members_used(parameter), is_vague(parameter.hint)
        is_path = Path in options(parameter.hint)
        if (
            (is_open or is_path or parameter.hint is str)
            and _NAMES_A_FOLDER.search(name)
            and self.chance(0.7)
        ):
            return "tmp_path" if is_path else "str(tmp_path)"
        if (is_open or parameter.hint is str) and _NAMES_A_FILE.search(name.lower()) and self.chance(0.4):
            return self.random.choice(_TEMPORARY_FILES)
        if parameter.hint is str and used & {"split", "splitlines"} and self.chance(0.15):
            return self.placeholders.source(Placeholder(name, TEXT))
        if not is_open or type(parameter.default) in (bool, int, float, str):
            return ""
        if _NAMES_A_CLASS.search(name) and self.chance(0.7):
            return self.objects.some_class()
        if used & {"execute", "cursor"} and (placeholder := self._databases.connection(name)):
            return self.placeholders.source(placeholder)
        if (kind := self.frames.kind_named(name)) and self.chance(0.9):
            return self.of_type(kind, name, context, depth)
        if self.frames.kinds and parameter.default is EMPTY and self.chance(0.15):
            return self.of_type(self.random.choice(self.frames.kinds), name, context, depth)
        is_object = bool(used - _OF_PLAIN_VALUES)
        if is_object and (kinds := self.objects.resembling(name, frozenset(used))) and self.chance(0.5):
            return self.of_type(self.random.choice(kinds), name, context, depth)
        if used - _OF_PLAIN_VALUES - _OF_DICTS and not (self.reader.usage(parameter)[0] or self.frames.kinds):
            return self.placeholders.source(Placeholder(name, OBJECT))  # no plain value would do
        is_placeholder = self.chance(0.85 if context.is_probing or is_object else 0.12)
        return self.placeholders.source(Placeholder(name)) if is_placeholder else ""

    def _guess(self, parameter: Parameter, types: list[Any], context: Context) -> Any:
        default = parameter.default
        if "clock" in self.subject.values and parameter.name in ("timer", "clock", "time_func", "now_func"):
            return ["clock.time"]
        if context.variables and self.chance(0.5 if parameter.name in ("other", "o", "rhs") else 0.08):
            return type(
                context.variables.get(context.receiver, self.random.choice([*context.variables.values()]))
            )
        known = [
            *types,
            *(
                [callable if callable(default) else type(default)]
                if default is not EMPTY and default is not None and type(default) is not object
                else []
            ),
        ]
        named = next((kinds for pattern, kinds in _BY_NAME if re.search(pattern, parameter.name.lower())), [])
        for kinds in (known, named):
            if kinds and self.chance(0.85):
                return self.random.choice(kinds)
        return self.random.choice(_ANYTHING)

    def odd_value(self, context: Context) -> str:
        """One that ignores the annotation, to reach the code's own checks of type."""
        extremes = ["float('nan')", "float('inf')", "-float('inf')", "b'bytes'", "None", "object()"]
        return self.of_type(self.random.choice([*_ANYTHING, extremes, extremes]), "", context, 1)

    def of_type(self, hint: Any, name: str, context: Context, depth: int) -> str:
        choice = self.random.choice
        if isinstance(hint, list):
            return str(choice(hint))
        alternatives = options(hint)
        hint = choice(
            [option for option in alternatives if option is not type(None) or self.chance(0.3)]
            or alternatives
        )
        origin, inner = typing.get_origin(hint) or hint, typing.get_args(hint)
        if origin is typing.Literal:
            return repr(choice(inner))
        if origin is type and inner and (names := self.objects.subclasses(inner[0])):
            return choice(names)
        if origin in (callable, abc.Callable):
            is_mock = self.chance(0.3)
            return (
                self.placeholders.source(Placeholder(name or "function", OBJECT))
                if is_mock
                else self._function(context)
            )
        if not isinstance(origin, type) or origin in (object, Any, abc.Hashable):
            origin = choice([int, str])
        origin = _SUPPORTED_BY.get(origin, origin)
        if origin in (str, int, float, bytes, bool, type(None)):
            return repr(self.scalar(origin, name, context))
        fitting = [variable for variable, value in context.variables.items() if origin in type(value).__mro__]
        if fitting and self.chance(0.6):
            return choice(fitting)
        if issubclass(origin, enum.Enum) and len(origin):
            return f"{self.subject.name_of(origin)}.{choice(list(origin)).name}"
        if origin.__name__ in samples.EXPRESSIONS and not self.subject.owns(origin):
            return choice(samples.EXPRESSIONS[origin.__name__])
        if origin in self.frames.kinds:
            return self.frames.source(origin, context.constants.strings)
        if origin is sqlite3.Connection and (placeholder := self._databases.connection(name)):
            return self.placeholders.source(placeholder)
        if is_typed_dict(origin):
            return self._typed_dict(origin, context, depth + 1)
        if issubclass(origin, BaseException) and not inspect.isfunction(origin.__init__):
            return f"{'ValueError' if origin is BaseException else self.subject.name_of(origin)}('failed')"
        if origin.__module__ in ("builtins", "collections", "collections.abc") and issubclass(
            origin, abc.Iterable
        ):
            return self._container(origin, inner, name, context, depth + 1)
        return self._instance(origin, name, context, depth + 1)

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

    def _function(self, context: Context) -> str:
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
            source for other, sources in self.makers.items() if kind in other.__mro__ for source in sources
        ]
        if made and self.chance(0.65):
            return self.random.choice(made)
        family = [other for other in (kind, *type.__subclasses__(kind)) if self.subject.owns(other)]
        ways = list(filter(None, map(self.operations.constructor, family)))
        if not family and (foreign := self.operations.constructor(kind)):
            required = [
                it
                for it in foreign.parameters
                if it.default is EMPTY and it.kind is _KIND.POSITIONAL_OR_KEYWORD
            ]
            ways = [replace(foreign, parameters=required)]
        if ways and depth <= _DEEPEST + 1 and not self.objects.wants_mock(kind):
            return self.call(self.random.choice(ways), context, depth)
        return self.placeholders.source(self.objects.mock(kind, name))

    def learn(self, trial: Trial, natural: bool) -> None:
        """Remember the arguments and objects of a case that worked."""
        for call in trial.calls:
            for parameter in call.operation.parameters:
                value = call.arguments.get(parameter.name, parameter.default)
                variadic = parameter.kind in (_KIND.VAR_POSITIONAL, _KIND.VAR_KEYWORD)
                if (
                    value is not parameter.default
                    and not variadic
                    and (source := literal(value, self.subject, False))
                ):
                    self.seen.setdefault(parameter.name, []).append(source)
                    self.strings += [value] if natural and isinstance(value, str) else []
        for name, value in trial.variables.items():
            if (
                trial.born[name] == 0
                and trial.steps[0].startswith(f"{name} = ")
                and "\n" not in trial.steps[0]
            ):
                for makers in (self.makers, self._examples)[: 1 + natural]:
                    makers.setdefault(type(value), []).append(trial.steps[0].partition(" = ")[2])
            if self.subject.owns(type(value)) and len(self._patterns) < _MOST_PATTERNS:
                held = (it for it in getattr(value, "__dict__", {}).values() if isinstance(it, re.Pattern))
                found = {(it.pattern, it.flags) for it in held if isinstance(it.pattern, str)}
                self._patterns += sorted(found - set(self._patterns))
        if natural and type(trial.value) is str:
            self.strings.append(trial.value[:200])
