"""The inputs and the reply of an operation, in a few lines for a model. Of a capture, no value is shown."""

import json
from contextlib import suppress
from typing import Any

from casewright.sources.kinds import Exchange, Operation, Spec
from casewright.sources.openapi.shapes import kind, shapes

_LONGEST_PART = 900
_MOST_FIELDS = 80


def specified_outline(operation: Operation, spec: Spec) -> str:
    parts = {}
    for place in ("query", "header"):
        if given := [it for it in operation.parameters if it.location == place]:
            required = [it.name for it in given if it.required]
            parts[place] = {"properties": {it.name: it.schema for it in given}, "required": required}
    if operation.body is not None:
        parts[f"body ({operation.media_type})"] = operation.body
    for status, schema in operation.responses.items():
        if status.startswith("2") and schema:
            parts[f"reply {status}"] = schema
            break
    return "".join(f"\n  {name}: {_brief(schema, spec)}" for name, schema in parts.items())


def recorded_outline(exchange: Exchange) -> str:
    request, response = exchange.request, exchange.response
    parts = {"query": dict(request.query), f"body ({request.encoding})": request.body}
    with suppress(ValueError, RecursionError):
        parts["reply"] = json.loads(response.text if response else "")
    lines = (f"\n  {name}: {_brief(_schema_of(it), Spec('', []))}" for name, it in parts.items() if it)
    return " (recorded)" + "".join(lines)


def _schema_of(value: Any, depth: int = 4) -> dict[str, Any]:
    if isinstance(value, dict) and depth:
        return {"properties": {name: _schema_of(it, depth - 1) for name, it in value.items()}}
    if isinstance(value, list) and depth:
        return {"items": _schema_of(value[0], depth - 1) if value else {}}
    return {"type": {bool: "boolean", int: "integer", float: "number"}.get(type(value), "string")}


def _brief(schema: object, spec: Spec) -> str:
    """As deep as stays short."""
    text = _written(schema, spec, 1)
    for depth in (2, 3):
        if len(deeper := _written(schema, spec, depth)) > _LONGEST_PART:
            break
        text = deeper
    return " ".join(text.split())[: 2 * _LONGEST_PART]


def _written(schema: object, spec: Spec, depth: int, *, in_list: bool = False) -> str:
    """A text has no type shown, and a required field has a star."""
    shape = shapes(schema, spec.definitions)[0]
    if shape.get("enum"):
        return "|".join(map(str, shape["enum"][:12]))
    if kind(shape) == "array":
        return "[]" if in_list else f"[{_written(shape.get('items'), spec, depth, in_list=True)}]"
    if kind(shape) != "object":
        return {"string": "", "integer": "int", "boolean": "bool"}.get(kind(shape), kind(shape))
    if not depth:
        return "{...}"
    fields = []
    for name, part in list(shape.get("properties", {}).items())[:_MOST_FIELDS]:
        star = "*" if name in shape.get("required", ()) else ""
        fields.append(f"{name}{star}: {_written(part, spec, depth - 1)}".removesuffix(": "))
    return f"{{{', '.join(fields)}}}"
