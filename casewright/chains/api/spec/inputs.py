"""An operation's inputs as one tree, keyed by location, and the call that they make."""

import json
import re
from typing import Any
from urllib.parse import quote

from casewright.chains.api.call import Call
from casewright.chains.api.values import Expr, KeyPath, dig, label, rebuilt, text
from casewright.sources.kinds import Operation, Upload

Inputs = dict[str, Any]
ABSENT: Any = object()


def get(tree: Any, path: KeyPath) -> Any:
    try:
        return dig(tree, path)
    except (LookupError, TypeError):
        return ABSENT


def put(tree: Any, path: KeyPath, value: Any) -> Any:
    """A copy of the tree with the value at `path` set or, if ABSENT, removed."""
    if not path:
        return value
    key = path[0]
    child = put(get(tree, (key,)), path[1:], value)
    if isinstance(key, int):
        return [] if child is ABSENT else [child]
    copy = {**(tree if isinstance(tree, dict) else {}), key: child}
    return {name: item for name, item in copy.items() if item is not ABSENT}


def to_call(operation: Operation, inputs: Inputs, prefix: str) -> Call:
    def segment(name: str) -> Any:
        value = inputs["path"][name]
        return (
            value
            if isinstance(value, Expr)
            else quote(str(_as_text((), value)), safe="", errors="surrogatepass")
        )

    pieces = re.split(r"\{([^}]*)\}", operation.path)
    url = text(prefix, *(segment(piece) if index % 2 else piece for index, piece in enumerate(pieces)))
    headers, cookies = (
        {name: text(_as_text((), v)) for name, v in inputs.get(place, {}).items()}
        for place in ("header", "cookie")
    )
    body, media = inputs.get("body", ABSENT), operation.media_type or "application/json"
    encoding: str | None = "json"
    if body is ABSENT:
        encoding, body = None, None
    elif isinstance(body, dict) and ("form-data" in media or "urlencoded" in media):
        encoding = "multipart" if "form-data" in media else "form"
    elif isinstance(body, bytes | Upload) or "json" not in media:
        encoding, headers["Content-Type"] = "raw", media.replace("*/*", "application/json")
        body = (
            body.content
            if isinstance(body, Upload)
            else body
            if isinstance(body, bytes | str | Expr)
            else json.dumps(label(body))
        )
    else:
        body = rebuilt(body, lambda _, leaf: leaf.content.decode() if isinstance(leaf, Upload) else leaf)
        headers |= {"Content-Type": media} if media != "application/json" and "*" not in media else {}
    return Call(
        operation.method, url, rebuilt(inputs.get("query", {}), _as_text), headers, cookies, encoding, body
    )


def _as_text(_: KeyPath, value: Any) -> Any:
    return json.dumps(value) if isinstance(value, bool) else value
