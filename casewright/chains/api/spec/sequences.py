"""Where the search stalls, a large model proposes a sequence of requests. Code vets and sends each."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from langchain_core.runnables.config import ContextThreadPoolExecutor
from pydantic import BaseModel, ConfigDict, Field

from casewright import events
from casewright.chains.api.spec.briefing import briefing
from casewright.chains.api.spec.corrections import gist
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.inputs import AFTER, Attempt, Inputs, is_query
from casewright.chains.api.spec.resources import Resource
from casewright.chains.api.spec.routes import route
from casewright.errors import ModelError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.sources.documents import too_deep
from casewright.sources.kinds import Operation
from casewright.targets.api import safety
from casewright.targets.api.server import Unanswered
from casewright.targets.api.values import ABSENT, KeyPath, fresh, get, key_of, rebuilt, text, variable

_ROUNDS = 2
_OPERATIONS_PER_CALL = 12
_MOST_CALLS_PER_ROUND = 10
_CALLS_AT_ONCE = 4
_REFERENCE = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
_ADDRESS = re.compile(r"(?i)\b[a-z][a-z0-9+.-]*://(?![\w.-]*\.invalid(?:[/?#]|$))")


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")
    operation: str
    inputs: str = Field(description='JSON: {"path": {...}, "query": {...}, "body": ...}')
    save_as: str


class _Sequence(BaseModel):
    model_config = ConfigDict(extra="forbid")
    requests: list[_Request] = Field(max_length=10)


class _Sequences(BaseModel):
    model_config = ConfigDict(extra="forbid")
    sequences: list[_Sequence] = Field(max_length=2 * _OPERATIONS_PER_CALL)


class Refused(Exception):
    """Why a sequence ended early, in words for the model."""


def ask_for_sequences(model: Model, explorer: Explorer) -> None:
    stalled = [it for it in explorer.missed if _is_worth_asking(explorer, it)]
    feedback: dict[str, str] = {}
    for _ in range(_ROUNDS):
        if not stalled or explorer.server.out_of_time:
            return
        events.emit(events.Step(f"Asking the model how to reach {len(stalled)} more operations"))
        sequences = _proposed(model, explorer, stalled, feedback)
        feedback = {}
        for sequence in sequences:
            target = sequence.requests[-1].operation
            if target in explorer.outcomes and not explorer.outcomes[target].accepted:
                try:
                    Performance(explorer).carry_out(sequence.requests)
                except (Refused, Unanswered) as reason:
                    feedback[target] = f"{sequence.model_dump_json()}\nIt ended so: {reason}"
        explorer.retry()
        stalled = [it for it in explorer.missed if str(it) in feedback]


def _is_worth_asking(explorer: Explorer, operation: Operation) -> bool:
    outcome = explorer.outcomes[str(operation)]
    return outcome.best is not None and outcome.best.status not in (401, 429, 501, 502, 503)


def _proposed(
    model: Model, explorer: Explorer, stalled: list[Operation], feedback: dict[str, str]
) -> list[_Sequence]:
    def ask(operations: list[Operation]) -> list[_Sequence]:
        parts = briefing(explorer, operations, feedback, model.prompt_room)
        prompt = render(
            "api_sequences", **{name: explorer.server.credentials.hide(it) for name, it in parts.items()}
        )
        try:
            reply = ask_json(model, prompt, _Sequences.model_json_schema(), long=True)
        except (UnusableReply, ModelError) as error:
            explorer.warnings.append(f"The model proposed no requests for some operations. {error}")
            return []
        return [it for it in _Sequences.model_validate(reply).sequences if it.requests]

    starts = range(0, len(stalled), _OPERATIONS_PER_CALL)[:_MOST_CALLS_PER_ROUND]
    batches = [stalled[start : start + _OPERATIONS_PER_CALL] for start in starts]
    with explorer.server.budget_paused(), ContextThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
        return [sequence for found in pool.map(ask, batches) for sequence in found]


@dataclass
class Performance:
    """Each request that is accepted becomes a resource that the next comes after, so a test can repeat all."""

    explorer: Explorer
    saved: dict[str, Resource] = field(default_factory=dict)
    previous: Resource | None = None

    def carry_out(self, requests: list[_Request]) -> None:
        operations = {str(it): it for it in self.explorer.operations}
        for request in requests:
            if self.explorer.server.out_of_time:
                return
            if not (operation := operations.get(request.operation)):
                raise Refused(f"{request.operation} is no operation of this API.")
            inputs = self._inputs(operation, request.inputs)
            if obstacle := self.explorer.obstacle(operation, inputs):
                raise Refused(f"{operation} {obstacle.partition(';')[0]}.")
            self._send(operation, inputs, request.save_as, is_last=request is requests[-1])

    def _send(self, operation: Operation, inputs: Inputs, name: str, *, is_last: bool) -> None:
        explorer = self.explorer
        resource, outcome = explorer.resources.sourced_by(operation), explorer.outcomes[str(operation)]
        if resource and resource.origin == "made" and (resource.recipe or resource.shared):
            resource = explorer.resources.add(operation, resource.collection, "made", name)
        with explorer.fixtures() as fixtures:
            attempt = explorer.attempt(operation, inputs, fixtures, resource=resource)
            if attempt.status >= 500:
                outcome.crash = outcome.crash or attempt
            if attempt.status >= 300 or attempt.existed:
                raise Refused(f"{operation} answered {attempt.status}: {gist(attempt.response)[:300]}")
            if not outcome.accepted:
                explorer.adopt(attempt)
            if resource and resource.recipe and not resource.recipe.cleanup:
                explorer.ownership.plan_removal(resource)
        if not is_last and attempt.undo:
            raise Refused(f"{operation} moves, renames or copies a record, so it can only end a sequence.")
        if not is_last:
            is_made = resource and resource.origin == "made" and resource.recipe
            self.previous = self.saved[name] = resource if resource and is_made else self._step(attempt, name)

    def _step(self, attempt: Attempt, name: str) -> Resource:
        step = self.explorer.resources.add(attempt.operation, route(attempt.operation.path), "step", name)
        self.explorer.ownership.note(step, attempt, self.explorer.shared)
        if not step.recipe:
            raise Refused(f"{attempt.operation} answered {attempt.status}.")
        return step

    def _inputs(self, operation: Operation, written: str) -> Inputs:
        given: Any = None
        with suppress(ValueError, RecursionError):
            given = json.loads(written or "{}")
        places = ("path", "query")
        if (
            not isinstance(given, dict)
            or too_deep(given)
            or not all(isinstance(given.get(it, {}), dict) for it in places)
        ):
            raise Refused(f"The inputs of {operation} are not a JSON object with path, query and body.")
        stated = {place: given[place] for place in (*places, "body") if given.get(place) is not None}
        stated = rebuilt(stated, lambda at, leaf: self._value(operation, at, leaf))
        usual = next(self.explorer.drafts.paths(operation))
        path = {name: stated.get("path", {}).get(name, value) for name, value in usual.items()}
        declared = {it.name for it in operation.parameters if it.location == "query"}
        inputs = self.explorer.drafts.inputs(operation, path)
        inputs.pop(AFTER, None)
        if query := {name: value for name, value in stated.get("query", {}).items() if name in declared}:
            inputs["query"] = inputs.get("query", {}) | query
        if "body" in stated and operation.body is not None and operation.method != "GET":
            inputs["body"] = stated["body"]
        return inputs | ({AFTER: [variable(self.previous.name)]} if self.previous else {})

    def _value(self, operation: Operation, at: KeyPath, leaf: Any) -> Any:
        is_written_out = leaf and not (isinstance(leaf, str) and _REFERENCE.search(leaf))
        if is_written_out and at[0] != "path" and safety.is_id_name(key_of(at)) and not is_query(operation):
            raise Refused(f"{key_of(at)} must be a reference: a written-out id may be anybody's.")
        if not isinstance(leaf, str):
            return leaf
        if _ADDRESS.search(leaf):
            raise Refused("A server may fetch a URL that it is given, so its host must end in .invalid.")
        pieces = [self._reference(it) if at % 2 else it for at, it in enumerate(_REFERENCE.split(leaf))]
        return pieces[1] if len(pieces) == 3 and not pieces[0] and not pieces[2] else text(*pieces)

    def _reference(self, written: str) -> Any:
        if written == "new":
            return fresh("name")
        name, *keys = written.split(".")
        path = tuple(int(key) if key.isdecimal() else key for key in keys)
        resource = self.saved.get(name) or self.explorer.resources.by_name.get(name)
        if not resource or not resource.recipe:
            raise Refused(f"There is no {name} at hand.")
        if not path or get(resource.recipe.sample, path) is ABSENT:
            raise Refused(f"{name} has no field {'.'.join(keys)}.")
        return resource.field(path)
