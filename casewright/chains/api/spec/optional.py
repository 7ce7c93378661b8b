"""A test of an operation with the optional inputs that it accepts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.input_fields import Field, fields
from casewright.chains.api.spec.inputs import Attempt, Inputs
from casewright.chains.api.spec.postconditions import with_postconditions
from casewright.chains.api.spec.scenarios import Scenario
from casewright.targets.api import safety
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Unanswered
from casewright.targets.api.values import ABSENT, KeyPath, get, key_of, put, uses

_MOST_OPTIONAL = 8
Tried = set[tuple[str, KeyPath, str]]


def with_optional_inputs(explorer: Explorer, attempt: Attempt, seen: Tried) -> Iterator[Scenario]:
    """Add them one by one, and keep those that are accepted. Each is tried on one operation."""
    operation, fullest, tried = attempt.operation, attempt, 0
    outcome, resource = explorer.outcomes[str(operation)], explorer.resources.created_by(operation)
    is_seeded = (
        resource and resource.recipe and resource.recipe.seed is not None
    )  # a test could not remove it
    if operation.method == "DELETE" or is_seeded:
        return
    known = fields(operation, explorer.spec)
    for field in known:
        key = (operation.method, field.path, repr(field.schema))
        if tried == _MOST_OPTIONAL or explorer.server.out_of_time:
            break
        if key in seen or (value := _value(explorer, fullest, field)) is ABSENT:
            continue
        inputs = put(fullest.inputs, field.path, value)
        if not explorer.permitted(operation, inputs) or not _is_complete(known, inputs, field.path):
            continue
        seen.add(key)
        tried += 1
        with suppress(Unanswered), explorer.fixtures() as fixtures:
            fuller = explorer.attempt(operation, inputs, fixtures)
            if fuller.existed:
                break
            fullest = fuller if fuller.response.ok else fullest
            outcome.crash = outcome.crash or (fuller if fuller.status >= 500 else None)
    if fullest is not attempt:
        for scenario in with_postconditions(explorer, fullest):
            yield replace(scenario, suffix=f"with_optional_inputs_{scenario.suffix}".rstrip("_"))


def _value(explorer: Explorer, attempt: Attempt, field: Field) -> Any:
    operation, name = attempt.operation, key_of(field.path)
    if field.path[0] not in ("query", "body") or 0 in field.path:
        return ABSENT
    if get(attempt.inputs, field.path) is not ABSENT or explorer.drafts.renames(
        operation, attempt.inputs, field
    ):
        return ABSENT
    examples = explorer.drafts.examples(operation)
    parameter = next((it for it in operation.parameters if (it.location, it.name) == field.path), None)
    value = examples.for_parameter(parameter) if parameter else examples.first(field.schema, name)
    subject = explorer.resources.subject(attempt.inputs) if operation.method in ("PUT", "PATCH") else None
    if subject and subject.recipe and get(subject.recipe.sample, field.path[1:]) == value:
        # Only another value than the record has can show that an update is lost.
        value = next((it for it in islice(examples.candidates(field.schema, name), 8) if it != value), value)
    is_aimed = safety.is_id_name(name) or is_credential(name)
    return ABSENT if value in ({}, None) or (is_aimed and not uses(value)) else value


def _is_complete(known: list[Field], inputs: Inputs, added: KeyPath) -> bool:
    """An optional field cannot go in without the required ones beside it."""
    return all(
        get(inputs, field.path) is not ABSENT
        for field in known
        if field.required and field.path[0] == "body" and field.path[:-1] == added[: len(field.path) - 1]
        if 1 < len(field.path) <= len(added)
    )
