"""The two questions to a model: what a case's clauses mean, and, blind to that, when they are true."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from langchain_core.messages import AIMessage
from langchain_core.prompt_values import PromptValue

from casewright.errors import UnusableReply
from casewright.models.budget import estimate_tokens
from casewright.models.model import Model
from casewright.models.replies import ask_until_usable, json_reply
from casewright.prompts import render
from casewright.reading.offer import Clause, Offer

T = TypeVar("T")
MAX_CLAUSES = 40
MAX_PREDICATE_CHARACTERS = 600
_REASON = {"type": "string", "maxLength": 400}


def ask_for_reading(
    model: Model,
    case: str,
    clauses: Sequence[Clause],
    offer: Offer,
    functions: str,
    complaints: str,
    vet: Callable[[list[dict[str, Any]]], T],
) -> T:
    """`vet` gets one answer for each clause. What it rejects goes back to the model."""
    predicate = {"type": "string", "minLength": 1, "maxLength": MAX_PREDICATE_CHARACTERS}
    answer = {"steps": _list_of(offer.step_schema, 20), "checks": _list_of(predicate, 12), "unclear": _REASON}
    prompt = render(
        "read_case",
        guide=offer.guide,
        observations="\n".join(f"- {observable}" for observable in offer.observables),
        functions=functions,
        case=case,
        clauses="\n".join(f"{number}. ({it.role}) {it.words}" for number, it in enumerate(clauses, 1)),
        complaints=complaints,
    )
    return _ask(model, prompt, answer, len(clauses), vet)


def ask_for_examples(
    model: Model,
    case: str,
    guide: str,
    entries: Sequence[dict[str, Any]],
    vet: Callable[[list[dict[str, Any]]], T],
) -> T:
    """Each entry has a clause, its steps and what is observed for it, but no predicate."""
    examples = _list_of({"type": "object"}, 12)
    answer = {"objection": _REASON, "true": examples, "false": examples}
    listed = "\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
    prompt = render("case_examples", case=case, guide=guide, clauses=listed)
    return _ask(model, prompt, answer, len(entries), vet)


def _ask(
    model: Model,
    prompt: PromptValue,
    answer: dict[str, Any],
    count: int,
    vet: Callable[[list[dict[str, Any]]], T],
) -> T:
    # A clipped case would be another case.
    if sum(estimate_tokens(message.text) for message in prompt.to_messages()) > model.prompt_room:
        raise UnusableReply("The case does not fit the model's context.", "Raise LLM_CONTEXT_SIZE.")
    schema = _object_of({"clauses": _list_of(_object_of(answer), count) | {"minItems": count}})

    def read(reply: AIMessage) -> T:
        return vet(json_reply(reply, schema)["clauses"])

    return ask_until_usable(model, prompt, read, schema=schema, long=True)


def _list_of(items: Any, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def _object_of(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
