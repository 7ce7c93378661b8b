"""The inputs of an operation, one by one."""

from collections.abc import Iterator
from dataclasses import dataclass

from casewright.sources.kinds import Operation, Schema, Spec
from casewright.sources.openapi.shapes import kind, shapes, writable_properties
from casewright.targets.api.values import KeyPath

_DEEPEST_FIELD = 3


@dataclass(frozen=True)
class Field:
    """One input of an operation. Its path starts with "path", "query", "header", "cookie" or "body"."""

    path: KeyPath
    schema: Schema
    required: bool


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
        if len(field.path) > _DEEPEST_FIELD or len(pending) > 300:
            continue
        shape = shapes(field.schema, spec.definitions)[0]
        if kind(shape) == "array":
            pending.append(Field((*field.path, 0), shape.get("items") or {}, True))
        for name, schema in writable_properties(shape, spec.definitions).items():
            pending.append(Field((*field.path, name), schema, name in shape.get("required", ())))
