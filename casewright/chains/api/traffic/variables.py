"""What a collection's {{variables}} stand for, as its requests and scripts go by."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from casewright.chains.api.suite import Suite
from casewright.chains.api.traffic.dynamic import DYNAMIC, is_unique
from casewright.naming import identifier
from casewright.sources.kinds import Assignment, Unquoted
from casewright.sources.postman.variables import MAX_GROWTH, MAX_ROUNDS, as_text
from casewright.targets.api.values import Expr, resolve, source, text, uses, variable

_VARIABLE = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")
_MOST_LOOKUPS = 10_000  # for one value


class Undefined(Exception):
    """A collection's variable has no value."""


class Variables:
    def __init__(self, first_values: dict[str, str], suite: Suite) -> None:
        self._suite = suite
        self._lookups = 0
        self.values: dict[str, Any] = dict(first_values)
        self.constants: dict[str, Expr] = {}  # what scripts drew, for all the requests that follow
        self.unique: set[Expr] = set()  # those of them that no record can have already

    def assign(self, assignment: Assignment) -> None:
        name, value = assignment.name, assignment.value
        if name in self._suite.server.options.variables or (assignment.conditional and name in self.values):
            return
        try:
            value = self.fill(value) if assignment.computed else value
        except Undefined:
            self.values.pop(name, None)
            return
        is_drawn = isinstance(value, Expr) and value not in map(variable, self.constants)
        if is_drawn and set(uses(value)) <= self.constants.keys() and "os.environ" not in value.source:
            constant = self._suite.names.claim(identifier(name).upper())
            if self.is_unique(value):
                self.unique.add(variable(constant))
            self.constants[constant], value = value, variable(constant)
        self.values[name] = value

    def is_unique(self, value: Any) -> bool:
        parts = (value.parts or [value]) if isinstance(value, Expr) else []
        return any(is_unique(part) or part in self.unique for part in parts)

    def fill(self, template: str) -> Any:
        """A variable that is the whole of the text keeps its type."""
        self._lookups = 0
        return self._fill(template, 0)

    def fill_json(self, template: str) -> Any:
        """Postman writes a variable into the text of a body, so the quotes around it decide its type."""
        value = self.fill(template)
        if not isinstance(value, Expr):
            written = as_text(value) if value is not None else "null"
            with suppress(ValueError, RecursionError):
                return json.loads(written) if isinstance(template, Unquoted) else written
            return written
        sample = self._sample(value)
        if isinstance(template, Unquoted):
            with suppress(TypeError, ValueError):
                json.loads(sample)
                return _converted("json.loads", json.loads, value)
            return value
        return self.as_text(value)

    def as_text(self, value: Any) -> Any:
        if not isinstance(value, Expr):
            return as_text(value)
        sample = self._sample(value)
        if isinstance(sample, bool):
            return _converted("json.dumps", json.dumps, value)
        return value if value.parts or isinstance(sample, str) else _converted("str", str, value)

    def _sample(self, value: Expr) -> Any:
        """One value that it can take, or None if that depends on a reply."""
        if not set(value.uses) <= self.constants.keys():
            return None
        return resolve(value, drawn(needed(self.constants, value.uses)))

    def _fill(self, template: str, depth: int) -> Any:
        pieces = _VARIABLE.split(template)
        pieces[1::2] = [self._lookup(name, depth) for name in pieces[1::2]]
        if len(pieces) == 3 and not (pieces[0] or pieces[2]):
            return pieces[1]
        if sum(len(piece) for piece in pieces[1::2] if isinstance(piece, str)) > MAX_GROWTH:
            raise Undefined(_VARIABLE.findall(template)[0])
        return text(*map(self._piece, pieces))

    def _piece(self, value: Any) -> Any:
        if not isinstance(value, Expr):
            return as_text(value)
        # Without parts, so that joining it to other text keeps the conversion.
        return replace(self.as_text(value), parts=()) if isinstance(self._sample(value), bool) else value

    def _lookup(self, name: str, depth: int) -> Any:
        self._lookups += 1
        if depth > MAX_ROUNDS or self._lookups > _MOST_LOOKUPS:
            raise Undefined(name)
        if name in self.values:
            value = self.values[name]
            return self._fill(value, depth + 1) if isinstance(value, str) else value
        given = self._suite.server.options.variables.get(name)
        if found := given or DYNAMIC.get(name) or self._suite.server.credentials.provided(name):
            return found
        raise Undefined(name)


def needed(constants: dict[str, Any], names: Any) -> dict[str, Any]:
    """Those of the constants that `names` lead to, in their order."""
    wanted = set(names)
    for name, value in reversed(constants.items()):
        if name in wanted:
            wanted.update(uses(value))
    return {name: value for name, value in constants.items() if name in wanted}


def drawn(constants: dict[str, Any]) -> dict[str, Any]:
    """The values of one run."""
    scope: dict[str, Any] = {}
    for name, value in constants.items():
        scope[name] = resolve(value, scope)
    return scope


def definitions(constants: dict[str, Any]) -> list[str]:
    return [f"{name} = {source(value)}" for name, value in constants.items()]


def _converted(function: str, convert: Any, value: Expr) -> Expr:
    return replace(
        value,
        source=f"{function}({value.source})",
        evaluate=lambda scope: convert(value.evaluate(scope)),
        parts=value.parts or (value,),
    )
