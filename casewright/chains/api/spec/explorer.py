"""Finding, for each operation, a request that the server accepts."""

from random import Random
from typing import Any

from casewright import events
from casewright.chains.api.spec.drafts import Drafts
from casewright.chains.api.spec.enrichment import enrich
from casewright.chains.api.spec.fixtures import Fixtures
from casewright.chains.api.spec.inputs import Attempt, Inputs, Outcome, is_query, to_call
from casewright.chains.api.spec.links import Links
from casewright.chains.api.spec.ownership import UPSERTS, Ownership
from casewright.chains.api.spec.permission import Permission, ends_the_session
from casewright.chains.api.spec.resources import Resource, Resources
from casewright.chains.api.spec.routes import keys_of, route
from casewright.chains.api.spec.search import Search
from casewright.naming import Names
from casewright.sources.kinds import Operation, Spec
from casewright.sources.openapi.building import outside, prefix_of
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.server import Server, Unanswered
from casewright.targets.api.values import ABSENT, KeyPath, get
from casewright.tools.api_session import Api

_LONGEST_CHAIN = 20  # of resources that are each made from another
_METHODS = ("POST", "GET", "PUT", "PATCH", "DELETE")  # in the order in which they are tried


class Explorer:
    def __init__(self, spec: Spec, server: Server, names: Names) -> None:
        self.spec, self.server = spec, server
        self.operations = [it for it in spec.operations if not server.options.excludes(it.path)]
        self.random = Random(server.options.seed)
        self.resources = Resources(self.operations, spec, names)
        self.links = Links(self.resources, self._obtain)
        self.drafts = Drafts(spec, server, self.resources, self.links, self.random)
        self.ownership = Ownership(self)
        self.permission = Permission(self.resources, spec, self.links.people, self.ownership.is_private)
        self.outcomes: dict[str, Outcome] = {}
        self.warnings: list[str] = []
        self.remains: list[tuple[Resource, Any]] = []
        self.shared = Fixtures(server, self.resources, self.remains)
        self._tried: dict[str, list[Inputs]] = {}
        self._steps: dict[str, Resource] = {}
        self._waiting = 0  # resources whose inputs are being made

    def fixtures(self) -> Fixtures:
        return Fixtures(self.server, self.resources, self.remains, self.shared)

    def prefix(self, operation: Operation) -> str | None:
        return prefix_of(operation, self.spec, self.server.base_url)

    def call(self, operation: Operation, inputs: Inputs) -> Call:
        return to_call(operation, inputs, self.prefix(operation) or "")

    def explore_all(self) -> None:
        """Shallow operations first, since they show the keys that deep ones need."""

        def depth(operation: Operation) -> tuple[int, ...]:
            method = _METHODS.index(operation.method) if operation.method in _METHODS else 1
            return len(keys_of(operation, self.spec)), len(route(operation.path)), method

        for done, operation in enumerate(sorted(self.operations, key=depth), 1):
            self.explore(operation)
            events.emit(events.Progress("Trying operations", done, len(self.operations)))
        self.retry()

    def retry(self) -> None:
        """What was learnt since may serve those that were refused. No request is sent twice."""
        while not self.server.out_of_time:
            missed = self.missed
            self.links.forget_found()
            for operation in missed:
                self._search(operation, self.outcomes[str(operation)])
            if len(self.missed) == len(missed):
                return

    @property
    def missed(self) -> list[Operation]:
        return [it for it in self.operations if not self.outcomes[str(it)].accepted]

    def explore(self, operation: Operation) -> Outcome:
        if str(operation) not in self.outcomes:
            self.outcomes[str(operation)] = Outcome()
            self._search(operation, self.outcomes[str(operation)])
        return self.outcomes[str(operation)]

    def _search(self, operation: Operation, outcome: Outcome) -> None:
        if outcome.accepted or outcome.skipped.startswith((UPSERTS, "got no answer")):
            return
        if self.server.out_of_time:
            outcome.skipped = outcome.skipped or ("" if outcome.best else "was not reached within --budget")
            return
        with self.fixtures() as fixtures:
            try:
                Search(self, operation, outcome, fixtures, self._tried.setdefault(str(operation), [])).run()
            except Unanswered as error:
                outcome.skipped = f"got no answer ({error})"
            if outcome.best and outcome.best.existed:
                outcome.best, outcome.skipped = None, f"{UPSERTS}; --allow-changes permits that"
            if outcome.accepted:
                self.adopt(outcome.accepted)

    def adopt(self, attempt: Attempt) -> None:
        """Learn what an accepted request shows."""
        operation = attempt.operation
        outcome = self.outcomes[str(operation)]
        outcome.best, outcome.skipped = attempt, ""
        if attempt.status >= 300:
            return
        for key in keys_of(operation, self.spec):
            self.links.learn(key, attempt.inputs["path"])
        if operation.method == "DELETE":
            self.ownership.note_removal(attempt)
        if resource := self.resources.created_by(operation):
            self.ownership.plan_removal(resource)
            enrich(self, resource, attempt)

    def _obtain(self, resource: Resource) -> bool:
        if self._waiting < _LONGEST_CHAIN:
            self._waiting += 1
            self.explore(resource.source)
            self._waiting -= 1
        return resource.recipe is not None and resource.depth < _LONGEST_CHAIN

    def step_from(self, attempt: Attempt) -> Resource | None:
        """An accepted request as something that another can come after."""
        operation = attempt.operation
        made = self.resources.sourced_by(operation)
        if made and made.recipe:
            return made
        if attempt.undo:  # a step has no clean-up
            return None
        if str(operation) not in self._steps:
            self._steps[str(operation)] = self.resources.add(operation, route(operation.path), "step")
            self.ownership.note(self._steps[str(operation)], attempt, self.shared)
        return self._steps[str(operation)] if self._steps[str(operation)].recipe else None

    def obstacle(self, operation: Operation, inputs: Inputs) -> str:
        """Why this request is not to be sent, if it is not."""
        if self.prefix(operation) is None:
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
        if ends_the_session(operation):
            return False
        return self.server.options.allow_changes or self.permission.is_harmless(operation, inputs)

    def attempt(
        self,
        operation: Operation,
        inputs: Inputs,
        fixtures: Fixtures,
        session: Api | None = None,
        resource: Resource | None = None,
    ) -> Attempt:
        """`resource` is what the request makes, if that is not the operation's usual one."""
        resource = resource or self.resources.sourced_by(operation)
        changed = [] if is_query(operation) else self._changed_by(resource, inputs)
        fixtures.will_change([] if session else changed)  # another sender is expected to be refused
        sent = fixtures.evaluate(inputs)
        response = fixtures.send(self.call(operation, sent), session)
        attempt = Attempt(operation, inputs, self.call(operation, inputs), response, sent, changed)
        if resource:
            self.ownership.note(resource, attempt, fixtures)
        if response.ok and not is_query(operation):
            if operation.method != "DELETE" and not (resource and resource.ours and resource.recipe):
                self.ownership.note_side_effects(attempt, fixtures)
            attempt.changed = self._changed_by(resource, inputs)
            is_own = set(attempt.changed) <= set(changed) and not session
            for name in () if is_own else attempt.changed:
                self.shared.forget(self.resources.by_name[name])
        return attempt

    def _changed_by(self, resource: Resource | None, inputs: Inputs) -> list[str]:
        last = [*inputs["path"].values()][-1:]
        is_by_name = resource and route(resource.source.path)[-1] == "{}"
        acts_on_another = is_by_name and any(map(self.resources.of, last))
        return self.resources.changed_by(None if acts_on_another else resource, inputs)
