"""HAR captures, as browsers and proxies export them."""

import base64
import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from casewright.errors import InputError
from casewright.sources import messages, urlencoded
from casewright.sources.documents import skipping
from casewright.sources.kinds import Exchange, Request, Response, Traffic
from casewright.sources.noise import noise
from casewright.text import decode

_TEXTUAL = re.compile(r"^text/|json|xml|javascript|urlencoded|yaml|graphql|^$")
Node = dict[str, Any]


def read_har(document: Node, name: str) -> Traffic:
    log = document.get("log")
    if not isinstance(log, dict) or not isinstance(log.get("entries"), list):
        raise InputError(f"{name} has no list of entries under log.", "Export the capture again, as HAR.")
    warnings: list[str] = []
    timed = []
    moment = datetime.min.replace(tzinfo=UTC)
    for number, entry in enumerate(log["entries"], 1):
        with skipping(where := f"{name}, entry {number}", warnings):
            moment = _moment(entry) or moment  # one with no time stays behind its neighbour
            timed.append((moment, _exchange(entry, where, warnings)))
    timed.sort(key=lambda pair: pair[0])
    return Traffic(name, [exchange for _, exchange in timed], warnings=warnings, kind="har")


def _moment(entry: Node) -> datetime | None:
    try:
        moment = datetime.fromisoformat(entry["startedDateTime"])
    except (KeyError, TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _pairs(entries: list[Node] | None) -> list[tuple[str, str]]:
    return [(str(e["name"]), "" if e.get("value") is None else str(e["value"])) for e in entries or ()]


def _exchange(entry: Node, where: str, warnings: list[str]) -> Exchange:
    request = _request(entry["request"])
    response = _response(entry.get("response") or {})
    reason = noise(request, response, entry.get("_resourceType") or "")
    if response and not reason:  # decoding assets would take most of the time, for nothing
        with skipping(f"The response body of {where}", warnings):
            response.text = _text(entry["response"].get("content") or {}, response)
    return Exchange(messages.label(request), where, request, response, reason)


def _request(node: Node) -> Request:
    request = messages.new_request(node["method"], node["url"], _pairs(node.get("headers")))
    if not request.query:
        messages.set_query(request, _joined(_pairs(node.get("queryString"))))
    messages.default_header(request, "Cookie", "; ".join(map("=".join, _pairs(node.get("cookies")))))
    posted = node.get("postData") or {}
    if posted.get("text") or posted.get("params"):
        messages.default_header(request, "Content-Type", posted.get("mimeType") or "")
        _body(request, posted)
    return request


def _body(request: Request, posted: Node) -> None:
    text = posted.get("text") or ""
    if not isinstance(text, str):
        raise ValueError("its body is not text")
    kind = messages.media_type(messages.header(request, "content-type"))
    if text and "base64" in (posted.get("encoding"), posted.get("_encoding")):
        request.encoding, request.body = "raw", base64.b64decode(text)
        if _TEXTUAL.search(kind):
            messages.set_body(request, request.body.decode("ascii", "surrogateescape"))
    elif text:
        messages.set_body(request, text)
    elif kind == messages.MULTIPART:
        fields = [
            (
                name,
                messages.upload(p["fileName"], value, p.get("contentType")) if p.get("fileName") else value,
            )
            for p, (name, value) in zip(posted["params"], _pairs(posted["params"]), strict=True)
        ]
        messages.set_fields(request, fields, multipart=True)
    else:
        charset = urlencoded.declared_charset(messages.header(request, "content-type"))
        messages.set_form(request, _joined(_pairs(posted["params"]), charset))


def _joined(fields: list[tuple[str, str]], charset: str = "utf-8") -> str:
    """Some exporters leave params percent-encoded, and HAR does not say which."""
    joined = "".join(name + value for name, value in fields)
    if "%" in joined and re.fullmatch(r"(?:[\w.*~+-]|%[0-9A-Fa-f]{2})+", joined, re.ASCII):
        return "&".join(map("=".join, fields))
    return urlencode([(urlencoded.to_bytes(k, charset), urlencoded.to_bytes(v, charset)) for k, v in fields])


def _response(node: Node) -> Response | None:
    if (status := int(node.get("status") or 0)) <= 0:
        return None
    response = Response(status)
    for name, value in _pairs(node.get("headers")):
        if (name := name.lower()) == "set-cookie":
            for line in value.splitlines():  # Firefox joins them with newlines
                cookie, equals, content = line.partition(";")[0].partition("=")
                if equals:
                    response.cookies[cookie.strip()] = content.strip()
        if not name.startswith(":"):
            earlier = response.headers.get(name)
            response.headers[name] = f"{earlier}, {value}" if earlier else value
    response.cookies = dict(_pairs(node.get("cookies"))) | response.cookies
    if content_type := (node.get("content") or {}).get("mimeType"):
        response.headers.setdefault("content-type", str(content_type))
    return response


def _text(content: Node, response: Response) -> str:
    text = content.get("text")
    kind = messages.media_type(response.headers.get("content-type", ""))
    if not isinstance(text, str):
        return ""
    if content.get("encoding") != "base64":
        return "" if "\0" in text else text
    return decode(base64.b64decode(text), "it") if text and _TEXTUAL.search(kind) else ""
