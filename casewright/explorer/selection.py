"""Minimizing the suite: from all cases that the search kept, a small set of plain tests that covers as much."""

from __future__ import annotations

import ast
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .goals import BY_NAME, PLAIN, Candidate, Goals, cover, goal_of, without_the_idle
from .judge import Case, Judge, has_check
from .mutation.tracing import ARC_BASE, lines_of
from .oracle import Oracle
from .origins import VARIED
from .relevance import as_plain_claim, inlined, is_tautology, variants
from .simplifying import (
    Edit,
    fewer_arguments,
    needed_by,
    oddness,
    plainer_kinds,
    plainer_values,
    shorter,
    split_call,
    with_usual_names,
    without_signs,
    without_the_unreached,
    words_in,
)
from .subject import source_of
from .trial import Trial

_MOST_OTHER_INPUTS, _SECONDS_OF_GRACE = 8, 1
_GIBBERISH = 40  # about two strings that are no words


@dataclass
class Selection:
    judge: Judge
    oracle: Oracle
    killable: set[int]
    had: Goals  # what the existing tests achieve
    suspect: list[set[int]]  # the arcs of each suspected bug; no result that passed through one is recorded
    deadline: float

    def candidate(self, case: Case) -> Candidate | None:
        if _repeats_a_key(case) or is_tautology(case.steps[-1]) or not self.judge.may_run(case.steps):
            return None
        trial = self.judge.runner.trial(case.steps)
        test = self.judge.steadied(self.judge.test_of(trial) or [])
        if not test or self.oracle.examine(trial, case) or any(arcs <= trial.arcs for arcs in self.suspect):
            return None
        return Candidate(case.as_run(trial), test, trial.seconds)

    def achieved(self, found: Candidate, skip: Goals) -> Goals:
        test, seconds = found.test, found.seconds
        is_plain = not (found.case.odd or test[-1].endswith(" is None")) and self.cost(found.case) <= PLAIN
        arcs, focus = self.judge.arcs_of(test) or set(), self.judge.runner.subject.lines
        goals = {arc for arc in arcs if arc % ARC_BASE in focus or arc // ARC_BASE in focus}
        goals |= self._by_name(test, goals - self.had) if is_plain else set()
        for index in self.judge.mutants_on(lines_of(arcs)):
            goal = goal_of(index)
            if index in self.killable and goal not in skip and self.judge.kills(test, index, seconds):
                goals.add(goal)
        return goals

    def _by_name(self, test: list[str], arcs: set[int]) -> Goals:
        called = set(re.findall(r"(\w+)\(", "\n".join(test)))
        units = (unit for unit in self.judge.runner.subject.units if unit.node.name in called)
        lines = {line for unit in units for line in unit.lines}
        return {BY_NAME + arc for arc in arcs if arc % ARC_BASE in lines}

    @cached_property
    def _words(self) -> set[str]:
        return words_in(source_of(self.judge.runner.subject.module))

    def cost(self, case: Case) -> float:
        """Values that people or a model chose are not held against a case."""
        return case.cost + (oddness(case.steps, self._words) if case.origin == VARIED else 0)

    def choose(self, cases: list[Case], most: int) -> list[Candidate]:
        """Each goal goes to the plainest case that achieves it."""
        reached, useful = set(self.had), []
        for case in sorted(cases, key=lambda case: (case.odd, self.cost(case))):
            if (found := self.candidate(case)) and (gain := self.achieved(found, skip=reached) - reached):
                found.goals = gain
                reached |= gain
                useful.append(found)
        for found in useful:
            if time.monotonic() < self.deadline and not found.case.odd:
                found.goals |= self.achieved(found, skip=self.had | found.goals) - self.had
        chosen = without_the_idle(cover({found: self.cost(found.case) for found in useful}, most), self.had)
        plainest = [case for case in sorted(cases, key=self.cost) if len(case.steps) == 1 and not case.odd]
        for found in chosen:
            if len(found.case.steps) == 1 and time.monotonic() < self.deadline + _SECONDS_OF_GRACE:
                self._make_options_matter(found, plainest)
        return chosen

    def _option_matters(self, step: str) -> bool:
        """Whether the call's named arguments, if it has any, change what comes of it."""
        function, arguments, named = split_call(step)
        bare = f"{function}({', '.join(arguments)})"
        if not (named and arguments and self.judge.may_run([step]) and self.judge.may_run([bare])):
            return True
        one, other = (self.judge.runner.trial([it]) for it in (step, bare))
        if one.error or other.error or one.variables or one.effects:
            return True
        return one.lines[-1].replace(step, bare) != other.lines[-1]

    def _make_options_matter(self, found: Candidate, plainest: list[Case]) -> None:
        """`slug("hello", separator="_")` shows nothing of the separator, so try the function's other inputs."""
        if self._option_matters(found.case.steps[0]):
            return
        function, arguments, named = split_call(found.case.steps[0])
        calls = (split_call(case.steps[0]) for case in plainest)
        inputs = dict.fromkeys(given[0] for name, given, _ in calls if name == function and given)
        for first in list(inputs)[:_MOST_OTHER_INPUTS]:
            step = f"{function}({', '.join([first, *arguments[1:], *named])})"
            if self._option_matters(step) and (other := self._instead(found, [step])):
                found.case, found.test = other.case, other.test
                return

    def polish(self, chosen: list[Candidate]) -> None:
        """The plainest first: what time they leave goes to those that need more. The list may grow."""
        end, done = self.deadline, 0
        for found in chosen:  # a needless step is the worst fault, and the quickest to mend
            failed: set[object] = set()
            while self._simplified(found, self._cuts(found.case), failed):
                pass
        chosen.sort(key=lambda found: self.cost(found.case))
        while done < len(chosen):
            self.deadline = time.monotonic() + 2 * (end - time.monotonic()) / (len(chosen) - done + 1)
            self._shrink(chosen[done], chosen)
            done += 1
        alike: dict[tuple[str, ...], Candidate] = {}
        for found in chosen:
            alike.setdefault(tuple(found.case.steps), found).goals |= found.goals
        chosen[:] = [found for found in alike.values() if self._is_worth_reading(found)]
        for found in chosen[:]:
            chosen += self._prune(found)
        for found in chosen:
            self._tighten(found)

    def _is_worth_reading(self, found: Candidate) -> bool:
        """Gibberish that shrinking could not mend is too high a price for a single mutant."""
        if found.case.origin != VARIED or oddness(found.case.steps, self._words) <= _GIBBERISH:
            return bool(found.goals)
        return len(found.goals) > 1 or any(0 <= goal < BY_NAME for goal in found.goals)

    def _tighten(self, found: Candidate) -> None:
        plain = list(map(as_plain_claim, found.test))
        for test in (plain if self.judge.runner.trial(found.case.steps).title else inlined(plain), plain):
            if test == found.test or self._holds(test, found):
                found.test = test
                return

    def traits(self, found: Candidate) -> dict[str, Any]:
        """What a name can be made of."""
        steps, runner = found.case.steps, self.judge.runner
        trial = runner.trial(steps)
        earlier = runner.trial(steps[:-1]) if len(steps) > 1 else Trial()
        return {
            "title": trial.title,
            "deeds": trial.deeds,
            "arcs": sorted(trial.arcs),
            "last_arcs": sorted(trial.arcs - earlier.arcs),
            "held_before": [line.partition(" ")[2] for line in earlier.final_checks],
            "last_calls": sum(call.step == len(steps) - 1 for call in trial.calls),
        }

    def _lost(self, test: list[str], goals: Goals, seconds: float) -> Iterator[int]:
        """The goals that the test does not achieve. Branches come first, since they are the cheapest to tell."""
        arcs = self.judge.arcs_of(test) if has_check(test) else None
        if arcs:
            arcs |= self._by_name(test, arcs)
        for goal in sorted(goals, reverse=True):
            if arcs is None or not (
                goal in arcs if goal >= 0 else self.judge.kills(test, goal_of(goal), seconds)
            ):
                yield goal

    def _holds(self, test: list[str], found: Candidate) -> bool:
        return next(self._lost(test, found.goals, found.seconds), None) is None

    def _shrink(self, found: Candidate, chosen: list[Candidate]) -> None:
        """Simplify the case for as long as it still does its share."""
        if time.monotonic() < self.deadline:
            self._split(found, chosen)
        for _ in range(2):  # a change that failed may work after others
            failed: set[object] = set()
            steps = found.case.steps
            while found.goals and self._simplified(found, self._edits(found.case), failed):
                pass
            if found.case.steps == steps:
                return

    def _simplified(self, found: Candidate, edits: Iterator[Edit], failed: set[object]) -> bool:
        for edit in edits if time.monotonic() < self.deadline else ():
            if time.monotonic() > self.deadline:
                break
            if edit.label in failed or edit.steps == found.case.steps:
                continue
            if (other := self._instead(found, edit.steps)) and not self._makes_option_idle(found, other):
                changed = other.case.steps != found.case.steps
                found.case, found.test = other.case, other.test
                if changed:
                    return True
            failed.add(edit.label)
        return False

    def _makes_option_idle(self, found: Candidate, other: Candidate) -> bool:
        before, after = found.case.steps, other.case.steps
        is_one_call = len(before) == len(after) == 1
        return is_one_call and not self._option_matters(after[0]) and self._option_matters(before[0])

    def _cuts(self, case: Case) -> Iterator[Edit]:
        yield from shorter(case.steps)
        if self.judge.may_run(case.steps) and self.judge.runner.trial(case.steps).error:
            yield from without_the_unreached(case.steps)

    def _edits(self, case: Case) -> Iterator[Edit]:
        yield from self._cuts(case)
        yield from with_usual_names(case.steps, self.judge.runner.subject)
        if case.origin == VARIED:
            trial = self.judge.runner.trial(case.steps)
            yield from fewer_arguments(case.steps)
            yield from without_signs(case.steps)
            yield from plainer_kinds(case.steps, set(self.judge.runner.fixtures.names))
            given = (pair for call in trial.calls for pair in call.arguments.items())
            parameters = {value: name for name, value in given if type(value) is str}
            yield from plainer_values(case.steps, parameters, self._words)

    def _instead(self, found: Candidate, steps: list[str]) -> Candidate | None:
        case, trial = found.case, self.judge.runner.trial(steps) if self.judge.may_run(steps) else None
        if not trial or (not case.odd and any(call.ill_typed for call in trial.calls)):
            return None
        test = self.judge.test_of(trial)
        if not test or sum(call.quirks for call in trial.calls) > case.quirks or not self._holds(test, found):
            return None
        other = self.candidate(Case(steps, case.origin, case.odd))
        return other if other and (other.test == test or self._holds(other.test, found)) else None

    def _split(self, found: Candidate, chosen: list[Candidate]) -> None:
        """Give what the earlier steps achieve to tests of their own, so that this one is about its last step."""
        steps = found.case.steps
        if len(steps) < 2 or not self.judge.may_run(steps) or self.judge.runner.trial(steps).title:
            return
        alone = self.candidate(_with_steps(found.case, needed_by(steps, len(steps) - 1)))
        for whole in filter(None, (alone, found)):
            if self._holds(variants(self.judge.runner, whole.case.steps, whole.test)[0](set()), found):
                return
        starts = [needed_by(steps, index) for index in range(len(steps) - 1)]
        starts += [steps[:end] for end in range(2, len(steps))]
        for start in dict.fromkeys(map(tuple, starts)):
            other = found.goals and self.candidate(_with_steps(found.case, list(start)))
            if other and (share := found.goals - set(self._lost(other.test, found.goals, other.seconds))):
                other.goals, found.goals = share, found.goals - share
                chosen.append(other)

    def _prune(self, found: Candidate) -> list[Candidate]:
        """Keep the assertions that are to the point, and of the rest those that kill a mutant.

        One about repr() or str() is another behaviour. It is returned as a test of its own.
        """
        if not self.judge.may_run(found.case.steps):
            return []
        written, spare = variants(self.judge.runner, found.case.steps, found.test)
        kept: set[int] = set()
        views = []
        lost = set(self._lost(written(kept), found.goals, found.seconds)) if spare else set()
        for at in spare:
            if lost and (still := set(self._lost(written(kept | {at}), lost, found.seconds))) != lost:
                if view := self._view(found, found.test[at], lost - still):
                    views.append(view)
                else:
                    kept.add(at)
                lost = still
        # What even the whole test no longer achieves is no reason to keep all of it.
        if lost != set(self._lost(found.test, lost, found.seconds)) or not has_check(written(kept)):
            return []
        found.test = written(kept)
        found.goals = found.goals.difference(*(view.goals for view in views))
        return views

    def _view(self, found: Candidate, check: str, goals: Goals) -> Candidate | None:
        if not (shown := re.match(r"assert ((?:repr|str)\(\w+\)) == ", check)):
            return None
        steps = found.case.steps
        view = Candidate(_with_steps(found.case, [*steps, shown[1]]), [*steps, check], found.seconds, goals)
        return view if self._holds(view.test, view) else None


def _with_steps(case: Case, steps: list[str]) -> Case:
    return Case(steps, case.origin, case.odd)


def _repeats_a_key(case: Case) -> bool:
    nodes = (node for step in case.steps if "{" in step for node in ast.walk(ast.parse(step)))
    return any(
        len({key and ast.dump(key) for key in node.keys}) < len(node.keys)
        for node in nodes
        if isinstance(node, ast.Dict)
    )
