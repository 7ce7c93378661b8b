"""Finding, for each operation, a request that the server accepts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import Any

import requests

from casewright.chains.api.spec import permission
from casewright.chains.api.spec.corrections import complaint, corrections
from casewright.chains.api.spec.examples import Examples
from casewright.chains.api.spec.fixtures import Fixtures
from casewright.chains.api.spec.given import given_inputs
from casewright.chains.api.spec.inputs import Inputs, is_made_up, to_call
from casewright.chains.api.spec.permission import is_query
from casewright.chains.api.spec.recipes import Evidence, compare, recipe_from
from casewright.chains.api.spec.resources import Recipe, Resource, Resources, route
from casewright.chains.api.spec.schemas import fields
from casewright.chains.api.spec.suggestions import suggested_body
from casewright.models.model import Model
from casewright.naming import Names, words
from casewright.sources.kinds import Operation, Parameter, Spec
from casewright.sources.openapi.building import outside, prefix_of
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.server import Server, Unanswered
from casewright.targets.api.values import ABSENT, Expr, KeyPath, get, put, uses

_MOST_ATTEMPTS = 12
_CORRECTABLE = (400, 404, 409, 412, 415, 422)
_LONGEST_CHAIN = 20  # of resources that are each made from another
_UPSERTS = "was not seen to make a new record each time, so it may change one that was there before"


@dataclass
class Attempt:
    inputs: Inputs
    call: Call
    response: requests.Response
    sent: Inputs  # the inputs as they were evaluated
    existed: bool = False  # it was to create a record, and may have met one that was there before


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
        self.warnings: list[str] = []
        self._waiting = 0  # resources whose inputs are being made
        self.random = Random(self.server.options.seed)
        self.optional_tried: set[tuple[str, KeyPath, str]] = set()
        self.shared = self.fixtures()  # for requests that only read

    def fixtures(self) -> Fixtures:
        return Fixtures(self.server, self.resources)

    def call(self, operation: Operation, inputs: Inputs) -> Call:
        return to_call(operation, inputs, self._prefix(operation) or "")

    def _prefix(self, operation: Operation) -> str | None:
        return prefix_of(operation, self.spec, self.server.base_url)

    def explore(self, operation: Operation) -> Outcome:
        if str(operation) in self.outcomes:
            return self.outcomes[str(operation)]
        outcome = self.outcomes[str(operation)] = Outcome()
        if self.server.out_of_time:
            outcome.skipped = "was not reached within --budget"
            return outcome
        inputs = self.inputs_for(operation)
        if obstacle := self.obstacle(operation, inputs):
            outcome.skipped = obstacle
        else:
            try:
                with self.fixtures() as own:
                    self._search(operation, inputs, self.shared if is_query(operation) else own, outcome)
            except Unanswered as error:
                outcome.skipped = f"got no answer ({error})"
        if outcome.best and outcome.best.existed:
            outcome.best, outcome.skipped = None, f"{_UPSERTS}; --allow-changes permits that"
            self._list_instead(operation)
        if operation.method == "DELETE" and outcome.accepted:
            self._clean_up_with(operation, outcome.accepted.call)
        return outcome

    def _list_instead(self, operation: Operation) -> None:
        """What cannot be created may still be read."""
        resource, lister = self.resources.sourced_by(operation), self.resources.sibling("GET", operation)
        if resource and lister:
            resource.source = lister
            if (listed := self.explore(lister).accepted) and not resource.recipe:
                resource.recipe = self._recipe(resource, lister, listed)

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
        headers = {name.lower() for name in self.server.headers}
        given = given_inputs(operation, self.spec, self.server)
        inputs: Inputs = {"path": self.path_inputs(operation)}
        for parameter in operation.parameters:
            place = parameter.location, parameter.name
            if parameter.location == "path" or (place[0] == "header" and place[1].lower() in headers):
                continue
            if place in given:
                inputs = put(inputs, place, given[place])
            elif parameter.required:
                inputs = put(inputs, place, examples.for_parameter(parameter))
        if operation.body is not None and operation.method not in ("GET", "HEAD"):
            inputs = put(inputs, ("body",), examples.first(operation.body, "body"))
        return inputs

    def path_inputs(self, operation: Operation) -> dict[str, Any]:
        given = given_inputs(operation, self.spec, self.server)
        found: dict[str, Any] = {}
        for parameter in reversed([p for p in operation.parameters if p.location == "path"]):
            resource = self.resources.for_parameter(operation, parameter.name)
            key = resource and resource.source is not operation and self._key(resource, parameter.name)
            # A change goes to our own record if there is one, and what we made is found only in its parent.
            needs_ours = not is_query(operation) or any(map(self.resources.is_ours, found.values()))
            if ("path", parameter.name) in given and not (needs_ours and self.resources.is_ours(key)):
                found[parameter.name] = given["path", parameter.name]
            else:
                found[parameter.name] = key or self._invented(operation, parameter)
        return dict(reversed(found.items()))

    def _invented(self, operation: Operation, parameter: Parameter) -> Any:
        unrelated = Examples(self.spec, self.random, lambda _: None)
        if is_query(operation):
            preferred = [value for value in unrelated.stated(parameter.schema) if value not in ("", [], {})]
        else:
            candidates = islice(unrelated.candidates(parameter.schema, parameter.name), 10)
            preferred = list(filter(is_made_up, candidates))
        return preferred[0] if preferred else unrelated.for_parameter(parameter)

    def examples(self, operation: Operation) -> Examples:
        def reference(name: str) -> Expr | None:
            resource = self.resources.named(name, operation)
            if words(name) == ["id"] and operation.method != "POST":
                path = route(operation.path)
                resource = self.resources.at(path[:-1] if path[-1:] == ("{}",) else path)
            return self._key(resource, name) if resource and resource.source is not operation else None

        return Examples(self.spec, self.random, reference, only_reads=is_query(operation))

    def _key(self, resource: Resource, name: str) -> Expr | None:
        if self._waiting < _LONGEST_CHAIN:
            self._waiting += 1
            self.explore(resource.source)
            self._waiting -= 1
        return resource.key(name) if resource.depth < _LONGEST_CHAIN else None

    def obstacle(self, operation: Operation, inputs: Inputs) -> str:
        """Why this request is not to be sent, if it is not."""
        if self._prefix(operation) is None:
            return outside(operation)
        headers = {name.lower() for name in self.server.headers}
        needed: list[KeyPath] = [
            (p.location, p.name) for p in operation.parameters if p.required and p.name.lower() not in headers
        ]
        if operation.body is not None and operation.body_required and operation.method not in ("GET", "HEAD"):
            needed.append(("body",))
        for place in needed:
            if get(inputs, place) is ABSENT:
                return f"was not tried: the schema of its {place[-1]} has no end, or demands too many values"
        if "xml" in (operation.media_type or "") and isinstance(inputs.get("body"), dict | list):
            return "was not tried: it takes only XML, which is not made from a schema"
        return "" if self.permitted(operation, inputs) else safety.NOT_OURS

    def permitted(self, operation: Operation, inputs: Inputs) -> bool:
        if permission.ends_the_session(operation):
            return False
        return self.server.options.allow_changes or permission.is_harmless(
            operation, inputs, self.resources, self.spec
        )

    def attempt(
        self, operation: Operation, inputs: Inputs, fixtures: Fixtures, anonymous: bool = False
    ) -> Attempt:
        sent = fixtures.evaluate(inputs, uses(inputs))
        call, evaluated = (self.call(operation, tree) for tree in (inputs, sent))
        if anonymous:
            call, evaluated = (
                replace(c, headers=c.headers | self.server.no_credentials) for c in (call, evaluated)
            )
        attempt = Attempt(inputs, call, fixtures.send(evaluated), sent)
        resource = self.resources.sourced_by(operation)
        if resource and (found := self._recipe(resource, operation, attempt)):
            if resource.ours:
                self._claim(resource, found, attempt, fixtures)
            elif not resource.recipe:
                resource.recipe = found
        return attempt

    def _recipe(self, resource: Resource, operation: Operation, attempt: Attempt) -> Recipe | None:
        if attempt.response.status_code >= 300:
            return None
        prefix = self._prefix(operation) or ""
        return recipe_from(resource, operation, attempt.inputs, attempt.sent, attempt.response, prefix)

    def _claim(self, resource: Resource, recipe: Recipe, attempt: Attempt, fixtures: Fixtures) -> None:
        """Adopt a record, and see to its removal, if there is evidence that the request made it."""
        is_first = resource.recipe is None
        resource.recipe = resource.recipe or recipe
        evidence = self._evidence(resource, recipe, attempt, fixtures)
        if is_first:
            resource.constant = evidence.constant
            parents = (other.depth for other in self.resources.all if other.name in uses(attempt.inputs))
            resource.depth = 1 + max(parents, default=0)
            if delete := self.resources.item_operation("DELETE", resource):
                path = self.path_inputs(delete)
                last = [*path.values()][-1]
                if uses(last) == [resource.name] and self.resources.is_ours(last):
                    reachable = self._prefix(delete) is not None and ABSENT not in path.values()
                    recipe.cleanup = self.call(delete, {"path": path}) if reachable else None
        for sample in evidence.records:
            fixtures.remove_later(resource, sample)
        if evidence.is_new:
            resource.proven.append(attempt.inputs)
        elif is_first:
            resource.shared, recipe.cleanup = True, None
            below_ours = any(map(self.resources.is_ours, attempt.inputs["path"].values()))
            if not below_ours and not self.server.options.allow_changes:
                attempt.existed, resource.recipe = True, None
        else:
            attempt.existed = True
            self.warnings.append(f"{resource.source} was sent no further inputs: with some, it {_UPSERTS}.")

    def _evidence(self, resource: Resource, recipe: Recipe, attempt: Attempt, fixtures: Fixtures) -> Evidence:
        if recipe.seed is not None:
            is_new = any(map(is_made_up, recipe.seed.values()))  # such a name cannot have been in use
            return Evidence(is_new, [recipe.sample] if is_new else [])
        if attempt.inputs in resource.proven:
            return Evidence(True, [recipe.sample])
        sent = fixtures.evaluate(attempt.inputs, uses(attempt.inputs))
        try:
            again = replace(attempt, sent=sent, response=fixtures.send(self.call(resource.source, sent)))
        except Unanswered:
            return Evidence(False)
        twin = self._recipe(resource, resource.source, again)
        return compare(resource, attempt.response, again.response, recipe, twin)

    def _search(self, operation: Operation, inputs: Inputs, fixtures: Fixtures, outcome: Outcome) -> None:
        tried: list[Inputs] = []
        for candidate in self._candidates(operation, inputs, outcome):
            if candidate in tried or self.obstacle(operation, candidate):
                continue
            tried.append(candidate)
            attempt = self.attempt(operation, candidate, fixtures)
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
            if is_made_up(sent):
                yield put(inputs, ("path", last[1]), name)

    def _candidates(self, operation: Operation, first: Inputs, outcome: Outcome) -> Iterator[Inputs]:
        given = given_inputs(operation, self.spec, self.server)
        known = [it for it in fields(operation, self.spec) if it.path not in given]
        examples = self.examples(operation)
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


def _gist(attempt: Attempt) -> str:
    return re.sub(r"[0-9a-f-]{8,}", "", complaint(attempt.response))
