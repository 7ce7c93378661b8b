"""Finding the optional field of a parent record that its child operations need."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from casewright.chains.api.spec.input_fields import fields
from casewright.chains.api.spec.inputs import Attempt, Inputs
from casewright.chains.api.spec.resources import Resource
from casewright.chains.api.spec.routes import keyed_part, keys_of, route
from casewright.sources.kinds import Operation
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api import safety
from casewright.targets.api.server import Unanswered
from casewright.targets.api.values import ABSENT, get, key_of, put

if TYPE_CHECKING:
    from casewright.chains.api.spec.explorer import Explorer

_FEWEST_READS = 4  # below the record, for the search to be worth its requests
_MOST_SWITCHES = 8


def enrich(explorer: "Explorer", resource: Resource, accepted: Attempt) -> None:
    reads = _reads_below(explorer, resource)
    switches = [
        field.path
        for field in fields(resource.source, explorer.spec)
        if field.path[:-1] == ("body",) and get(accepted.inputs, field.path) is ABSENT
        if kind(shapes(field.schema, explorer.spec.definitions)[0]) == "boolean"
        if not safety.changes_things("", key_of(field.path))
    ]
    if len(reads) < _FEWEST_READS or not switches:
        return
    refused = _refused(explorer, resource, reads)
    for switch in switches[:_MOST_SWITCHES]:
        plain = resource.recipe
        if not refused or not plain or plain.seed is not None or explorer.server.out_of_time:
            return
        inputs = put(plain.inputs, switch, True)
        resource.recipe = replace(plain, inputs=inputs, call=explorer.call(resource.source, inputs))
        still = _refused(explorer, resource, refused)
        if len(still) < len(refused):
            refused = still
            explorer.shared.forget(resource)
        else:
            resource.recipe = plain


def _reads_below(explorer: "Explorer", resource: Resource) -> list[tuple[Operation, Inputs]]:
    home = explorer.resources.home(resource)
    found = []
    for operation in explorer.operations:
        path = route(operation.path)
        if operation.method == "GET" and path != home and home and keyed_part(path) == home:
            keys = keys_of(operation, explorer.spec)
            is_plain = not any(it.required and it.location != "path" for it in operation.parameters)
            if len(keys) == 1 and is_plain and (own := explorer.links.own_key(resource, operation, keys[0])):
                inputs = {"path": own}
                found += [] if explorer.obstacle(operation, inputs) else [(operation, inputs)]
    return found


def _refused(
    explorer: "Explorer", resource: Resource, reads: list[tuple[Operation, Inputs]]
) -> list[tuple[Operation, Inputs]]:
    with suppress(Unanswered), explorer.fixtures() as fixtures:
        fixtures.will_change([resource.name])
        return [it for it in reads if not fixtures.send(explorer.call(*it)).ok]
    return reads
