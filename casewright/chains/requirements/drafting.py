"""A model drafts cases, code vets them, and a second call reviews them against the document."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from langchain_core.runnables import RunnableLambda
from pydantic import BaseModel, ConfigDict, Field

from casewright import events
from casewright.chains.requirements.drafts import DraftCase, Drafts, Sentence, fault_of
from casewright.errors import UnusableReply
from casewright.models.budget import estimate_tokens
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.reading.api_search import Index
from casewright.sources.requirements.document import Document
from casewright.sources.requirements.outline import Requirement
from casewright.targets.api.catalog import Catalog

_AT_ONCE = 4  # requirements in one call
_ROUNDS = 2
_MOST_TOKENS_OF_OPERATIONS = 3_500
_MOST_TOKENS_OF_BACKGROUND = 6_000
_OTHER_TOKENS = 2_500  # the instructions, and the complaints of a second round


@dataclass
class Drafted:
    """What has become of one requirement."""

    requirement: Requirement
    cases: list[DraftCase] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # why its cases are not all that it needs
    is_background: bool = False


class _Doubt(BaseModel):
    model_config = ConfigDict(extra="forbid")
    case: int
    question: Sentence


class _Gap(BaseModel):
    model_config = ConfigDict(extra="forbid")
    id: Sentence
    words: Sentence


class _Review(BaseModel):
    model_config = ConfigDict(extra="forbid")
    undecided: list[_Doubt] = Field(max_length=100)
    untested: list[_Gap] = Field(max_length=40)


class Drafter:
    def __init__(self, model: Model, document: Document, catalog: Catalog, accounts: str) -> None:
        self._model, self._document, self._catalog = model, document, catalog
        self._accounts = accounts or "those that the document names"
        self._index = Index(catalog)

    def draft(self, requirements: Sequence[Requirement]) -> list[Drafted]:
        drafted = [Drafted(requirement) for requirement in requirements]
        batches, done = list(_batches(drafted)), itertools.count(1)

        def draft_cases(at: int) -> None:
            self._draft_batch(batches[at])
            events.emit(events.Progress("Drafting cases", next(done), len(batches)))

        at_once = self._model.settings.concurrency
        RunnableLambda(draft_cases).batch(list(range(len(batches))), {"max_concurrency": at_once})
        return drafted

    def _draft_batch(self, batch: list[Drafted]) -> None:
        listed = _listed(batch)
        room = self._model.prompt_room - _OTHER_TOKENS - estimate_tokens(listed)
        background = self._background(batch, min(room // 2, _MOST_TOKENS_OF_BACKGROUND))
        operations = "There is no API description."
        if self._catalog.requests:
            texts = [it.requirement.text for it in batch]
            room = min(room // 2, _MOST_TOKENS_OF_OPERATIONS)
            operations = self._index.listing(self._model, listed, texts, room)
        for _ in range(_ROUNDS):
            try:
                self._ask(batch, background, operations)
                self._review(batch, background)
            except UnusableReply as error:
                for it in batch:
                    it.cases, it.gaps = [], [str(error)]
                return
            if not (batch := [it for it in batch if it.gaps]):
                return

    def _background(self, batch: list[Drafted], room: int) -> str:
        """The whole document if it fits. Else its opening, which sets the terms, and what is near the batch."""
        text = self._document.text
        if estimate_tokens(text) <= room:
            return text
        size = len(text) * max(room, 0) // estimate_tokens(text)
        place = text.find(batch[0].requirement.text.rpartition("\n")[2])
        start = max(size // 3, place - size // 3)
        return f"{text[: size // 3]}\n[...]\n{text[start : start + 2 * size // 3]}\n[...]"

    def _ask(self, batch: list[Drafted], background: str, operations: str) -> None:
        complaints = [f"- {it.requirement.id}: {gap}" for it in batch for gap in it.gaps]
        if complaints:
            complaints.insert(0, "\n\nAn earlier draft had these faults. Give all of the cases again:")
        prompt = render(
            "draft_cases",
            document=background,
            operations=operations,
            accounts=self._accounts,
            requirements=_listed(batch),
            complaints="\n".join(complaints),
        )
        reply = Drafts.model_validate(ask_json(self._model, prompt, Drafts.model_json_schema(), long=True))
        drafts = {draft.id: draft for draft in reply.requirements}
        for it in batch:
            it.cases, it.gaps = [], []
            if not (draft := drafts.get(it.requirement.id)):
                it.gaps.append("the model left it out")
                continue
            it.questions = list(filter(None, draft.questions))
            it.is_background = draft.background and not (draft.cases or it.requirement.is_labelled)
            for case in draft.cases:
                if fault := fault_of(case, it.requirement, self._document.text, self._catalog):
                    it.gaps.append(f"the case {case.title!r} was dropped, since {fault}")
                else:
                    it.cases.append(case)
            if not (draft.cases or it.questions or it.is_background):
                it.gaps.append("it has neither a case nor a question")

    def _review(self, batch: list[Drafted], background: str) -> None:
        """The reviewer sees no quote and no spec: only the document may decide a result."""
        numbered = dict(enumerate(((it, case) for it in batch for case in it.cases), 1))
        if not (numbered or any(it.is_background for it in batch)):
            return
        cases = [f"Case {at}, for {it.requirement.id}: {_shown(case)}" for at, (it, case) in numbered.items()]
        prompt = render(
            "review_cases",
            document=background,
            requirements=_listed(batch),
            cases="\n".join(cases) or "None.",
        )
        review = _Review.model_validate(ask_json(self._model, prompt, _Review.model_json_schema(), long=True))
        for doubt in review.undecided:
            if doubt.case in numbered:
                it, case = numbered.pop(doubt.case)
                it.cases.remove(case)
                it.questions.append(doubt.question)
        for gap in review.untested:
            for it in (it for it in batch if it.requirement.id == gap.id):
                it.gaps.append(f"no case tests {gap.words!r}")
                it.is_background = False


def _batches(drafted: list[Drafted]) -> Iterator[list[Drafted]]:
    """Those of one section need the same operations."""
    for _, section in itertools.groupby(drafted, key=lambda it: it.requirement.module):
        members = list(section)
        for start in range(0, len(members), _AT_ONCE):
            yield members[start : start + _AT_ONCE]


def _listed(batch: list[Drafted]) -> str:
    return "\n\n".join(f"id {it.requirement.id}:\n{it.requirement.text}" for it in batch)


def _shown(case: DraftCase) -> str:
    steps = [step.model_dump(exclude={"quote"}, exclude_defaults=True) for step in case.steps]
    return json.dumps({"preconditions": case.preconditions, "steps": steps}, ensure_ascii=False)
