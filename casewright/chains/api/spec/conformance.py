"""Checking a reply against its schema, and stating a breach as a plain assertion."""

from dataclasses import dataclass
from typing import Any

import requests
from jsonschema import ValidationError

from casewright.sources.kinds import Operation, Schema, Spec
from casewright.sources.openapi.validation import first_error
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import json_of
from casewright.targets.api.values import key_of, source, subscripts
from casewright.text import clip

_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "int, float",
    "boolean": "bool",
    "array": "list",
    "object": "dict",
}
_RULES = {
    "enum": "{value} in {rule}",
    "const": "{value} == {rule}",
    "minimum": "{value} >= {rule}",
    "maximum": "{value} <= {rule}",
    "exclusiveMinimum": "{value} > {rule}",
    "exclusiveMaximum": "{value} < {rule}",
    "multipleOf": "round({value} / {rule}, 6) % 1 == 0",
    "uniqueItems": "len({{json.dumps(item, sort_keys=True) for item in {value}}}) == len({value})",
    "pattern": "re.search({rule}, {value})",
    **dict.fromkeys(("minLength", "minItems", "minProperties"), "len({value}) >= {rule}"),
    **dict.fromkeys(("maxLength", "maxItems", "maxProperties"), "len({value}) <= {rule}"),
}


@dataclass(frozen=True)
class Breach:
    expected: str
    actual: str
    assertion: str
    cause: str  # the same for breaches that one correction would mend


def declared_schema(operation: Operation, status: int) -> Schema | None:
    # `default` describes errors, unless it is all that there is.
    keys = [
        str(status),
        f"{status // 100}XX",
        *(["default"] if status >= 400 or len(operation.responses) == 1 else []),
    ]
    return next((operation.responses[key] for key in keys if key in operation.responses), None)


def breach(operation: Operation, response: requests.Response, spec: Spec) -> Breach | None:
    """Raises Unchecked if that cannot be told."""
    schema, body = declared_schema(operation, response.status_code), json_of(response)
    if not schema or body is None or not (error := first_error(body, schema, spec.definitions)):
        return None
    path = tuple(error.absolute_path)
    place = f"response.json(){subscripts(path)}"
    actual = "another value" if is_credential(key_of(path)) else clip(error.message, 200)
    rule = clip(f"{error.validator}: {error.validator_value}", 200)
    return Breach(
        f"{error.json_path if path else 'the body'} follows its schema ({rule})",
        actual,
        f"assert {_condition(error, place)}",
        "null"
        if error.instance is None and error.validator == "type"
        else f"{key_of(path) or operation} {rule}",
    )


def _condition(error: ValidationError, value: str) -> str:
    rule: Any = error.validator_value
    if error.validator == "type":
        names = [rule] if isinstance(rule, str) else rule
        if isinstance(error.instance, bool):
            return f"not isinstance({value}, bool)"
        kinds = ", ".join(_TYPES.get(name, "type(None)") for name in names)
        return f"isinstance({value}, {f'({kinds})' if ',' in kinds else kinds})"
    if error.validator == "required":
        return f"{rule[0]!r} in {value}"
    if error.validator == "additionalProperties" and isinstance(error.schema, dict):
        return f"set({value}) <= set({list(error.schema.get('properties', ()))!r})"
    if template := _RULES.get(str(error.validator)):
        return template.format(value=value, rule=source(rule))
    return (
        f"{value} is not None"
        if error.instance is None
        else f"not isinstance({value}, {type(error.instance).__name__})"
    )
