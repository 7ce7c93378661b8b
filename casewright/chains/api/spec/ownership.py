"""Deciding that a record is this run's own, and how it is removed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from casewright.chains.api.spec.created_records import Evidence, compare, recipe_from, record_in
from casewright.chains.api.spec.field_matching import id_of
from casewright.chains.api.spec.fixtures import Fixtures
from casewright.chains.api.spec.inputs import Attempt, is_made_up
from casewright.chains.api.spec.resources import Recipe, Resource, record_kind
from casewright.chains.api.spec.routes import keys_of, noun, route
from casewright.sources.kinds import Operation
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.server import Unanswered, json_of
from casewright.targets.api.values import ABSENT, from_response, get, leaves, uses, variable

if TYPE_CHECKING:
    from casewright.chains.api.spec.explorer import Explorer

UPSERTS = "was not seen to make a new record each time, so it may change one that was there before"


@dataclass
class Ownership:
    explorer: "Explorer"

    def __post_init__(self) -> None:
        self._resources = self.explorer.resources
        self._removals: dict[Resource, tuple[Operation, dict[str, Any]]] = {}
        self._private: dict[Resource, bool] = {}

    def note(self, resource: Resource, attempt: Attempt, fixtures: Fixtures) -> None:
        """Take the resource from a reply to its source, if it is there."""
        if not (recipe := self._recipe(resource, attempt)):
            return
        is_first = resource.recipe is None
        if is_first:
            resource.recipe = recipe
            parents = self._resources.with_ancestors(recipe.uses)
            resource.depth = 1 + max((it.depth for it in parents), default=0)
        if resource.ours:
            self._claim(resource, recipe, attempt, fixtures, is_first)

    def _recipe(self, resource: Resource, attempt: Attempt) -> Recipe | None:
        return recipe_from(resource, attempt, self.explorer.prefix(attempt.operation) or "")

    def _claim(
        self, resource: Resource, recipe: Recipe, attempt: Attempt, fixtures: Fixtures, is_first: bool
    ) -> None:
        """Adopt a record, and see to its removal, if there is evidence that the request made it."""
        is_below_ours = self.explorer.permission.is_below_ours(attempt.operation, attempt.inputs)
        if is_below_ours and not is_first and not resource.is_single and resource.proven:
            evidence = Evidence(True, [recipe.sample])
        else:
            evidence = self._evidence(resource, recipe, attempt, fixtures)
        if is_first:
            resource.constant = evidence.constant
            resource.is_single = recipe.seed is None and len(evidence.records) < 2
        # A request that adds somebody's record to ours is refused the second time too.
        is_borrowed = resource.is_single and not self._bears_our_mark(resource, recipe, attempt)
        if not is_borrowed:
            for sample in evidence.records:
                fixtures.remove_later(resource, sample)
        if evidence.is_new and not is_borrowed:
            resource.proven.append(attempt.inputs)
        elif is_first:
            resource.shared = resource.is_single = True
            if not is_below_ours and not self.explorer.server.options.allow_changes:
                attempt.existed, resource.recipe = True, None
        else:
            attempt.existed = True
            self.explorer.warnings.append(
                f"{resource.source} was sent no further inputs: with some, it {UPSERTS}."
            )

    def _bears_our_mark(self, resource: Resource, recipe: Recipe, attempt: Attempt) -> bool:
        """Whether the record is more than one that the request referred to."""
        made_up = [get(attempt.sent, at) for at, value in leaves(attempt.inputs) if is_made_up(value)]
        if any(value in made_up for _, value in leaves(recipe.sample)) or not uses(attempt.inputs):
            return True
        refers_to_ours = all(self._resources.by_name[name].ours for name in uses(attempt.inputs))
        return refers_to_ours and self._resources.home(resource) == (*resource.collection, "{}")

    def _evidence(self, resource: Resource, recipe: Recipe, attempt: Attempt, fixtures: Fixtures) -> Evidence:
        if recipe.seed is not None:
            is_new = any(map(is_made_up, recipe.seed.values()))  # such a name cannot have been in use
            same = {path for path, _ in leaves(recipe.sample) if path[0] not in recipe.seed}
            return Evidence(is_new, [recipe.sample] if is_new else [], same)
        if attempt.inputs in resource.proven:
            return Evidence(True, [recipe.sample])
        try:
            sent = fixtures.evaluate(attempt.inputs)
            response = fixtures.send(self.explorer.call(attempt.operation, sent))
        except Unanswered:
            return Evidence(False)
        twin = self._recipe(resource, replace(attempt, sent=sent, response=response))
        return compare(resource, attempt.response, response, recipe, twin)

    def plan_removal(self, resource: Resource) -> None:
        """Reading the record first shows which of its fields the path takes."""
        home = self._resources.home(resource)
        delete = self._resources.operation("DELETE", home)
        if not (delete and resource.ours and resource.recipe):
            return
        if read := self._resources.operation("GET", home):
            self.explorer.explore(read)
        keys = keys_of(delete, self.explorer.spec)
        own = self.explorer.links.own_key(resource, delete, keys[-1])
        names = [it.name for it in delete.parameters if it.location == "path"]
        # Its parents are those that it was made in.
        path = dict(zip(names, resource.recipe.inputs["path"].values(), strict=False)) | (own or {})
        is_complete = own and len(path) == len(names) and self.explorer.prefix(delete) is not None
        if is_complete and self._resources.is_ours(path[names[-1]]):
            self._removals[resource] = delete, path
            resource.recipe.cleanup = self.explorer.call(delete, {"path": path})

    def note_removal(self, attempt: Attempt) -> None:
        """The request that was seen to delete a resource is better than the one guessed for it."""
        resource = self._resources.subject(attempt.inputs)
        if not resource or not resource.recipe or resource not in self._removals:
            return
        ancestors = {it.name for it in self._resources.with_ancestors([resource.name])}
        if self._removals[resource][0] is attempt.operation and set(uses(attempt.inputs)) <= ancestors:
            self._removals[resource] = attempt.operation, attempt.inputs["path"]
            resource.recipe.cleanup = attempt.call

    def note_side_effects(self, attempt: Attempt, fixtures: Fixtures) -> None:
        """An action may rename or move its subject, or make another record of its kind."""
        subject = self._resources.subject(attempt.inputs)
        if not subject or subject not in self._removals or not isinstance(attempt.inputs.get("body"), dict):
            return
        if undo := self._undo_by_reply(subject, attempt, fixtures) or self._undo_by_name(subject, attempt):
            attempt.undo = undo
            value = fixtures.scope[subject.name]
            fixtures.remove_later(
                subject, value, undo, response=attempt.response, payload=attempt.sent["body"]
            )

    def _undo_by_reply(self, subject: Resource, attempt: Attempt, fixtures: Fixtures) -> Call | None:
        delete, path = self._removals[subject]
        found = record_in(json_of(attempt.response), subject.noun)
        is_same_kind = record_kind(attempt.operation) == record_kind(subject.source) != ""
        if not found or not (is_same_kind or route(attempt.operation.path) == route(delete.path)):
            return None
        envelope, record = found
        own = {name: value.path for name, value in path.items() if self._resources.of(value) is subject}
        before, now = ([get(it, at) for at in own.values()] for it in (fixtures.scope[subject.name], record))
        made_up = [attempt.sent["body"][key] for key, it in attempt.inputs["body"].items() if is_made_up(it)]
        is_same_record = id_of(record) is not None and id_of(record) == id_of(fixtures.scope[subject.name])
        if ABSENT in now or now == before or not (is_same_record or now[-1] in made_up):
            return None
        moved = {name: from_response("response", (*envelope, *at)) for name, at in own.items()}
        return self.explorer.call(delete, {"path": path | moved})

    def _undo_by_name(self, subject: Resource, attempt: Attempt) -> Call | None:
        delete, path = self._removals[subject]
        last, key = [*path.items()][-1]
        if not safety.is_name_like(str(key.path[-1])) and not (subject.recipe and subject.recipe.seed):
            return None
        is_update = route(attempt.operation.path) == route(delete.path)
        for name, value in attempt.inputs["body"].items():
            is_new_name = noun(name) == ("new", "name") or (
                is_update and noun(name) in (("name",), noun(str(key.path[-1])))
            )
            if is_new_name and is_made_up(value):
                return self.explorer.call(delete, {"path": path | {last: variable("payload", (name,))}})
        return None

    def is_private(self, resource: Resource) -> bool:
        """A list below a record of ours may yet hold everybody's. Then a second such record lists the same."""
        if resource not in self._private:
            self._private[resource], ids = False, []
            parent = self._resources.subject(resource.recipe.inputs) if resource.recipe else None
            for _ in range(2 if parent else 0):
                with suppress(Unanswered), self.explorer.fixtures() as fixtures:
                    fixtures.will_change([parent.name] if parent else [])
                    ids.append(id_of(fixtures.evaluate(variable(resource.name))))
            self._private[resource] = len(ids) == 2 and ids[0] != ids[1]
        return self._private[resource]
