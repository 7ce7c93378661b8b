"""One request of a test."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from casewright.chains.api import values
from casewright.chains.api.values import Expr
from casewright.sources.kinds import Upload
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

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords for requests."""
        given = {
            "params": self.query,
            "headers": self.headers,
            "cookies": self.cookies,
            "auth": self.basic_auth,
        }
        arguments: dict[str, Any] = {name: value for name, value in given.items() if value}
        if self.encoding == "multipart":
            parts = [
                (name, _part(it)) for name, value in self.body.items() for it in files_in(value) or [value]
            ]
            arguments["files"] = dict(parts) if len(dict(parts)) == len(parts) else parts
        elif self.encoding:
            # Left a str, text outside Latin-1 cannot be sent.
            wide = self.encoding == "raw" and isinstance(self.body, str) and not self.body.isascii()
            body = (
                Expr(f"{self.body!r}.encode()", lambda _: self.body.encode(), self.body)
                if wide
                else self.body
            )
            arguments["json" if self.encoding == "json" else "data"] = body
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
        return f"{start}{values.source(self.url)}{keywords})"

    def __str__(self) -> str:
        query = f"?{urlencode(values.label(self.query), doseq=True, safe='${}')}" if self.query else ""
        body = json.dumps(values.label(self.body), ensure_ascii=False, default=lambda _: "(file)")
        kind = f" ({self.encoding})" * (self.encoding in ("form", "multipart"))
        return f"{self.method} {values.label(self.url)}{query}{kind}{f' {clip(body, 400)}' * bool(self.encoding)}"


def files_in(value: Any) -> list[Upload]:
    """A field that takes several files is sent once for each."""
    return [it for it in value if isinstance(it, Upload)] if isinstance(value, list) else []


def _part(value: Any) -> tuple[Any, ...]:
    if isinstance(value, Upload):
        return value.filename, value.content, value.content_type
    return None, json.dumps(values.label(value), default=str) if isinstance(
        value, dict | list | bool
    ) else values.text(value)
