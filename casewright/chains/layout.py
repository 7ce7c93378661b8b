"""Asking a model which lines of a file are the titles, steps and results of its cases."""

from collections.abc import Mapping

from casewright import events
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.redaction import Redactor
from casewright.sources.manual.unknown_layout import Outline


def propose_layout(model: Model, lines: Mapping[int, str]) -> list[Outline]:
    if not model.available:
        return []
    events.emit(events.Step("Asking the model about the layout of the cases"))
    number = {"type": "integer", "enum": list(lines)}
    numbers = {"type": "array", "items": number, "maxItems": len(lines)}
    case = _record(title=number, steps=numbers, results=numbers)
    schema = _record(cases={"type": "array", "items": case, "maxItems": len(lines)})
    listing = "\n".join(f"[{at}] {' '.join(line.split())}" for at, line in lines.items())
    secrets = Redactor()
    for line in lines.values():
        secrets.add_words(line)
    try:
        answer = ask_json(model, render("case_layout", lines=secrets.hide(listing)), schema)
    except UnusableReply:
        return []
    return [Outline(case["title"], case["steps"], case["results"]) for case in answer["cases"]]


def _record(**properties: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
