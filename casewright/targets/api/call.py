"""One request of a test."""

import json
from collections import deque
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from casewright.sources.kinds import Layout, Request, Upload
from casewright.sources.messages import grouped
from casewright.sources.urlencoded import to_bytes
from casewright.targets.api import values
from casewright.targets.api.values import Expr
from casewright.text import clip

READS = ("GET", "HEAD", "OPTIONS")
_SHORTCUTS = (*READS, "POST", "PUT", "PATCH", "DELETE")


@dataclass(frozen=True)
class Call:
    """Any value in it may be an Expr. A header that is None is left out, even if the session has it."""

    method: str
    url: str | Expr  # a path under the base URL, or the whole URL of an allowed host
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, Any] = field(default_factory=dict)
    cookies: dict[str, Any] = field(default_factory=dict)
    encoding: str | None = None  # json, form, multipart or raw
    body: Any = None
    basic_auth: tuple[Any, Any] | None = None
    follow_redirects: bool = True  # if the session does
    query_layout: Layout = field(default_factory=Layout)
    body_layout: Layout = field(default_factory=Layout)

    @classmethod
    def of(cls, request: Request, url: str | Expr) -> "Call":
        return cls(
            request.method,
            url,
            grouped(request.query),
            request.headers,
            encoding=request.encoding,
            body=request.body,
            basic_auth=request.basic_auth,
            query_layout=request.query_layout,
            body_layout=request.body_layout,
        )

    @property
    def _bare(self) -> list[str]:
        return [name for name in self.query_layout.bare if self.query.get(name) == ""]

    @property
    def address(self) -> str | Expr:
        """The URL, with the query's names that have no "=", since requests would give them one."""
        names = [quote(to_bytes(name, self.query_layout.charset)) for name in self._bare]
        return values.text(self.url, "?", "&".join(names)) if names else self.url

    @property
    def params(self) -> Any:
        bare = set(self._bare)
        return _laid_out({k: v for k, v in self.query.items() if k not in bare}, self.query_layout)

    @property
    def form(self) -> Any:
        return _laid_out(self.body, self.body_layout) if isinstance(self.body, dict) else self.body

    @property
    def parts(self) -> list[tuple[Any, Any]]:
        """A field that holds a list is sent once for each item."""
        fields = self.form.items() if isinstance(self.form, dict) else self.form
        return [
            (name, it) for name, value in fields for it in (value if isinstance(value, list) else [value])
        ]

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords for requests."""
        given = {
            "params": self.params,
            "headers": self.headers,
            "cookies": self.cookies,
            "auth": self.basic_auth,
        }
        arguments: dict[str, Any] = {name: value for name, value in given.items() if value}
        if self.encoding == "multipart":
            parts = [(name, _part(value)) for name, value in self.parts]
            arguments["files"] = dict(parts) if len(dict(parts)) == len(parts) else parts
        elif self.encoding == "json":
            arguments["json"] = self.body
        elif self.encoding == "form":
            arguments["data"] = self.form
        elif self.encoding:
            arguments["data"] = _encoded(self.body, self.body_layout.charset)
        return arguments if self.follow_redirects else arguments | {"allow_redirects": False}

    @property
    def uses(self) -> list[str]:
        return values.uses([self.url, self.arguments])

    @property
    def source(self) -> str:
        start = (
            f"api.{self.method.lower()}(" if self.method in _SHORTCUTS else f"api.request({self.method!r}, "
        )
        keywords = "".join(f", {name}={values.source(value)}" for name, value in self.arguments.items())
        return f"{start}{values.source(self.address)}{keywords})"

    def sent_by(self, session: str) -> str:
        return session + self.source.removeprefix("api")

    def __str__(self) -> str:
        query = f"?{urlencode(values.label(self.query), doseq=True, safe='${}')}" if self.query else ""
        body = json.dumps(values.label(self.body), ensure_ascii=False, default=lambda _: "(file)")
        kind = f" ({self.encoding})" if self.encoding in ("form", "multipart") else ""
        shown = f" {clip(body, 400)}" if self.encoding else ""
        return f"{self.method} {values.label(self.url)}{query}{kind}{shown}"


def _laid_out(fields: dict[str, Any], layout: Layout) -> Any:
    """The fields as requests takes them: a dict or, where their order needs it, a list of pairs."""
    if layout == Layout():
        return fields
    waiting = {name: deque(it if isinstance(it, list) else [it]) for name, it in fields.items()}
    pairs: list[tuple[Any, Any]] = [
        (name, waiting[name].popleft()) for name in layout.order if waiting.get(name)
    ]
    pairs += [(name, value) for name, rest in waiting.items() for value in rest]
    if layout.charset != "utf-8":
        pairs = [
            (name if name.isascii() else to_bytes(name, layout.charset), _encoded(value, layout.charset))
            for name, value in pairs
        ]
    return pairs if layout.order else grouped(pairs)


def _encoded(value: Any, charset: str) -> Any:
    """Left a str, text that is not ASCII is sent in whatever charset the HTTP library likes."""
    call = "encode()" if charset == "utf-8" else f"encode({charset!r})"
    if isinstance(value, Expr) and (charset != "utf-8" or not value.label.isascii()):
        return Expr(
            f"str({value.source}).{call}",
            lambda scope: str(value.evaluate(scope)).encode(charset),
            value.label,
            value.uses,
            value.parts or (value,),
        )
    if not isinstance(value, str) or value.isascii():
        return value
    data = to_bytes(value, charset)
    if charset == "latin-1" or data.decode(charset, "replace") != value:
        return data
    return Expr(f"{value!r}.{call}", lambda _: data, value)


def _part(value: Any) -> tuple[Any, ...]:
    if isinstance(value, bytes):
        return None, value
    if isinstance(value, Upload):
        return value.filename, value.content, value.content_type
    if isinstance(value, tuple):  # already (None, text, media type)
        return value
    if isinstance(value, dict | list | bool):
        return None, json.dumps(values.label(value), default=str)
    return None, values.text(value)
