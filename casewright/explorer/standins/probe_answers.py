"""The answers that probes give in one run, kept so that the run can be repeated with a few of them changed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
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

    def varied(self, has_failed: bool, changed: Counter[str]) -> Plan:
        """After a failure, the last answers are the likeliest to blame. `changed` counts changes by topic."""
        plan, asked = Plan(self.random, self.answers), list(self.asked)
        pool = asked[-5:] if has_failed and self.random.random() < 0.7 else asked
        weights = [promise(question, changed) for question in pool]
        plan._to_change = set(self.random.choices(pool, weights, k=self.random.choice([1, 1, 1, 2, 3])))
        changed.update(map(_topic, plan._to_change))
        return plan


@lru_cache(maxsize=10_000)
def _topic(question: str) -> str:
    """The same for each item of a list, and for each call."""
    return re.sub(r"[\[(]\d+[\])]", "", question)


def promise(question: str, changed: Counter[str]) -> float:
    """What the code has asked in so many words is worth more than a blind change of form."""
    return (0.2 if question.endswith(" form") else 1) / (1 + changed[_topic(question)]) ** 2
