"""A look at a screenshot by a model that takes images. It is never a verdict."""

from casewright import events
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render

_ANSWERS = {"yes": "it holds", "no": "it does not hold", "unclear": "the screenshot does not tell"}
_SCHEMA = {
    "type": "object",
    "properties": {"holds": {"type": "string", "enum": [*_ANSWERS]}},
    "required": ["holds"],
    "additionalProperties": False,
}


def opinion(model: Model, expected: str, screenshot: bytes) -> str:
    events.emit(events.Step("Asking the model about a screenshot"))
    try:
        answer = ask_json(
            model, render("ui_opinion", expected=expected), _SCHEMA, image=screenshot, fresh=True
        )
    except UnusableReply:
        return "The model gave no opinion."
    return f"The model's opinion, which proves nothing: {_ANSWERS[answer['holds']]}."
