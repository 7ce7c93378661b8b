"""An operation's inputs as one tree, keyed by location, the call that they make, and what came of it."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

import requests

from casewright.sources.kinds import Operation
from casewright.sources.openapi.building import Writer, build
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import ABSENT, Expr, label, leaves, resolve, source, text, uses

Inputs = dict[str, Any]
AFTER = "after"  # beside the locations: resources that must be there, although no value of theirs is sent


@dataclass
class Attempt:
    operation: Operation
    inputs: Inputs
    call: Call
    response: requests.Response
    sent: Inputs  # the inputs as they were evaluated
    changed: list[str] = field(default_factory=list)  # the resources that it needs for itself
    existed: bool = False  # it was to create a record, and may have met one that was there before
    undo: Call | None = None  # removes what it renamed, or made on the side

    @property
    def status(self) -> int:
        return self.response.status_code


@dataclass
class Outcome:
    best: Attempt | None = None
    crash: Attempt | None = None  # the first that met a 5xx
    skipped: str = ""
    lacks: list[str] = field(default_factory=list)  # parameters for which nothing was at hand
    refusals: list[Attempt] = field(default_factory=list)

    @property
    def accepted(self) -> Attempt | None:
        return self.best if self.best and self.best.status < 400 else None


def is_query(operation: Operation) -> bool:
    return safety.is_query(operation.method, operation.path)


def is_made_up(value: Any) -> bool:
    """Whether it is new at each run, so that no record can have had it before."""
    return isinstance(value, Expr) and not value.uses and value.evaluate({}) != value.evaluate({})


@dataclass(frozen=True)
class Unescaped(Expr):
    """Its value is text with characters that mean something in a URL."""


class _SourceWriter(Writer):
    def join(self, *pieces: Any) -> Any:
        return pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Unescaped) else text(*pieces)

    def escape(self, value: Any, safe: str = "") -> Any:
        if not isinstance(value, Expr):
            return super().escape(value, safe)
        if not isinstance(value, Unescaped) or " " in safe:  # as it is in a header
            return value
        return replace(
            value,
            source=f"requests.utils.quote({value.source}, safe={safe!r})",
            evaluate=lambda scope: Writer().escape(value.evaluate(scope), safe),
        )

    def json(self, value: Any) -> Any:
        if not any(uses(leaf) or is_made_up(leaf) for _, leaf in leaves(value)):
            return value if isinstance(value, Expr) else super().json(resolve(value, {}))
        return Unescaped(
            f"json.dumps({source(value)}, separators=(',', ':'))",
            lambda scope: Writer().json(resolve(value, scope)),
            json.dumps(label(value)),
            tuple(uses(value)),
        )


def to_call(operation: Operation, inputs: Inputs, prefix: str) -> Call:
    given = {place: value for place, value in inputs.items() if value is not ABSENT}
    built = build(operation, given, _SourceWriter())
    url = text(prefix, built.path)
    return Call(operation.method, url, built.query, built.headers, built.cookies, built.encoding, built.body)
