"""The answers that probes give in one run, kept so that the run can be repeated with a few of them changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Any


class Plan:
    def __init__(self, random: Random, answers: dict[str, Any] | None = None) -> None:
        self.random, self.answers = random, dict(answers or {})
        self.asked: dict[str, None] = {}  # in order
        self.is_stale = False  # an earlier answer has been corrected, so the run has to start again
        self.has_odd_form = False  # a value was replaced blindly, which only a new branch can justify
        self._to_change: set[str] = set()

    def answer(self, question: str, usual: Any, other: Callable[[], Any], chance: float) -> Any:
        """The usual answer or, with that chance, another."""
        self.asked[question] = None
        if question in self._to_change:
            self._to_change.remove(question)
            self.has_odd_form |= question.endswith(" form")
            stays_unusual = self.answers[question] == usual or self.random.random() < 0.5
            self.answers[question] = other() if stays_unusual else usual
        elif question not in self.answers:
            self.answers[question] = other() if self.random.random() < chance else usual
        return self.answers[question]

    def one_of(self, question: str, options: Sequence[Any], chance: float = 0.25) -> Any:
        return self.answer(question, options[0], lambda: self.random.choice(options[1:] or options), chance)

    def whether(self, question: str, usual: bool, chance: float = 0.25) -> bool:
        return bool(self.one_of(question, [usual, not usual], chance))

    def correct(self, question: str, answer: Any) -> None:
        self.answers[question], self.is_stale = answer, True

    def varied(self, has_failed: bool) -> Plan:
        """After a failure, the last answers are the likeliest to blame."""
        plan, asked = Plan(self.random, self.answers), list(self.asked)
        pool = asked[-4:] if has_failed and self.random.random() < 0.8 else asked
        plan._to_change = set(self.random.sample(pool, min(len(pool), self.random.choice([1, 1, 1, 2, 3]))))
        return plan
