"""Which known request a step means when it names no path: by its words, or else by the model."""

import re
from collections.abc import Collection

from casewright import events
from casewright.chains.api.manual.catalog import Catalog, Known
from casewright.chains.api.manual.glossary import concepts, field_names, methods
from casewright.chains.api.manual.intent import Intent
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.prose import NotUnderstood
from casewright.targets.api import safety

_MANY = re.compile(r"\b(?:list|all|search)\b|列表|列出|所有|全部|搜索", re.I)
_ONE = re.compile(r"\b(?:that|this|it|its|same|details?)\b|该|这个|此|刚|详情|单个", re.I)
_SHORTLIST = 12
_CLEAR_LEAD = 1
_NONE = "none of these"


def match(
    step: str, intent: Intent, title: str, catalog: Catalog, made: Collection[str], model: Model
) -> tuple[Known, bool]:
    """The request, and whether the model chose it. `made` names what earlier steps created."""
    if not catalog.requests:
        raise NotUnderstood(f'"{step}" names no path. Write one, as in GET /users, or add a capture or spec')
    likely = (
        ()
        if "wrong_method" in intent.flags
        else (intent.method,)
        if intent.method
        else methods(intent.wording)
    )
    distinct = {str(known): known for known in reversed(catalog.requests)} | {
        str(known): known for known in [catalog.login] if known
    }
    candidates = [known for known in reversed(distinct.values()) if not likely or known.call.method in likely]
    if not _MANY.search(intent.wording):  # "delete the order" never means all of them
        candidates = [
            k for k in candidates if k.call.method != "DELETE" or "{" in k.path or k.name or intent.values
        ]
    said = concepts(intent.wording)
    if _ONE.search(intent.wording) and not any(_is_named(known, said) for known in candidates):
        said |= set(list(made)[-1:])  # "delete it"
    if not any(_is_named(known, said) for known in candidates) and not likely:
        said |= concepts(title)  # "enter the wrong password", under the title "Login"
    ranked = sorted(candidates, key=lambda known: -_score(known, said, intent, likely, made))
    named = [known for known in ranked if _is_named(known, said)]
    scores = [_score(known, said, intent, likely, made) for known in named[:2]]
    same_path = "wrong_method" in intent.flags and len(named) > 1 and named[0].path == named[1].path
    if len(named) == 1 or same_path or (named and scores[0] - scores[1] >= _CLEAR_LEAD):
        return named[0], False
    # A guess may read or add, but not change what was there.
    harmless = [k for k in ranked if "{" in k.path or not safety.changes_things(k.call.method, k.path)]
    shortlist = ([known for known in harmless if known in named] or harmless)[:_SHORTLIST]
    if shortlist and model.available and (chosen := _ask(model, step, shortlist)):
        return chosen, True
    raise NotUnderstood(f'which request "{step}" means. Name its method and path')


def names_nothing(intent: Intent, catalog: Catalog, besides: str) -> bool:
    """Whether the step speaks of no known resource but those in the path `besides`."""
    said = concepts(intent.wording) - concepts(besides)
    return not any(known.topics and known.topics[-1] & said for known in catalog.requests)


def _is_named(known: Known, said: set[str]) -> bool:
    subject = known.topics[-1] if known.topics else set()
    chinese = {pair for pair in known.described & said if not pair.isascii() and not methods(pair)}
    return bool(subject & said or chinese)


def _score(
    known: Known, said: set[str], intent: Intent, likely: tuple[str, ...], made: Collection[str]
) -> float:
    score = min(len(known.described & said), 4) * 0.5
    for position, topic in enumerate(reversed(known.topics)):
        share = len(topic & said) / max(len(topic), 1)
        score += 3 * share if position == 0 else 1 if share else 0 if topic & set(made) else -1.5
    if likely:
        score -= 1.5 * likely.index(known.call.method)
    names = {name.lower() for key in [*intent.values, *intent.spoilt] for name in field_names(key)}
    one = _ONE.search(intent.wording) or intent.loose or "absent" in intent.flags or "id" in names
    changes = known.call.method in ("DELETE", "PATCH", "PUT")
    wants_one = not _MANY.search(intent.wording) and (changes or (one and known.call.method != "POST"))
    score += 2 * (known.path.endswith("}") == bool(wants_one))
    return (
        score
        + 0.5 * len(names & {str(place[-1]).lower() for place in known.places})
        + 0.5 * safety.is_login(known.path) * ("login" in said)
    )


def _ask(model: Model, step: str, shortlist: list[Known]) -> Known | None:
    """Small models favour a place in a list, so a choice counts only if it holds in both orders."""
    events.emit(events.Step("Asking the model which request a step means"))
    answers = set()
    for order in (shortlist, shortlist[::-1]):
        choice = {"type": "string", "enum": [*map(str, order), _NONE]}
        schema = {
            "type": "object",
            "properties": {"request": choice},
            "required": ["request"],
            "additionalProperties": False,
        }
        listing = "\n".join(f"- {known}: {known.summary[:80]}".rstrip(": ") for known in order)
        try:
            answers.add(
                ask_json(model, render("api_step", step=step, requests=listing), schema, max_tokens=60)[
                    "request"
                ]
            )
        except UnusableReply:
            return None
    return next((known for known in shortlist if {str(known)} == answers), None)
