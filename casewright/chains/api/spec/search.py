"""Trying one operation until it is accepted: other keys, corrected inputs, and a step that prepares it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from casewright.chains.api.spec.corrections import corrections, gist
from casewright.chains.api.spec.created_records import record_in
from casewright.chains.api.spec.field_matching import id_of
from casewright.chains.api.spec.fixtures import Fixtures, Unavailable
from casewright.chains.api.spec.input_fields import fields
from casewright.chains.api.spec.inputs import AFTER, Attempt, Inputs, Outcome, is_query
from casewright.chains.api.spec.routes import keyed_part, keys_of, route, starts_with
from casewright.chains.api.spec.user_values import given_inputs
from casewright.sources.kinds import Operation
from casewright.targets.api.server import json_of
from casewright.targets.api.values import uses, variable

if TYPE_CHECKING:
    from casewright.chains.api.spec.explorer import Explorer

_MOST_CORRECTIONS = 10
_MOST_PREPARATIONS = 2
_CORRECTABLE = (400, 404, 405, 409, 412, 415, 422, 500)


@dataclass
class Search:
    explorer: "Explorer"
    operation: Operation
    outcome: Outcome
    fixtures: Fixtures
    tried: list[Inputs] = field(default_factory=list)

    def run(self) -> None:
        obstacles = []
        for inputs in self._candidates():
            if inputs in self.tried:
                continue
            self.tried.append(inputs)
            if obstacle := self.explorer.obstacle(self.operation, inputs):
                obstacles.append(obstacle)
                continue
            if AFTER in inputs:  # what an earlier try left must not help this one
                self.fixtures.clear()
            try:
                self._judge(self.explorer.attempt(self.operation, inputs, self.fixtures))
            except Unavailable as error:
                obstacles.append(f"was not tried: {error}")
            if self.outcome.accepted or self.explorer.server.out_of_time:
                return
        if not self.outcome.best and obstacles:
            self.outcome.skipped = obstacles[0]

    def _judge(self, attempt: Attempt) -> None:
        best = self.outcome.best
        if attempt.status >= 500:
            self.outcome.crash = self.outcome.crash or attempt
        if attempt.status >= 400:
            self.outcome.refusals.append(attempt)
        elif self._is_about_another(attempt):
            return
        is_another_path = best and attempt.inputs["path"] != best.inputs["path"]
        # Another complaint means that the last one was dealt with.
        is_progress = best and attempt.status < 500 and gist(attempt.response) != gist(best.response)
        if (
            not best
            or attempt.status < 400
            or (is_progress and not (is_another_path and attempt.status == 404))
        ):
            self.outcome.best = attempt

    def _is_about_another(self, attempt: Attempt) -> bool:
        """The id of one record may be the number of another."""
        subject = self.explorer.resources.subject(attempt.inputs)
        is_home = subject and self.explorer.resources.home(subject) == route(self.operation.path)
        if self.operation.method != "GET" or not subject or not is_home:
            return False
        found = record_in(json_of(attempt.response), subject.noun)
        ids = id_of(found[1]) if found else None, id_of(self.fixtures.scope.get(subject.name))
        return all(type(it) is int for it in ids) and ids[0] != ids[1]

    @property
    def _may_improve(self) -> bool:
        return self.outcome.best is not None and self.outcome.best.status in _CORRECTABLE

    def _candidates(self) -> Iterator[Inputs]:
        if self.operation.method == "DELETE":
            yield from self._prepared(same_route=True)
        yield from self._paths()
        if self._may_improve and not self.outcome.lacks:
            yield from self._corrected()
        if self.outcome.best is None or self._may_improve:
            yield from self._prepared(same_route=True)
        if self._may_improve and not self.outcome.lacks and not is_query(self.operation):
            yield from self._prepared(same_route=False)
        if (best := self.outcome.best) and best.status in (403, 405, 409) and not self.outcome.lacks:
            paths = islice(self.explorer.drafts.paths(self.operation), 2)
            for path in filter(None, (self.explorer.drafts.elsewhere(self.operation, it) for it in paths)):
                yield best.inputs | {"path": path}

    def _paths(self) -> Iterator[Inputs]:
        drafts, keys = self.explorer.drafts, keys_of(self.operation, self.explorer.spec)
        for at, path in enumerate(drafts.paths(self.operation)):
            if at == 0:
                self.outcome.lacks = drafts.lacking(self.operation, path)
            yield drafts.inputs(self.operation, path)
            best = self.outcome.best
            if best is None:
                continue
            is_settled = keys and self.explorer.links.is_learnt(keys[-1]) and not keys[-1].ends_the_path
            is_about_the_body = self.operation.body is not None and best.status in (400, 422)
            creates = self.explorer.resources.sourced_by(self.operation) and keys and keys[-1].ends_the_path
            if is_settled or not self._may_improve or (is_about_the_body and not creates):
                return

    def _corrected(self) -> Iterator[Inputs]:
        operation, drafts = self.operation, self.explorer.drafts
        given = given_inputs(operation, self.explorer.spec, self.explorer.server)
        known = [it for it in fields(operation, self.explorer.spec) if it.path not in given]
        examples, most = drafts.examples(operation), len(self.tried) + _MOST_CORRECTIONS
        assert self.outcome.best
        first = self.outcome.best.inputs
        for restart in self._restarts(first):
            yield restart
            while self._may_improve and len(self.tried) < most:
                best = self.outcome.best
                options = corrections(
                    best.response,
                    best.inputs,
                    known,
                    examples,
                    lambda it, inputs=best.inputs: drafts.linked_values(operation, inputs, it),  # type: ignore[misc]
                )
                if (option := next((it for it in options if it not in self.tried), None)) is None:
                    break
                yield option
            if not self._may_improve:
                return

    def _restarts(self, first: Inputs) -> Iterator[Inputs]:
        drafts = self.explorer.drafts
        yield first
        yield drafts.inputs(self.operation, first["path"], "references")
        if self.operation.body is not None or any(
            it.required and it.location == "query" for it in self.operation.parameters
        ):
            yield from drafts.with_links(self.operation, first)
        yield drafts.filled(self.operation, first)
        yield drafts.inputs(self.operation, first["path"], "none")

    def _prepared(self, *, same_route: bool) -> Iterator[Inputs]:
        """What is to be stopped must be started, and what is to be taken out must be put in."""
        for earlier in islice(self._earlier_steps(same_route), _MOST_PREPARATIONS):
            step = self.explorer.step_from(earlier)
            if not step:
                continue
            base = self.outcome.best.inputs if self.outcome.best and not same_route else None
            path = dict((base or {"path": next(self.explorer.drafts.paths(self.operation))})["path"])
            path |= zip(path, earlier.inputs["path"].values(), strict=False)
            inputs = (base or self.explorer.drafts.inputs(self.operation, path)) | {"path": path}
            if self.operation.body is not None and self.operation.body == earlier.operation.body:
                inputs["body"] = earlier.inputs.get("body")
            if step.name not in uses(inputs):
                yield inputs | {AFTER: [variable(step.name)]}

    def _earlier_steps(self, same_route: bool) -> Iterator[Attempt]:
        path, resources = route(self.operation.path), self.explorer.resources
        owners = resources.records if path[-1:] == ("{}",) else ()
        if not keyed_part(path) or any(it.ours and it.recipe and resources.home(it) == path for it in owners):
            return  # at a record's own path, a PUT is an update
        if same_route:
            others = [resources.sibling(method, self.operation) for method in ("POST", "PUT")]
            others = others if self.operation.method in ("GET", "DELETE") else []
        else:
            parent = path[:-1]
            is_topic = parent and "{}" not in parent[-1]
            others = [
                it
                for it in (self.explorer.operations if is_topic else ())
                if it.method in ("POST", "PUT") and starts_with(route(it.path), parent)
                if len(route(it.path)) <= len(path)
                and len(keyed_part(route(it.path))) <= len(keyed_part(path))
            ]
        for other in others:
            is_a_step = other is not self.operation and other is not None and not is_query(other)
            if other and is_a_step and (accepted := self.explorer.explore(other).accepted):
                yield accepted
