"""The rule of `safety.aimed_at` for a spec's operations, and what is left out because no user asked for it."""

from typing import Any

from casewright.chains.api.spec.examples import UNUSED_ID
from casewright.chains.api.spec.inputs import Inputs, is_made_up
from casewright.chains.api.spec.resources import Resources, noun, route
from casewright.sources.kinds import Operation, Parameter, Spec
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api import safety
from casewright.targets.api.values import key_of, leaves


def is_query(operation: Operation) -> bool:
    return safety.is_query(operation.method, operation.path)


def ends_the_session(operation: Operation) -> bool:
    """Every other request depends on it."""
    return bool({"logout", "signout"} & {"".join(noun(segment)) for segment in route(operation.path)})


def is_harmless(operation: Operation, inputs: Inputs, resources: Resources, spec: Spec) -> bool:
    if is_query(operation):
        return True

    def is_nobody_elses(value: Any) -> bool:
        return resources.is_ours(value) or is_made_up(value) or value == UNUSED_ID

    given = [(it, inputs["path"][it.name]) for it in operation.parameters if it.location == "path"]
    in_path = [value for at, (it, value) in enumerate(given) if at == 0 or not _is_a_choice(it, spec)]
    rest = [value for place, value in inputs.items() if place != "path"]
    is_source = resources.sourced_by(operation) is not None
    # Given the id of a record, many a request to create one overwrites it.
    if is_source and not all(is_nobody_elses(leaf) for at, leaf in leaves(rest) if at[1:] == ("id",)):
        return False
    if in_path and not resources.is_ours(in_path[0]):
        return is_source and len(given) == 1 and is_made_up(in_path[0])
    if not in_path and operation.method == "DELETE":
        return False  # a server that ignores the ids would empty the collection
    if not in_path and is_source and operation.method == "PUT":  # it creates when the name is new
        return any(safety.is_name_like(key_of(at)) and is_made_up(leaf) for at, leaf in leaves(rest))
    aimed = safety.aimed_at(operation.method, operation.path, in_path, rest, resources.is_ours)
    return aimed is not None and all(map(is_nobody_elses, aimed))


def _is_a_choice(parameter: Parameter, spec: Spec) -> bool:
    """One of a few words, such as a state, and so no id."""
    shape = shapes(parameter.schema, spec.definitions)[0]
    is_listed = bool(shape.keys() & {"enum", "const"}) or kind(shape) == "boolean"
    return is_listed and not safety.is_id_name(parameter.name)
