"""Natural values for a schema: the best guess first, then other things to try."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from random import Random
from typing import Any, Literal

import regex

from casewright.explorer.regex_strings import matching
from casewright.naming import words
from casewright.sources.kinds import Parameter, Schema, Spec, Upload
from casewright.sources.openapi.schemas import as_type, has_type
from casewright.sources.openapi.shapes import kind, shapes, writable_properties
from casewright.sources.openapi.validation import first_error, is_multiple
from casewright.targets.api import safety
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import ABSENT, FRESH_UUID, Expr, fresh, resolve, text

UNUSED_ID = 987_654_321
MAX_VALUES = 5_000  # in one input
_DEEPEST = 30
_LONGEST_TEXT = 1_000
_MATCH_SECONDS = 0.05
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
    "color": "#3366cc",
    "colour": "#3366cc",
}
_PICTURES = {"image", "avatar", "picture", "photo", "icon", "logo"}
_PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # one pixel
_DESCRIPTIVE = {"description", "note", "comment", "content", "text", "message", "remark"}
_ENVELOPES = {"data", "attributes"}


@dataclass(frozen=True)
class _Place:
    """Where a value is, in the input that is being made."""

    above: tuple[object, ...] = ()  # a mark of each object or list around it
    made: list[None] = field(default_factory=list)  # one item for each value of the input so far


@dataclass(frozen=True)
class Examples:
    spec: Spec
    random: Random
    reference: Callable[[str], Expr | None]  # the id of another resource, for a field that names one
    # Beyond what is required: nothing; names and descriptions; those and the ids of other resources.
    extras: Literal["none", "names", "references"] = "names"
    only_reads: bool = False  # then no value can collide with a record, and the spec's examples come first

    def first(self, schema: Schema, name: str, place: _Place | None = None) -> Any:
        """ABSENT if the schema has no end, or demands too much."""
        return next(self.candidates(schema, name, place), ABSENT)

    def for_parameter(self, parameter: Parameter) -> Any:
        """An empty object would be written as nothing."""
        value = self.first(parameter.schema, parameter.name)
        return self.first(parameter.schema | {"minProperties": 1}, parameter.name) if value == {} else value

    def stated(self, schema: Schema) -> list[Any]:
        """The spec's own examples and default, where they follow the schema."""
        return _stated(shapes(schema, self.spec.definitions)[0])

    def candidates(self, schema: Schema, name: str, place: _Place | None = None) -> Iterator[Any]:
        place = place or _Place()
        place.made.append(None)
        if len(place.above) > _DEEPEST or len(place.made) > MAX_VALUES:
            return
        options = shapes(schema, self.spec.definitions)
        for shape in options:
            if subtype := shape.get("x-tag", {}).get("subtype"):
                shape = shapes({"$ref": subtype}, self.spec.definitions)[0] | {"x-tag": shape["x-tag"]}
            yield from self._of_shape(shape, name, place)
        if any(shape.get("x-nullable") or "null" in shape.get("type", ()) for shape in options):
            yield from [None] if place.above else []

    def _of_shape(self, shape: Schema, name: str, place: _Place) -> Iterator[Any]:
        if "const" in shape:
            yield shape["const"]
            return
        if self.only_reads:
            yield from self._exemplified(shape, name)
        if shape.get("enum"):
            choices = [choice for choice in shape["enum"] if choice is not None] or [None]
            yield from sorted(choices, key=lambda choice: safety.changes_things(str(choice), str(choice)))
        elif kind(shape) in ("object", "array"):
            yield from self._containers(shape, name, place)
        else:
            yield from self._scalars(shape, name)

    def _containers(self, shape: Schema, name: str, place: _Place) -> Iterator[Any]:
        mark = (tuple(shape.get("x-from", ())[:1]), *shape.get("properties", ()))
        inside = _Place((*place.above, mark), place.made)
        if "x-from" in shape and mark in place.above:
            # It is inside one of its own kind. Another choice, an empty list or null ends that.
            if kind(shape) == "array" and not shape.get("minItems"):
                yield []
            elif kind(shape) == "object" and not shape.get("required"):
                yield {}
        elif kind(shape) == "array":
            yield from self._arrays(shape, name, inside)
        else:
            for examples in (self, replace(self, extras="none")):
                built = examples._object(shape, inside)
                if built is ABSENT:
                    break
                yield built

    def _exemplified(self, shape: Schema, name: str) -> Iterator[Any]:
        single = name.removesuffix("s") if kind(shape) == "array" else name
        if kind(shape) == "object" or (
            (safety.is_id_name(single) or safety.is_name_like(single)) and self.reference(single)
        ):
            return  # a record that the run made is sure to be there
        for value in _stated(shape):
            if isinstance(value, list):
                items = shapes(shape.get("items") or {}, self.spec.definitions)[0]
                value = [as_type(item, items["type"]) if "type" in items else item for item in value]
            is_an_order = "enum" in shape and safety.changes_things(str(value), str(value))
            if (
                value not in ("", [])
                and not is_an_order
                and first_error(value, shape, self.spec.definitions) is None
            ):
                yield value

    def _arrays(self, shape: Schema, name: str, place: _Place) -> Iterator[list[Any]]:
        name, items, least = name.removesuffix("s"), shape.get("items") or {}, shape.get("minItems", 0)
        start = [self.first(part, name, place) for part in shape.get("prefixItems", ())]
        count = min(max(least, len(start), 1), shape.get("maxItems", math.inf)) - len(start)
        if ABSENT in start or count > MAX_VALUES:
            return
        if count <= 0:
            yield start[: len(start) + count]
        elif count == 1:
            yield from ([*start, item] for item in self.candidates(items, name, place))
        else:
            rest = [self.first(items, name, place) for _ in range(count)]
            if shape.get("uniqueItems"):
                different = {repr(item): item for item in islice(self.candidates(items, name, place), 50)}
                rest = [*different.values(), *rest][:count]
            if ABSENT not in rest:
                yield [*start, *rest]
        if not least:
            yield []

    def _object(self, shape: Schema, place: _Place) -> Any:
        properties = writable_properties(shape, self.spec.definitions)
        example = next((found for found in shape.get("examples", ()) if isinstance(found, dict)), {})
        required, least = set(shape.get("required", ())), shape.get("minProperties", 0)
        tag = shape.get("x-tag", {})
        built = {tag["property"]: tag["value"]} if tag else {}
        wanted = [
            key
            for key, schema in properties.items()
            if key in required or self._is_wanted(key, schema, len(place.above) - 1, key in example)
        ]
        wanted += [key for key in properties if key not in wanted][: max(least - len(wanted), 0)]
        for key in (key for key in wanted if key not in built):
            known = properties[key] | {"examples": [example[key]]} if key in example else properties[key]
            if (value := self.first(known, key, place)) is not ABSENT:
                built[key] = value
            elif key in required:
                return ABSENT
        more = shape.get("additionalProperties", True)
        if not shape.get("properties") and not built and more in (True, {}) and self.extras != "none":
            # An example id may be the id of somebody's record.
            built = {key: it for key, it in example.items() if not safety.is_id_name(key)}
            built = built or {"note": fresh("note")}
        for number in range(len(built), least if more is not False else 0):
            built[f"key{number + 1}"] = self.first(more if isinstance(more, dict) else {}, "value", place)
            if built[f"key{number + 1}"] is ABSENT:
                return ABSENT
        return built

    def _is_wanted(self, key: str, schema: Schema, depth: int, in_example: bool) -> bool:
        if self.extras == "none" or depth > 1:
            return False
        if key == "id" or (self.extras == "references" and safety.is_id_name(key)):
            return self.reference(key) is not None
        plain = len(words(key)) == 1 and (safety.is_name_like(key) or key in _DESCRIPTIVE)
        shape = kind(shapes(schema, self.spec.definitions)[0])
        exemplified = in_example and not safety.is_id_name(key)
        return exemplified or (plain and shape == "string") or (key in _ENVELOPES and shape == "object")

    def _scalars(self, shape: Schema, name: str) -> Iterator[Any]:
        if safety.is_id_name(name) or safety.is_name_like(name):
            yield from filter(None, [self.reference(name)])
        stated = _stated(shape)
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
        described = str(shape.get("description", ""))
        is_encoded = shape.get("format") == "byte" or "base64" in described.lower()
        options: list[Any] = [(_PNG if last in _PICTURES else _BY_FORMAT["byte"]) if is_encoded else None]
        options += [_BY_FORMAT.get(str(shape.get("format"))), _moment(shape, name)]
        options += [_BY_NAME.get(last), fresh(prefix)] if own or last in ("url", "uri", "path") else []
        options += [
            *([] if own else stated),
            _BY_NAME.get(last),
            fresh(prefix) if last in _DESCRIPTIVE else "sample",
        ]
        options += [
            "sample".ljust(min(shape.get("minLength", 0), _LONGEST_TEXT), "x")[: shape.get("maxLength")]
        ]
        options += [matching(shape["pattern"], self.random) for _ in range(4 if "pattern" in shape else 0)]
        quoted = regex.findall(r"""[`"']([\w.+-]{1,30})[`"']""", described)
        options += [word for word in quoted if not safety.changes_things(word, word)][:2]
        options += [fresh("x"), "1", "a"]
        present = [option for option in options if option is not None]
        yield from [option for option in present if _fits(resolve(option, {}), shape)] or present


def _moment(shape: Schema, name: str) -> str | None:
    day = "2030-01-02" if {"end", "before", "until", "to", "expires"} & set(words(name)) else "2030-01-01"
    return {"date": day, "date-time": f"{day}T12:00:00Z"}.get(str(shape.get("format")))


def _stated(shape: Schema) -> list[Any]:
    given = [value for value in (*shape.get("examples", ()), shape.get("default")) if value is not None]
    if "type" not in shape:
        return given
    typed = (as_type(value, shape["type"]) for value in given)
    return [value for value in typed if has_type(value, shape["type"]) and _fits(value, shape)]


def _numbers(shape: Schema, stated: list[Any], name: str) -> Iterator[Any]:
    yield from stated
    guesses = (3600, 1) if {"seconds", "interval", "duration"} & set(words(name)) else (1, 10, 0, 100)
    lows = [Fraction(str(shape[key])) for key in ("minimum", "exclusiveMinimum") if key in shape]
    highs = [Fraction(str(shape[key])) for key in ("maximum", "exclusiveMaximum") if key in shape]
    step = Fraction(str(shape.get("multipleOf", 1)))
    if kind(shape) == "integer":
        step = Fraction(step.numerator)  # the least whole multiple
    for guess in (UNUSED_ID, *guesses) if safety.is_id_name(name) else guesses:
        bounded = min([max([Fraction(guess), *lows]), *highs])
        above = math.ceil(bounded / step) * step
        # Bounds such as 0 < x < 1 have no whole number between them.
        between = [(max(lows) + min(highs)) / 2] if lows and highs else []
        near = [_plain(number) for number in (above, above + step, above - step, *between)]
        yield next((number for number in near if _fits(number, shape)), near[0])


def _plain(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 or abs(number) > 1e300 else float(number)


def _fits(value: Any, shape: Schema) -> bool:
    if type(value) in (int, float):
        return bool(
            shape.get("minimum", -math.inf) <= value <= shape.get("maximum", math.inf)
            and shape.get("exclusiveMinimum", -math.inf) < value < shape.get("exclusiveMaximum", math.inf)
            and ("multipleOf" not in shape or is_multiple(value, shape["multipleOf"]))
        )
    if not isinstance(value, str):
        return True
    try:
        if not regex.search(shape.get("pattern", ""), value, timeout=_MATCH_SECONDS):
            return False
    except (regex.error, TimeoutError):
        return False
    return bool(shape.get("minLength", 0) <= len(value) <= shape.get("maxLength", math.inf))
