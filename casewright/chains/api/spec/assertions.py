"""What a test asserts of a reply: that it echoes what was sent, names the right record and has its shape."""

from itertools import islice
from typing import Any

from casewright.chains.api.spec.conformance import declared_schema
from casewright.chains.api.spec.inputs import Attempt
from casewright.chains.api.suite import type_check
from casewright.sources.kinds import Spec
from casewright.sources.openapi.shapes import shapes
from casewright.targets.api import safety
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import Expr, KeyPath, get, key_of, leaves, subscripts

_MOST_CHECKS = 5


def where(body: Any, path: KeyPath, value: Any) -> KeyPath | None:
    """Where the reply has this value under the same name."""
    matches = (at for at, leaf in islice(leaves(body), 500) if leaf == value and key_of(at) == key_of(path))
    return min(matches, key=len, default=None)


def echoes(attempt: Attempt, body: Any, name: str = "body") -> list[str]:
    if attempt.call.encoding not in ("json", "form") or not isinstance(attempt.call.body, dict | list):
        return []
    sent = ((path, value) for path, value in leaves(attempt.sent["body"]) if not is_credential(key_of(path)))
    # A form writes some values in another way, and the test compares with what it wrote.
    written = attempt.call.body
    found = (
        (where(body, path, value), path)
        for path, value in sent
        if get(written, path) == get(attempt.inputs["body"], path)
    )
    return [
        # A list may be a set underneath, in another order on another server.
        f"assert payload{subscripts(path)} in {name}{subscripts(at[:-1])}"
        if isinstance(at[-1], int)
        else f"assert {name}{subscripts(at)} == payload{subscripts(path)}"
        for at, path in found
        if at
    ][:_MOST_CHECKS]


def identities(attempt: Attempt, body: Any) -> list[str]:
    """That the reply is about the resource that was asked for."""
    last = [*attempt.inputs["path"].items()][-1:]
    return [
        f"assert body{subscripts(at)} == {value.source}"
        for name, value in last
        if isinstance(value, Expr)
        and (at := where(body, value.path, attempt.sent["path"][name]))
        and value.uses
        and not any(isinstance(step, int) for step in at)  # other tests may add to a list, or empty it
    ]


def shape(attempt: Attempt, body: Any, spec: Spec) -> list[str]:
    if not isinstance(body, dict) or not body:
        return [] if body is None else [type_check("body", body)]
    schema = declared_schema(attempt.operation, attempt.response.status_code)
    required = shapes(schema, spec.definitions)[0].get("required")
    keys = [key for key in required or body if body.get(key) is not None and not safety.looks_like_id(key)]
    return [type_check(f"body[{key!r}]", body[key]) for key in keys[:_MOST_CHECKS]]


def listing(body: Any, path: KeyPath, value: Any, reply: str) -> str:
    """Source for the values of one field in all items of a list, if `value` is among them."""
    for at, leaf in islice(leaves(body), 20_000):
        index = len(at) - len(path) - 1
        if leaf != value or index < 0 or at[index + 1 :] != path:
            continue
        if isinstance(at[index], int) and not any(isinstance(step, int) for step in at[:index]):
            return f"[item{subscripts(path)} for item in {reply}{subscripts(at[:index])}]"
    return ""
