"""Asking a small model for plain values, once rules have found none that the server accepts."""

import json
from collections.abc import Iterator
from contextlib import suppress

from casewright import events
from casewright.chains.api.spec.corrections import complaint
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.input_fields import fields
from casewright.chains.api.spec.inputs import Inputs
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.sources.kinds import Operation, Spec
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api import safety
from casewright.targets.api.server import Unanswered
from casewright.targets.api.values import Expr, get, key_of, label, leaves, put, uses

_MOST_FIELDS = 6
_SCALARS = ("string", "integer", "number", "boolean")


def ask_for_values(model: Model, explorer: Explorer) -> None:
    for operation in explorer.missed:
        best = explorer.outcomes[str(operation)].best
        if not best or best.status not in (400, 422) or explorer.server.out_of_time:
            continue
        refusal = explorer.server.credentials.hide(complaint(best.response))
        for inputs in _suggested(model, operation, explorer.spec, best.inputs, refusal):
            with suppress(Unanswered), explorer.fixtures() as fixtures:
                if not explorer.obstacle(operation, inputs):
                    attempt = explorer.attempt(operation, inputs, fixtures)
                    if attempt.response.ok and not attempt.existed:
                        explorer.adopt(attempt)
    explorer.retry()


def _suggested(
    model: Model, operation: Operation, spec: Spec, inputs: Inputs, refusal: str
) -> Iterator[Inputs]:
    """The model fills in plain fields only. Ids stay with the code, which knows what the run owns."""
    # A name that is new at each run stays so, unless it is what the server minds.
    present = {
        path
        for path, leaf in leaves(inputs)
        if not uses(leaf) and (not isinstance(leaf, Expr) or key_of(path).lower() in refusal.lower())
    }
    asked = {
        ".".join(map(str, field.path[1:])): (field.path, shape)
        for field in fields(operation, spec)
        if field.path in present and field.path[0] in ("body", "query") and len(field.path) > 1
        if kind(shape := shapes(field.schema, spec.definitions)[0]) in _SCALARS and not shape.get("enum")
        if not safety.is_id_name(str(field.path[-1]))
    }
    asked = dict(list(asked.items())[:_MOST_FIELDS])
    if not asked:
        return
    properties = {name: {"type": kind(shape)} for name, (_, shape) in asked.items()}
    schema = {"type": "object", "properties": properties, "required": [*asked], "additionalProperties": False}
    events.emit(events.Step(f"Asking the model for values that {operation} accepts"))
    prompt = render(
        "api_values",
        operation=f"{operation} {operation.summary}"[:200],
        fields="\n".join(
            f"- {name}: {shape.get('description', kind(shape))}"[:160] for name, (_, shape) in asked.items()
        ),
        sent=json.dumps({name: label(get(inputs, path)) for name, (path, _) in asked.items()}, default=str),
        refusal=refusal[:500],
    )
    try:
        values = ask_json(model, prompt, schema, max_tokens=120)
    except UnusableReply:
        return
    for name, (path, _) in asked.items():
        inputs = put(inputs, path, values[name])
    yield inputs
