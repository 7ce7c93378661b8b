"""The arcs and mutants that each candidate test covers, and the choice of few candidates that cover them all."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from .judge import Case
from .mutation.tracing import ARC_BASE, lines_of
from .relevance import only_expects_none

# A goal is an arc or, below zero, a mutant. With BY_NAME added, an arc must be taken by a test that names
# its function: otherwise `pluralize` would have no test, once `tableize` had run all of it.
Goals = set[int]
BY_NAME = ARC_BASE**2
PLAIN, _ABOUT_AS_PLAIN = 65, 1.2  # a cost, and a ratio of costs


def goal_of(mutant: int) -> int:
    return -1 - mutant


@dataclass(eq=False)
class Candidate:
    case: Case
    test: list[str]
    seconds: float
    goals: Goals = field(default_factory=set)


def cover(costs: dict[Candidate, float], most: int) -> list[Candidate]:
    """Those that are needed. Each ends up with the goals that no plainer one achieves."""
    chosen = sorted(costs, key=costs.__getitem__)
    # A test gives way only to others that are about as plain: an odd one must not stand for a natural one.
    for found in reversed(chosen[:]):
        limit = max(_ABOUT_AS_PLAIN * costs[found], PLAIN)
        others = (it.goals for it in chosen if it is not found and costs[it] <= limit)
        if not found.goals.difference(*others):
            chosen.remove(found)
    while len(chosen) > most:
        counts = Counter(goal for found in chosen for goal in found.goals)
        chosen.remove(min(chosen, key=lambda it: (sum(counts[goal] == 1 for goal in it.goals), -costs[it])))
    reached: Goals = set()
    for found in chosen:
        found.goals -= reached
        reached |= found.goals
    return [found for found in chosen if found.goals]


def without_the_idle(chosen: list[Candidate], had: Goals) -> list[Candidate]:
    """A test that checks nothing but None must at least kill a mutant, or run a line that no other does."""
    kept = []
    for found in chosen:
        others = had.union(*(it.goals for it in chosen if it is not found))
        own, elsewhere = ({goal for goal in it if 0 <= goal < BY_NAME} for it in (found.goals, others))
        if not only_expects_none(found.test) or min(found.goals) < 0 or lines_of(own) - lines_of(elsewhere):
            kept.append(found)
    return kept
