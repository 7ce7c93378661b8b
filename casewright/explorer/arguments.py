"""Source for a call: which parameters are given, and where each value comes from.

New values are made in `typed_values.py` or, where the annotation says too little, in `untyped_values.py`.
"""

from __future__ import annotations

import inspect
from random import Random
from typing import Any

from . import samples
from .constants import Reader
from .docstring_promises import UNKNOWN_NAME
from .literals import literal
from .operations import EMPTY, Operation, Operations, Parameter
from .standins.data_frames import Frames
from .standins.imports import imported
from .standins.placeholders import Placeholders
from .standins.real_or_mock import Objects
from .standins.sqlite_connections import Databases
from .trial import Trial
from .type_hints import is_vague
from .typed_values import Context, TypedValues
from .untyped_values import guessed_type, value_by_use

_KIND = inspect.Parameter


class Arguments:
    def __init__(self, operations: Operations, reader: Reader, random: Random) -> None:
        self.operations, self.reader, self.random = operations, reader, random
        self.subject = operations.subject
        self.seen: dict[str, list[str]] = {}  # arguments that worked, by parameter name
        self.placeholders, self.mock = Placeholders(), imported(self.subject, "from unittest import mock")
        self.objects, self.frames = Objects(self.subject, random), Frames(self.subject, random)
        self.databases = Databases(self.subject, random)
        self.typed = TypedValues(self)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def call(self, operation: Operation, context: Context, depth: int = 0) -> str:
        if "{args}" not in operation.form:
            return self._special_method(operation, context, depth)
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

    def _special_method(self, operation: Operation, context: Context, depth: int) -> str:
        """An operator, a subscript or a built-in function, with the operands that its form has places for."""
        parameters = [*operation.parameters, Parameter("key"), Parameter("value")]
        parameters = [it for it in parameters if it.kind is not _KIND.VAR_POSITIONAL]
        count = sum(place in operation.form for place in ("{0}", "{1}"))
        operands = [f"({self.value(it, context, depth)})" for it in parameters[:count]]
        return operation.form.format(*operands, it=context.receiver)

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
            return self._django_request(context)
        types, compared = self.reader.usage(parameter)
        if source := value_by_use(self, parameter, context, depth):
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
            return repr(
                samples.changed_string(parameter.default, self.random, lambda: self.typed.token(context))
            )
        return self._new_value(parameter, types, context, depth)

    def _new_value(self, parameter: Parameter, types: list[Any], context: Context, depth: int) -> str:
        hint = parameter.hint
        if is_vague(hint):
            hint = guessed_type(self, parameter, types, context)
        elif types and self.chance(0.1):
            hint = self.random.choice(types)
        return self.typed.of_type(hint, parameter.name, context, depth)

    def _django_request(self, context: Context) -> str:
        """With some of the keys that the code mentions."""
        words = dict.fromkeys(context.constants.strings)
        keys = [word for word in words if word.isidentifier() and self.chance(0.7)]
        data = {key: self.typed.scalar(self.random.choice([int, str]), key, context) for key in keys[:6]}
        return f"RequestFactory().{self.random.choice(['get', 'get', 'post'])}('/', {data!r})"

    def learn(self, trial: Trial, natural: bool) -> None:
        """Remember the arguments and objects of a case that worked. A `natural` one was not made by chance."""
        for call in trial.calls:
            for parameter in call.operation.parameters:
                value = call.arguments.get(parameter.name, parameter.default)
                if value is parameter.default or parameter.kind in (_KIND.VAR_POSITIONAL, _KIND.VAR_KEYWORD):
                    continue
                if source := literal(value, self.subject, False):
                    self.seen.setdefault(parameter.name, []).append(source)
                    if natural and isinstance(value, str):
                        self.typed.strings.append(value)
        self.typed.learn(trial, natural)
