"""An operation's parameters and body, as the arguments of a tool and then as a request."""

import json
import keyword
import re
from collections import deque
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, WithJsonSchema, create_model

from casewright.errors import InputError
from casewright.sources.kinds import Operation, Parameter, Schema, Upload
from casewright.sources.openapi.building import MULTIPART, Writer, build
from casewright.sources.openapi.shapes import is_marked, shapes
from casewright.sources.openapi.styles import is_json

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
    pending: deque[tuple[Any, Schema, frozenset[str], frozenset[str]]] = deque()

    def later(source: Any, above: frozenset[str], hidden: frozenset[str] = frozenset({"$ref"})) -> Schema:
        target: Schema = {}
        pending.append((source, target, above, hidden))
        return target

    result = later(schema, frozenset())
    while pending:
        source, target, above, hidden = pending.popleft()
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
        if source.keys() & {"properties", "required", "allOf"}:
            # One part of an allOf may require what another part calls readOnly.
            every = shapes(source, definitions)[0].get("properties", {})
            hidden = hidden | {key for key, it in every.items() if is_marked(it, "readOnly", definitions)}
        if "properties" in source:
            target["properties"] = {
                key: later(value, above) for key, value in source["properties"].items() if key not in hidden
            }
        if required := [key for key in source.get("required", ()) if key not in hidden]:
            target["required"] = required
        if "items" in source or "array" in source.get("type", ""):  # OpenAI refuses an array with no items
            target["items"] = later(source.get("items", {}), above)
        if isinstance(source.get("additionalProperties"), dict):
            target["additionalProperties"] = later(source["additionalProperties"], above)
        for key in ("allOf", "anyOf", "oneOf"):
            if key in source:
                target[key] = [later(part, above, hidden) for part in source[key]]
    return result


def as_request(
    operation: Operation,
    named: Mapping[str, Parameter],
    arguments: Mapping[str, Any],
    definitions: Mapping[str, Schema],
) -> tuple[str, dict[str, Any]]:
    """The path, and the keywords for requests."""
    inputs: dict[str, Any] = {}
    for key, parameter in named.items():
        value = arguments.get(key)
        if parameter.location == "path":
            _check_segment(key, value)
        if value is not None:
            takes_json = parameter.style is not None and is_json(parameter.style.media_type)
            inputs.setdefault(parameter.location, {})[parameter.name] = (
                _parsed(value) if takes_json else value
            )
    if (body := arguments.get("body")) is not None:
        inputs["body"] = _body(operation, body, definitions)
    built = build(operation, inputs, Writer())
    options: dict[str, Any] = {"params": built.query, "headers": built.headers, "cookies": built.cookies}
    if built.encoding == "multipart":
        fields = ((name, it if isinstance(it, list) else [it]) for name, it in built.body.items())
        options["files"] = [(name, _part(value)) for name, values in fields for value in values]
    elif built.encoding:
        content = (
            built.body.encode() if isinstance(built.body, str) and built.encoding == "raw" else built.body
        )
        options["json" if built.encoding == "json" else "data"] = content
    return built.path, options


def _check_segment(key: str, value: Any) -> None:
    text = (
        ",".join(map(str, value)) if isinstance(value, list | dict) else "" if value is None else str(value)
    )
    # Many servers decode %2F before they route, so a dot segment is refused anywhere in it.
    if not text.strip("/") or {".", ".."} & set(re.split(r"[/\\;]", text)):
        raise InputError(f'{key} cannot be empty, "." or "..".', "Give the id of one item.")


def _is_json_text(value: Any) -> bool:
    """Models often give JSON as a string."""
    return isinstance(value, str) and value.lstrip().startswith(("{", "["))


def _parsed(value: Any) -> Any:
    return json.loads(value) if _is_json_text(value) else value


def _body(operation: Operation, body: Any, definitions: Mapping[str, Schema]) -> Any:
    if _is_json_text(body):
        return body.encode()
    if operation.media_type != MULTIPART or not isinstance(body, dict):
        return body
    # The argument is the content of the file, and never a path to read.
    body = dict(body)
    for name, schema in shapes(operation.body, definitions)[0].get("properties", {}).items():
        shape = shapes(schema, definitions)[0]
        if name in body and shapes(shape.get("items", shape), definitions)[0].get("format") == "binary":
            contents = body[name] if isinstance(body[name], list) else [body[name]]
            body[name] = [Upload(name, str(content).encode()) for content in contents]
    return body


def _part(value: Any) -> tuple[Any, ...]:
    if isinstance(value, Upload):
        return value.filename, value.content, value.content_type
    return value if isinstance(value, tuple) else (None, str(value))
