"""The operations that a request names outside its method and path: in a header, a field, GraphQL or XML."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from casewright.sources.documents import too_deep
from casewright.targets.api.call import Call
from casewright.targets.api.values import Expr, key_of, label, leaves

Fields = list[tuple[str, Any]]
ACTION_FIELD = re.compile(r"(?i)_*(?:action|act|op|operation|cmd|command|do|func|function|method)(?:_?name)?")
UNKNOWN = "change"  # the name of an operation that cannot be seen, and so may do anything

_OVERRIDE = re.compile(r"(?i)_+method|_?http_?method|(?:x-)?(?:http-)?method-override|x-(?:http-)?method")
_ACTION_HEADER = re.compile(r"(?i)soapaction|(?:x-(?:\w+-)?)?(?:action|operation|command)|x-amz-target")
_ADDRESS_FIELDS = ("url", "relative_url", "path", "href", "uri")
_GRAPHQL_START = re.compile(r"(?:[\s,\ufeff]|#[^\n]*+)*+(?:(?:query|mutation|subscription|fragment)\b|\{)")
_GRAPHQL_TOKEN = re.compile(
    r'#[^\n]*|"""(?s:.*?)(?:"""|\Z)|"(?:[^"\\\n]|\\.)*+"?|\.\.\.|[$@]?[\w\0.+-]+|[^\s,]'
)
_XML_OPERATION = re.compile(r"<(?:[\w-]+:)?Body\b[^<>]*>\s*<(?:[\w-]+:)?([\w.-]+)|<methodName>([^<]+)")
_XML_VALUE = re.compile(r"""<(?:[\w-]+:)?([\w.-]++)(?=[^<>]*+>([^<]++)</)|\s([\w-]++)=["']([^"'<>]*)""")


@dataclass(frozen=True)
class Named:
    name: str
    fields: Fields = field(default_factory=list)
    is_call: bool = True  # False for a field such as `action`, which may as well be plain data


def method_of(call: Call) -> str:
    """The method that a server may take it for. An override is believed only if it does more harm."""
    top = [
        it
        for part in (call.headers, call.query, _body(call))
        if isinstance(part, dict)
        for it in part.items()
    ]
    values = leaves([value for name, value in top if _OVERRIDE.fullmatch(name)])
    methods = {call.method, *(str(label(value)).strip().upper() for _, value in values)}
    return next((it for it in ("DELETE", "PUT", "PATCH") if it in methods), call.method)


def named_operations(call: Call) -> list[Named]:
    body = _body(call)
    found = list(_in_text(body)) if isinstance(body, str | Expr) else []
    arguments = _xml_fields(body) if isinstance(body, str | Expr) else top_fields([call.query, body])
    for name, value in call.headers.items():
        stated = str(label(value))
        if name.lower() == "content-type":
            stated = "".join(re.findall(r"(?i)\baction=([^;]+)", stated))
        elif not _ACTION_HEADER.fullmatch(name):
            continue
        if last := re.split(r"[/#:]", stated.strip("\"' /"))[-1]:
            found.append(Named(last, arguments))
    for part in (call.query, *(body if isinstance(body, list) else [body])):
        if isinstance(part, dict):
            beside = top_fields([call.query, part]) if isinstance(body, list) else arguments
            found += _in_message(part, beside, call.method)
    return found


def top_fields(inputs: Any) -> Fields:
    return [(key_of(at), value) for at, value in leaves(inputs) if sum(isinstance(it, str) for it in at) <= 1]


def _all_fields(value: Any, name: str = "") -> Fields:
    return [(key_of(at) or name, leaf) for at, leaf in leaves(value)]


def _body(call: Call) -> Any:
    """JSON or a form is read as such under any media type, as many a server does."""
    body = call.body.decode("utf-8", "replace") if isinstance(call.body, bytes) else call.body
    if isinstance(body, str | Expr) and re.match(r"[\w.\[\]%-]+=", str(label(body))):
        return dict(parse_qsl(str(label(body))))
    return _parsed(body)


def _parsed(value: Any) -> Any:
    if isinstance(value, tuple):  # a part with a media type
        value = value[1]
    if isinstance(value, str | Expr):
        text, parts = _flattened(value)
        with suppress(ValueError, RecursionError):
            # A value that is filled in later may stand in JSON without quotes.
            quoted = (
                re.sub(r'("(?:[^"\\]|\\.)*+"?)|\0\d+\0', lambda it: it[1] or f'"{it[0]}"', text)
                if parts
                else text
            )
            if isinstance(found := json.loads(quoted, strict=False), dict | list) and not too_deep(found):
                return found
    return value


def _flattened(value: str | Expr) -> tuple[str, dict[str, Expr]]:
    """The text with a mark for each value that is filled in later, and what the marks stand for."""
    pieces, marks = [], {}
    for number, part in enumerate(value.parts if isinstance(value, Expr) else [value]):
        if isinstance(part, Expr) and part.parts:  # text that was encoded
            return _flattened(part)
        if isinstance(part, Expr):
            marks[f"\0{number}\0"] = part
        pieces.append(f"\0{number}\0" if isinstance(part, Expr) else str(part))
    return "".join(pieces), marks


def _in_message(message: dict[str, Any], beside: Fields, method: str) -> Iterator[Named]:
    variables = _parsed(message.get("variables"))
    if isinstance(query := message.get("query", message.get("mutation")), str | Expr):
        if _GRAPHQL_START.match(_flattened(query)[0]):
            yield from _mutations(query, variables if isinstance(variables, dict) else {})
            return
    elif "variables" in message or "extensions" in message:
        is_persisted = message.keys() <= {"variables", "extensions", "operationName", "id", "doc_id", "query"}
        if is_persisted and method == "POST":
            yield Named(str(label(message.get("operationName") or UNKNOWN)), _all_fields(variables))
            return
    if "method" in message and ("jsonrpc" in message or "params" in message):
        # Its own `id` numbers the message, and an argument with no name may be any record's id.
        yield Named(str(label(message["method"])), _all_fields(message.get("params"), "id"))
        return
    yield from _actions(message, beside)
    for name, value in message.items():
        if name == "operations" and (uploaded := _parsed(value)) is not value:  # GraphQL with files
            for it in uploaded if isinstance(uploaded, list) else [uploaded]:
                yield from _in_message(it, [], method) if isinstance(it, dict) else ()
        yield from _in_batch(_parsed(value))


def _actions(message: dict[str, Any], fields: Fields) -> Iterator[Named]:
    names = [str(label(value)) for key, value in top_fields(message) if ACTION_FIELD.fullmatch(key)]
    if names:
        yield Named(" ".join(names), fields, is_call=False)


def _in_batch(value: Any) -> Iterator[Named]:
    """Deeper down, an `action` is an order only beside its object. A rule's `"action": "drop"` is none."""
    if isinstance(value, dict):
        addresses = [str(label(value[key])) for key in _ADDRESS_FIELDS if key in value]
        for action in _actions(value, top_fields(value)):
            if addresses and "method" in value:
                yield Named(" ".join([action.name, *addresses]), is_call=False)
            elif value.keys() & {"params", "ref", "where"} or any(
                _is_id(key) for key, _ in _all_fields(value)
            ):
                yield action
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _in_batch(item)


def _is_id(name: str) -> bool:
    return bool(re.search(r"(?:^|_)(?i:(?:uu)?ids?)$|Ids?$", name))


def _in_text(body: str | Expr) -> Iterator[Named]:
    text = _flattened(body)[0]
    if _GRAPHQL_START.match(text):
        yield from _mutations(body, {})
    elif text.lstrip("\ufeff \t\r\n").startswith("<"):
        fields = _xml_fields(body)
        if operation := _XML_OPERATION.search(text):
            yield Named(operation[1] or operation[2], fields)
        elif root := re.search(r"<(?:[\w-]+:)?(\w[\w.-]*)", text):
            actions = [str(label(value)) for key, value in fields if ACTION_FIELD.fullmatch(key)]
            yield Named(" ".join([root[1], *actions]), fields, is_call=False)


def _xml_fields(body: str | Expr) -> Fields:
    text, marks = _flattened(body)
    pairs = [(it[1] or it[3], (it[2] or it[4]).strip()) for it in _XML_VALUE.finditer(text)]
    # XML-RPC gives its arguments no names.
    return [("id" if name in ("int", "i4") else name, marks.get(value, value)) for name, value in pairs]


def _mutations(document: str | Expr, variables: dict[str, Any]) -> list[Named]:
    """The fields at the top of each mutation, with their arguments."""
    text, marks = _flattened(document)
    tokens = [it for it in _GRAPHQL_TOKEN.findall(text) if not it.startswith("#")]
    found: list[Named] = []
    braces = brackets = 0
    keyword = key = ""
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        is_at_top = keyword == "mutation" and braces == 1
        if token in ("(", ")"):
            brackets += 1 if token == "(" else -1
        elif brackets:
            if following == ":":
                key = token
            elif is_at_top and found and token not in ("{", "}", "[", "]", ":", "null"):
                value = variables.get(token[1:], token) if token[0] == "$" else token.strip('"')
                value = marks.get(value, value) if isinstance(value, str) else value
                found[-1].fields.extend(it for it in _all_fields(value, key) if it[0] != "clientMutationId")
        elif token in ("{", "}"):
            braces += 1 if token == "{" else -1
            keyword = keyword if braces else ""
        elif not braces:
            keyword = keyword or token
        elif is_at_top and ":" not in (token, following) and token[0] != "@":
            found.append(Named(token if token.isidentifier() else UNKNOWN))
    return found
