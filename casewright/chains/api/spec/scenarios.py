"""The tests for an operation that works: the call itself, and what must be true after it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from casewright.chains.api.spec.conformance import declared_schema
from casewright.chains.api.spec.explorer import Attempt, Explorer
from casewright.chains.api.spec.inputs import Inputs
from casewright.chains.api.spec.permission import is_query
from casewright.chains.api.spec.schemas import Field, fields
from casewright.chains.api.suite import status_check, type_check
from casewright.sources.kinds import Operation, Parameter
from casewright.sources.openapi.shapes import shapes
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Unanswered, json_of
from casewright.targets.api.values import (
    ABSENT,
    Expr,
    KeyPath,
    get,
    key_of,
    leaves,
    put,
    source,
    subscripts,
    uses,
    variable,
)

_MOST_CHECKS = 5
_MOST_OPTIONAL = 8
_GONE = (403, 404, 410)


@dataclass
class Scenario:
    """One test. With `expected` and `actual` it is a finding, and fails."""

    suffix: str
    call: Call
    lines: list[str]
    fixtures: list[str]
    expected: str = ""
    actual: str = ""
    then: Call | None = None  # a second request that the finding is about
    whole_path: bool = False  # it shares one test, and so its fixtures, with the path's other methods


def sending(explorer: Explorer, operation: Operation, attempt: Attempt, payload: bool = False) -> list[str]:
    """The lines that make the call and, if it may create something, see to its removal."""
    call = replace(attempt.call, body=variable("payload")) if payload else attempt.call
    lines = [f"payload = {source(attempt.call.body)}"] if payload else []
    lines.append(f"response = {call.source}")
    resource = explorer.resources.created_by(operation)
    recipe = resource.recipe if resource else None
    if resource and recipe and recipe.cleanup and recipe.value:
        lines += ["if response.ok:", f"    {resource.name} = {recipe.value.source}"]
        lines += [f"    request.addfinalizer(lambda: {recipe.cleanup.source})"]
    return lines


def main_scenario(
    explorer: Explorer, operation: Operation, attempt: Attempt, again: bool = False
) -> Scenario:
    body = json_of(attempt.response)
    resource = explorer.resources.created_by(operation)
    if resource and resource.recipe and resource.recipe.seed is not None:
        # Its fixture makes this very call and checks the status.
        read = explorer.resources.item_operation("GET", resource)
        if (back := read and explorer.explore(read).accepted) and resource.name in back.call.uses:
            lines = [f"response = {back.call.source}", status_check(back.response.status_code)]
            return Scenario("", attempt.call, lines, back.call.uses)
        return Scenario("", attempt.call, [f"assert {resource.name}"], [resource.name])
    echoed = _echoes(attempt, body)
    checks = echoed + _identities(attempt, body) or _shape(explorer, operation, attempt, body)
    if resource and resource.recipe and resource.recipe.value and (key := resource.key("id")):
        at = (*resource.recipe.envelope, *key.path)
        checks = (
            [f"assert body{subscripts(at)}", *echoed] if get(body, at) not in (ABSENT, None, 0) else checks
        )
    after = (
        _after_update(explorer, operation, attempt)
        if operation.method in ("PUT", "PATCH") and not again
        else []
    )
    lines = sending(explorer, operation, attempt, payload=bool(echoed or after))
    lines.append(status_check(attempt.response.status_code))
    if checks:
        lines += ["body = response.json()", *checks]
    lines += after
    return Scenario("", attempt.call, lines, attempt.call.uses)


def with_optional_inputs(explorer: Explorer, operation: Operation, attempt: Attempt) -> Iterator[Scenario]:
    """Add optional inputs one by one, and keep those that are accepted. Each is tried on one operation."""
    fullest, examples, tried = attempt, explorer.examples(operation), 0
    parameters: dict[KeyPath, Parameter] = {(p.location, p.name): p for p in operation.parameters}
    outcome = explorer.outcomes[str(operation)]
    resource = explorer.resources.created_by(operation)
    seeded = bool(
        resource and resource.recipe and resource.recipe.seed is not None
    )  # a test could not remove it
    with suppress(Unanswered), explorer.fixtures() as own:
        for field in (known := fields(operation, explorer.spec)):
            key = (operation.method, field.path, repr(field.schema))
            if (
                tried == _MOST_OPTIONAL
                or explorer.server.out_of_time
                or operation.method == "DELETE"
                or seeded
            ):
                break
            if (
                get(fullest.inputs, field.path) is not ABSENT
                or key in explorer.optional_tried
                or 0 in field.path
            ):
                continue
            parameter = parameters.get(field.path)
            name = key_of(field.path)
            value = examples.for_parameter(parameter) if parameter else examples.first(field.schema, name)
            aimed = safety.is_id_name(key_of(field.path)) or is_credential(key_of(field.path))
            if field.path[0] not in ("query", "body") or value in ({}, None, ABSENT):
                continue
            inputs = put(fullest.inputs, field.path, value)
            if (aimed and not uses(value)) or not explorer.permitted(operation, inputs):
                continue
            if not _is_complete(known, inputs, field.path):
                continue
            explorer.optional_tried.add(key)
            tried += 1
            fixtures = explorer.shared if is_query(operation) else own
            fuller = explorer.attempt(operation, inputs, fixtures)
            if fuller.existed:
                break
            fullest = fuller if fuller.response.ok else fullest
            outcome.crash = outcome.crash or (fuller if fuller.response.status_code >= 500 else None)
    if fullest is not attempt:
        yield replace(main_scenario(explorer, operation, fullest, again=True), suffix="with_optional_inputs")


def _is_complete(known: list[Field], inputs: Inputs, added: KeyPath) -> bool:
    """An optional field cannot go in without the required ones beside it."""
    return all(
        get(inputs, field.path) is not ABSENT
        for field in known
        if field.required and field.path[0] == "body" and field.path[:-1] == added[: len(field.path) - 1]
        if 1 < len(field.path) <= len(added)
    )


def _where(body: Any, path: KeyPath, value: Any) -> KeyPath | None:
    """Where the reply has this value under the same name."""
    matches = (at for at, leaf in islice(leaves(body), 500) if leaf == value and key_of(at) == key_of(path))
    return min(matches, key=len, default=None)


def _echoes(attempt: Attempt, body: Any, name: str = "body") -> list[str]:
    if attempt.call.encoding not in ("json", "form") or not isinstance(attempt.call.body, dict | list):
        return []
    sent = ((path, value) for path, value in leaves(attempt.sent["body"]) if not is_credential(key_of(path)))
    # A form writes some values in another way, and the test compares with what it wrote.
    written = attempt.call.body
    found = (
        (_where(body, path, value), path)
        for path, value in sent
        if get(written, path) == get(attempt.inputs["body"], path)
    )
    return [
        # A list may be a set underneath, in another order on another server.
        f"assert payload{subscripts(path)} in {name}{subscripts(at[:-1])}"
        if isinstance(at[-1], int)
        else f"assert {name}{subscripts(at)} == payload{subscripts(path)}"
        for at, path in found
        if at
    ][:_MOST_CHECKS]


def _identities(attempt: Attempt, body: Any) -> list[str]:
    """That the reply is about the resource that was asked for."""
    last = [*attempt.inputs["path"].items()][-1:]
    return [
        f"assert body{subscripts(at)} == {value.source}"
        for name, value in last
        if isinstance(value, Expr)
        and (at := _where(body, value.path, attempt.sent["path"][name]))
        and value.uses
    ]


def _shape(explorer: Explorer, operation: Operation, attempt: Attempt, body: Any) -> list[str]:
    if not isinstance(body, dict) or not body:
        return [] if body is None else [type_check("body", body)]
    schema = declared_schema(operation, attempt.response.status_code)
    required = shapes(schema, explorer.spec.definitions)[0].get("required")
    keys = [key for key in required or body if body.get(key) is not None and not safety.looks_like_id(key)]
    return [type_check(f"body[{key!r}]", body[key]) for key in keys[:_MOST_CHECKS]]


def _then_read(
    explorer: Explorer, operation: Operation, attempt: Attempt
) -> tuple[Attempt, Call, Any] | None:
    """Make the call again, with fixtures of its own, then read the same resource."""
    read = explorer.resources.sibling("GET", operation)
    accepted = read and operation.path.rstrip("/").endswith("}") and explorer.explore(read).accepted
    if read and accepted and uses(attempt.inputs["path"]) and not explorer.server.out_of_time:
        call = accepted.call
        if uses(accepted.inputs["path"]) != uses(attempt.inputs["path"]):  # --var named another record
            path = dict(zip(accepted.inputs["path"], attempt.inputs["path"].values(), strict=False))
            call = explorer.call(read, accepted.inputs | {"path": path})
        with suppress(Unanswered), explorer.fixtures() as fixtures:
            return explorer.attempt(operation, attempt.inputs, fixtures), call, fixtures.send(call)
    return None


def _after_update(explorer: Explorer, operation: Operation, attempt: Attempt) -> list[str]:
    if (found := _then_read(explorer, operation, attempt)) and found[2].ok:
        checks = _echoes(found[0], json_of(found[2]), "stored")
        return [f"stored = {found[1].source}.json()", *checks] if checks else []
    return []


def after_delete(explorer: Explorer, operation: Operation, attempt: Attempt) -> Iterator[Scenario]:
    if operation.method != "DELETE" or not (found := _then_read(explorer, operation, attempt)):
        return
    _, read, response = found
    lines = [
        f"assert {attempt.call.source}.status_code == {attempt.response.status_code}",
        f"response = {read.source}",
    ]
    fixtures = [*attempt.call.uses, *read.uses]
    if response.status_code in _GONE:
        yield Scenario(
            "then_it_is_gone", attempt.call, [*lines, status_check(response.status_code)], fixtures
        )
    elif attempt.response.status_code != 202 and (response.ok or response.status_code >= 500):
        lines.append(f"assert response.status_code in {_GONE}")
        actual = f"reading it answers {response.status_code}"
        yield Scenario(
            "then_it_is_gone", attempt.call, lines, fixtures, "the deleted resource is gone", actual, read
        )


def without_credentials(explorer: Explorer, operation: Operation, attempt: Attempt) -> Iterator[Scenario]:
    if not explorer.server.no_credentials or explorer.server.out_of_time:
        return
    with suppress(Unanswered):
        anonymous = explorer.attempt(operation, attempt.inputs, explorer.shared, anonymous=True)
        if anonymous.response.ok and not is_query(operation):
            explorer.shared.clear()
        status, lines = anonymous.response.status_code, sending(explorer, operation, anonymous)
        if status in (401, 403):
            lines = [f"assert {anonymous.call.source}.status_code == {status}"]
            yield Scenario("needs_credentials", anonymous.call, lines, anonymous.call.uses, whole_path=True)
        elif status >= 500 or (status < 300 and operation.secured):
            lines.append("assert response.status_code in (401, 403)")
            expected = "401 or 403 without credentials"
            yield Scenario(
                "needs_credentials", anonymous.call, lines, anonymous.call.uses, expected, f"status {status}"
            )
