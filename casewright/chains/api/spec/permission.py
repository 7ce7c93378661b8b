"""Which requests cannot change a record that was there before the run."""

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

    source = resources.sourced_by(operation)
    top = [(key_of(path), leaf) for path, leaf in leaves(inputs) if len(path) == 2 and path[0] != "path"]
    # Given the id of a record, many a request to create one overwrites it.
    if source and not all(is_nobody_elses(leaf) for key, leaf in top if key == "id"):
        return False
    if in_path := [parameter for parameter in operation.parameters if parameter.location == "path"]:
        first, *later = ((parameter, inputs["path"][parameter.name]) for parameter in in_path)
        if not resources.is_ours(first[1]):
            return bool(source and not later and is_made_up(first[1]))
        return all(is_nobody_elses(value) or _is_a_choice(parameter, spec) for parameter, value in later)
    if not safety.changes_things(operation.method, operation.path):
        return True
    if source:  # a PUT to the collection, which creates when the name is new
        return any(safety.is_name_like(key_of(path)) and is_made_up(leaf) for path, leaf in leaves(inputs))
    targets = [leaf for key, leaf in top if safety.is_id_name(key)]
    if operation.method == "DELETE" or not any(map(resources.is_ours, targets)):
        return False
    return all(map(is_nobody_elses, targets))


def _is_a_choice(parameter: Parameter, spec: Spec) -> bool:
    """One of a few words, such as a state, and so no id."""
    shape = shapes(parameter.schema, spec.definitions)[0]
    is_listed = bool(shape.keys() & {"enum", "const"}) or kind(shape) == "boolean"
    return is_listed and not safety.is_id_name(parameter.name)
