"""Finding the new resource in the reply to the request that made it."""

import re
from dataclasses import dataclass, field
from typing import Any

import requests

from casewright.chains.api.spec.inputs import Inputs, is_made_up, to_call
from casewright.chains.api.spec.resources import Recipe, Resource, noun
from casewright.sources.kinds import Operation
from casewright.targets.api import safety
from casewright.targets.api.server import json_of
from casewright.targets.api.values import Expr, KeyPath, from_response, variable

_ENVELOPES = {"data", "result", "item", "record", "content", "list", "row", "value", "payload"}
_FROM_LOCATION = Expr(
    "{'id': response.headers['Location'].rstrip('/').split('/')[-1]}",
    lambda scope: {"id": scope["response"].headers["Location"].rstrip("/").split("/")[-1]},
    "{location}",
)


@dataclass
class Evidence:
    is_new: bool  # the request makes a new record each time
    records: list[dict[str, Any]] = field(default_factory=list)  # those that are known to be new
    constant: set[str] = field(default_factory=set)  # fields that do not tell one from another


def compare(
    resource: Resource, first: requests.Response, again: requests.Response, found: Recipe, twin: Recipe | None
) -> Evidence:
    """`again` and `twin` are of the same request sent again, with its made-up names made up anew."""
    samples = {first: found.sample, again: twin.sample} if twin else {first: found.sample}
    key = resource.key("id")

    def id_of(response: requests.Response) -> Any:
        return samples[response].get(str(key.path[0])) if key else samples[response]

    if not safety.is_new(first, again, id_of):
        return Evidence(False, [found.sample] if safety.is_new_by_status(first, again) else [])
    same = {name for name, value in found.sample.items() if twin and twin.sample.get(name) == value}
    return Evidence(True, list(samples.values()), same)


def recipe_from(
    resource: Resource,
    operation: Operation,
    inputs: Inputs,
    sent: Inputs,
    response: requests.Response,
    prefix: str,
) -> Recipe | None:
    call, status = to_call(operation, inputs, prefix), response.status_code
    if own := re.search(r"\{([^}]*)\}/?$", operation.path):  # a PUT under a name of our choosing
        path = inputs["path"] | {own[1]: variable(resource.name, ("id",))}
        call = to_call(operation, inputs | {"path": path}, prefix)
        return Recipe(call, status, {"id": inputs["path"][own[1]]}, None, {"id": sent["path"][own[1]]})
    if found := _record_in(json_of(response), noun(resource.collection[-1])):
        return Recipe(call, status, None, from_response("response", found[0]), found[1], found[0])
    if not resource.ours:
        return None
    if response.headers.get("Location"):
        return Recipe(call, status, None, _FROM_LOCATION, _FROM_LOCATION.evaluate({"response": response}))
    if isinstance(inputs.get("body"), dict) and call.encoding != "multipart":
        # Only a value that we made up is sure not to be the name of somebody's record.
        made_up = {key: sent["body"][key] for key, value in inputs["body"].items() if is_made_up(value)}
        call = to_call(operation, inputs | {"body": variable(resource.name)}, prefix)
        return (
            Recipe(call, status, inputs["body"], None, made_up)
            if made_up and call.encoding == "json"
            else None
        )
    return None


def _record_in(body: Any, topic: tuple[str, ...]) -> tuple[KeyPath, dict[str, Any]] | None:
    pending: list[tuple[KeyPath, Any]] = [((), body)]
    named = None
    for path, value in pending:
        if isinstance(value, list):
            pending += [((*path, 0), item) for item in value[:1]]
        elif isinstance(value, dict):
            keys = [key for key, item in value.items() if type(item) in (str, int)]
            if any(noun(key) in (("id",), ("uuid",), ("pk",), (*topic, "id")) for key in keys):
                return path, value
            named = named or ((path, value) if any(map(safety.is_name_like, keys)) else None)
            pending += [
                ((*path, key), item) for key, item in value.items() if set(noun(key)) <= {*_ENVELOPES, *topic}
            ]
    return named
