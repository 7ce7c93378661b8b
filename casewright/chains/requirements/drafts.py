"""What a model may draft for a requirement, and the check that it invents no expectation."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from casewright.reading.api_cues import stated_paths, stated_requests, states
from casewright.sources.requirements.outline import Requirement, bare
from casewright.targets.api.catalog import Catalog

Sentence = Annotated[str, StringConstraints(max_length=1_000, strip_whitespace=True)]
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.]*\w)", re.ASCII)
_NUMBER_OF_A_STEP = re.compile(r"(?i)steps? \d+(?: and \d+)?|第 ?\d+ ?步|步骤 ?\d+")
_QUOTED = re.compile(r'"([^"\n]+)"|“([^”\n]+)”')
_CHINESE = re.compile(r"[一-鿿]")
_COUNTED_BY_HAND = 10  # a case may count the few records that it made


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class DraftStep(_Strict):
    action: Sentence
    expected: Sentence = ""
    quote: Sentence = ""  # the document's words that promise `expected`


class DraftCase(_Strict):
    title: Sentence
    type: Literal["normal", "boundary", "refusal", "permission"]
    through: Literal["api", "screen"]
    preconditions: list[Sentence] = Field(default=[], max_length=10)
    steps: list[DraftStep] = Field(min_length=1, max_length=15)


class Draft(_Strict):
    id: Sentence
    background: bool = False
    cases: list[DraftCase] = Field(default=[], max_length=12)
    questions: list[Sentence] = Field(default=[], max_length=8)


class Drafts(_Strict):
    requirements: list[Draft] = Field(max_length=20)


def is_chinese(text: str) -> bool:
    """A Chinese word is about two characters, and a Chinese document names its fields in English."""
    return len(_CHINESE.findall(text)) > len(re.findall(r"[A-Za-z]+", text)) / 2


def fault_of(case: DraftCase, requirement: Requirement, document: str, catalog: Catalog) -> str:
    """Why the case cannot be kept, or nothing."""
    checked = [step for step in case.steps if step.expected]
    if not checked:
        return "it has no expected result"
    if is_chinese(requirement.text) and not _CHINESE.search(case.title):
        return "it is not in the document's language"
    if not any(_quotes(requirement.text, step.quote) for step in checked):
        return "none of its results quotes this requirement"
    actions = "\n".join([*case.preconditions, *(step.action for step in case.steps)])
    for step in checked:
        if not _quotes(document, step.quote):
            return f"the document does not say {step.quote!r}"
        if invented := _invented(step.expected, f"{requirement.text}\n{step.quote}\n{actions}"):
            return f"it expects {invented}, which neither the requirement nor its quoted words state"
    return _unknown_request(actions, document, catalog) if case.through == "api" else ""


def _quotes(text: str, quote: str) -> bool:
    def squeezed(words: str) -> str:
        return re.sub(r"[\s\"'“”‘’]", "", bare(words)).casefold()

    wanted = squeezed(quote).strip(".。,;")
    return len(wanted) > 1 and wanted in squeezed(text)


def _invented(expected: str, known: str) -> str:
    known = bare(known)
    for quoted in _QUOTED.finditer(expected):
        if not states(known, bare(quoted[1] or quoted[2])):
            return quoted[0]
    stated = [float(number) for number in _NUMBER.findall(known)]
    # A worked example states its sum, as in "100 - 20 = 80". The review checks it.
    derived = re.findall(r"[\d)%] ?= ?(\d+(?:\.\d+)?)", expected)
    for number in _NUMBER.findall(_NUMBER_OF_A_STEP.sub("", bare(expected))):
        if float(number) > _COUNTED_BY_HAND and float(number) not in stated and number not in derived:
            return str(number)
    return ""


def _unknown_request(actions: str, document: str, catalog: Catalog) -> str:
    if not catalog.requests:
        return "" if stated_paths(document) else "the document names no path, and there is no spec"
    for method, address in stated_requests(actions):
        path = address.partition("?")[0]
        if not (catalog.at(path) or catalog.at(catalog.prefix + path) or path in document):
            return f"neither the document nor the spec has {method} {path}"
    return ""
