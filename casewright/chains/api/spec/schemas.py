"""Walking a spec's schemas."""

from collections.abc import Iterator
from dataclasses import dataclass

from casewright.chains.api.values import KeyPath
from casewright.sources.kinds import Operation, Schema, Spec

_DEEPEST_FIELD = 3
_DEEPEST_REFERENCE = 8
_MOST_SHAPES = 6


@dataclass(frozen=True)
class Field:
    """One input of an operation. Its path starts with "path", "query", "header", "cookie" or "body"."""

    path: KeyPath
    schema: Schema
    required: bool


def shapes(schema: object, spec: Spec, depth: int = 0) -> list[Schema]:
    """The plain schemas, free of $ref, allOf, anyOf and oneOf, that a value other than null may follow."""
    if not isinstance(schema, dict) or depth > _DEEPEST_REFERENCE:
        return [{}]
    found = [{key: value for key, value in schema.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}]
    target = [spec.definitions.get(schema["$ref"].rpartition("/")[2], {})] if "$ref" in schema else []
    groups = [[part] for part in (*target, *schema.get("allOf", ()))]
    for group in filter(None, [*groups, schema.get("anyOf"), schema.get("oneOf")]):
        options = [shape for part in group[:_MOST_SHAPES] for shape in shapes(part, spec, depth + 1)]
        options = [shape for shape in options if shape.get("type") != "null"] or [{}]
        found = [_joined(base, option) for base in found for option in options][:_MOST_SHAPES]
    return found


def _joined(outer: Schema, inner: Schema) -> Schema:
    joined = inner | outer
    if "properties" in joined:
        joined["properties"] = inner.get("properties", {}) | outer.get("properties", {})
    if "required" in joined:
        joined["required"] = [*inner.get("required", ()), *outer.get("required", ())]
    return joined


def kind(shape: Schema) -> str:
    declared = shape.get("type")
    if isinstance(declared, list):
        declared = next((name for name in declared if name != "null"), None)
    return str(declared or ("object" if "properties" in shape else "array" if "items" in shape else "string"))


def writable_properties(shape: Schema) -> dict[str, Schema]:
    properties = {
        name: schema if isinstance(schema, dict) else {}
        for name, schema in shape.get("properties", {}).items()
    }
    properties = {name: {} for name in shape.get("required", ())} | properties
    return {name: schema for name, schema in properties.items() if not schema.get("readOnly")}


def fields(operation: Operation, spec: Spec) -> list[Field]:
    """Shallow ones first."""
    found = [Field((p.location, p.name), p.schema, p.required) for p in operation.parameters]
    if operation.body is not None:
        found += _body_fields(Field(("body",), operation.body, operation.body_required), spec)
    return found


def _body_fields(root: Field, spec: Spec) -> Iterator[Field]:
    pending = [root]
    for field in pending:
        yield field
        shape = shapes(field.schema, spec)[0]
        if len(field.path) > _DEEPEST_FIELD or len(pending) > 300:
            continue
        if kind(shape) == "array":
            pending.append(Field((*field.path, 0), shape.get("items") or {}, True))
        for name, schema in writable_properties(shape).items():
            pending.append(Field((*field.path, name), schema, name in shape.get("required", ())))
