"""The gate: from all that the search kept, a small set of plain tests that does as much."""

from __future__ import annotations

import ast
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from .judge import Case, Judge, has_check, weakened
from .mutation.tracing import ARC_BASE, lines_of
from .oracle import Oracle
from .origins import VARIED
from .samples import FORMATS, WORDS

# A goal is an arc or, below zero, a mutant.
Goals = set[int]
_PLAIN_WORDS = {"Hello", "café", *" ".join(WORDS).split()}


def goal_of(mutant: int) -> int:
    return -1 - mutant


@dataclass(eq=False)
class Candidate:
    case: Case
    test: list[str]
    seconds: float
    goals: Goals = field(default_factory=set)


@dataclass
class Selection:
    judge: Judge
    oracle: Oracle
    killable: set[int]
    had: Goals  # what the existing tests achieve
    suspect: list[set[int]]  # the arcs of each suspected bug; no result that passed through one is recorded
    deadline: float

    def candidate(self, case: Case) -> Candidate | None:
        if _repeats_a_key(case) or not self.judge.may_run(case.steps):
            return None
        trial = self.judge.runner.trial(case.steps)
        test = self.judge.steadied(self.judge.test_of(trial) or [])
        if not test or self.oracle.examine(trial, case) or any(arcs <= trial.arcs for arcs in self.suspect):
            return None
        return Candidate(case.as_run(trial), test, trial.seconds)

    def achieved(self, test: list[str], seconds: float, skip: Goals) -> Goals:
        arcs, focus = self.judge.arcs_of(test) or set(), self.judge.runner.subject.lines
        goals = {arc for arc in arcs if arc % ARC_BASE in focus or arc // ARC_BASE in focus}
        for index in self.judge.mutants_on(lines_of(arcs)):
            goal = goal_of(index)
            if index in self.killable and goal not in skip and self.judge.kills(test, index, seconds):
                goals.add(goal)
        return goals

    def choose(self, cases: list[Case], most: int) -> list[Candidate]:
        reached, useful = set(self.had), []
        for case in sorted(cases, key=lambda case: (case.odd, case.cost)):
            if (found := self.candidate(case)) and (
                gain := self.achieved(found.test, found.seconds, skip=reached) - reached
            ):
                found.goals = gain
                reached |= gain
                useful.append(found)
        for found in useful:
            if time.monotonic() < self.deadline and not found.case.odd:
                found.goals |= (
                    self.achieved(found.test, found.seconds, skip=self.had | found.goals) - self.had
                )
        return _cover(useful, most)

    def polish(self, chosen: list[Candidate]) -> None:
        """The plainest first: what time they leave goes to those that need more."""
        end = self.deadline
        for done, found in enumerate(sorted(chosen, key=lambda found: found.case.cost)):
            self.deadline = time.monotonic() + 2 * (end - time.monotonic()) / (len(chosen) - done + 1)
            self._shrink(found)
            self._prune(found)

    def _holds(self, test: list[str], found: Candidate) -> bool:
        arcs = self.judge.arcs_of(test) if has_check(test) else None
        return arcs is not None and all(
            goal in arcs if goal >= 0 else self.judge.kills(test, goal_of(goal), found.seconds)
            for goal in sorted(found.goals, reverse=True)
        )

    def _shrink(self, found: Candidate) -> None:
        """Simplify the case for as long as it still does its share."""
        for _ in range(60):
            for steps in _simpler(found.case):
                if time.monotonic() > self.deadline:
                    return
                trial = self.judge.runner.trial(steps) if self.judge.may_run(steps) else None
                test = trial and self.judge.test_of(trial)
                typed = trial and (found.case.odd or not any(call.ill_typed for call in trial.calls))
                usual = trial and sum(call.quirks for call in trial.calls) <= found.case.quirks
                if test and typed and usual and self._holds(test, found):
                    other = self.candidate(Case(steps, found.case.origin, found.case.odd))
                    if other and (other.test == test or self._holds(other.test, found)):
                        found.case, found.test = other.case, other.test
                        break
            else:
                return

    def _prune(self, found: Candidate) -> None:
        """Drop the assertions that kill nothing, but keep the result of the last step and the first facts about it."""
        steps = len(found.case.steps)
        last_is_checked = found.test[steps - 1 : steps] != found.case.steps[-1:] and not found.test[
            min(steps, len(found.test)) - 1
        ].endswith(" is None")
        for index in reversed(range(len(found.test))):
            is_step = index < steps
            keep = (index == steps - 1 and last_is_checked) or (
                not last_is_checked and steps <= index < steps + 2
            )
            if (
                keep
                or not found.test[index].startswith("assert ")
                or (is_step and not found.test[index].endswith(" is None"))
            ):
                continue
            if self._holds(lighter := weakened(found.test, index), found):
                found.test = lighter


def _repeats_a_key(case: Case) -> bool:
    nodes = (node for step in case.steps if "{" in step for node in ast.walk(ast.parse(step)))
    return any(
        len({key and ast.dump(key) for key in node.keys}) < len(node.keys)
        for node in nodes
        if isinstance(node, ast.Dict)
    )


def _cover(candidates: list[Candidate], most: int) -> list[Candidate]:
    """Greedy set cover. Each chosen test ends up with the goals that are its own share."""
    chosen: list[Candidate] = []
    reached: Goals = set()
    while len(chosen) < 2 * most:
        best = max(candidates, key=lambda it: len(it.goals - reached) / it.case.cost, default=None)
        if best is None or best.goals <= reached:
            break
        chosen.append(best)
        reached |= best.goals
    # Drop what the others make needless and then, if there are still too many, what adds least.
    while chosen:
        counts = Counter(goal for found in chosen for goal in found.goals)
        own = {id(found): sum(counts[goal] == 1 for goal in found.goals) for found in chosen}
        least = min(chosen, key=lambda found: (own[id(found)], -found.case.cost))
        if own[id(least)] and len(chosen) <= most:
            break
        chosen.remove(least)
    reached = set()
    for found in sorted(chosen, key=lambda found: found.case.cost):
        found.goals -= reached
        reached |= found.goals
    return chosen


def _simpler(case: Case) -> Iterator[list[str]]:
    steps = case.steps
    if len(steps) > 1:
        for index in reversed(range(len(steps))):
            yield steps[:index] + steps[index + 1 :]
    # What follows the call that raises is never run, and may not even be defined.
    last = getattr(ast.parse(steps[-1]).body[0], "value", None)
    last = last.func if isinstance(last, ast.Call) else last
    if isinstance(last, ast.Attribute) and not isinstance(last.value, ast.Name):
        yield [*steps[:-1], ast.unparse(last.value)]
    for index, step in enumerate(steps if case.origin == VARIED else ()):
        tree = ast.parse(step)
        for node in ast.walk(tree):
            for attribute, value in _reductions(node):
                original = getattr(node, attribute)
                setattr(node, attribute, value)
                changed = ast.unparse(tree)
                setattr(node, attribute, original)
                yield [*steps[:index], changed, *steps[index + 1 :]]


def _splits_word(text: str, *places: int) -> bool:
    return any(re.fullmatch("[A-Za-z]{2}", text[max(at - 1, 0) : at + 1]) for at in places)


def _reductions(node: ast.AST) -> Iterator[tuple[str, object]]:
    for attribute in ("keywords", "elts"):
        items = getattr(node, attribute, [])
        if len(items) > isinstance(node, ast.Set):  # an empty set would be written {*()}
            yield from ((attribute, items[:at] + items[at + 1 :]) for at in range(len(items)))
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(value, str) and value not in (*WORDS, *FORMATS, *_PLAIN_WORDS, "data.txt", "utf-8", "/"):
        yield from (("value", plain) for plain in ("hello", "Hello World", "a"))
        for word in re.finditer(r"[^\W\d_]+|[^\x00-\x7f]", value):
            if word[0] not in _PLAIN_WORDS and not word[0].isascii():
                yield from (
                    ("value", value[: word.start()] + it + value[word.end() :]) for it in ("a", "café")
                )
        for size in dict.fromkeys((len(value) // 2, len(value) // 4, len(value) // 8, 1)):
            # Cutting into a word would leave less, but nothing easier to read.
            cuts = ((at, at + size) for at in range(0, len(value), size or len(value) or 1))
            yield from (
                ("value", value[:at] + value[to:])
                for at, to in cuts
                if size and not _splits_word(value, at, to)
            )
        for word in re.finditer(r"[A-Za-z]+", value):
            if word[0] not in _PLAIN_WORDS:
                yield from (
                    ("value", value[: word.start()] + it + value[word.end() :])
                    for it in ("", "name", "Hello")
                )
    elif isinstance(value, float) and value.is_integer() and abs(value) < 1000:
        yield "value", int(value)
    elif type(value) in (int, float) and isinstance(value, (int, float)) and len(repr(value)) > 3:
        plainer = (type(value)(number) for number in (1, 2, 10, 100, float(f"{value:.1g}")))
        yield from (
            ("value", number)
            for number in plainer
            if len(repr(number).rstrip("0")) < len(repr(value).rstrip("0")) or number < value / 99
        )
