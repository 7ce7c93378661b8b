"""Which element on the screen a description means: by its words where they settle it, else by the model."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import IntEnum

from casewright import events
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.prose import NotUnderstood
from casewright.reading.phrasebook import table
from casewright.reading.steps import Reference
from casewright.reading.vocabulary import in_order, meanings, plain, role_named
from casewright.sources.screens import CONTROLS, Element, Screen

SHORTLIST = 8
_NONE = "none of these"
# What a guess must never set off.
_WEIGHTY = frozenset({"delete", "pay", "buy", "send", "publish", "reset", "logout", "clear"})
# With one of these added, a name means something else: "Delete" is not "Delete all".
_ALTERING = _WEIGHTY | {
    "all",
    "every",
    "everything",
    "cancel",
    "undo",
    "no",
    "not",
    "don",
    "without",
    "不",
    "未",
}


class Fit(IntEnum):
    NONE = 0
    PART_OF_NAME = 1  # "Email" for "Email address"
    WITH_CONTEXT = 2  # "Add user" for the "Add" in the row "Users"
    SAME_MEANING = 3
    SAME_WORDS = 4


def _fit(element: Element, target: Reference, wanted: frozenset[str], heading: frozenset[str]) -> Fit:
    best = Fit.NONE
    for name in filter(None, (element.name, *element.aliases)):
        own = meanings(name)
        if plain(name) in (plain(target.name), plain(target.hints + target.name)):
            return Fit.SAME_WORDS if name == element.name or not element.name else Fit.SAME_MEANING
        if own and own == wanted:
            best = max(
                best, Fit.SAME_MEANING if name == element.name or not element.name else Fit.WITH_CONTEXT
            )
        elif own & wanted:
            # The page says what things are, as in "the user bob", but cannot stand for a verb's object.
            context = meanings(" ".join(element.row)) | (frozenset() if own <= heading else heading)
            if own <= wanted <= own | context:
                best = max(best, Fit.WITH_CONTEXT)
            elif element.role in CONTROLS and not (own - wanted) & _ALTERING:
                known = own | context if element.row and wanted - heading else own
                best = max(best, Fit.PART_OF_NAME if wanted <= known else Fit.NONE)
    return best


def _in_row(cells: tuple[str, ...], row: str, heading: frozenset[str]) -> int:
    """2 if one of the cells is that text, and 1 if it means the same. A part of a cell does not count."""
    if row.casefold() in map(str.casefold, cells):
        return 2
    wanted = in_order(row)
    return int(
        any(
            own and own in (wanted, [it for it in wanted if it not in heading])
            for own in map(in_order, cells)
        )
    )


def _candidates(screen: Screen, target: Reference, roles: frozenset[str] | None) -> list[Element]:
    found = [it for it in screen.elements if roles is None or it.role in roles]
    if target.row:
        heading = meanings(screen.heading)
        grades = {row: _in_row(row, target.row, heading) for row in {it.row for it in found}}
        best = max(grades.values(), default=0) or 1
        found = [it for it in found if grades[it.row] == best]
    return found


def best_fitting(
    screen: Screen, target: Reference, roles: frozenset[str] | None = None, least: Fit = Fit.PART_OF_NAME
) -> list[Element]:
    """The elements that the words fit best. With no `roles`, anything that can be clicked."""
    wanted, heading = meanings(target.name), meanings(screen.heading)
    role = role_named(target.hints or ("" if target.quoted else target.name))
    found = _candidates(screen, target, roles)
    unnamed = not (wanted or target.quoted)  # "the checkbox", "the first link"
    ranks = {}
    for element in found:
        fit = _fit(element, target, wanted, heading)
        if unnamed and not fit and (roles or element.role == role) and element.area != "navigation":
            fit = Fit.PART_OF_NAME
        if fit >= least:
            ranks[element] = (
                element.area == "dialog",
                element.clickable and fit > Fit.PART_OF_NAME,
                fit,
                element.clickable,
                element.role == role,
                fit == Fit.WITH_CONTEXT
                and element.row[:1] != (element.name,),  # the verb, not what the row is about
                element.area != "navigation",
                element.role == "button" or (roles is None and element.role == "link"),
                element.role == "button",
                0 if unnamed else -len(meanings(element.name) - wanted),
            )
    top = max(ranks.values(), default=None)
    return [element for element, rank in ranks.items() if rank == top]


def matched(
    screen: Screen, target: Reference, roles: frozenset[str] | None = None, least: Fit = Fit.PART_OF_NAME
) -> Element | None:
    """The one element that the words alone settle on."""
    best = best_fitting(screen, target, roles, least)
    if target.position is not None:
        return best[target.position] if -len(best) <= target.position < len(best) else None
    # Links to one address are as good as one; "#" is no address.
    if len({it.url.strip("#") or it for it in best}) > 1:
        some = "; ".join(f"{it} in {' '.join(it.row)[:40]!r}" if it.row else str(it) for it in best[:3])
        raise NotUnderstood(f"{len(best)} elements fit {target} ({some}); name its row, or say the first")
    return best[0] if best else None


def shortlist(elements: Sequence[Element], described: str) -> list[Element]:
    """The likeliest few, each name once. Something weighty is among them only if its word was said."""
    wanted, letters = meanings(described), plain(described)
    named = {str(it): it for it in reversed(elements) if it.clickable and (it.name or it.aliases)}
    safe = [it for it in reversed(named.values()) if meanings(str(it)) & _WEIGHTY <= wanted]
    return sorted(
        safe,
        key=lambda it: (
            it.area != "dialog",
            -len(meanings(_label(it)) & wanted),
            it.area == "navigation",
            -SequenceMatcher(None, letters, plain(_label(it))).quick_ratio(),
        ),
    )[:SHORTLIST]


def _label(element: Element) -> str:
    return " ".join((element.name or element.aliases[0])[:60].replace('"', "").split())


def asked(model: Model, choices: Sequence[Element], step: str) -> Element | None:
    if not (choices and model.available):
        return None
    events.emit(events.Step("Asking the model which element is meant"))
    by_label = {_label(it): it for it in reversed(choices)}
    schema = {
        "type": "object",
        "properties": {"element": {"type": "string", "enum": [*by_label, _NONE]}},
        "required": ["element"],
        "additionalProperties": False,
    }
    listed = "\n".join(f'- {it.role} "{_label(it)}"' for it in choices)
    try:
        answer = ask_json(model, render("ui_element", elements=listed, step=step), schema, max_tokens=120)
    except UnusableReply:
        return None
    return by_label.get(answer["element"])


def guessed(
    model: Model, screen: Screen, target: Reference, roles: frozenset[str] | None, step: str
) -> Element | None:
    # Unquoted, "Save and note the number" is more than a name, and choosing Save would drop the rest.
    if not target.quoted and table("screens", "steps").finds("joining", target.name):
        return None
    choices = shortlist(_candidates(screen, target, roles), target.name)
    if target.quoted and any(_label(it).isascii() == target.name.isascii() for it in choices):
        # A quoted name that is not there is missing, not paraphrased.
        choices = [it for it in choices if meanings(_label(it)) & meanings(target.name)]
    return asked(model, choices, step)
