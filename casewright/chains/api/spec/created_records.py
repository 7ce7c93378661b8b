"""Finding the new record in the reply to the request that created it."""

from dataclasses import dataclass, field
from typing import Any

import requests

from casewright.chains.api.spec.field_matching import LOCATION, fields_for, scalars
from casewright.chains.api.spec.inputs import Attempt, is_made_up, to_call
from casewright.chains.api.spec.resources import Recipe, Resource
from casewright.chains.api.spec.routes import Noun, noun, route
from casewright.targets.api import safety
from casewright.targets.api.server import json_of
from casewright.targets.api.values import Expr, KeyPath, from_response, get, put, variable

_ENVELOPES = {"data", "result", "item", "record", "content", "list", "row", "value", "payload"}
_FROM_LOCATION = Expr(
    "{'id': response.headers['Location'].rstrip('/').split('/')[-1]}",
    lambda scope: {"id": scope["response"].headers["Location"].rstrip("/").split("/")[-1]},
    "{location}",
)
_FROM_TEXT = Expr(
    "{'name': response.json()[0]}", lambda scope: {"name": scope["response"].json()[0]}, "{first name}"
)


@dataclass
class Evidence:
    is_new: bool  # the request makes a new record each time
    records: list[dict[str, Any]] = field(default_factory=list)  # those that are known to be new
    constant: set[KeyPath] = field(default_factory=set)  # fields that do not tell one from another


def compare(
    resource: Resource, first: requests.Response, again: requests.Response, found: Recipe, twin: Recipe | None
) -> Evidence:
    """`again` and `twin` are of the same request sent again, with its made-up names made up anew."""
    samples = {first: found.sample, again: twin.sample} if twin else {first: found.sample}
    keys = fields_for(found.sample, resource.noun, "id", {})

    def id_of(response: requests.Response) -> Any:
        return get(samples[response], keys[0]) if keys else samples[response]

    if not safety.is_new(first, again, id_of):
        return Evidence(False, [found.sample] if safety.is_new_by_status(first, again) else [])
    same = {path for path, value in scalars(found.sample).items() if twin and get(twin.sample, path) == value}
    return Evidence(True, list(samples.values()), same)


def recipe_from(resource: Resource, attempt: Attempt, prefix: str) -> Recipe | None:
    inputs, response, body = attempt.inputs, attempt.response, json_of(attempt.response)
    if response.status_code >= 300:
        return None
    if resource.origin == "step":
        if isinstance(body, dict | list) and body:
            return Recipe(inputs, attempt.call, body, value=from_response("response", ()))
        return Recipe(inputs, attempt.call, {})
    if route(resource.source.path)[-1] == "{}" and resource.origin == "made":
        return _under_our_name(resource, attempt, prefix)
    if found := record_in(body, resource.noun):
        envelope, sample = found
        if LOCATION not in sample and (address := response.headers.get("Location")):
            sample = sample | {LOCATION: address}
        return Recipe(inputs, attempt.call, sample, None, from_response("response", envelope), envelope)
    if resource.origin == "found":
        is_list_of_names = isinstance(body, list) and body and isinstance(body[0], str)
        return Recipe(inputs, attempt.call, {"name": body[0]}, value=_FROM_TEXT) if is_list_of_names else None
    if response.headers.get("Location"):
        sample = _FROM_LOCATION.evaluate({"response": response})
        return Recipe(inputs, attempt.call, sample, value=_FROM_LOCATION)
    if isinstance(inputs.get("body"), dict) and attempt.call.encoding == "json":
        # Only a value that we made up is sure not to be the name of somebody's record.
        made_up = {key: attempt.sent["body"][key] for key, it in inputs["body"].items() if is_made_up(it)}
        call = to_call(resource.source, inputs | {"body": variable(resource.name)}, prefix)
        return Recipe(inputs, call, made_up, seed=attempt.call.body) if made_up else None
    return None


def _under_our_name(resource: Resource, attempt: Attempt, prefix: str) -> Recipe | None:
    """With the key of another record in its place, the request only acts on that record."""
    parameter, chosen = [*attempt.inputs["path"].items()][-1]
    if not is_made_up(chosen):
        return None
    name, body = resource.name, json_of(attempt.response)
    inputs = put(attempt.inputs, ("path", parameter), variable(name, (parameter,)))
    sample = {parameter: attempt.sent["path"][parameter]}
    recipe = Recipe(attempt.inputs, to_call(resource.source, inputs, prefix), sample, {parameter: chosen})
    if isinstance(body, dict) and body:
        recipe.sample = body | sample
        recipe.value = Expr(
            f"response.json() | {name}", lambda scope: scope["response"].json() | scope[name], name
        )
    return recipe


def record_in(body: Any, topic: Noun) -> tuple[KeyPath, dict[str, Any]] | None:
    pending: list[tuple[KeyPath, Any]] = [((), body)]
    named = None
    for path, value in pending:
        if isinstance(value, list):
            pending += [((*path, 0), item) for item in value[:1]]
        elif isinstance(value, dict):
            keys = [key for key, item in value.items() if type(item) in (str, int)]
            if any(noun(key) in (("id",), ("uuid",), ("pk",), (*topic, "id")) for key in keys):
                return path, value
            is_listed = bool(keys) and path[-1:] == (0,)
            named = named or ((path, value) if is_listed or any(map(safety.is_name_like, keys)) else None)
            pending += [
                ((*path, key), item) for key, item in value.items() if set(noun(key)) <= {*_ENVELOPES, *topic}
            ]
    return named
