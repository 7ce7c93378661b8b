"""A PATCH sends only what the words give. A field that is sent along hides that the server would lose it."""

import re
from collections.abc import Sequence
from typing import Any

from casewright.cases.api.permission import Request
from casewright.cases.api.placeholders import carried
from casewright.errors import UnusableReply
from casewright.reading.api_cues import mentions, names_field, states
from casewright.reading.api_steps import values_in
from casewright.targets.api.values import key_of, leaves


def is_bookkeeping(name: str) -> bool:
    """Whether the field says which record or revision is meant, or guards the request."""
    return bool(re.fullmatch(r"(?i)_?(?:id|uuid|version|rev|revision|etag|.*[cx]srf.*)", name))


def require_partial(words: str, case: str, requests: Sequence[Request], before: Sequence[Request]) -> None:
    """`requests` are those of the clause with these words, and `before` those of earlier clauses."""
    for at, request in enumerate(requests):
        if request.step.operation != "PATCH":
            continue
        own, fields = requests[:at], _body(request)
        added = [
            name
            for name, value in fields
            if mentions(words, value) <= sum((name, value) in _body(it) for it in own)
            and not is_bookkeeping(name)
            and (
                _is_resent(name, value, [*before, *own])
                or (_is_filler(name, value, request, case) and not names_field(words, name))
            )
        ]
        # With nothing else to send, they are the update itself.
        if added and len(added) < len(fields):
            raise UnusableReply(
                f"{request} sends {', '.join(added)}, which the words do not ask to change.",
                "A PATCH sends only what the words change, even where the operation requires more.",
            )


def _body(request: Request) -> list[tuple[str, Any]]:
    body = values_in(request.step, "body").get("")
    return [(key_of(at), value) for at, value in leaves(body)] if isinstance(body, dict) else []


def _is_resent(name: str, value: Any, earlier: Sequence[Request]) -> bool:
    """Whether the field still has this value from the request that made the record."""
    writes = [it for it in earlier if name in dict(_body(it))]
    is_changed = any(it.step.operation == "PATCH" for it in writes[-1:])
    return not is_changed and any((name, value) in _body(it) for it in writes)


def _is_filler(name: str, value: Any, request: Request, case: str) -> bool:
    """Whether it is copied from a reply or the capture, or made up because the spec requires the field."""
    if value == "{{recorded}}" or any(path.rpartition(".")[2] == name for _, path in carried(value)):
        return True
    required = [key_of(at) for at in request.known.required if at[0] == "body"] if request.known else []
    return name in required and not states(case, value)
