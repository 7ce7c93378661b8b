"""What a view reads from its request, where no signature says so."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from ..syntax import elements_of
from . import field_values, project
from .entry_points import EntryPoint, Field

_PLACES = {
    **dict.fromkeys(("form", "POST", "values"), "form"),
    **dict.fromkeys(("args", "GET", "query_params"), "query"),
    **dict.fromkeys(("files", "FILES"), "file"),
    **dict.fromkeys(("json", "data"), "json"),
    "headers": "header",
}
_OF_REQUEST = re.compile(r"(?:await )?(?:self\.|flask\.)?request\.(\w+)(?:\.to_dict\(\)|\.copy\(\)|\(\))?")
_READS_JSON = re.compile(r"(?:\w+\.)?request\.get_json\(|json\.loads\((self\.)?request\.(body|data)")
_CASTS = {"int": "integer", "float": "number", "Decimal": "number", "bool": "boolean", "str": "string"}
_CASTS |= {"list": "array", "dict": "object"}


def _place(node: ast.AST, aliases: dict[str, str]) -> str:
    """The part of the request that the expression is."""
    if isinstance(node, ast.BoolOp):
        return _place(node.values[0], aliases)
    if not isinstance(node, (ast.Name, ast.Attribute, ast.Call, ast.Await)):
        return ""
    source = ast.unparse(node)
    if _READS_JSON.match(source) and not re.search(r"\)\.\w+\(", source.replace(".decode(", "")):
        return "json"
    found = _OF_REQUEST.fullmatch(source)
    return _PLACES.get(found[1], "") if found else aliases.get(source, "")


def _read(node: ast.AST) -> tuple[ast.AST, ast.AST] | None:
    """The mapping and the key, if the node looks one up."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        return node.value, node.slice
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        return (node.func.value, node.args[0]) if node.func.attr in ("get", "getlist", "pop") else None
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
        return node.comparators[0], node.left
    return None


def _keys(key: ast.AST, tree: ast.AST) -> list[str]:
    """A constant, or those that a loop gives the variable."""
    loops = (it for it in ast.walk(tree) if isinstance(it, (ast.For, ast.comprehension)))
    parts = [
        key,
        *(
            it
            for loop in loops
            if ast.dump(loop.target)[:-12] == ast.dump(key)[:-11]
            for it in elements_of(loop.iter)
        ),
    ]
    return [it.value for it in parts if isinstance(it, ast.Constant) and isinstance(it.value, str)]


def _kind(node: ast.AST, tree: ast.AST) -> str:
    """By `type=int`, the default, a conversion or a check of type."""
    names = {ast.unparse(node)}
    names |= {
        ast.unparse(it.targets[0]) for it in ast.walk(tree) if isinstance(it, ast.Assign) and it.value is node
    }
    words = [ast.unparse(it.value) for it in getattr(node, "keywords", ()) if it.arg == "type"]
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and call.args and ast.unparse(call.args[0]) in names:
            is_check = ast.unparse(call.func) == "isinstance"
            words += re.findall(r"\w+", ast.unparse(call.args[-1] if is_check else call.func))
    words += [type(it.value).__name__ for it in getattr(node, "args", ())[1:] if isinstance(it, ast.Constant)]
    return next((_CASTS[word] for word in words if word in _CASTS), "")


def read_by(entry_point: EntryPoint) -> Iterator[Field]:
    aliases: dict[str, str] = {}
    for tree in project.trees_of(entry_point.reach):
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and (place := _place(node.value, aliases)):
                aliases[ast.unparse(node.targets[0])] = place
        for node in ast.walk(tree):
            if (read := _read(node)) and (place := _place(read[0], aliases)):
                for key in _keys(read[1], tree):
                    usual = place not in ("query", "header") or isinstance(node, ast.Subscript)
                    yield field(key, place, field_values.plain(key, _kind(node, tree)), usual)


def keys_in_memory(entry_point: EntryPoint, name: str) -> list[str]:
    """Sources for a field, from the dicts and lists that the view uses in place of a database."""
    found = []
    for store in (it for it in entry_point.uses if type(it) in (dict, list)):
        for key, record in list(store.items() if isinstance(store, dict) else enumerate(store))[:3]:
            members = record if isinstance(record, dict) else getattr(record, "__dict__", {})
            identity = "id" if name.endswith("_id") and name not in members else name
            if identity in members and not re.search("password|secret|token", name):
                found.append(members[identity])
            elif isinstance(store, dict) and re.search(r"(^|_)(id|key|name|code|slug)$", name):
                found.append(key)
    return list(dict.fromkeys(repr(it) for it in found if type(it) in (str, int)))


def add_affixes(entry_point: EntryPoint) -> None:
    """Texts that start or end as the code asks, for the fields that the same function names."""
    for tree in project.trees_of(entry_point.reach):
        source = ast.unparse(tree)
        for end, affix in re.findall(r"\.(starts|ends)with\(\(?'([^'\\]{1,30})'", source):
            for it in (it for it in entry_point.fields if it.name and it.name.strip(" -") in source):
                if text := re.fullmatch(r"'([^'\\]+)'", it.values[0]):
                    stem = text[1].partition("@")[0] if "@" in affix else text[1]
                    it.values.insert(1, repr(affix + stem if end == "starts" else stem + affix))


def field(name: str, place: str, found: list[Any], usual: bool = True) -> Field:
    if place in ("form", "query", "header"):  # these hold text
        found = [{True: "true", False: "false"}[it] if isinstance(it, bool) else it for it in found]
        found = [it for it in found if not isinstance(it, dict)] or ["hello"]
    return Field(name, place, [repr(str(it) if place == "header" else it) for it in found], usual)


def of_schema(schema: dict[str, Any], root: dict[str, Any], place: str) -> list[Field]:
    schema = field_values.resolved(schema, root)
    if "properties" not in schema:
        return [field("", place, field_values.of_schema("body", schema, root))]
    found, needed = [], schema.get("required") or list(schema["properties"])[:1]
    for name, inner in schema["properties"].items():
        is_file = re.search("'binary'|octet-stream", str(inner))
        found.append(
            field(
                name, "file" if is_file else place, field_values.of_schema(name, inner, root), name in needed
            )
        )
    return found


def declared_by(entry_point: EntryPoint) -> Iterator[Field]:
    """The fields of the WTForms forms, marshmallow schemas and pydantic models that the view uses."""
    for thing in entry_point.uses:
        kind: Any = thing if isinstance(thing, type) else type(thing)
        if not project.is_own(kind):
            continue
        if project.is_a(kind, "wtforms", "Form"):
            unbound = ((name, getattr(kind, name)) for name in dir(kind) if not name.startswith("_"))
            for name, it in sorted(
                (it for it in unbound if hasattr(it[1], "field_class")), key=lambda it: it[1].creation_counter
            ):
                yield from _of_wtforms(name, it)
        elif project.is_a(kind, "marshmallow", "Schema"):
            for name, it in kind().load_fields.items():
                yield field(name, "json", field_values.plain(name, _kind_by_class(type(it))), it.required)
        elif project.is_a(kind, "pydantic", "BaseModel") and hasattr(kind, "model_json_schema"):
            yield from of_schema(schema := kind.model_json_schema(), schema, "json")


def _kind_by_class(kind: type) -> str:
    words = {
        "Integer": "integer",
        "Float": "number",
        "Decimal": "number",
        "Boolean": "boolean",
        "List": "array",
    }
    words |= {"DateTime": "date-time", "Date": "date", "Email": "email", "Url": "uri", "URL": "uri"}
    return next((it for word, it in words.items() if word in kind.__name__), "string")


def _of_wtforms(name: str, unbound: Any) -> Iterator[Field]:
    kind, choices = unbound.field_class, unbound.kwargs.get("choices")
    if kind.__name__ == "SubmitField":
        return
    found = field_values.plain(name, _kind_by_class(kind))
    if isinstance(choices, (list, tuple)) and choices:
        found = [it[0] if isinstance(it, tuple) else it for it in choices]
    lists = [it for it in (*unbound.args, unbound.kwargs.get("validators")) if isinstance(it, (list, tuple))]
    for check in (it for checks in lists for it in checks if hasattr(it, "min")):
        found = field_values.within(found, *(None if it == -1 else it for it in (check.min, check.max)))
    yield field(name, "file" if "File" in kind.__name__ else "form", found, kind.__name__ != "BooleanField")
