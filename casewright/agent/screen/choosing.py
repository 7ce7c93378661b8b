"""Which element on the screen a description means: by its words where they settle it, else by the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import IntEnum

from casewright import events
from casewright.agent.screen.vocabulary import meanings, plain, role_named
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.prose import NotUnderstood
from casewright.sources.screens import CONTROLS, Element, Screen

SHORTLIST = 8
_NONE = "none of these"
# What a guess must never set off.
_WEIGHTY = frozenset({"delete", "pay", "buy", "send", "publish", "reset", "logout", "clear"})


@dataclass(frozen=True)
class Target:
    name: str
    hints: str = ""  # the words around a quoted name
    row: str = ""
    position: int | None = None  # among those that match; -1 is the last
    quoted: bool = False

    def __str__(self) -> str:
        return f'"{self.name}"' + f' beside "{self.row}"' * bool(self.row)


class Fit(IntEnum):
    NONE = 0
    PART_OF_NAME = 1  # "Email" for "Email address"
    WITH_CONTEXT = 2  # "Add user" for the "Add" in the row "Users"
    SAME_MEANING = 3
    SAME_WORDS = 4


def _fit(element: Element, target: Target, wanted: frozenset[str], heading: frozenset[str]) -> Fit:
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
            elif element.role in CONTROLS and wanted <= own | (
                context if element.row and wanted - heading else set()
            ):
                best = max(best, Fit.PART_OF_NAME)
    return best


def _in_row(cells: tuple[str, ...], row: str, heading: frozenset[str]) -> int:
    """2 if a cell is the text, 1 if the row has its words."""
    if plain(row) in map(plain, cells):
        return 2
    wanted = meanings(row)
    return int(bool(wanted) and (wanted - heading or wanted) <= meanings(" ".join(cells)))


def _candidates(screen: Screen, target: Target, roles: frozenset[str] | None) -> list[Element]:
    found = [it for it in screen.elements if roles is None or it.role in roles]
    if target.row:
        heading = meanings(screen.heading)
        grades = {row: _in_row(row, target.row, heading) for row in {it.row for it in found}}
        best = max(grades.values(), default=0) or 1
        found = [it for it in found if grades[it.row] == best]
    return found


def matched(
    screen: Screen, target: Target, roles: frozenset[str] | None = None, least: Fit = Fit.PART_OF_NAME
) -> Element | None:
    """The element that the words alone settle on. With no `roles`, anything that can be clicked."""
    wanted, heading = meanings(target.name), meanings(screen.heading)
    hints, role = meanings(target.hints), role_named(target.hints if target.quoted else target.name)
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
                len(hints & meanings(" ".join(element.row))) if hints else 0,
                element.area != "navigation",
                element.role == "button" or (roles is None and element.role == "link"),
                element.role == "button",
                0 if unnamed else -len(meanings(element.name) - wanted),
            )
    top = max(ranks.values(), default=None)
    best = [element for element, rank in ranks.items() if rank == top]
    if target.position is not None:
        return best[target.position] if -len(best) <= target.position < len(best) else None
    if len({(it.url or it.row, it.name, it.aliases[:1]) for it in best}) > 1:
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
    model: Model, screen: Screen, target: Target, roles: frozenset[str] | None, step: str
) -> Element | None:
    choices = shortlist(_candidates(screen, target, roles), target.name)
    if target.quoted and any(_label(it).isascii() == target.name.isascii() for it in choices):
        # A quoted name that is not there is missing, not paraphrased.
        choices = [it for it in choices if meanings(_label(it)) & meanings(target.name)]
    return asked(model, choices, step)
