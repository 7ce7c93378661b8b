"""What a schema says of one value, with its references and combinations worked out."""

from collections.abc import Mapping

from casewright.sources.documents import MAX_DEPTH
from casewright.sources.kinds import Schema

Definitions = Mapping[str, Schema]
_MOST_SHAPES = 12
_COMPOSING = ("$ref", "allOf", "anyOf", "oneOf")


def name_of(ref: str) -> str:
    return ref.rpartition("/")[2]


def shapes(schema: object, definitions: Definitions) -> list[Schema]:
    """The plain schemas, free of $ref, allOf, anyOf and oneOf, that a value other than null may follow.

    In each, `x-from` names the definitions that went into it, and `x-nullable` says that null was a choice.
    """
    known: dict[int, list[Schema]] = {}  # a part that is reached in many ways is worked out once

    def of(part: object, depth: int) -> list[Schema]:
        if not isinstance(part, dict) or depth > MAX_DEPTH:
            return [{}]
        if id(part) not in known:
            known[id(part)] = combined(part, depth)
        return known[id(part)]

    def combined(part: Schema, depth: int) -> list[Schema]:
        own = {key: value for key, value in part.items() if key not in _COMPOSING}
        groups = [[member] for member in part.get("allOf", ())]
        if "$ref" in part:
            own["x-from"] = [name_of(part["$ref"])]
            groups.insert(0, [definitions.get(name_of(part["$ref"]))])
        found = [own]
        for group in filter(None, [*groups, part.get("anyOf"), part.get("oneOf")]):
            choices = [shape for member in group for shape in of(member, depth + 1)]
            options = [shape for shape in choices if shape.get("type") != "null"][:_MOST_SHAPES] or [{}]
            if any(shape.get("type") == "null" for shape in choices):
                options = [shape | {"x-nullable": True} for shape in options]
            pairs = [(base, option) for base in found for option in options][:_MOST_SHAPES]
            found = [_joined(base, option) for base, option in pairs]
        return found

    return of(schema, 0)


def _joined(outer: Schema, inner: Schema) -> Schema:
    joined = inner | outer
    if "properties" in inner and "properties" in outer:
        first, second = outer["properties"], inner["properties"]
        both = {name: _all_of(first[name], second[name]) for name in first.keys() & second.keys()}
        joined["properties"] = second | first | both
    if "enum" in inner and "enum" in outer:
        joined["enum"] = [choice for choice in outer["enum"] if choice in inner["enum"]] or outer["enum"]
    for key in ("required", "x-from"):
        if key in joined:
            joined[key] = list(dict.fromkeys([*inner.get(key, ()), *outer.get(key, ())]))
    return joined


def _all_of(*schemas: Schema) -> Schema:
    """Flat and with no repeats, so that it stays small however often two lines of inheritance meet."""
    parts = [part for one in schemas for part in (one["allOf"] if one.keys() == {"allOf"} else [one])]
    return {"allOf": list({id(part): part for part in parts}.values())}


def kind(shape: Schema) -> str:
    declared = shape.get("type")
    if isinstance(declared, list):
        declared = next((name for name in declared if name != "null"), None)
    if declared:
        return str(declared)
    if shape.keys() & {"properties", "required", "additionalProperties"}:
        return "object"
    return "array" if shape.keys() & {"items", "prefixItems"} else "string"


def is_marked(schema: object, keyword: str, definitions: Definitions) -> bool:
    """Whether a value is readOnly or writeOnly, as its schema or one that it refers to may say."""
    return all(shape.get(keyword) for shape in shapes(schema, definitions))


def writable_properties(shape: Schema, definitions: Definitions) -> dict[str, Schema]:
    properties = {name: {} for name in shape.get("required", ())} | shape.get("properties", {})
    return {name: it for name, it in properties.items() if not is_marked(it, "readOnly", definitions)}
