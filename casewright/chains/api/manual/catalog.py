"""Building the catalog of requests from captures and specs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from casewright.chains.api.manual.outlines import recorded_outline, specified_outline
from casewright.chains.api.spec.examples import Examples
from casewright.chains.api.spec.input_fields import fields
from casewright.chains.api.spec.inputs import Inputs, to_call
from casewright.chains.api.suite import Suite
from casewright.chains.api.traffic.plan import plan
from casewright.chains.api.traffic.variables import definitions
from casewright.sources.kinds import Spec, Traffic
from casewright.targets.api import safety
from casewright.targets.api.catalog import Catalog, Known
from casewright.targets.api.values import leaves, put


def catalog_of(references: Sequence[Spec | Traffic], suite: Suite) -> Catalog:
    catalog = Catalog()
    # Recorded requests first: their values are known to work.
    for reference in sorted(references, key=lambda reference: isinstance(reference, Spec)):
        if isinstance(reference, Traffic):
            catalog.requests += _recorded(reference, suite)
        else:
            catalog.prefix = "" if suite.server.base_path else reference.base_path.rstrip("/")
            catalog.schemes += reference.schemes
            catalog.requests += _specified(reference, suite, catalog.prefix)
    return catalog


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
        outline = partial(recorded_outline, step.exchange)
        yield Known(path, call, summary, tuple(places), step.name, after, step.ours, outline=outline)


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
        taken = [f for f in fields(operation, spec) if f.path[0] in ("query", "body") and len(f.path) > 1]
        outline = partial(specified_outline, operation, spec)
        yield Known(
            prefix + operation.path,
            call,
            operation.summary,
            tuple(f.path for f in taken),
            label=operation.operation_id,
            required=tuple(f.path for f in taken if f.required),
            secured=operation.secured,
            outline=outline,
        )
