"""What becomes of a case that is struck through or hidden, wholly or in part."""

import re
from collections.abc import Iterable
from dataclasses import replace

from casewright.prose import masked
from casewright.sources.kinds import Case

STRUCK = "struck through"
HIDDEN = "hidden"
_REMEDIES = {
    STRUCK: "delete the struck text, or strike the title to withdraw the case",
    HIDDEN: "show the rows, or clear the filter",
}
_MARKDOWN_MARK = re.compile(r"(?<!~)~~(?!~)|</?(?:del|strike)>|</?s>")
_WHOLLY_MARKED = re.compile(r"(?:~~|<(?:del|s|strike)>)(?:(?!~~|</).)+(?:~~|</\w+>)?")


def withdrawn(case: Case) -> Case:
    return replace(case, disabled=True, unread=[])


def held_back(case: Case, how: str) -> Case:
    """Nothing is left to act on, since the rest may mean something else: DELETE /items/ without its id."""
    reason = f"part of it is {how}, so none of it is run ({_REMEDIES[how]})"
    return replace(case, steps=[], preconditions=[], api={}, data="", unread=[reason])


def warning(how: str, cases: Iterable[Case]) -> list[str]:
    names = [f"{case.id or case.title} ({case.where})" for case in cases]
    remedy = f" To run them, {_REMEDIES[how]}." if how == HIDDEN else ""
    return [f"These cases are {how}, and are not run: {'; '.join(names)}.{remedy}"] if names else []


def without_struck_markdown(cases: list[Case], warnings: list[str]) -> list[Case]:
    found, struck = [], []
    for case in cases:
        texts = [case.title, case.data, *case.preconditions, *case.api.values()]
        texts += [text for step in case.steps for text in (step.action, step.expected, step.data)]
        if any(_WHOLLY_MARKED.fullmatch(it) for it in (case.id, case.title)):
            struck.append(case := withdrawn(case))
        elif any(_MARKDOWN_MARK.search(masked(text)) for text in texts):
            case = held_back(case, STRUCK)
        found.append(case)
    warnings += warning(STRUCK, struck)
    return found
