"""The values that a person would type into a field of that name and kind. The first is meant to be valid."""

from __future__ import annotations

import re
from typing import Any

PASSWORD = "example-password"
_BY_KIND: dict[str, list[Any]] = {
    "integer": [1, 2, 0, -1, 100],
    "number": [2.5, 10, 0, -1],
    "boolean": [True, False],
    "date": ["2024-03-15", "2044-03-15"],
    "date-time": ["2024-03-15T10:30:00", "2044-03-15T10:30:00"],
    "time": ["10:30"],
    "uuid": ["00000000-0000-4000-8000-000000000001"],
    "email": ["alice@example.com", "bob@example.com", "alice"],
    "uri": ["https://example.com/", "example"],
    "array": [["red"], []],
    "object": [{"color": "red"}, {}],
}
_KIND_BY_NAME = {
    r"e?mail(_address)?": "email",
    r"url|uri|link|website": "uri",
    r"date|day|birthday|due|deadline|since|until": "date",
    r"id|pk|count|page|limit|offset|skip|quantity|qty|age|year|size|stock|number|rating|index|days|hours|minutes|seconds|timeout|port|max|min": "integer",
    r"price|amount|total|cost|weight|balance|rate": "number",
    r"is_\w+|has_\w+|done|completed|active|enabled|published|remember(_me)?": "boolean",
    r"tags|items|ids": "array",
}
_BY_NAME = {
    r"password\d?|password_\w+|passwd|confirm": [PASSWORD, "wrong"],
    r"user_?name|user|login|author|owner": ["alice", "bob"],
    r"first_name": ["Alice", "Bob"],
    r"last_name": ["Smith", "Jones"],
    r"name|slug|label|tag|q|query|search|term|keyword": ["apple", "pear"],
    r"title|subject": ["Apple pie", "Pear tart"],
    r"body|content|text|description|message|comment|notes?": ["Some text", "Other text"],
    r"phone|mobile": ["+12025550123"],
    r"next|redirect(_to)?": ["/next/", "https://example.com/"],
    r"code|sku": ["A1", "B2"],
}


def _by_last_word(table: dict[str, Any], name: str) -> Any:
    name = re.sub(r"\W+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).lower()
    return next((it for words, it in table.items() if re.search(rf"(^|_)({words})$", name)), None)


def plain(name: str, kind: str = "") -> list[Any]:
    """`kind` is a type or format of JSON Schema. Without one, the name suggests it."""
    guessed = _by_last_word(_KIND_BY_NAME, name)
    if not kind or (kind == "string" and guessed in ("email", "uri", "date")):
        kind = guessed
    if kind in _BY_KIND:
        return list(_BY_KIND[kind])
    return [*(_by_last_word(_BY_NAME, name) or ["hello", "world"]), ""]


def within(values: list[Any], least: Any = None, most: Any = None) -> list[Any]:
    """The values, after one that keeps to the bounds of a number or of a text's length."""
    first = values[0]
    if isinstance(first, str) and first:
        first = (first * (-(-(least or 1) // len(first))))[:most]
    elif type(first) in (int, float):
        first = least if least is not None and first < least else first
        first = most if most is not None and first > most else first
    return values if first == values[0] else [first, *values]


def of_schema(name: str, schema: dict[str, Any], root: dict[str, Any], depth: int = 0) -> list[Any]:
    """For a JSON Schema, whose references lead into `root`."""
    schema = resolved(schema, root)
    if "enum" in schema or "const" in schema:
        return list(schema.get("enum") or [schema["const"]])[:8]
    if "properties" in schema and depth < 4:
        needed = (it for it in schema["properties"].items() if it[0] in schema.get("required", ()))
        return [{key: of_schema(key, inner, root, depth + 1)[0] for key, inner in needed}]
    if schema.get("items") and depth < 4:
        items = of_schema(name.removesuffix("s"), schema["items"], root, depth + 1)
        return [items[:1], items[:2], []]
    kind = schema.get("format") if schema.get("format") in _BY_KIND else schema.get("type", "")
    given = schema.get("examples")
    values = [*(given[:1] if isinstance(given, list) else ()), *plain(name, str(kind))]
    least, most = (schema.get(f"{end}imum", schema.get(f"{end}Length")) for end in ("min", "max"))
    if "exclusiveMinimum" in schema and schema["exclusiveMinimum"] >= values[0]:
        least = schema["exclusiveMinimum"] + 1
    return within(values, *(int(it) if it is not None and it == int(it) else it for it in (least, most)))


def resolved(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    """With its reference followed, and the first of its alternatives taken."""
    for _ in range(5):
        if "$ref" in schema:
            path, schema = schema["$ref"].split("/")[1:], root
            for key in path:
                schema = schema[key]
        elif options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            schema = next((it for it in options if it.get("type") != "null"), options[0])
    return schema
