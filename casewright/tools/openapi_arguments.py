"""An operation's parameters and body, as the arguments of a tool and then as a request."""

import json
import keyword
import re
from collections import deque
from collections.abc import Collection, Mapping
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, WithJsonSchema, create_model

from casewright.errors import InputError
from casewright.sources.kinds import Operation, Parameter, Schema

MAX_INLINED = 25  # references written out in one argument; a model pays for each
_RESERVED = {*dir(BaseModel), "self", "body", "args", "kwargs", "run_manager", "callbacks", "config"}
_SHOWN = (
    "type",
    "description",
    "format",
    "enum",
    "const",
    "default",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
)


def unique(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(other for other in numbered if other not in taken)


def argument_names(operation: Operation, fixed_headers: Collection[str]) -> dict[str, Parameter]:
    """Identifiers, because LangChain drops aliases from the schema that a model sees."""
    fixed = {"host", *(name.lower() for name in fixed_headers)}
    named: dict[str, Parameter] = {}
    for parameter in operation.parameters:
        if parameter.location != "header" or parameter.name.lower() not in fixed:
            name = re.sub(r"\W+", "_", parameter.name, flags=re.ASCII).strip("_")[:50]
            if (
                not name[:1].isalpha()
                or name in _RESERVED
                or keyword.iskeyword(name)
                or name.startswith("model_")
            ):
                name = f"{parameter.location}_{name}"
            named[unique(name, named)] = parameter
    return named


def arguments_model(
    name: str, operation: Operation, named: Mapping[str, Parameter], definitions: Mapping[str, Schema]
) -> type[BaseModel]:
    """Values are described but not checked: a tester needs to send wrong ones too."""
    wanted = {key: (parameter.schema, parameter.required) for key, parameter in named.items()}
    if operation.body is not None:
        wanted["body"] = operation.body, operation.body_required
    fields: dict[str, Any] = {
        key: (Annotated[Any, WithJsonSchema(_inlined(schema, definitions))], ... if required else None)
        for key, (schema, required) in wanted.items()
    }
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


def _inlined(schema: Schema, definitions: Mapping[str, Schema]) -> Schema:
    """With no references. Breadth first, so that what the limit cuts off is the deepest."""
    room = MAX_INLINED
    pending: deque[tuple[Any, Schema, frozenset[str]]] = deque()

    def later(source: Any, above: frozenset[str]) -> Schema:
        target: Schema = {}
        pending.append((source, target, above))
        return target

    result = later(schema, frozenset())
    while pending:
        source, target, above = pending.popleft()
        while "$ref" in source:
            name = source["$ref"].rpartition("/")[2]
            known = definitions.get(name, {})
            if name in above or (room := room - 1) < 0:
                known = {"type": known["type"]} if "type" in known else {}
            source, above = known | {k: v for k, v in source.items() if k != "$ref"}, above | {name}
        # pydantic takes a "$ref" anywhere, even in a default, for a reference.
        target |= {
            key: source[key] for key in _SHOWN if key in source and '"$ref"' not in json.dumps(source[key])
        }
        if "properties" in source:
            properties = source["properties"]
            hidden = {key for key, value in properties.items() if value.get("readOnly") or key == "$ref"}
            target["properties"] = {
                key: later(value, above) for key, value in properties.items() if key not in hidden
            }
            source = source | {"required": [key for key in source.get("required", ()) if key not in hidden]}
        if source.get("required"):
            target["required"] = source["required"]
        if "items" in source or "array" in source.get("type", ""):  # OpenAI refuses an array with no items
            target["items"] = later(source.get("items", {}), above)
        if isinstance(source.get("additionalProperties"), dict):
            target["additionalProperties"] = later(source["additionalProperties"], above)
        for key in ("allOf", "anyOf", "oneOf"):
            if key in source:
                target[key] = [later(part, above) for part in source[key]]
    return result


def as_request(
    operation: Operation, named: Mapping[str, Parameter], arguments: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The path, and the keywords for requests."""
    path = operation.path
    places: dict[str, dict[str, Any]] = {"query": {}, "header": {}, "cookie": {}}
    for key, parameter in named.items():
        value = arguments.get(key)
        if parameter.location == "path":
            # Many servers decode %2F before they route, so a dot segment is refused anywhere in it.
            if not (text := _text(value)).strip("/") or {".", ".."} & set(re.split(r"[/\\;]", text)):
                raise InputError(f'{key} cannot be empty, "." or "..".', "Give the id of one item.")
            path = path.replace(f"{{{parameter.name}}}", quote(text, safe=""))
        elif (
            parameter.location == "query"
            and isinstance(value, list)
            and "x-separator" not in parameter.schema
        ):
            places["query"][parameter.name] = list(map(_text, value))
        elif value is not None:
            places[parameter.location][parameter.name] = _text(
                value, parameter.schema.get("x-separator", ",")
            )
    options = {"params": places["query"], "headers": places["header"], "cookies": places["cookie"]}
    if (body := arguments.get("body")) is not None:
        options |= _body(operation, body, places["header"])
    return path, options


def _body(operation: Operation, body: Any, headers: dict[str, str]) -> dict[str, Any]:
    media_type = operation.media_type or "application/json"
    if isinstance(body, dict) and media_type in ("multipart/form-data", "application/x-www-form-urlencoded"):
        fields = [(k, _text(one)) for k, v in body.items() for one in (v if isinstance(v, list) else [v])]
        if media_type != "multipart/form-data":
            return {"data": fields}
        # The argument is the content of the file, and never a path to read.
        properties = (operation.body or {}).get("properties", {})
        files = {k for k, v in properties.items() if v.get("items", v).get("format") == "binary"}
        return {"files": [(name, (name if name in files else None, text)) for name, text in fields]}
    headers["Content-Type"] = media_type
    # Models often give a JSON body as a string.
    verbatim = isinstance(body, str) and ("json" not in media_type or body.lstrip().startswith(("{", "[")))
    return {"data": (body if verbatim else json.dumps(body)).encode()}


def _text(value: Any, separator: str = ",") -> str:
    if isinstance(value, list):
        return separator.join(map(_text, value))
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
