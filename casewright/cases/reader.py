"""Having a model read the clauses that the phrasebook does not, and keeping only what vetting proves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from casewright import events
from casewright.cases.vetting import allowed
from casewright.cases.vetting.examples import disagreement
from casewright.cases.vetting.grounded import derived, vet_grounding
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.reading.model import MAX_CLAUSES, ask_for_examples, ask_for_reading
from casewright.reading.offer import Clause, Offer
from casewright.reading.steps import Check, Step
from casewright.redaction import Redactor, hidden, is_secret_name, labelled

_SHOWN = 50
_ROUNDS = 2


@dataclass(frozen=True)
class ModelReading:
    """What one clause became. With a `doubt`, it is not understood and has neither steps nor checks."""

    clause: Clause
    steps: list[Step] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    derived: list[Any] = field(default_factory=list)  # constants that the words do not state
    doubt: str = ""
    planned: list[dict[str, Any]] = field(default_factory=list)  # the steps as the model wrote them


def _opening(clauses: Sequence[Clause]) -> str:
    words = " ".join(hidden(clauses[0].words).split()) if clauses else ""
    return words if len(words) <= _SHOWN else f"{words[:_SHOWN]}..."


def read_by_model(model: Model, case: str, clauses: Sequence[Clause], offer: Offer) -> list[ModelReading]:
    """One reading for each clause. `case` is all of the case's text. A ModelError is left to the caller."""
    if model.is_small:
        return [ModelReading(it, doubt="reading this wording takes a larger model") for it in clauses]
    if len(clauses) > MAX_CLAUSES:
        return [ModelReading(it, doubt=f"the case has over {MAX_CLAUSES} clauses") for it in clauses]
    events.emit(events.Step(f"Asking the model to read: {_opening(clauses)}"))
    reader = _Reader(model, case, clauses, offer)
    complaints = ""
    try:
        for _ in range(_ROUNDS):
            readings = reader.read(complaints)
            if any(reading.doubt for reading in readings):  # the case cannot pass, so nothing needs proof
                return [it if it.doubt else ModelReading(it.clause, doubt="not tried") for it in readings]
            faults = reader.review(readings)
            if not any(faults):
                return readings
            listed = [f"Clause {number}: {fault}." for number, fault in enumerate(faults, 1) if fault]
            complaints = "\n\nA reviewer rejected an earlier reading. Heed this only where it is right:\n"
            complaints += "\n".join(listed)
    except UnusableReply as error:
        return [ModelReading(clause, doubt=str(error)) for clause in clauses]
    return [
        ModelReading(clause, doubt=fault or "not tried")
        for clause, fault in zip(clauses, faults, strict=True)
    ]


@dataclass(frozen=True)
class _Reader:
    model: Model
    case: str
    clauses: Sequence[Clause]
    offer: Offer

    def read(self, complaints: str) -> list[ModelReading]:
        functions = allowed.described()
        return ask_for_reading(
            self.model, self.case, self.clauses, self.offer, functions, complaints, self._vet
        )

    def _vet(self, answers: list[dict[str, Any]]) -> list[ModelReading]:
        checks = allowed.Checks(self.offer.observables)
        readings = []
        for number, (clause, answer) in enumerate(zip(self.clauses, answers, strict=True), 1):
            try:
                readings.append(self._vet_clause(clause, answer, checks))
            except UnusableReply as error:
                raise UnusableReply(f"Clause {number}: {error}") from None
        if self.offer.vet_whole and not any(reading.doubt for reading in readings):
            self.offer.vet_whole([(it.clause, it.steps, it.checks) for it in readings])
        return readings

    def _vet_clause(self, clause: Clause, answer: dict[str, Any], maker: allowed.Checks) -> ModelReading:
        if answer["unclear"].strip():
            return ModelReading(clause, doubt=answer["unclear"].strip())
        steps = [self.offer.vet_step(clause, step) for step in answer["steps"]]
        checks = [maker.make(clause.words, expression) for expression in answer["checks"]]
        if not checks and (clause.role == "expected result" or not steps):
            raise UnusableReply("It has no check." if steps else "It has no step and no check.")
        if steps and clause.role == "expected result" and not self.offer.results_take_steps:
            raise UnusableReply("An expected result takes no step.")
        if checks or any(step.operation != "assume" for step in steps):  # what is given uses no value
            labels = [self.offer.label(it) for check in checks for it in check.observations]
            vet_grounding(clause.words, [*answer["steps"], {"": labels}], checks, self.case, self.offer.shown)
        return ModelReading(clause, steps, checks, derived(checks, self.case), planned=answer["steps"])

    def review(self, readings: Sequence[ModelReading]) -> list[str]:
        """What a second call, blind to the predicates, finds wrong with each reading."""
        entries = [self._entry(reading) for reading in readings]

        def complete(answers: list[dict[str, Any]]) -> list[dict[str, Any]]:
            for number, (entry, answer) in enumerate(zip(entries, answers, strict=True), 1):
                examples, variables = [*answer["true"], *answer["false"]], entry["variables"].keys()
                is_whole = (
                    answer["true"] and answer["false"] and all(it.keys() == variables for it in examples)
                )
                if variables and not answer["objection"].strip() and not is_whole:
                    raise UnusableReply(
                        f"Clause {number} needs true and false sets of {', '.join(variables)}."
                    )
            return answers

        answers = ask_for_examples(self.model, self.case, self.offer.guide, entries, complete)
        return [_fault(reading, answer) for reading, answer in zip(readings, answers, strict=True)]

    def _entry(self, reading: ModelReading) -> dict[str, Any]:
        kinds = {observable.kind: observable for observable in self.offer.observables}
        variables = {
            it.variable: f"{kinds[it.kind].written(it)}: {kinds[it.kind].gives}"
            for check in reading.checks
            for it in check.observations
        }
        clause = reading.clause
        labels = {secret: label for label, secret in Redactor(self.case).placeholders_in(self.case).items()}
        steps = _without_secrets(reading.planned, labels)
        return {"words": clause.words, "role": clause.role, "steps": steps, "variables": variables}


def _without_secrets(value: Any, labels: dict[str, str], name: str = "") -> Any:
    """A short secret is known only by the words around it, which a step does not keep."""
    if isinstance(value, dict):
        return {key: _without_secrets(item, labels, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(item, labels, name) for item in value]
    return labelled(value, labels) if isinstance(value, str) and is_secret_name(name) else value


def _fault(reading: ModelReading, answer: dict[str, Any]) -> str:
    if objection := answer["objection"].strip():
        return str(objection)
    return disagreement(reading.checks, answer["true"], answer["false"]) if reading.checks else ""
