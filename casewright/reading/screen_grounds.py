"""What the words of a step ask for, as far as code can tell. A model's actions are held to it."""

import re
from collections.abc import Iterable

from casewright.prose import masked
from casewright.reading.phrasebook import table
from casewright.reading.quotes import ScreenProse
from casewright.reading.vocabulary import meanings, plain

_WEIGHTY = ("deleting", "paying", "sending", "leaving")


def says(kind: str, words: str) -> bool:
    """Whether the words, outside their quotes, are of that kind, such as "noting"."""
    return table("screens", "steps").finds(kind, masked(words))


def quoted(words: str) -> list[str]:
    return [it for it in ScreenProse(words).quoted if isinstance(it, str) and it.strip()]


def weight_of(label: str) -> set[str]:
    """What an element with this label does that is hard to undo."""
    return {kind for kind in _WEIGHTY if table("screens", "steps").finds(f"{kind}_label", label)}


def asked_for(words: str) -> set[str]:
    """Which of those things the words ask for. "Do not delete it" asks for none."""
    return {kind for kind in _WEIGHTY if table("screens", "steps").finds(kind, affirmed(words))}


def affirmed(words: str) -> str:
    """The words without what they say not to do. A "not" in quotes is only text."""
    wording, _ = table("screens", "steps").marked("denied", (prose := ScreenProse(words)).text, " ")
    return prose.restore(wording)


def holds(text: str, value: str) -> bool:
    """Whether the value stands in the text, and is not a piece of a longer word or number."""
    before = r"(?<![A-Za-z\d])" if re.match(r"[A-Za-z\d]", value) else ""
    after = r"(?![A-Za-z\d])" if re.search(r"[A-Za-z\d]$", value) else ""
    return bool(re.search(before + re.escape(value) + after, text))


def is_named(name: str, texts: Iterable[str]) -> bool:
    """Whether one of the texts has the name in it, in either language."""
    wanted = meanings(name)
    return any(
        holds(it.casefold(), name.casefold())
        or plain(it) == plain(name)
        or (wanted and wanted == meanings(it))
        for it in texts
    )


def left_over(step: str, pieces: Iterable[str]) -> str:
    """The words of the step that are in none of the pieces, if any of them could carry meaning."""
    left = list(step)
    for piece in filter(None, pieces):
        # The phrasebook gives its words back with curly quotes.
        for found in re.finditer(re.sub('["“”]', '["“”]', re.escape(piece)), step):
            left[found.start() : found.end()] = " " * len(piece)
    rest = "".join(left)
    meaningful, _ = table("screens", "steps").marked("glue", rest, "")
    return " ".join(rest.split()) if re.search(r"\w", meaningful) else ""
