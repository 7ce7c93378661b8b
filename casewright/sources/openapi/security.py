"""Reading a spec's security schemes. `cases/api/logins.py` turns each into the fixtures that log in."""

import re
from typing import Any

from casewright.sources.kinds import Scheme

# A spec has no field for what goes before a key, so its description says it.
_PREFIX = re.compile(
    r"""["'`](bearer|token|jwt|api-?key) ?["'`]|(?:authorization:|["'`]) ?(bearer|token|jwt|api-?key) \S"""
    r"|\b(bearer|token|jwt) (?:[<{\[$]|xxx)|\b(bearer)\b",
    re.IGNORECASE,
)


def schemes_of(document: dict[str, Any]) -> list[Scheme]:
    listed = _mapping(document.get("components")).get("securitySchemes") or document.get(
        "securityDefinitions"
    )
    return [scheme for node in _mapping(listed).values() if (scheme := _scheme(_mapping(node)))]


def _mapping(node: Any) -> dict[str, Any]:
    return node if isinstance(node, dict) else {}


def _scheme(node: dict[str, Any]) -> Scheme | None:
    kind = str(node.get("scheme") if node.get("type") == "http" else node.get("type")).lower()
    if kind in ("basic", "bearer"):
        return Scheme(kind)
    if kind in ("oauth2", "openidconnect"):
        flow = (
            node if node.get("flow") == "password" else _mapping(_mapping(node.get("flows")).get("password"))
        )
        return Scheme("password", str(flow["tokenUrl"])) if flow.get("tokenUrl") else Scheme("bearer")
    if kind != "apikey" or node.get("in") not in ("header", "query", "cookie") or not node.get("name"):
        return None
    name, prefix = str(node["name"]), ""
    if name.lower() == "authorization" and (
        found := _PREFIX.search(str(node.get("description", ""))[:2_000])
    ):
        prefix = f"{found[found.lastindex or 0]} "
    return Scheme(node["in"], name, prefix)
