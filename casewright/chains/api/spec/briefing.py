"""What a model is told of operations that the search could not reach. It gets field names, and no values."""

import json
from collections.abc import Mapping, Sequence

from casewright.chains.api.spec.corrections import gist
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.field_matching import scalars
from casewright.chains.api.spec.input_fields import fields
from casewright.chains.api.spec.inputs import is_query
from casewright.chains.api.spec.resources import Resource
from casewright.chains.api.spec.routes import noun, route
from casewright.sources.kinds import Operation, Spec
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api import safety
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import key_of, label

_LONGEST_PART = 14_000  # characters
_FIELDS_OF_A_RECORD = 14


def briefing(
    explorer: Explorer, stalled: Sequence[Operation], feedback: Mapping[str, str], tokens: int
) -> dict[str, str]:
    room = min(_LONGEST_PART, tokens // 2)
    topics = {word for it in stalled for word in noun(it.path)}

    def remoteness(operation: Operation) -> tuple[float, int]:
        own = set(noun(operation.path))
        return -len(own & topics) / (len(own) or 1), len(route(operation.path))

    made = [it for it in explorer.resources.records if it.recipe and (it.ours or it in explorer.links.people)]
    writes = [
        it
        for it in explorer.operations
        if not is_query(it)
        and it.method != "DELETE"
        and it not in stalled
        and explorer.outcomes[str(it)].best
    ]
    # What creates comes first, since a sequence mostly builds up state.
    writes.sort(key=lambda it: (not explorer.resources.sourced_by(it), *remoteness(it)))
    made.sort(key=lambda it: (it.depth > 2, *remoteness(it.source)))
    return {
        "resources": _within([_resource(it) for it in made], room),
        "operations": _within([_outline(it, explorer.spec) for it in writes], room),
        "stalled": "\n\n".join(_stalled(explorer, it, feedback) for it in stalled),
    }


def _within(lines: list[str], room: int) -> str:
    kept = []
    for line in lines:
        if (room := room - len(line)) > 0:
            kept.append(line)
    return "\n".join(kept)


def _resource(resource: Resource) -> str:
    assert resource.recipe
    paths = [it for it in scalars(resource.recipe.sample) if not is_credential(key_of(it))]
    keys = [it for it in paths if safety.is_id_name(key_of(it)) or safety.is_name_like(key_of(it))]
    others = [it for it in paths if not {"url", "at"} & set(noun(key_of(it)))]
    chosen = list(dict.fromkeys([*(it for it in others if len(it) == 1), *keys]))[:_FIELDS_OF_A_RECORD]
    chosen += [it for it in keys if len(it) == 2 and it not in chosen][:4]
    body = json.dumps(label(resource.recipe.inputs.get("body")), default=str, ensure_ascii=False)
    origin = (
        f"{resource.source.method} {label(resource.recipe.call.url)} {body[:160] if body != 'null' else ''}"
    )
    return f"- {resource.name}, from {origin.strip()}: {', '.join('.'.join(map(str, it)) for it in chosen)}"


def _outline(operation: Operation, spec: Spec) -> str:
    names = [
        key_of(it.path) + ("*" if it.required else "")
        for it in fields(operation, spec)
        if it.path[:-1] == ("body",)
    ]
    return f"- {operation} ({operation.summary[:60]}) {' '.join(names[:16])}".rstrip()


def _stalled(explorer: Explorer, operation: Operation, feedback: Mapping[str, str]) -> str:
    lines = [f"{operation}: {operation.summary[:200]}"]
    for field in fields(operation, explorer.spec)[:25]:
        shape = shapes(field.schema, explorer.spec.definitions)[0]
        if len(field.path) > 1 and (field.required or field.path[:-1] == ("body",)):
            described = " ".join(str(shape.get("description", "")).split())[:140]
            star = "*" if field.required else ""
            lines.append(
                f"  {'.'.join(map(str, field.path))}{star} {shape.get('enum') or kind(shape)} {described}".rstrip()
            )
    refusals = {gist(it.response)[:200]: it for it in explorer.outcomes[str(operation)].refusals}
    lines += [f"  Refused: {it.call} -> {it.status} {said}" for said, it in list(refusals.items())[-3:]]
    if str(operation) in feedback:
        lines.append(f"  Your earlier sequence: {feedback[str(operation)]}")
    return "\n".join(lines)
