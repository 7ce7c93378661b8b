"""Who else is let in: a guest to what needs credentials, and a second account to what is private."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from casewright.chains.api.spec.assertions import listing
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.field_matching import fields_for
from casewright.chains.api.spec.fixtures import Fixtures
from casewright.chains.api.spec.input_fields import fields
from casewright.chains.api.spec.inputs import Attempt, Inputs, is_query
from casewright.chains.api.spec.resources import Recipe, Resource
from casewright.chains.api.spec.routes import keyed_part, noun, route
from casewright.chains.api.spec.scenarios import Fault, Scenario, crash, sending
from casewright.chains.api.spec.senders import Sender
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api.server import Unanswered, json_of
from casewright.targets.api.values import get, key_of, put, variable

_REFUSALS = (401, 403, 404)


@dataclass
class GuestChecks:
    explorer: Explorer
    guest: Sender
    public: list[str] = field(default_factory=list)  # reads that only the spec-wide scheme calls secured

    def of(self, accepted: Attempt) -> Iterator[Scenario]:
        operation = accepted.operation
        with suppress(Unanswered), self.explorer.fixtures() as fixtures:
            attempt = self.explorer.attempt(operation, accepted.inputs, fixtures, self.guest.session)
            if attempt.status in (401, 403):
                line = f"assert {attempt.call.sent_by('guest')}.status_code == {attempt.status}"
                refused = replace(attempt, changed=[])
                yield Scenario(refused, [line], "needs_credentials", sender="guest", whole_path=True)
            elif attempt.status >= 500:
                yield crash(self.explorer, attempt, "guest")
            elif attempt.status < 300 and operation.secured_by_default and self._only_reads(attempt):
                self.public.append(str(operation))
            elif attempt.status < 300 and operation.secured:
                lines = [
                    *sending(self.explorer, attempt, sender="guest"),
                    "assert response.status_code in (401, 403)",
                ]
                cause = f"open {keyed_part(route(operation.path)) or operation.path}"
                fault = Fault("401 or 403 without credentials", f"status {attempt.status}", cause)
                yield Scenario(attempt, lines, "needs_credentials", fault, "guest")

    def _only_reads(self, attempt: Attempt) -> bool:
        """A POST that names no record and makes none, such as one that renders text, is a read too."""
        operation = attempt.operation
        computes = operation.method == "POST" and attempt.status == 200 and not attempt.inputs["path"]
        return is_query(operation) or (computes and not self.explorer.resources.sourced_by(operation))


def by_another_account(explorer: Explorer, other: Sender) -> Iterator[Scenario]:
    accepted = [it for outcome in explorer.outcomes.values() if (it := outcome.accepted) and it.status < 300]
    for resource in explorer.resources.records:
        below = [it for it in accepted if _first_named(explorer, it.inputs) is resource]
        if not (resource.ours and resource.recipe and below):
            continue
        usual, private = resource.recipe, _private_recipe(explorer, resource, resource.recipe)
        resource.recipe = private or usual
        try:
            with suppress(Unanswered), explorer.fixtures() as fixtures:
                fixtures.will_change([resource.name])
                if private or _is_hidden(explorer, resource, below, other, fixtures):
                    found = list(_intrusions(explorer, resource, below, other, fixtures))
                    yield from (
                        replace(it, recipes={resource.name: private} if private else {}) for it in found
                    )
        finally:
            resource.recipe = usual


def _first_named(explorer: Explorer, inputs: Inputs) -> Resource | None:
    return next(map(explorer.resources.of, inputs["path"].values()), None)


def _private_recipe(explorer: Explorer, resource: Resource, recipe: Recipe) -> Recipe | None:
    for it in fields(resource.source, explorer.spec) if recipe.seed is None else ():
        shape, name = shapes(it.schema, explorer.spec.definitions)[0], noun(key_of(it.path))
        value: bool | str
        if (
            kind(shape) == "boolean"
            and name[-1:] in (("private",), ("public",))
            and name[:-1] in ((), ("is",))
        ):
            value = name[-1] == "private"
        elif name == ("visibility",) and "private" in f"{shape.get('enum')} {shape.get('description')}":
            value = "private"
        else:
            continue
        if it.path[:-1] == ("body",):
            inputs = put(recipe.inputs, it.path, value)
            return replace(recipe, inputs=inputs, call=explorer.call(resource.source, inputs))
    return None


def _is_hidden(
    explorer: Explorer, resource: Resource, below: list[Attempt], other: Sender, fixtures: Fixtures
) -> bool:
    """With no switch for privacy, the evidence is that the server keeps it from the other account somewhere."""
    home = explorer.resources.home(resource)
    read = next((it for it in below if it.operation is explorer.resources.operation("GET", home)), None)
    if read and fixtures.send(read.call, other.session).status_code in _REFUSALS:
        return True
    lister = explorer.resources.operation("GET", resource.collection)
    accepted = explorer.explore(lister).accepted if lister else None
    record = fixtures.evaluate(variable(resource.name))
    for path in fields_for(record, resource.noun, "id", {})[:1] if accepted else ():
        assert accepted
        ours, theirs = (fixtures.send(accepted.call, session) for session in (None, other.session))
        is_listed = [bool(listing(json_of(it), path, get(record, path), "body")) for it in (ours, theirs)]
        return theirs.ok and is_listed == [True, False]
    return False


def _intrusions(
    explorer: Explorer, resource: Resource, below: list[Attempt], other: Sender, fixtures: Fixtures
) -> Iterator[Scenario]:
    """Only refusals at the record's own path become tests. Any request that gets through is a finding."""
    assert other.account
    for accepted in sorted(below, key=lambda it: not is_query(it.operation)):
        operation = accepted.operation
        if explorer.server.out_of_time:
            return
        with suppress(Unanswered):
            attempt = explorer.attempt(operation, accepted.inputs, fixtures, other.session)
            attempt.changed = [resource.name]
            lines = [
                *sending(explorer, attempt, sender=other.fixture),
                f"assert response.status_code in {_REFUSALS}",
            ]
            scenario = Scenario(attempt, lines, "is_refused_to_another_account", sender=other.fixture)
            is_read = is_query(operation)
            if attempt.status in _REFUSALS and route(operation.path) == explorer.resources.home(resource):
                yield scenario
            elif attempt.status < 300 and (
                not is_read or attempt.response.text.strip() not in ("", "[]", "{}", "null")
            ):
                deed, what = "read" if is_read else "change", " ".join(resource.noun)
                expected = f"another account cannot {deed} a private {what}"
                actual = f"{other.account.name} gets status {attempt.status}"
                yield replace(scenario, fault=Fault(expected, actual, f"{deed} {resource.name}"))
                if not is_read:
                    fixtures.clear()
