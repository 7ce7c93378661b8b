"""What the stand-ins for servers and for programs share: a fixture that is given one answer for each use."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..extensions import Extension
from .imports import imported
from .placeholders import Placeholders

if TYPE_CHECKING:
    from ..trial import Trial

UNANSWERED = "a stand-in had no answer left"


class CannedAnswers(Extension, ABC):
    name: str  # of the fixture
    library: str  # the module that a call passes through on its way out
    lacks_answer = False  # in the last trial

    @abstractmethod
    def answer(self, placeholders: Placeholders) -> str:
        """A step that gives one more answer."""

    @abstractmethod
    def asked(self, fixture: Any) -> int: ...

    @abstractmethod
    def is_possible(self, answer: Any) -> bool:
        """Variation changes a status like any other number."""

    @abstractmethod
    def trouble(self, answer: Any) -> str:
        """For a test's name; empty if all went well."""

    @abstractmethod
    def checks(self, fixture: Any) -> Iterable[str]: ...

    def imported(self, statement: str) -> str:
        return imported(self.subject, statement)

    def is_set_up(self, step: str) -> bool:
        return step.startswith(f"{self.name}.answer(")

    def effects(self, trial: Trial, scope: dict[str, Any]) -> Iterable[str]:
        self.lacks_answer = False
        if self.name not in self.fixtures.active or (fixture := scope.get(self.name)) is None:
            return ()
        if self.asked(fixture) > len(fixture.answers):
            trial.unfit, self.lacks_answer = UNANSWERED, True
        elif not all(map(self.is_possible, fixture.answers)):
            trial.unfit = "a stand-in gave an answer that the real thing cannot"
        trial.deeds += filter(None, map(self.trouble, fixture.answers[-1:]))
        return list(self.checks(fixture))
