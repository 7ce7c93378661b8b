"""The requests that a capture or a spec knows of, as patterns for the steps of manual cases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random

from casewright.chains.api.manual.glossary import concepts
from casewright.chains.api.spec.examples import Examples
from casewright.chains.api.spec.inputs import Inputs, put, to_call
from casewright.chains.api.spec.schemas import fields
from casewright.chains.api.suite import Suite
from casewright.chains.api.traffic.plan import plan
from casewright.chains.api.traffic.variables import definitions
from casewright.sources.kinds import Spec, Traffic
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import KeyPath, leaves


@dataclass(frozen=True)
class Known:
    path: str  # under the base URL, with each parameter or recorded id as {name}
    call: Call
    summary: str = ""
    places: tuple[KeyPath, ...] = ()  # of its fields, each beginning with query or body
    name: str = ""  # of a recorded request: what later ones call its response
    after: tuple[str, ...] = ()  # the recorded requests that it builds on
    ours: bool = True

    def __str__(self) -> str:
        return f"{self.call.method} {self.path}"

    @cached_property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.split("/") if segment]

    @cached_property
    def topics(self) -> list[set[str]]:
        """The words of each fixed segment."""
        fixed = (part for part in self.segments if "{" not in part and not re.fullmatch(r"api|v\d+", part))
        return [safety.nouns(part) for part in fixed]

    @cached_property
    def described(self) -> set[str]:
        return concepts(self.summary)

    def serves(self, path: str) -> bool:
        given = [segment for segment in path.split("/") if segment]
        return len(given) == len(self.segments) and all(
            "{" in own or own == other for own, other in zip(self.segments, given, strict=True)
        )


@dataclass
class Catalog:
    requests: list[Known] = field(default_factory=list)
    prefix: str = ""  # a spec's base path, where the base URL lacks it

    @classmethod
    def of(cls, references: Sequence[Spec | Traffic], suite: Suite) -> "Catalog":
        catalog = cls()
        # Recorded requests first: their values are known to work.
        for reference in sorted(references, key=lambda reference: isinstance(reference, Spec)):
            if isinstance(reference, Traffic):
                catalog.requests += _recorded(reference, suite)
            else:
                catalog.prefix = "" if suite.server.base_path else reference.base_path.rstrip("/")
                catalog.requests += _specified(reference, suite, catalog.prefix)
        return catalog

    def at(self, path: str) -> list[Known]:
        return sorted((k for k in self.requests if k.serves(path)), key=lambda known: known.path.count("{"))

    def recorded(self, name: str) -> Known:
        return next(known for known in self.requests if known.name == name)

    @cached_property
    def login(self) -> Known | None:
        """The recorded login that most later requests build on."""
        logins = [k for k in self.requests if k.name and k.call.method == "POST" and safety.is_login(k.path)]
        return max(logins, key=lambda login: sum(login.name in k.after for k in self.requests), default=None)


def _recorded(traffic: Traffic, suite: Suite) -> Iterator[Known]:
    cookie_setters: dict[str, str] = {}
    steps = plan(traffic, suite)
    for step in steps:
        call, request, response = step.call, step.exchange.request, step.exchange.response
        sent = next((value for name, value in request.headers.items() if name.lower() == "cookie"), "")
        setters = [name for cookie, name in cookie_setters.items() if f"{cookie}=" in sent]
        cookie_setters |= dict.fromkeys(response.cookies if response else (), step.name)
        parts = suite.server.relative(step.path).split("/")
        path = "/".join("{id}" if safety.looks_like_id(part) or "{{" in part else part for part in parts)
        places = [path for path, _ in leaves({"query": call.query, "body": call.body}) if len(path) > 1]
        summary = "" if step.exchange.name.startswith(f"{call.method} ") else step.exchange.name
        after = tuple(dict.fromkeys([*setters, *step.needs]))
        suite.constants += [line for line in definitions(step.constants) if line not in suite.constants]
        yield Known(path, call, summary, tuple(places), step.name, after, step.ours)


def _specified(spec: Spec, suite: Suite, prefix: str) -> Iterator[Known]:
    examples = Examples(spec, Random(suite.server.options.seed), lambda _: None)
    for operation in spec.operations:
        if suite.server.options.excludes(operation.path):
            continue
        inputs: Inputs = {}
        for parameter in operation.parameters:
            if parameter.required and parameter.location == "query":
                inputs = put(
                    inputs, ("query", parameter.name), examples.first(parameter.schema, parameter.name)
                )
        if operation.body is not None and operation.method not in ("GET", "HEAD"):
            inputs["body"] = examples.first(operation.body, "body")
        call = replace(to_call(replace(operation, path=""), inputs, ""), url=prefix + operation.path)
        places = tuple(
            f.path for f in fields(operation, spec) if f.path[0] in ("query", "body") and len(f.path) > 1
        )
        yield Known(
            prefix + operation.path, call, f"{operation.summary} {operation.operation_id}".strip(), places
        )
