"""Building a Request from what captures, collections and commands say of one."""

import json
import re
from collections.abc import Iterable, Sequence
from email.message import Message
from email.parser import HeaderParser
from typing import Any
from urllib.parse import unquote, urlsplit

from casewright.sources import urlencoded
from casewright.sources.documents import MAX_DEPTH, looks_like_json, too_deep
from casewright.sources.kinds import Layout, Request, Upload

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
# They describe one connection, and would be wrong on the next.
_OF_THE_CONNECTION = {"host", "content-length", "connection", "proxy-connection", "transfer-encoding"}


def new_request(method: str, url: str, headers: Iterable[tuple[str, str]]) -> Request:
    method = method.strip()
    if not re.fullmatch(r"[A-Za-z-]+", method):
        raise ValueError("its method is not a word")
    if not (url := url.strip()):
        raise ValueError("it has no URL")
    address, _, query = url.partition("#")[0].partition("?")
    request = Request(method.upper(), address)
    set_query(request, query)
    if login := re.match(r"(\w+://)([^/]*)@(.*)", address):
        user, _, password = login[2].partition(":")
        request.url, request.basic_auth = login[1] + login[3], (unquote(user), unquote(password))
    try:
        urlsplit(request.url)
    except ValueError:
        raise ValueError("its URL is malformed") from None
    spellings: dict[str, str] = {}
    for name, value in headers:
        if name and not name.startswith(":") and (lower := name.lower()) not in _OF_THE_CONNECTION:
            if lower in spellings:
                request.headers[spellings[lower]] += ("; " if lower == "cookie" else ", ") + value
            else:
                spellings[lower], request.headers[name] = name, value
    return request


def set_query(request: Request, query: str) -> None:
    request.query, request.query_layout = urlencoded.parse(query)


def with_scheme(url: str) -> str:
    """curl and Postman both take `host/path` for http."""
    return url if not url or re.match(r"/|[\w+.{}-]+://", url) else f"http://{url}"


def label(request: Request) -> str:
    if request.url.startswith(("data:", "blob:")):
        return f"{request.method} {request.url[:5]}"
    return f"{request.method} {urlsplit(request.url).path or '/'}"


def header(request: Request, name: str) -> str:
    return next((value for key, value in request.headers.items() if key.lower() == name.lower()), "")


def default_header(request: Request, name: str, value: str) -> None:
    if value and not header(request, name):
        request.headers[name] = value


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def set_body(request: Request, text: str) -> None:
    """Reads `text` as its Content-Type says. What is not as it says stays raw, to be sent unchanged."""
    if not text:
        return
    content_type = header(request, "content-type")
    kind = media_type(content_type)
    declared = urlencoded.declared_charset(content_type)
    if kind == FORM and not looks_like_json(text) and all("=" in pair for pair in text.split("&") if pair):
        set_form(request, text)
        return
    data = urlencoded.to_bytes(text, declared)
    charset = urlencoded.charset_of([data], declared)
    text = data.decode(charset)
    request.encoding, request.body, request.body_layout = "raw", text, Layout(charset)
    if kind == MULTIPART:
        # Parts in another charset stay in one piece, with their boundary.
        if charset == "utf-8" and (fields := _parts(text, content_type)):
            set_fields(request, fields, multipart=True)
    elif "json" in kind or (kind in ("", "text/plain") and looks_like_json(text)):
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            return
        shallow = text.count("{") + text.count("[") < MAX_DEPTH or not too_deep(value)
        if value is not None and shallow:
            request.encoding, request.body, request.body_layout = "json", value, Layout()


def set_form(request: Request, text: str) -> None:
    fields, layout = urlencoded.parse(text, urlencoded.declared_charset(header(request, "content-type")))
    set_fields(request, fields)
    request.body_layout = layout


def grouped(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A field that is repeated becomes a list."""
    lists: dict[str, list[Any]] = {}
    for name, value in fields:
        lists.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}


def set_fields(request: Request, fields: Sequence[tuple[str, Any]], multipart: bool = False) -> None:
    if fields:
        request.body, names = grouped(fields), [name for name, _ in fields]
        repeats_a_part = multipart and len(request.body) < len(names)
        order = tuple(names) if repeats_a_part else urlencoded.order_of(names)
        request.body_layout = Layout(order=order)
        request.encoding = "multipart" if multipart else "form"
        if multipart:  # the boundary is chosen anew when it is sent
            request.headers = {k: v for k, v in request.headers.items() if k.lower() != "content-type"}


def upload(filename: str, content: str = "", content_type: str | None = None) -> Upload:
    try:
        data = content.encode("latin-1")  # browsers write each byte of a file as one character
    except UnicodeEncodeError:
        data = content.encode(errors="replace")
    return Upload(re.split(r"[/\\]", filename)[-1], data, content_type or "application/octet-stream")


def _parts(text: str, content_type: str) -> list[tuple[str, Any]]:
    outer = Message()
    outer["content-type"] = content_type
    if not (boundary := outer.get_boundary()):
        return []
    fields: list[tuple[str, Any]] = []
    for chunk in re.split(rf"(?:^|\r?\n)--{re.escape(boundary)}", text)[1:]:
        head, *rest = re.split(r"\r?\n\r?\n", chunk, maxsplit=1)
        part, content = HeaderParser().parsestr(head.lstrip()), "".join(rest)
        if isinstance(name := part.get_param("name", header="content-disposition"), str):
            filename = part.get_filename()
            fields.append(
                (name, content if filename is None else upload(filename, content, part["content-type"]))
            )
    return fields
