"""What to assert about a replayed response: values that hold still, and the shape of the rest."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

import requests

from casewright.chains.api.suite import status_check, type_check
from casewright.chains.api.traffic.links import recorded_json
from casewright.chains.api.traffic.replay import expected_statuses
from casewright.redaction import Redactor
from casewright.redaction.names import name_of
from casewright.sources.kinds import Exchange
from casewright.targets.api import safety
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import json_of
from casewright.targets.api.values import Expr, KeyPath, dig, key_of, source, subscripts

_MOST_CHECKS = 12
_DEEPEST = 3
_ABSENT = object()
_MEANT_TO_FAIL = re.compile(
    r"invalid|wrong|missing|without|not found|unauthori[sz]ed|forbidden|fail|error|\b4\d\d\b|错误|失败|无效|不存在|缺少|未登录",
    re.I,
)
_CHANGING_NAME = {
    "time",
    "timestamp",
    "date",
    "at",
    "created",
    "updated",
    "modified",
    "expire",
    "count",
    "total",
    "version",
}
_CHANGING_VALUE = re.compile(r"\d{4}-\d\d-\d\d|https?://|\d+\.\d+\.\d+|[0-9a-f]{16}")


def checks(exchange: Exchange, live: list[requests.Response], renamed: Mapping[str, Expr]) -> list[str]:
    lines = [_status(exchange, live)]
    bodies = [json_of(response) for response in live]
    # With no recording, the first live reply stands in for one.
    recorded = recorded_json(exchange.response) if exchange.response else next(iter(bodies), None)
    if not exchange.response and not all(response.ok for response in live):
        recorded = None
    stated = [
        f"assert body{subscripts(path)} == {source(renamed.get(value, value) if isinstance(value, str) else value)}"
        for path, value in exchange.expected_values.items()
        if not is_credential(key_of(path))
    ]
    stated += [
        f"assert {path[-1]!r} in body{subscripts(path[:-1])}" for path in exchange.expected_keys if path
    ]
    fields = [] if stated or recorded is None else islice(_fields(recorded), _MOST_CHECKS)
    about_body = stated + [
        _field(path, value, bodies, renamed, dig(recorded, path[:-1])) for path, value in fields
    ]
    return [*lines, "body = response.json()", *about_body] if about_body else lines


def _status(exchange: Exchange, live: list[requests.Response]) -> str:
    statuses = expected_statuses(exchange)
    if len(statuses) > 1:
        return f"assert response.status_code in {statuses}, response.text"
    seen = {response.status_code for response in live}
    if (
        not statuses
        and len(seen) == 1
        and (min(seen) < 400 or (min(seen) < 500 and _MEANT_TO_FAIL.search(exchange.name)))
    ):
        return f"{status_check(min(seen))}  # recorded"
    return status_check(statuses[0]) if statuses else "assert response.ok, response.text"


def _fields(body: Any) -> list[tuple[KeyPath, Any]]:
    """Shallow ones first. Lists count as leaves, since their length is seldom the same twice."""
    found: list[tuple[KeyPath, Any]] = []
    pending: list[tuple[KeyPath, Any]] = [((), body)]
    for path, value in pending:
        if isinstance(value, dict) and value and len(path) < _DEEPEST and key_of(path).lower() != "headers":
            pending += [((*path, key), item) for key, item in value.items() if not safety.looks_like_id(key)]
        else:
            found.append((path, value))
    return found


def _field(path: KeyPath, value: Any, bodies: list[Any], renamed: Mapping[str, Expr], parent: Any) -> str:
    expression, key = f"body{subscripts(path)}", key_of(path)
    now = [_at(body, path) for body in bodies]
    if isinstance(value, str) and value in renamed:
        return f"assert {expression} == {renamed[value].source}"
    if value is None or None in now:
        return f"assert {key!r} in body{subscripts(path[:-1])}"
    changes = (
        isinstance(value, dict | list)
        or any(other != value for other in now)
        or is_credential(name_of(key, parent))
        or safety.is_id_name(key)
        or safety.nouns(key) & _CHANGING_NAME
        or (
            isinstance(value, str)
            and (len(value) > 80 or _CHANGING_VALUE.search(value) or Redactor().hide(value) != value)
        )
    )
    # A verdict in the body, as in {"code": 0}, is an expectation like the status.
    verdict = (
        len(path) == 1 and key.lower() in ("code", "errcode", "success", "ok") and type(value) in (int, bool)
    )
    if changes and not verdict:
        return type_check(expression, value)
    return f"assert {expression} {'is' if isinstance(value, bool) else '=='} {source(value)}"


def _at(body: Any, path: KeyPath) -> Any:
    try:
        return dig(body, path)
    except (LookupError, TypeError):
        return _ABSENT
