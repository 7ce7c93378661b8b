"""Validating a reply by OpenAPI's rules, in bounded time."""

import json
import math
import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from casewright.sources.kinds import Schema
from casewright.sources.openapi.shapes import Definitions, is_marked, name_of, shapes

VALIDATION_SECONDS = 3
_MOST_ERRORS = 100
Errors = Iterator[ValidationError]


class Unchecked(Exception):
    """The reply could be neither accepted nor faulted."""


def first_error(value: Any, schema: Schema, definitions: Definitions) -> ValidationError | None:
    keywords = _Keywords(definitions).all()
    validator = validators.extend(Draft202012Validator, keywords)(schema)  # type: ignore[no-untyped-call]
    try:
        error: ValidationError | None = best_match(islice(validator.iter_errors(value), _MOST_ERRORS))
    except TimeoutError:
        raise Unchecked(f"that takes over {VALIDATION_SECONDS} seconds") from None
    except RecursionError:
        raise Unchecked("it is nested too deeply") from None
    except (TypeError, ValueError, ArithmeticError, regex.error):
        raise Unchecked("the schema is not valid") from None
    return error


def is_multiple(number: float, step: float) -> bool:
    """By their decimal digits: in binary, 19.99 is no multiple of 0.01."""
    return abs(number) < math.inf and Fraction(str(number)) % Fraction(str(step)) == 0


class _Keywords:
    """Those in which a reply differs from plain JSON Schema, and those that can take for ever."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._deadline = time.monotonic() + VALIDATION_SECONDS
        self._of_schema: dict[int, set[str]] = {}  # names of writeOnly properties, by id()
        self._of_object: dict[int, set[str]] = {}

    def all(self) -> dict[str, Any]:
        own = {
            "$ref": self._reference,
            "anyOf": self._any_of,
            "multipleOf": self._multiple_of,
            "pattern": self._pattern,
            "required": self._required,
            "uniqueItems": self._unique_items,
        }
        return {name: self._watched(it) for name, it in (Draft202012Validator.VALIDATORS | own).items()}

    def _watched(self, keyword: Any) -> Any:
        def check(validator: Any, rule: Any, instance: Any, schema: Schema) -> Any:
            if time.monotonic() > self._deadline:
                raise TimeoutError
            if isinstance(instance, dict):
                # One part of an allOf may require what another part calls writeOnly.
                self._of_object.setdefault(id(instance), set()).update(self._write_only(schema))
            return keyword(validator, rule, instance, schema)

        return check

    def _write_only(self, schema: Schema) -> set[str]:
        if id(schema) not in self._of_schema:
            self._of_schema[id(schema)] = {
                name
                for shape in shapes(schema, self._definitions)
                for name, part in shape.get("properties", {}).items()
                if is_marked(part, "writeOnly", self._definitions)
            }
        return self._of_schema[id(schema)]

    def _reference(self, validator: Any, ref: str, instance: Any, _: Schema) -> Errors:
        yield from validator.descend(instance, self._definitions.get(name_of(ref), True))

    def _any_of(self, validator: Any, branches: list[Schema], instance: Any, schema: Schema) -> Errors:
        if (key := schema.get("x-chosen-by")) and isinstance(instance, dict) and key in instance:
            # Only the branch that the discriminator names says what is wrong.
            tags = [branch.get("properties", {}).get(key, {}).get("enum", ()) for branch in branches]
            named = [branch for branch, own in zip(branches, tags, strict=True) if instance[key] in own]
            if not named and all(tags):
                rule, value = [tag for own in tags for tag in own], instance[key]
                message = f"{value!r} is not one of {rule!r}"
                yield ValidationError(message, "enum", [key], validator_value=rule, instance=value)
                return
            branches = named or branches
        yield from Draft202012Validator.VALIDATORS["anyOf"](validator, branches, instance, schema)

    def _multiple_of(self, validator: Any, step: float, instance: Any, _: Schema) -> Errors:
        if validator.is_type(instance, "number") and not is_multiple(instance, step):
            yield ValidationError(f"{instance!r} is not a multiple of {step}")

    def _pattern(self, _: Any, pattern: str, instance: Any, schema: Schema) -> Errors:
        if isinstance(instance, str) and not regex.search(pattern, instance, timeout=VALIDATION_SECONDS):
            yield ValidationError(f"{instance!r} does not match {pattern!r}")

    def _required(self, _: Any, names: list[str], instance: Any, schema: Schema) -> Errors:
        for name in names if isinstance(instance, dict) else ():
            if name not in instance and name not in self._of_object[id(instance)]:
                yield ValidationError(f"{name!r} is a required property", validator_value=[name])

    def _unique_items(self, _: Any, wanted: bool, instance: Any, schema: Schema) -> Errors:
        # jsonschema compares each object with every other.
        if wanted and isinstance(instance, list):
            distinct = {json.dumps(item, sort_keys=True) for item in instance}
            if len(distinct) < len(instance):
                yield ValidationError("an item is repeated")
