"""Finding, for each operation, a request that the server accepts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

import requests

from casewright.chains.api import safety
from casewright.chains.api.call import Call
from casewright.chains.api.server import Server, Unanswered, json_of
from casewright.chains.api.spec.corrections import complaint, corrections
from casewright.chains.api.spec.examples import Examples
from casewright.chains.api.spec.inputs import ABSENT, Inputs, get, put, to_call
from casewright.chains.api.spec.recipes import recipe_from
from casewright.chains.api.spec.resources import Recipe, Resource, Resources, noun, route
from casewright.chains.api.spec.schemas import fields
from casewright.chains.api.spec.suggestions import suggested_body
from casewright.chains.api.spec.world import World
from casewright.chains.api.values import Expr, KeyPath, key_of, leaves, uses
from casewright.chains.naming import Names, words
from casewright.models.model import Model
from casewright.sources.kinds import Operation, Spec

_MOST_ATTEMPTS = 12
_CORRECTABLE = (400, 404, 409, 412, 415, 422)


@dataclass
class Attempt:
    inputs: Inputs
    call: Call
    response: requests.Response
    sent: Inputs  # the inputs as they were evaluated


@dataclass
class Outcome:
    best: Attempt | None = None
    crash: Attempt | None = None  # the first that met a 5xx
    skipped: str = ""

    @property
    def accepted(self) -> Attempt | None:
        return self.best if self.best and self.best.response.status_code < 400 else None


@dataclass
class Explorer:
    spec: Spec
    server: Server
    model: Model
    names: Names
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.operations = [op for op in self.spec.operations if not self.server.options.excludes(op.path)]
        self.resources = Resources(self.operations, self.names)
        self.prefix = "" if self.server.base_path else self.spec.base_path.rstrip("/")
        self.random = Random(self.server.options.seed)
        self.optional_tried: set[tuple[str, KeyPath, str]] = set()
        self.shared = self.world()  # for requests that only read

    def world(self) -> World:
        return World(self.server, self.resources)

    def call(self, operation: Operation, inputs: Inputs) -> Call:
        return to_call(operation, inputs, self.prefix)

    def explore(self, operation: Operation) -> Outcome:
        if str(operation) in self.outcomes:
            return self.outcomes[str(operation)]
        outcome = self.outcomes[str(operation)] = Outcome()
        inputs = self.inputs_for(operation)
        if not self.permitted(operation, inputs):
            outcome.skipped = safety.NOT_OURS
        elif self.server.out_of_time:
            outcome.skipped = "was not reached within --budget"
        else:
            try:
                with self.world() as own:
                    self._search(operation, inputs, self.shared if is_query(operation) else own, outcome)
            except Unanswered as error:
                outcome.skipped = f"got no answer ({error})"
        if operation.method == "DELETE" and outcome.accepted:
            self._clean_up_with(operation, outcome.accepted.call)
        return outcome

    def _clean_up_with(self, operation: Operation, call: Call) -> None:
        """The request that was seen to delete a resource is better than the one guessed for it."""
        for resource in self.resources.all:
            recipe = resource.recipe
            is_its_own = self.resources.item_operation("DELETE", resource) is operation
            if recipe and recipe.cleanup and is_its_own and resource.name in uses(call.url):
                recipe.cleanup = replace(recipe.cleanup, url=call.url)

    def inputs_for(self, operation: Operation, extras: Any = "names") -> Inputs:
        examples = replace(
            self.examples(operation), extras="none" if is_query(operation) and extras == "names" else extras
        )
        given = {name.lower() for name in self.server.headers}
        inputs: Inputs = {"path": self.path_inputs(operation)}
        for parameter in operation.parameters:
            if parameter.required and parameter.location != "path" and parameter.name.lower() not in given:
                inputs = put(
                    inputs,
                    (parameter.location, parameter.name),
                    examples.first(parameter.schema, parameter.name),
                )
        if operation.body is not None and operation.method not in ("GET", "HEAD"):
            inputs["body"] = examples.first(operation.body, "body")
        return inputs

    def path_inputs(self, operation: Operation) -> dict[str, Any]:
        found = {}
        unrelated = Examples(self.spec, self.random, lambda _: None)
        for parameter in (p for p in operation.parameters if p.location == "path"):
            resource = self.resources.for_parameter(operation, parameter.name)
            key = resource and resource.source is not operation and self._ready(resource).key(parameter.name)
            stated = is_query(operation) and next(iter(parameter.schema.get("examples", ())), None)
            found[parameter.name] = key or stated or unrelated.first(parameter.schema, parameter.name)
        return found

    def examples(self, operation: Operation) -> Examples:
        def reference(name: str) -> Expr | None:
            resource = self.resources.named(name, operation)
            if words(name) == ["id"] and operation.method != "POST":
                path = route(operation.path)
                resource = self.resources.at(path[:-1] if path[-1:] == ("{}",) else path)
            return self._ready(resource).key(name) if resource and resource.source is not operation else None

        return Examples(self.spec, self.random, reference)

    def _ready(self, resource: Resource) -> Resource:
        self.explore(resource.source)
        return resource

    def permitted(self, operation: Operation, inputs: Inputs) -> bool:
        if {"logout", "signout"} & {"".join(noun(segment)) for segment in route(operation.path)}:
            return False  # it would end the session that every other request depends on
        if is_query(operation) or self.server.options.allow_changes:
            return True
        ours = {resource.name for resource in self.resources.all if resource.ours}
        created = self.resources.created_by(operation)
        if in_path := re.findall(r"\{([^}]*)\}", operation.path):
            first = inputs["path"][in_path[0]]
            return isinstance(first, Expr) and (
                bool(ours & set(first.uses)) or bool(created and len(in_path) == 1 and not first.uses)
            )
        if not safety.changes_things(operation.method, operation.path):
            return True
        if created:  # a PUT to the collection, which creates when the name is new
            return any(
                safety.is_name_like(key_of(path)) and isinstance(leaf, Expr) for path, leaf in leaves(inputs)
            )
        targets = [
            leaf for path, leaf in leaves(inputs) if len(path) == 2 and safety.is_id_name(key_of(path))
        ]
        return operation.method != "DELETE" and bool(ours & set(uses(targets)))

    def attempt(self, operation: Operation, inputs: Inputs, world: World, anonymous: bool = False) -> Attempt:
        sent = world.evaluate(inputs, uses(inputs))
        call, evaluated = (self.call(operation, tree) for tree in (inputs, sent))
        if anonymous:
            call, evaluated = (
                replace(c, headers=c.headers | self.server.no_credentials) for c in (call, evaluated)
            )
        attempt = Attempt(inputs, call, world.send(evaluated), sent)
        if attempt.response.status_code < 300 and (resource := self.resources.sourced_by(operation)):
            found = recipe_from(resource, operation, attempt.inputs, sent, attempt.response, self.prefix)
            if found and not resource.recipe:
                self._adopt(resource, found, attempt, world)
            if found and resource.ours:
                world.remove_later(resource, found.sample)
        return attempt

    def _adopt(self, resource: Resource, recipe: Recipe, attempt: Attempt, world: World) -> None:
        resource.recipe = recipe
        made_up = any(isinstance(leaf, Expr) and not leaf.uses for _, leaf in leaves(attempt.inputs))
        if resource.ours and not made_up and not attempt.inputs["path"] and (key := resource.key("id")):
            # Some servers answer a repeated POST with the record that they have. That one is not ours to delete.
            twin = get(json_of(world.send(attempt.call)), recipe.envelope)
            resource.shared = get(twin, key.path) == get(recipe.sample, key.path)
        else:
            twin = ABSENT
        if resource.ours and (delete := self.resources.item_operation("DELETE", resource)):
            path = self.path_inputs(delete)
            recipe.cleanup = self.call(delete, {"path": path}) if resource.name in uses(path) else None
            if twin is not ABSENT:
                world.remove_later(resource, twin)

    def _search(self, operation: Operation, inputs: Inputs, world: World, outcome: Outcome) -> None:
        tried: list[Inputs] = []
        for candidate in self._candidates(operation, inputs, outcome):
            if candidate in tried or not self.permitted(operation, candidate):
                continue
            tried.append(candidate)
            attempt = self.attempt(operation, candidate, world)
            status = attempt.response.status_code
            if status >= 500:
                outcome.crash = outcome.crash or attempt
            # Another complaint means that the last one was dealt with.
            if (
                outcome.best is None
                or status < 400
                or (status < 500 and _gist(attempt) != _gist(outcome.best))
            ):
                outcome.best = attempt
            if status < 400 or (status < 500 and status not in _CORRECTABLE) or self.server.out_of_time:
                return

    def _by_name(self, operation: Operation, inputs: Inputs) -> Iterator[Inputs]:
        """A spec may say `id` where the server wants the name."""
        resource = self.resources.at(route(operation.path)[:-1])
        last = re.search(r"\{([^}]*)\}/?$", operation.path)
        if last and resource and resource.recipe and (name := resource.key("name")):
            sent = get(resource.recipe.call.body, name.path)
            if isinstance(sent, Expr) and not sent.uses:  # made up, so no other record has it
                yield put(inputs, ("path", last[1]), name)

    def _candidates(self, operation: Operation, first: Inputs, outcome: Outcome) -> Iterator[Inputs]:
        known, examples = fields(operation, self.spec), self.examples(operation)
        seen = [first]
        yield first
        if outcome.best and outcome.best.response.status_code == 404:
            yield from self._by_name(operation, first)
        for restart in ("references", "none", None):
            while outcome.best and outcome.best.response.status_code < 500 and len(seen) < _MOST_ATTEMPTS:
                options = corrections(outcome.best.response, outcome.best.inputs, known, examples)
                if (option := next((option for option in options if option not in seen), None)) is None:
                    break
                seen.append(option)
                yield option
            if restart:
                yield self.inputs_for(operation, restart)
        if outcome.best and outcome.best.response.status_code in (400, 422) and self.model.available:
            refusal = self.server.credentials.hide(complaint(outcome.best.response))
            yield from suggested_body(self.model, operation, self.spec, outcome.best.inputs, refusal)


def is_query(operation: Operation) -> bool:
    return safety.is_query(operation.method, operation.path)


def _gist(attempt: Attempt) -> str:
    return re.sub(r"[0-9a-f-]{8,}", "", complaint(attempt.response))
