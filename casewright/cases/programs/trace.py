"""The values observed around each step of an instruction that a model read."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from casewright.cases.programs.coherence import carried_into
from casewright.cases.programs.evidence import Evidence, Stamps
from casewright.cases.programs.observables import deep_stamp, file_in, take, written_as
from casewright.cases.programs.predicates import Contradicted, Undecided
from casewright.cases.vetting.evaluation import Outcome, evaluate
from casewright.cases.vetting.grounded import numbers_in
from casewright.errors import InputError
from casewright.reading.steps import Check, Observation, Step


@dataclass(frozen=True)
class Missing:
    reason: str
    is_undecided: bool = False


@dataclass(frozen=True)
class Moment:
    """How things stood straight after a step. The first moment is before any."""

    evidence: Evidence
    values: Mapping[str, Any]  # by the observation as it is written
    stamps: Stamps
    ended_badly: bool
    crashed: bool


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]
    checks: tuple[Check, ...]
    moments: tuple[Moment, ...] = field(default=(), repr=False)

    @property
    def observations(self) -> list[Observation]:
        carried = [check for step in self.steps for check in carried_into(step)]
        return [it for check in (*self.checks, *carried) for it in check.observations]

    def after(self, evidence: Evidence) -> "Trace":
        """The trace with one more moment. Files are read now, since the next step may change them."""
        evidence = replace(evidence, before_task=self.moments[-1].stamps if self.moments else {})
        wanted = {written_as(it): it for it in self.observations if it.step == len(self.moments)}
        values = {written: _taken(it, evidence) for written, it in wanted.items()}
        files = set(filter(None, map(file_in, self.observations)))
        stamps = {name: deep_stamp(name, evidence.workspace) for name in files}
        moment = Moment(evidence, values, stamps, evidence.ended_badly, evidence.crashed)
        return replace(self, moments=(*self.moments, moment))

    def value(self, observation: Observation) -> Any:
        return self.moments[observation.step or 0].values[written_as(observation)]

    def is_unchanged(self, observation: Observation, since: int = 0) -> bool:
        name = file_in(observation)
        return self.moments[observation.step or 0].stamps[name] == self.moments[since].stamps[name]

    def evaluate(self, check: Check, instead: Mapping[str, Any] | None = None) -> Outcome:
        """What is missing has no value, so that it breaks the check only if the check comes to it."""
        values = {it.variable: self.value(it) for it in check.observations} | dict(instead or {})
        present = {name: value for name, value in values.items() if not isinstance(value, Missing)}
        try:
            [outcome] = evaluate([(check.predicate, present)])
        except RecursionError:
            return Outcome("unclear", "the JSON is nested too deeply")
        for name, value in values.items():
            if isinstance(value, Missing) and outcome.reason.startswith(f"NameError: name {name!r}"):
                return Outcome("unclear", value.reason) if value.is_undecided else Outcome("false")
        return outcome

    def text_of(self, given: str | Check, *, is_argument: bool = False) -> str:
        """A value as it is passed on. One that is carried must be a part of what was observed."""
        if isinstance(given, str):
            return given
        outcome = self.evaluate(given)
        if (value := outcome.value) is None:
            raise Undecided(outcome.reason or "it is missing, or is no text or number")
        observed = [self.value(it) for it in given.observations]
        sources = [
            it if isinstance(it, str) else json.dumps(it, ensure_ascii=False, default=str) for it in observed
        ]
        if not isinstance(value, str):
            if not any(value in numbers_in(source) for source in sources):
                raise Undecided(f"{value} is not in what was observed")
            return str(int(value) if value == int(value) else value)
        if "\0" in value or not any(value in source for source in sources):
            raise Undecided("it is not in what was observed")
        if (
            is_argument
            and value.lstrip().startswith("-")
            and not value.strip()[1:].replace(".", "").isdigit()
        ):
            raise Undecided("it would be taken for an option")
        return value.rstrip("\n") if is_argument else value


def _taken(observation: Observation, evidence: Evidence) -> Any:
    try:
        return take(observation, evidence)
    except (Contradicted, InputError, OSError) as missing:
        return Missing(str(missing))
    except Undecided as doubt:
        return Missing(str(doubt), is_undecided=True)
