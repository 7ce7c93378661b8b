"""The request for an operation and its inputs, each written in the style that the spec gives it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from casewright.sources.kinds import Operation, Spec, Style, Upload
from casewright.sources.openapi.styles import is_json, style_of

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
_FIELD = Style("field", explode=True)
_IN_COOKIE = "!#$%&'()*+,/:<=>?@[]^`{|}"
_ASCII = "".join(map(chr, range(128)))
Pairs = list[tuple[str, Any]]


class Writer:
    """Makes text of values. A subclass can put that off, for values that are not known yet."""

    def join(self, *pieces: Any) -> Any:
        return "".join(map(str, pieces))

    def escape(self, value: Any, safe: str = "") -> Any:
        return quote(str(value), safe=safe, errors="surrogatepass")

    def json(self, value: Any) -> Any:
        return json.dumps(value, separators=(",", ":"))


@dataclass
class Built:
    """A list in the query or a form is a repeated name. A part with a media type is (None, text, type)."""

    path: Any
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, Any] = field(default_factory=dict)
    cookies: dict[str, Any] = field(default_factory=dict)
    encoding: Literal["json", "form", "multipart", "raw"] | None = None
    body: Any = None


def prefix_of(operation: Operation, spec: Spec, base_url: str) -> str | None:
    """What stands between the base URL and the operation's path; None if it is not under that URL.

    A path in the base URL takes the place of the spec's own.
    """
    given, shared = urlsplit(base_url).path.rstrip("/"), spec.base_path.rstrip("/")
    own = shared if operation.base_path is None else operation.base_path
    if not given:
        return own
    starts = (shared, given) if shared else (given, shared)
    return next((own.removeprefix(it) for it in starts if f"{own}/".startswith(f"{it}/")), None)


def outside(operation: Operation) -> str:
    return (
        f"is served at {operation.base_path or '/'}, which is not under the base URL; "
        "give a base URL with no path"
    )


def build(operation: Operation, inputs: Mapping[str, Any], writer: Writer) -> Built:
    """`inputs` has the parameters by name under "path", "query", "header" and "cookie", and the "body"."""
    styles = {(p.location, p.name): p.style for p in operation.parameters}

    def given(location: Any) -> Iterator[tuple[str, Any, Style]]:
        for name, value in inputs.get(location, {}).items():
            style = styles.get((location, name)) or style_of({}, location)
            yield name, writer.json(value) if is_json(style.media_type) else value, style

    filled = {name: _in_path(name, value, style, writer) for name, value, style in given("path")}
    pieces = enumerate(re.split(r"\{([^{}]+)\}", operation.path))
    built = Built(writer.join(*(filled[piece] if index % 2 else piece for index, piece in pieces)))
    built.query = _grouped([pair for entry in given("query") for pair in _pairs(*entry, writer)])
    for name, value, style in given("header"):
        built.headers[name] = writer.join(*_listed(value, style, style.separator, writer, _ASCII))
    for name, value, style in given("cookie"):
        # One cookie cannot be sent twice, so a list is always joined.
        style = replace(style, explode=style.explode and isinstance(value, dict))
        for key, item in _pairs(name, value, style, writer):
            built.cookies[key] = writer.join(writer.escape(item, _IN_COOKIE))
    if "body" in inputs:
        _add_body(built, operation, inputs["body"], writer)
    return built


def _scalar(value: Any, writer: Writer) -> Any:
    if value is None:
        return ""
    if isinstance(value, Upload):
        return value.content.decode(errors="replace")
    return writer.json(value) if isinstance(value, bool | dict | list) else value


def _listed(value: Any, style: Style, separator: str, writer: Writer, safe: str | None) -> list[Any]:
    """The pieces of a,b,c or, for an object, of k,v,k,v or k=v,k=v. With `safe`, they are percent-encoded."""

    def piece(item: Any) -> Any:
        return _scalar(item, writer) if safe is None else writer.escape(_scalar(item, writer), safe)

    if isinstance(value, dict):
        entries = [[piece(key), "=" if style.explode else separator, piece(it)] for key, it in value.items()]
    else:
        entries = [[piece(item)] for item in (value if isinstance(value, list) else [value])]
    return [part for entry in entries for part in (separator, *entry)][1:]


def _in_path(name: str, value: Any, style: Style, writer: Writer) -> Any:
    start, separator = "", quote(style.separator, safe=",")
    if style.name == "label":
        start, separator = ".", "." if style.explode else ","
    elif style.name == "matrix":
        start = ";" if style.explode and isinstance(value, dict) else f";{quote(name, safe='')}="
        separator = start if style.explode else ","
    return writer.join(start, *_listed(value, style, separator, writer, ""))


def _pairs(name: str, value: Any, style: Style, writer: Writer) -> Pairs:
    if not isinstance(value, dict | list):
        return [(name, _scalar(value, writer))]
    if style.name == "deepObject":
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        return [pair for key, item in entries for pair in _pairs(f"{name}[{key}]", item, style, writer)]
    if not style.explode:
        return [(name, writer.join(*_listed(value, style, style.separator, writer, None)))]
    if isinstance(value, list):
        return [(name, _scalar(item, writer)) for item in value]
    return [(key, _scalar(one, writer)) for key, item in value.items() for one in _each(item)]


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _grouped(pairs: Pairs) -> dict[str, Any]:
    grouped: dict[str, list[Any]] = {}
    for name, value in pairs:
        grouped.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in grouped.items()}


def _add_body(built: Built, operation: Operation, body: Any, writer: Writer) -> None:
    media_type = operation.media_type or "application/json"
    if isinstance(body, dict) and media_type in (FORM, MULTIPART):
        built.encoding = "form" if media_type == FORM else "multipart"
        pairs: Pairs = []
        for name, value in body.items():
            pairs += _field(name, value, operation.encodings.get(name, _FIELD), media_type, writer)
        built.body = _grouped(pairs)
    elif is_json(media_type) and not isinstance(body, bytes | Upload):
        built.encoding, built.body = "json", _without_files(body)
        if media_type != "application/json":
            built.headers["Content-Type"] = media_type
    else:
        built.encoding, built.headers["Content-Type"] = "raw", media_type
        if isinstance(body, Upload):
            built.body = body.content
        else:
            built.body = body if isinstance(body, bytes) else writer.join(_scalar(body, writer))


def _field(name: str, value: Any, style: Style, form: str, writer: Writer) -> Pairs:
    """With no style, a list is one field for each item, and an object is JSON."""
    has_files = form == MULTIPART and any(isinstance(item, Upload) for item in _each(value))
    if style.name != "field" and not has_files:
        return _pairs(name, value, style, writer)
    as_json = is_json(style.media_type) and not has_files
    pairs: Pairs = []
    for item in [value] if as_json else _each(value):
        if isinstance(item, Upload) and form == MULTIPART:
            pairs.append((name, replace(item, content_type=style.media_type or item.content_type)))
            continue
        content = writer.json(_without_files(item)) if as_json else _scalar(_without_files(item), writer)
        media_type = style.media_type or ("application/json" if isinstance(item, dict | list) else "")
        typed = form == MULTIPART and media_type
        pairs.append((name, (None, writer.join(content), media_type) if typed else content))
    return pairs


def _without_files(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_files(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_files, value))
    return value.content.decode(errors="replace") if isinstance(value, Upload) else value
