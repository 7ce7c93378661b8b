"""Natural values for a schema: the best guess first, then other things to try."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from typing import Any, Literal

from casewright.chains.api import safety
from casewright.chains.api.credentials import is_credential
from casewright.chains.api.spec.schemas import kind, shapes, writable_properties
from casewright.chains.api.values import FRESH_UUID, Expr, fresh, resolve, text
from casewright.chains.naming import words
from casewright.runner.guest.casewright_guest.patterns import matching
from casewright.sources.kinds import Schema, Spec, Upload

_DEEPEST = 6
_MOST_ITEMS = 20
_LONGEST_TEXT = 1_000
# A server may fetch a URL that it is given; .invalid never resolves.
_URL = "https://example.invalid/page"
_BY_FORMAT: dict[str, Any] = {
    "uuid": FRESH_UUID,
    "uuid4": FRESH_UUID,
    "email": text(fresh("user"), "@example.com"),
    "password": fresh("Aa1-"),
    "uri": _URL,
    "url": _URL,
    "hostname": "example.invalid",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "12:00:00",
    "duration": "PT1H",
    "time-delta": 3600,
    "byte": "c2FtcGxl",
    "binary": Upload("sample.txt", b"sample", "text/plain"),
}
_BY_NAME = _BY_FORMAT | {
    "phone": "13800138000",
    "mobile": "13800138000",
    "cron": "0 0 * * *",
    "timezone": "UTC",
}
_DESCRIPTIVE = {"description", "note", "comment", "content", "text", "message", "remark"}
_ENVELOPES = {"data", "attributes"}


@dataclass(frozen=True)
class Examples:
    spec: Spec
    random: Random
    reference: Callable[[str], Expr | None]  # the id of another resource, for a field that names one
    # Beyond what is required: nothing; names and descriptions; those and the ids of other resources.
    extras: Literal["none", "names", "references"] = "names"

    def first(self, schema: Schema, name: str, depth: int = 0) -> Any:
        return next(self.candidates(schema, name, depth), None)

    def candidates(self, schema: Schema, name: str, depth: int = 0) -> Iterator[Any]:
        if depth > _DEEPEST:
            return
        for shape in shapes(schema, self.spec):
            if "const" in shape:
                yield shape["const"]
            elif shape.get("enum"):
                choices = [choice for choice in shape["enum"] if choice is not None]
                yield from sorted(choices, key=lambda choice: safety.changes_things(str(choice), str(choice)))
            elif kind(shape) == "object":
                yield self._object(shape, name, depth)
                yield replace(self, extras="none")._object(shape, name, depth)
            elif kind(shape) == "array":
                count = min(max(shape.get("minItems", 1), 1), _MOST_ITEMS, shape.get("maxItems", _MOST_ITEMS))
                items = self.candidates(shape.get("items") or {}, name.removesuffix("s"), depth + 1)
                yield from ([item] * count for item in items)
                yield []
            else:
                yield from self._scalars(shape, name)

    def _object(self, shape: Schema, name: str, depth: int) -> dict[str, Any]:
        properties = writable_properties(shape)
        example = next((found for found in shape.get("examples", ()) if isinstance(found, dict)), {})
        built = {}
        for key, schema in properties.items():
            if key in shape.get("required", ()) or self._is_wanted(key, schema, depth, key in example):
                known = schema | {"examples": [example[key]]} if key in example else schema
                built[key] = self.first(known, key, depth + 1)
        free_form = not properties and shape.get("additionalProperties") in (None, True, {})
        return example or {"note": fresh("note")} if free_form and self.extras != "none" else built

    def _is_wanted(self, key: str, schema: Schema, depth: int, in_example: bool) -> bool:
        if self.extras == "none" or depth > 1:
            return False
        if key == "id" or (self.extras == "references" and safety.is_id_name(key)):
            return self.reference(key) is not None
        plain = len(words(key)) == 1 and (safety.is_name_like(key) or key in _DESCRIPTIVE)
        shape = kind(shapes(schema, self.spec)[0])
        exemplified = in_example and not safety.is_id_name(key)
        return exemplified or (plain and shape == "string") or (key in _ENVELOPES and shape == "object")

    def _scalars(self, shape: Schema, name: str) -> Iterator[Any]:
        if safety.is_id_name(name) or safety.is_name_like(name):
            yield from filter(None, [self.reference(name)])
        stated = [value for value in (*shape.get("examples", ()), shape.get("default")) if value is not None]
        if kind(shape) == "boolean":
            yield from (*stated, False, True)
        elif kind(shape) in ("integer", "number"):
            # An example id may be the id of somebody's record.
            yield from _numbers(shape, [] if safety.is_id_name(name) else stated, name)
        else:
            yield from self._strings(shape, name, stated)

    def _strings(self, shape: Schema, name: str, stated: list[Any]) -> Iterator[Any]:
        last = (words(name) or ["value"])[-1]
        prefix = last if last.isascii() else "value"
        own = safety.is_name_like(name) or safety.is_id_name(name) or is_credential(name)
        options = [_BY_FORMAT.get(str(shape.get("format"))), _moment(shape, name)]
        options += [_BY_NAME.get(last), fresh(prefix)] if own or last in ("url", "uri") else []
        options += [
            *([] if own else stated),
            _BY_NAME.get(last),
            fresh(prefix) if last in _DESCRIPTIVE else "sample",
        ]
        options += [
            "sample".ljust(min(shape.get("minLength", 0), _LONGEST_TEXT), "x")[: shape.get("maxLength")]
        ]
        options += [matching(shape["pattern"], self.random) for _ in range(4 if "pattern" in shape else 0)]
        options += [fresh("x"), "1", "a"]
        present = [option for option in options if option is not None]
        yield from [option for option in present if _fits(resolve(option, {}), shape)] or present


def _moment(shape: Schema, name: str) -> str | None:
    day = "2030-01-02" if {"end", "before", "until", "to", "expires"} & set(words(name)) else "2030-01-01"
    return {"date": day, "date-time": f"{day}T12:00:00Z"}.get(str(shape.get("format")))


def _numbers(shape: Schema, stated: list[Any], name: str) -> Iterator[Any]:
    low = max(shape.get("minimum", -math.inf), shape.get("exclusiveMinimum", -math.inf) + 1)
    high = min(shape.get("maximum", math.inf), shape.get("exclusiveMaximum", math.inf) - 1)
    yield from stated
    if safety.is_id_name(name):
        yield int(min(987_654_321, high))
    for number in (3600, 1) if {"seconds", "interval", "duration"} & set(words(name)) else (1, 10, 0, 100):
        bounded = min(max(number * shape.get("multipleOf", 1), low), high)
        yield int(bounded) if kind(shape) == "integer" else bounded


def _fits(value: Any, shape: Schema) -> bool:
    if not isinstance(value, str):
        return True
    with suppress(re.error):
        if not re.search(shape.get("pattern", ""), value[:100]):
            return False
    return bool(shape.get("minLength", 0) <= len(value) <= shape.get("maxLength", math.inf))
