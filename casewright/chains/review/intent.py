"""A model's opinion on whether the commit messages announce each change. No outcome rests on it."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

from casewright import events
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.results import Change

_AT_ONCE = 25


class _Opinion(BaseModel):
    model_config = ConfigDict(extra="forbid")
    change: int
    quote: str = Field(max_length=300)
    reason: str = Field(max_length=300)


class _Opinions(BaseModel):
    model_config = ConfigDict(extra="forbid")
    changes: list[_Opinion] = Field(max_length=_AT_ONCE)


def mark_intent(model: Model, changes: Sequence[Change], messages: str) -> None:
    """A change is intended only if the model can quote the words that announce it."""
    events.emit(events.Step("Asking the model which changes the commits announce"))
    for start in range(0, len(changes), _AT_ONCE):
        numbered = dict(enumerate(changes[start : start + _AT_ONCE], 1))
        listed = "\n\n".join(
            f"Change {at}, in {it.where}:\n{it.call}\nBefore: {it.before}\nAfter: {it.after}"
            for at, it in numbered.items()
        )
        prompt = render("change_intent", messages=messages, changes=listed)
        reply = _Opinions.model_validate(ask_json(model, prompt, _Opinions.model_json_schema(), long=True))
        for opinion in reply.changes:
            if change := numbered.get(opinion.change):
                quote = " ".join(opinion.quote.split())
                if quote and quote in " ".join(messages.split()):
                    change.intent, change.reason = "intended", f'A commit says "{quote}".'
                else:
                    change.intent, change.reason = "surprising", opinion.reason
