"""The schemas of any OpenAPI version, rewritten as JSON Schema 2020-12."""

import json
import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from casewright.sources.documents import as_written, plain
from casewright.sources.fetch import shown
from casewright.sources.kinds import Schema
from casewright.sources.openapi.discriminators import apply_discriminators
from casewright.sources.openapi.references import References, Unresolved

_PREFIX = "#/$defs/"
_TYPES = {
    alias: name
    for name, aliases in {
        "string": "string str text file binary date datetime date-time uuid",
        "integer": "integer int int32 int64 long",
        "number": "number float double decimal",
        "boolean": "boolean bool",
        "array": "array list",
        "object": "object dict map",
        "null": "null none",
    }.items()
    for alias in aliases.split()
}
_FORMATS = {"file": "binary", "datetime": "date-time"} | {
    n: n for n in ("binary", "date", "date-time", "uuid")
}
_CLASSES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_COMBINERS = ("allOf", "anyOf", "oneOf")
_ONE = {"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"}
_ONE |= {"unevaluatedProperties", "unevaluatedItems"}
_NAMED = {"properties", "patternProperties", "dependentSchemas"}
_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = [end + what for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")]
# What is copied as it is, if its value has the right type.
_PLAIN: dict[str, type] = {
    **dict.fromkeys(("title", "description", "format", "contentMediaType", "contentEncoding"), str),
    **dict.fromkeys(("readOnly", "writeOnly", "deprecated", "uniqueItems"), bool),
    **dict.fromkeys(("const", "default"), object),
    "enum": list,
    "dependentRequired": dict,
}
# Before 3.1, what stands beside a $ref is ignored. These only say how the value is used, as authors mean them to.
_BESIDE_REFERENCE = ("$ref", "description", "example", "readOnly", "writeOnly", "nullable", "x-nullable")
_MOST_REPEATS = 100_000


class Schemas:
    def __init__(self, references: References, notes: list[str], siblings_count: bool) -> None:
        self._references = references
        self._warnings = notes
        self._siblings_count = siblings_count
        self._names: dict[tuple[str, str], str] = {}
        self._titles: dict[str, str] = {}
        self._numbers: Counter[str] = Counter()
        self._definitions: dict[str, Schema] = {}
        self._pending: list[tuple[str, Any, str]] = []
        self._converted: dict[int, tuple[Any, Schema]] = {}  # the node is held, so that its id stays its own

    def convert(self, node: Any, base: str) -> Schema:
        """Each node is converted once, however many operations share it."""
        if id(node) not in self._converted:
            if isinstance(node, dict) and "discriminator" in node and "$ref" not in node:
                schema = self._define("Choice", node, base)  # discriminators are applied to definitions
            else:
                schema = self._convert(node, base)
            self._converted[id(node)] = node, schema
        return dict(self._converted[id(node)][1])

    def _convert(self, node: Any, base: str) -> Schema:
        if not isinstance(node, dict):
            return {"not": {}} if node is False else _types({"type": node})
        if isinstance(node.get("$ref"), str) and not self._siblings_count:
            node = {key: node[key] for key in _BESIDE_REFERENCE if key in node}
        schema = _types(node) | _bounds(node)
        if node.get("type") and "type" not in schema:
            self._warnings.append(f"The type {node['type']} is not known, so any type is accepted there.")
        self._copy_keywords(node, schema, base)
        _complete(schema, node)
        nullable = True in (node.get("nullable"), node.get("x-nullable"))
        if discriminator := self._discriminator(node.get("discriminator"), base):
            if nullable and (union := next((key for key in ("oneOf", "anyOf") if key in schema), None)):
                schema[union].append({"type": "null"})
                return _typed_or_null(schema) | {"discriminator": discriminator}
            return (_or_null(schema) if nullable else schema) | {"discriminator": discriminator}
        return _or_null(schema) if nullable else schema

    def _copy_keywords(self, node: dict[str, Any], schema: Schema, base: str) -> None:
        """Those whose values are well formed, with the schemas in them converted."""
        for key, value in node.items():
            if key in _PLAIN and isinstance(value, _PLAIN[key]):
                schema.setdefault(key, value)
            elif key in (*_COMBINERS, "prefixItems", "items") and isinstance(value, list):
                if value:
                    schema["prefixItems" if key == "items" else key] = [self.convert(v, base) for v in value]
            elif key in _ONE:
                flag = isinstance(value, bool) and key != "items"
                schema[key] = value if flag else self.convert(value, base)
            elif key in _NAMED and isinstance(value, dict):
                names = [name for name in value if key != "patternProperties" or self._compiles(name)]
                schema[key] = {name: self.convert(value[name], base) for name in names}
            elif key == "pattern" and isinstance(value, str) and self._compiles(value):
                schema[key] = value
            elif key == "$ref" and isinstance(value, str):
                schema |= self._reference(value, base)

    def _discriminator(self, node: Any, base: str) -> Schema | None:
        node = {"propertyName": node} if isinstance(node, str) else node  # as Swagger has it
        if not isinstance(node, dict) or not isinstance(node.get("propertyName"), str):
            return None
        mapping = {}
        for tag, target in node["mapping"].items() if isinstance(node.get("mapping"), dict) else ():
            is_name = not re.search(r"[/#]|\.(json|ya?ml)$", str(target))
            ref = f"{self._references.root}#/components/schemas/{target}" if is_name else str(target)
            if found := self._reference(ref, base):
                mapping[tag] = found["$ref"]
        return {"propertyName": node["propertyName"], "mapping": mapping}

    def definitions(self) -> dict[str, Schema]:
        # A queue, because a chain of references can be longer than the stack is deep.
        while self._pending:
            name, node, base = self._pending.pop()
            self._definitions[name] = self._convert(node, base)
        apply_discriminators(self._definitions, self._titles)
        self._cut_loops()
        return self._definitions

    def _reference(self, ref: str, base: str) -> Schema:
        try:
            target = uri, pointer = self._references.locate(ref, base)
            node = self._references.lookup(uri, pointer)
        except ValueError as error:
            reason = error if isinstance(error, Unresolved) else "it is malformed"
            self._warnings.append(f"{shown(ref)} was not followed, as {reason}. Any value is accepted there.")
            return {}
        if target not in self._names:
            title = pointer.rpartition("/")[2] or PurePosixPath(uri).stem
            self._names[target] = self._define(title, node, uri)["$ref"]
        return {"$ref": self._names[target]}

    def _define(self, title: str, node: Any, base: str) -> Schema:
        name = stem = re.sub(r"[^A-Za-z0-9_.-]+", "_", title).strip("_") or "Schema"
        while name in self._definitions:
            self._numbers[stem] += 1
            name = f"{stem}_{self._numbers[stem] + 1}"
        self._titles[name], self._definitions[name] = title, {}
        self._pending.append((name, node, base))
        return {"$ref": _PREFIX + name}

    def _compiles(self, pattern: str) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(pattern)
        except (re.error, OverflowError, RecursionError):
            self._warnings.append(f"The pattern {pattern} is not checked, as Python cannot read it.")
            return False
        # The engine that has a time limit writes out each repeat that a pattern demands.
        of_groups = math.prod(int(count) or 1 for count in re.findall(r"\)\{(\d+)", pattern))
        if of_groups * max(map(int, re.findall(r"(?<!\))\{(\d+)", pattern)), default=1) > _MOST_REPEATS:
            self._warnings.append(f"The pattern {pattern} is not checked, as it repeats too much.")
            return False
        return True

    def _cut_loops(self) -> None:
        """A schema that includes itself for the same value would send a validator round for ever."""
        finished: set[str] = set()
        for start, definition in self._definitions.items():
            trail = {start: _same_value_references(definition)}
            while trail:
                holder = next(trail[next(reversed(trail))], None)
                if holder is None:
                    finished.add(trail.popitem()[0])
                elif (name := holder["$ref"].removeprefix(_PREFIX)) in trail:
                    del holder["$ref"]
                    self._warnings.append(f"The schema {name} includes itself; that reference is left out.")
                elif name not in finished:
                    trail[name] = _same_value_references(self._definitions[name])


def _complete(schema: Schema, node: dict[str, Any]) -> None:
    """Mend and add what specs write in ways of their own."""
    if "enum" in schema and "type" in schema:
        schema["enum"] = [as_type(choice, schema["type"]) for choice in schema["enum"]]
    if "const" in schema and "type" in schema:
        schema["const"] = as_type(schema["const"], schema["type"])
    if required := _required(node):
        schema["required"] = required
    if found := examples(node):
        schema["examples"] = found
    if "contentMediaType" in schema and not {"contentEncoding", "contentSchema"} & node.keys():
        schema |= {"type": schema.get("type", "string"), "format": "binary"}


def _same_value_references(schema: Schema) -> Iterator[Schema]:
    if "$ref" in schema:
        yield schema
    parts = [part for key in _COMBINERS for part in schema.get(key, ())]
    for part in parts + [schema.get(key) for key in ("not", "if", "then", "else")]:
        if isinstance(part, dict):
            yield from _same_value_references(part)


def examples(node: dict[str, Any]) -> list[Any]:
    found = [node[key] for key in ("example", "x-example") if key in node]
    several = node.get("examples")
    if isinstance(several, dict):
        return found + [one["value"] for one in several.values() if isinstance(one, dict) and "value" in one]
    return found + several if isinstance(several, list) else found


def as_type(value: Any, declared: str | list[str]) -> Any:
    """A scalar as the type that its schema declares, for 007 or true left unquoted, or "5" quoted."""
    types = [declared] if isinstance(declared, str) else declared
    if value is None or isinstance(value, dict | list) or has_type(value, types):
        return plain(value)
    if "string" in types:
        return as_written(value)
    value = plain(value)
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
    if isinstance(parsed, float) and parsed.is_integer() and "integer" in types:
        return int(parsed)
    return parsed if has_type(parsed, types) else value


def has_type(value: Any, declared: str | list[str]) -> bool:
    types = [declared] if isinstance(declared, str) else declared
    return any(type(plain(value)) in _CLASSES.get(name, ()) for name in types)


def _types(node: dict[str, Any]) -> Schema:
    given = node.get("type")
    words = [str(word).lower() for word in (given if isinstance(given, list) else [given] if given else [])]
    if not words or not all(word in _TYPES for word in words):
        return {}
    types = list(dict.fromkeys(_TYPES[word] for word in words))
    implied = {"format": _FORMATS[words[0]]} if words[0] in _FORMATS else {}
    return {"type": types[0] if len(types) == 1 else types, **implied}


def _bounds(node: dict[str, Any]) -> Schema:
    bounds = {key: plain(node[key]) for key in _NUMBERS if type(plain(node.get(key))) in (int, float)}
    bounds = {key: bound for key, bound in bounds.items() if abs(bound) < math.inf}
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if node.get(exclusive) is True and bound in bounds:
            bounds[exclusive] = bounds.pop(bound)
    if bounds.get("multipleOf", 1) <= 0:
        del bounds["multipleOf"]
    counts = {key: re.fullmatch(r"([0-9]{1,18})(\.0)?", str(node[key])) for key in _COUNTS if key in node}
    return bounds | {key: int(match[1]) for key, match in counts.items() if match}


def _required(node: dict[str, Any]) -> list[str]:
    listed, properties = node.get("required"), node.get("properties")
    names = [str(name) for name in listed] if isinstance(listed, list) else []
    if isinstance(properties, dict):  # many specs mark the property itself, as one does a parameter
        names += [name for name, p in properties.items() if isinstance(p, dict) and p.get("required") is True]
    return list(dict.fromkeys(names))


def _or_null(schema: Schema) -> Schema:
    if schema.keys() & {"$ref", "const", *_COMBINERS}:
        outer: Schema = {
            key: schema.pop(key) for key in ("readOnly", "writeOnly", "examples") if key in schema
        }
        return {"anyOf": [schema, {"type": "null"}], **outer}
    return _typed_or_null(schema)


def _typed_or_null(schema: Schema) -> Schema:
    if types := schema.get("type"):
        schema["type"] = list(dict.fromkeys([*(types if isinstance(types, list) else [types]), "null"]))
    if None not in schema.get("enum", [None]):
        schema["enum"] = [*schema["enum"], None]
    return schema
