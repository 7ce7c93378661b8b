"""One request of a collection: its URL, its authentication and its body."""

import json
import re
from typing import Any

from casewright.sources import messages
from casewright.sources.documents import MAX_DEPTH, looks_like_json, parse_json, too_deep
from casewright.sources.kinds import Request, Unquoted
from casewright.sources.postman.variables import VARIABLE, Variables, as_text, enabled, values_of

_JSON_PIECE = re.compile(
    r'("(?:[^"\\]|\\.)*+")|((?:[\w.+-]|\{\{[^{}"]+\}\})++)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL
)
_UNQUOTED = "\0unquoted\0"
_LANGUAGES = {"json": "application/json", "xml": "application/xml", "html": "text/html"}
Node = dict[str, Any]


def read_request(node: Node, auth: Node | None, variables: Variables, notes: list[str]) -> Request:
    headers = node.get("header")
    if isinstance(headers, str):
        lines = [line.partition(":") for line in headers.splitlines() if not line.startswith("//")]
        headers = [{"key": name.strip(), "value": value.strip()} for name, _, value in lines]
    url = node["url"] if isinstance(node["url"], dict) else {"raw": node["url"]}
    request = messages.new_request(
        node.get("method") or "GET", _address(url, variables), _pairs(headers, variables)
    )
    if url.get("query"):
        fields = (_query_field(entry, variables) for entry in enabled(url["query"]) if entry.get("key"))
        messages.set_query(request, "&".join(fields))
    _authenticate(request, auth or {}, variables, notes)
    if (body := node.get("body")) and not body.get("disabled"):
        _body(request, body, variables, notes)
    return request


def _query_field(entry: Node, variables: Variables) -> str:
    name = variables.fill(entry["key"]).replace("&", "%26").replace("=", "%3D")
    # Postman shows values as they are meant.
    value = variables.fill(entry.get("value")).replace("&", "%26").replace("+", "%2B")
    return name if entry.get("value") is None else f"{name}={value}"


def _pairs(entries: Any, variables: Variables) -> list[tuple[str, str]]:
    return [
        (variables.fill(e["key"]), variables.fill(e.get("value"))) for e in enabled(entries) if e.get("key")
    ]


def _joined(parts: Any, separator: str) -> str:
    if isinstance(parts, list):
        return separator.join(as_text(p.get("value") if isinstance(p, dict) else p) for p in parts)
    return as_text(parts)


def _address(url: Node, variables: Variables) -> str:
    if not (text := (url.get("raw") or "").strip()):
        text = f"{url['protocol']}://" if url.get("protocol") else ""
        text += _joined(url.get("host"), ".") + (f":{url['port']}" if url.get("port") else "")
        text += f"/{_joined(url['path'], '/').removeprefix('/')}" if url.get("path") else ""
    address, mark, query = text.partition("?")
    given = values_of(url.get("variable"))
    address = re.sub(r"(?<=/):([A-Za-z_][\w-]*)", lambda m: given.get(m[1]) or f"{{{{{m[1]}}}}}", address)
    # The server is known before any script runs, or else left for the user to give.
    head, rest = _split_server(address)
    if VARIABLE.fullmatch(address) and address.strip("{}") in variables.scripted:
        raise ValueError("its whole URL is set by a script")
    server, base = _split_server(Variables(variables.values).fill(head))
    path = variables.fill(base.rstrip("/") + rest if rest else base)
    if unknown := re.match(r"\{\{[^{}]+\}\}([\w-]+)$", server):  # {{baseUrl}}users
        path = f"/{unknown[1]}{path}"
    address = path or "/" if VARIABLE.search(server) else messages.with_scheme(server + path)
    return address + mark + ("" if url.get("query") else variables.fill(query))


def _split_server(address: str) -> tuple[str, str]:
    end = address.find("/", scheme.end() if (scheme := re.match(r"[^/]*://", address)) else 0)
    return (address, "") if end < 0 else (address[:end], address[end:])


def _authenticate(request: Request, auth: Node, variables: Variables, notes: list[str]) -> None:
    kind = auth.get("type") or "noauth"
    given = auth.get(kind) or {}
    fields = given if isinstance(given, dict) else values_of(given)  # 2.0 has a mapping, 2.1 a list

    def field(name: str) -> str:
        return variables.fill(fields.get(name))

    if kind == "basic":
        request.basic_auth = field("username"), field("password")
    elif kind == "bearer" or (kind == "oauth2" and fields.get("accessToken")):
        if token := field("token") or field("accessToken"):
            messages.default_header(request, "Authorization", f"Bearer {token}")
    elif kind == "apikey" and field("in") == "query":
        request.query.append((field("key"), field("value")))
    elif kind == "apikey":
        messages.default_header(request, field("key") or "X-API-Key", field("value"))
    elif kind != "noauth":
        notes.append(f"{kind} authentication is not supported, and is left out")


def _body(request: Request, body: Node, variables: Variables, notes: list[str]) -> None:
    mode = body.get("mode")
    if mode == "raw":
        language = ((body.get("options") or {}).get("raw") or {}).get("language", "")
        if text := variables.fill(body.get("raw")):
            messages.default_header(request, "Content-Type", _LANGUAGES.get(language, ""))
            messages.set_body(request, text)
            if request.encoding == "raw" and looks_like_json(text):
                messages.set_body(request, _strict_json(text))
                request.body = text if request.encoding == "raw" else _marked(request.body)
    elif mode == "urlencoded":
        messages.set_fields(request, _pairs(body.get(mode), variables))
    elif mode == "formdata":
        fields = [
            pair for e in enabled(body.get(mode)) if e.get("key") for pair in _part(e, variables, notes)
        ]
        messages.set_fields(request, fields, multipart=True)
    elif mode == "graphql":
        graphql = body.get(mode) or {}
        request.encoding, request.body = "json", {"query": variables.fill(graphql.get("query"))}
        if text := variables.fill(graphql.get("variables")).strip():
            if too_deep(given := parse_json(_strict_json(text), "its GraphQL variables")):
                raise ValueError(f"its GraphQL variables are nested over {MAX_DEPTH} levels deep")
            request.body["variables"] = _marked(given)
    elif mode == "file":
        request.encoding, request.body = "raw", variables.fill((body.get(mode) or {}).get("content"))
        notes += [] if request.body else ["the file that is its body is not read, so it is empty"]
    elif mode and mode != "none":
        notes.append(f"the body mode {mode} is not known, so it has no body")


def _part(entry: Node, variables: Variables, notes: list[str]) -> list[tuple[str, Any]]:
    if entry.get("type") != "file":
        return list(_pairs([entry], variables))
    notes.append(f"the file of the field {entry['key']} is not read, so it is empty")
    files = entry.get("src") or "file"
    names = files if isinstance(files, list) else [files]
    return [
        (variables.fill(entry["key"]), messages.upload(name, "", entry.get("contentType"))) for name in names
    ]


def _strict_json(text: str) -> str:
    """Postman allows comments, and a variable in the place of any value."""

    def strict(match: re.Match[str]) -> str:
        bare = match[2] or ""
        return json.dumps(_UNQUOTED + bare) if "{{" in bare else match[1] or bare

    return _JSON_PIECE.sub(strict, text)


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.removeprefix(_UNQUOTED): _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_marked(item) for item in value]
    if isinstance(value, str) and value.startswith(_UNQUOTED):
        return Unquoted(value.removeprefix(_UNQUOTED))
    return value
