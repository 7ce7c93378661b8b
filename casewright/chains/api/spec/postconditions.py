"""What must be true after a change: an update is read back, and what is deleted is gone, also from its list."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from casewright.chains.api.spec.assertions import echoes, listing, where
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.fixtures import Fixtures
from casewright.chains.api.spec.inputs import Attempt, is_made_up
from casewright.chains.api.spec.routes import route
from casewright.chains.api.spec.scenarios import Fault, Scenario, main_scenario
from casewright.chains.api.suite import status_check
from casewright.targets.api.call import Call
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Unanswered, json_of
from casewright.targets.api.values import ABSENT, get, key_of, leaves, subscripts, uses

_GONE = (403, 404, 410)


def with_postconditions(explorer: Explorer, attempt: Attempt) -> list[Scenario]:
    """The operation's main test, which reads the record again where that can be done."""
    read, method = _reading(explorer, attempt), attempt.operation.method
    found: list[Scenario] = []
    if read and method in ("PUT", "PATCH", "DELETE") and not attempt.undo:
        with suppress(Unanswered), explorer.fixtures() as fixtures:
            check = _after_delete if method == "DELETE" else _after_update
            found = list(check(explorer, attempt, read, fixtures))
    has_a_passing_test = any(not it.fault for it in found)
    return found if has_a_passing_test else [main_scenario(explorer, attempt), *found]


def _reading(explorer: Explorer, attempt: Attempt) -> Call | None:
    operation = attempt.operation
    read = explorer.resources.sibling("GET", operation)
    accepted = read and route(operation.path)[-1:] == ("{}",) and explorer.explore(read).accepted
    if not (read and accepted and uses(attempt.inputs["path"])) or explorer.server.out_of_time:
        return None
    # With --var, the accepted read may have named another record.
    path = dict(zip(accepted.inputs["path"], attempt.inputs["path"].values(), strict=False))
    return explorer.call(read, accepted.inputs | {"path": path})


def _after_update(explorer: Explorer, attempt: Attempt, read: Call, fixtures: Fixtures) -> Iterator[Scenario]:
    if attempt.call.encoding not in ("json", "form") or not attempt.call.body:
        return
    fixtures.will_change(attempt.changed)
    before = json_of(fixtures.send(read))
    again = explorer.attempt(attempt.operation, attempt.inputs, fixtures)
    response = fixtures.send(read)
    if not (again.response.ok and response.ok):
        return
    stored, scenario = json_of(response), main_scenario(explorer, attempt, payload=True)
    if not scenario.lines[0].startswith("payload"):
        return
    scenario = replace(
        scenario, lines=[*scenario.lines, f"stored = {read.source}.json()"], also_uses=read.uses
    )
    checks = echoes(again, stored, "stored")
    for path, value in leaves(attempt.inputs["body"]) if again.status != 202 else ():
        sent = get(again.sent["body"], path)
        echoed = where(json_of(again.response), path, sent)
        # A server may ignore one field on purpose. It may not claim to have taken it, or ignore all.
        at = echoed or (None if checks else path)
        # A value that is only written otherwise is not lost: the one from before must still be there.
        is_lost = at and get(stored, at) not in (ABSENT, sent) and get(stored, at) == get(before, at)
        if at and is_lost and (echoed or is_made_up(value)) and not is_credential(key_of(path)):
            expected = f"the value that was sent for {key_of(path)} is read back"
            fault = Fault(expected, "reading it gives another value", f"lost {attempt.operation.path}", read)
            line = f"assert stored{subscripts(at)} == payload{subscripts(path)}"
            yield replace(scenario, lines=[*scenario.lines, line], suffix="is_read_back", fault=fault)
            return
    if checks:
        yield replace(scenario, lines=[*scenario.lines, *checks])


def _after_delete(explorer: Explorer, attempt: Attempt, read: Call, fixtures: Fixtures) -> Iterator[Scenario]:
    fixtures.will_change(attempt.changed)
    fixtures.provide(uses(attempt.inputs))
    lister, listed = _listing(explorer, attempt, fixtures)
    is_deleted = explorer.attempt(attempt.operation, attempt.inputs, fixtures).response.ok
    response = fixtures.send(read)
    if not is_deleted:
        return
    deleting = f"assert {attempt.call.source}.status_code == {attempt.status}"
    scenario = Scenario(
        attempt, [deleting, f"response = {read.source}"], "then_it_is_gone", also_uses=read.uses
    )
    if response.status_code in _GONE:
        scenario.lines.append(status_check(response.status_code))
    elif attempt.status != 202 and (response.ok or response.status_code >= 500):
        scenario.lines.append(f"assert response.status_code in {_GONE}")
        actual = f"reading it answers {response.status_code}"
        scenario.fault = Fault("the deleted resource is gone", actual, f"kept {attempt.operation}", read)
    else:
        return
    if lister and not scenario.fault and attempt.status != 202:
        key = [*attempt.inputs["path"].values()][-1].source
        before, after = f"assert {key} in {listed}", f"assert {key} not in {listed}"
        if _listing(explorer, attempt, fixtures)[0]:
            fault = Fault(
                "a deleted resource leaves its list", "it is still listed", f"listed {lister}", lister
            )
            yield Scenario(
                attempt, [deleting, after], "then_it_leaves_its_list", fault, also_uses=lister.uses
            )
        elif explorer.permission.is_below_ours(attempt.operation, attempt.inputs) and lister.uses:
            scenario.lines = [before, *scenario.lines, after]
            scenario.also_uses += lister.uses
    yield scenario


def _listing(explorer: Explorer, attempt: Attempt, fixtures: Fixtures) -> tuple[Call | None, str]:
    """The request for the list that holds the record now, and source for the keys in it."""
    key = [*attempt.inputs["path"].values()][-1]
    resource = explorer.resources.of(key)
    lister = explorer.resources.operation("GET", resource.collection) if resource else None
    accepted = explorer.explore(lister).accepted if lister else None
    if not (resource and resource.ours and accepted):
        return None, ""
    if explorer.resources.home(resource) != route(attempt.operation.path):
        return None, ""
    call = accepted.call
    listed = listing(json_of(fixtures.send(call)), key.path, fixtures.evaluate(key), f"{call.source}.json()")
    return (call, listed) if listed else (None, "")
