"""What a model is given to read: the clauses of a case, and what the target offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from casewright.reading.steps import Check, Observation, Step


@dataclass(frozen=True)
class Clause:
    words: str
    role: str  # "precondition", "step", "expected result", or "instruction" where it may be any


@dataclass(frozen=True)
class Observable:
    """A kind of observation. Its parameters are `step` and fields of a Reference, such as `name` and `row`."""

    kind: str
    gives: str  # the type and the meaning of its value
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()

    def __str__(self) -> str:
        parameters = [*self.required, *(f"{name}=None" for name in self.optional)]
        return f"{self.kind}({', '.join(parameters)}): {self.gives}"

    def written(self, observation: Observation) -> str:
        given = vars(observation.of) | {"step": observation.step}
        names = [name for name in (*self.required, *self.optional) if given[name] not in (None, "")]
        return f"{self.kind}({', '.join(f'{name}={given[name]!r}' for name in names)})"


@dataclass(frozen=True)
class Offer:
    guide: str  # how steps are written and numbered, and the operations, files or elements at hand
    step_schema: Mapping[str, Any]
    # From a clause and one step of the reply. It raises UnusableReply for a step that may not be taken.
    vet_step: Callable[[Clause, dict[str, Any]], Step]
    observables: Sequence[Observable]
    # Text of the target that the guide shows. A predicate may not copy a value from it.
    shown: str = ""
    # From each clause with its steps and checks. It raises UnusableReply where they do not fit together.
    vet_whole: Callable[[Sequence[tuple[Clause, list[Step], list[Check]]]], None] | None = None
    results_take_steps: bool = False  # as where a result can be seen only by one more request
    # What the target calls the thing observed. A name that the words quote is used by observing that thing.
    label: Callable[[Observation], str] = lambda _: ""
