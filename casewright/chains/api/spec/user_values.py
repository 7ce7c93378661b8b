"""The parameters whose values the user gave with --var."""

from typing import Any

from casewright.sources.kinds import Operation, Parameter, Spec
from casewright.sources.openapi.schemas import as_type
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Server
from casewright.targets.api.values import KeyPath


def given_inputs(operation: Operation, spec: Spec, server: Server) -> dict[KeyPath, Any]:
    return {
        (parameter.location, parameter.name): _value(parameter, text, spec, server)
        for parameter in operation.parameters
        for name, text in server.options.variables.items()
        if name == parameter.name
        or (parameter.location == "header" and name.lower() == parameter.name.lower())
    }


def _value(parameter: Parameter, text: str, spec: Spec, server: Server) -> Any:
    if is_credential(parameter.name):
        return server.credentials.variable(parameter.name, text, replaceable=False)
    declared = kind(shapes(parameter.schema, spec.definitions)[0])
    value = as_type(text, declared)
    return value.split(",") if declared == "array" and isinstance(value, str) else value
