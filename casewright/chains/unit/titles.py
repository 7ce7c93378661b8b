"""A name for each recorded test, which tells its behaviour and sets it apart from its neighbours."""

import itertools
import re
from collections.abc import Iterator

from casewright.chains.unit.behaviours import LONGEST, Behaviour, Title, Traits
from casewright.sources.python import Module

_DANGLING = re.compile(r"(?: (?:with|without|when|and|or|for|on|of|in|to|after|is|not|has))+$")


def titles(groups: list[list[Traits]], module: Module, taken: set[str]) -> list[str]:
    """One for each test or table. It says only what is true of every row."""
    found = [_common([Behaviour(test, module).title() for test in group]) for group in groups]
    chosen: list[str] = []
    for title in found:
        rivals = [it for it in found if it is not title and it.text() == title.text()]
        options = (it for it in _options(title, rivals) if f"test_{it.replace(' ', '_')}" not in taken)
        chosen.append(next((it for it in options if it not in chosen), title.text()))
    return list(map(shortened, chosen))


def shortened(title: str) -> str:
    """Cut between words, and not after one that promises more."""
    if len(title) <= LONGEST:
        return title
    return _DANGLING.sub("", title[: LONGEST + 1].rpartition(" ")[0])


def _options(title: Title, rivals: list[Title]) -> Iterator[str]:
    everything = [it for it in dict.fromkeys((*title.telling, *title.further)) if title.fits(it)]
    own = [it for it in everything if not any(it in (*rival.telling, *rival.further) for rival in rivals)]
    yield from (title.text(it) for it in own if it in title.telling)
    if not title.telling and (not title.outcome or title.outcome.startswith(("updates", "sets", "gives"))):
        yield from [it for it in title.purposes if len(it) <= LONGEST][:1]
    if not rivals:
        yield title.text()
    yield from map(title.text, sorted(own, key=lambda it: " is not " in it))
    yield from (title.text(it) for it in everything if it in title.telling)
    yield title.text()
    pairs = (pair for pair in itertools.combinations(everything, 2) if title.fits(*pair))
    yield from (
        title.text(*pair).replace(" and with ", " and ").replace(" and when ", " and ") for pair in pairs
    )
    yield from map(title.text, everything)
    last_resorts = ("with other input", "with further input", "with yet other input")
    yield from map(title.text, filter(title.fits, last_resorts))


def _common(rows: list[Title]) -> Title:
    first = rows[0]
    outcome = first.outcome if all(row.outcome == first.outcome for row in rows) else ""
    if not outcome and all(row.outcome.startswith("raises") for row in rows):
        outcome = "rejects invalid input"
    telling = [it for it in first.telling if all(it in row.telling for row in rows)]
    further = [it for it in first.further if all(it in row.further for row in rows)]
    return Title(first.subject, outcome, telling, further, first.purposes)
