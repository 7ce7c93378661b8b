"""Having a model read an instruction, and the account of how each part of one was read."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.tools import BaseTool

from casewright import events
from casewright.cases.programs.judging import predicate_of
from casewright.cases.programs.offer import offer_for
from casewright.cases.programs.trace import Trace
from casewright.cases.reader import ModelReading, read_by_model
from casewright.models.model import Model
from casewright.reading.offer import Clause
from casewright.reading.program_words import sentences_in
from casewright.reading.programs import Plan
from casewright.reading.steps import Check, Step, Value
from casewright.results import CaseReading, Sentence
from casewright.tools.workspace import Workspace

_TITLE = "The instruction"
_NOT_TRIED = "not tried"


@dataclass(frozen=True)
class FreeReading:
    trace: Trace
    doubts: dict[str, str]  # for each sentence that was not understood, the reason
    account: CaseReading


def read_freely(model: Model, instruction: str, workspace: Workspace, own: Sequence[BaseTool]) -> FreeReading:
    clauses = [Clause(sentence, "instruction") for sentence in sentences_in(instruction)]
    with events.metered() as usage:
        readings = read_by_model(model, instruction, clauses, offer_for(instruction, workspace, own))
    steps = tuple(step for it in readings for step in it.steps if step.operation != "nothing")
    return FreeReading(
        Trace(steps, tuple(check for it in readings for check in it.checks)),
        {it.clause.words: it.doubt for it in readings if it.doubt not in ("", _NOT_TRIED)},
        CaseReading(title=_TITLE, sentences=[_sentence(it, instruction) for it in readings], usage=usage),
    )


def account_of(plan: Plan) -> CaseReading:
    """What the phrasebook made of an instruction."""
    sentences = []
    for task in plan.tasks:
        if task.step and task.is_open:
            sentences.append(Sentence(words=task.words, reader="model", became=["calls of your functions"]))
        elif step := task.step:
            program = ["pytest", step.object.name] if step.operation == "test" else [step.object.name]
            line = shlex.join(filter(None, [*program, *(it.value for it in step.values)]))
            became = f"{'start' if task.in_background else 'run'} {line}"
            sentences.append(Sentence(words=task.words, reader="phrasebook", became=[became]))
        sentences += [
            Sentence(words=it.words, reader="phrasebook", became=[it.predicate]) for it in task.checks
        ]
    sentences += [Sentence(words=words, reader="nobody", became=["no set wording"]) for words in plan.unread]
    return CaseReading(title=_TITLE, sentences=sentences)


def _sentence(reading: ModelReading, instruction: str) -> Sentence:
    if reading.doubt:
        return Sentence(words=reading.clause.words, reader="nobody", became=[reading.doubt])
    given = [it.value for step in reading.steps for it in step.values if it.place]
    chosen = [
        it
        for it in [*(step.object.name for step in reading.steps), *given]
        if isinstance(it, str) and it != "."
    ]
    derived = [
        *reading.derived,
        *(it for it in chosen if any(word not in instruction for word in it.split())),
    ]
    return Sentence(
        words=reading.clause.words,
        reader="model",
        became=[*map(_line, reading.steps), *(f"check {predicate_of(it)}" for it in reading.checks)],
        derived=list(dict.fromkeys(map(repr, derived))),
    )


def _line(step: Step) -> str:
    if step.operation == "nothing":
        return "nothing to do or check"
    start = f"step {step.value('number')}:"
    if step.operation in ("wait", "look", "stop"):
        return f"{start} {step.operation}, for the program of step {step.value('of')}"
    if step.operation == "call":
        return f"{start} call {step.object.name} {json.dumps(step.value('values'), ensure_ascii=False)}"
    words = [start, "start" if "background" in step.manner else "run"]
    words += [f"{it.name}={_shown(it)}" for it in step.values if it.place == "env"]
    words += ["pytest", step.object.name] if step.operation == "test" else [step.object.name]
    words += [_shown(it) for it in step.values if it.place == "argument"]
    words += [f"with the input {_shown(it)}" for it in step.values if it.place == "input"]
    words += [f"in {step.value('folder')}"] if step.value("folder") != "." else []
    return " ".join(words)


def _shown(value: Value) -> str:
    if isinstance(value.value, Check):
        return f"<{predicate_of(value.value)}>"
    if value.value is None:
        return "<unset>"
    return repr(value.value) if value.place == "input" else shlex.quote(value.value)
