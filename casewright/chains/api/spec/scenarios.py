"""The test of an operation that works, and those of a reply that is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from casewright.chains.api.spec.assertions import echoes, identities, listing, shape
from casewright.chains.api.spec.conformance import breach
from casewright.chains.api.spec.corrections import gist
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.field_matching import fields_for
from casewright.chains.api.spec.inputs import AFTER, Attempt, is_made_up
from casewright.chains.api.spec.resources import Recipe
from casewright.chains.api.spec.routes import route
from casewright.chains.api.suite import status_check
from casewright.sources.openapi.validation import Unchecked
from casewright.targets.api.call import Call
from casewright.targets.api.server import json_of
from casewright.targets.api.values import ABSENT, get, leaves, put, source, subscripts, uses, variable
from casewright.text import clip


@dataclass
class Fault:
    expected: str
    actual: str
    cause: str  # faults with the same cause are one finding
    then: Call | None = None  # a second request that it is about


@dataclass
class Scenario:
    """One test. With a fault it is a finding, and fails."""

    attempt: Attempt
    lines: list[str]
    suffix: str = ""
    fault: Fault | None = None
    sender: str = "api"  # the fixture of the session
    also_uses: list[str] = field(default_factory=list)
    whole_path: bool = False  # it shares one test with the path's other methods
    recipes: dict[str, Recipe] = field(default_factory=dict)  # of resources that it makes in its own way
    name: str = ""

    @property
    def uses(self) -> list[str]:
        return list(dict.fromkeys([*uses(self.attempt.inputs), *self.also_uses]))


def sending(explorer: Explorer, attempt: Attempt, payload: bool = False, sender: str = "api") -> list[str]:
    """The lines that make the call and, if it may create something, see to its removal."""
    resource = explorer.resources.created_by(attempt.operation)
    if resource and resource.recipe and resource.recipe.seed is not None:
        return _sending_under_our_name(explorer, attempt, resource.name, resource.recipe, sender)
    lines, call = _with_payload(attempt.call) if payload or attempt.undo else ([], attempt.call)
    lines.append(f"response = {call.sent_by(sender)}")
    if resource and resource.recipe and resource.recipe.cleanup and resource.recipe.value:
        lines += _removal(resource.name, resource.recipe)
    elif attempt.undo:
        lines += ["if response.ok:", f"    request.addfinalizer(lambda: {attempt.undo.source})"]
    return lines


def _with_payload(call: Call) -> tuple[list[str], Call]:
    """The body gets a name, for later lines to read. A file has no literal, so its form is written field by field."""
    if call.encoding != "multipart":
        return [f"payload = {source(call.body)}"], replace(call, body=variable("payload"))
    made_up = {name: value for name, value in call.body.items() if is_made_up(value)}
    body = call.body | {name: variable("payload", (name,)) for name in made_up}
    return [f"payload = {source(made_up)}"], replace(call, body=body)


def _sending_under_our_name(
    explorer: Explorer, attempt: Attempt, name: str, recipe: Recipe, sender: str
) -> list[str]:
    """The record is known only by a name that the request makes up, so the test keeps that name."""
    inputs = attempt.inputs
    seed: object
    if route(attempt.operation.path)[-1] == "{}":
        parameter, chosen = [*inputs["path"].items()][-1]
        seed, keys = {parameter: chosen}, [parameter]
        inputs = put(inputs, ("path", parameter), variable(name, (parameter,)))
    else:
        seed, keys = attempt.call.body, list(recipe.sample)
        inputs = inputs | {"body": variable(name)}
    is_ours = isinstance(seed, dict) and all(is_made_up(seed.get(key)) for key in keys)
    if not (recipe.cleanup and is_ours):
        return [f"response = {attempt.call.sent_by(sender)}"]
    call = explorer.call(attempt.operation, inputs)
    return [f"{name} = {source(seed)}", f"response = {call.sent_by(sender)}", *_removal(name, recipe)]


def _removal(name: str, recipe: Recipe) -> list[str]:
    assert recipe.cleanup
    lines = ["if response.ok:"]
    if recipe.value:
        lines.append(f"    {name} = {recipe.value.source}")
    return [*lines, f"    request.addfinalizer(lambda: {recipe.cleanup.source})"]


def main_scenario(explorer: Explorer, attempt: Attempt, payload: bool = False) -> Scenario:
    body, resource = json_of(attempt.response), explorer.resources.created_by(attempt.operation)
    if resource and resource.recipe and resource.recipe.seed is not None:
        # Its fixture makes this very call and checks the status.
        read = explorer.resources.operation("GET", explorer.resources.home(resource))
        if (back := read and explorer.explore(read).accepted) and resource.name in back.call.uses:
            lines = [f"response = {back.call.source}", status_check(back.status)]
            return Scenario(attempt, lines, also_uses=uses(back.inputs))
        return Scenario(attempt, [f"assert {resource.name}"], also_uses=[resource.name])
    echoed = echoes(attempt, body)
    checks = echoed + identities(attempt, body) + _lists_its_record(explorer, attempt)
    if resource and resource.recipe and resource.recipe.value:
        for path in fields_for(resource.recipe.sample, resource.noun, "id", {})[:1]:
            at = (*resource.recipe.envelope, *path)
            if get(body, at) not in (ABSENT, None, 0):
                checks = [f"assert body{subscripts(at)}", *echoed]
    lines = [*sending(explorer, attempt, payload or bool(echoed)), status_check(attempt.status)]
    if checks := checks or shape(attempt, body, explorer.spec):
        lines += ["body = response.json()", *checks]
    return Scenario(attempt, lines)


def _lists_its_record(explorer: Explorer, attempt: Attempt) -> list[str]:
    """Only below a record of ours is a list sure to be short enough for its first page to hold all."""
    if not explorer.permission.is_below_ours(attempt.operation, attempt.inputs):
        return []
    for value, sent in zip(attempt.inputs.get(AFTER, ()), attempt.sent.get(AFTER, ()), strict=True):
        resource = explorer.resources.by_name[value.uses[0]]
        for path in fields_for(sent, resource.noun, "id", {})[:1] if resource.ours else ():
            if listed := listing(json_of(attempt.response), path, get(sent, path), "body"):
                return [f"assert {resource.name}{subscripts(path)} in {listed}"]
    return []


def against_the_schema(explorer: Explorer, attempt: Attempt) -> Iterator[Scenario]:
    try:
        found = breach(attempt.operation, attempt.response, explorer.spec)
    except Unchecked as reason:
        explorer.warnings.append(
            f"The reply to {attempt.operation} was not checked against its schema, as {reason}."
        )
        return
    if found:
        fault = Fault(found.expected, found.actual, f"schema {found.cause}")
        yield Scenario(attempt, [*sending(explorer, attempt), found.assertion], "follows_its_schema", fault)


def crash(explorer: Explorer, attempt: Attempt, sender: str = "api") -> Scenario:
    """Two have one cause if the server says the same, and their requests differ alike from accepted ones."""
    accepted = explorer.outcomes[str(attempt.operation)].accepted
    usual = dict(leaves(accepted.inputs)) if accepted else {}
    odd = [path for path, value in leaves(attempt.inputs) if usual.get(path) != value]
    trigger = f"{sender} {odd}" if accepted else str(attempt.operation)
    said = clip(gist(attempt.response), 160).replace("\n", " ")
    actual = f"status {attempt.status}: {said}".removesuffix(": ")
    fault = Fault("no server error", actual, f"{said} {trigger}")
    lines = [*sending(explorer, attempt, sender=sender), "assert response.status_code < 500, response.text"]
    return Scenario(attempt, lines, "has_no_server_error", fault, sender)
