"""The search: keep each case that reaches something new or kills a mutant, and vary the ones that were kept."""

from __future__ import annotations

import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from .arguments import Arguments
from .comparisons import Comparisons
from .constants import Reader
from .frameworks.invocation_search import InvocationSearch
from .judge import Case, Judge
from .mutation.patching import swapped
from .mutation.tracing import lines_of
from .obstacles import Obstacles
from .oracle import Oracle
from .origins import PROJECT, VARIED
from .standins.searching import StandIns
from .trial import Trial
from .variation import Variation

_MUTANTS_PER_CASE = 10
_LEAST_SECONDS = 3
_SLOW_SECONDS = 0.1
_FEWEST_OPENINGS = 150
_FEWEST_INVOCATIONS = 20  # in a job, however long it took to start
_SHARE_OF_ENTRY_POINTS = 0.8  # of the time, where there are plain calls to try as well
_NO_TEST, _ODD, _QUIRKY, _PLAIN = range(4)  # how sound a case is
_MAKES_FILE = "(tmp_path / 'data.txt').write_text('hello', encoding='utf-8')"


@dataclass
class Entry:
    case: Case
    trial: Trial
    compared: list[tuple[int, Any, Any]]
    lines: set[int]


@dataclass
class Search:
    judge: Judge
    random: Random
    killed: set[int]
    entries: list[Entry] = field(default_factory=list)
    found: list[Case] = field(default_factory=list)  # by this search, as opposed to an earlier one
    covered: set[int] = field(default_factory=set)  # arcs, by cases that can be tests
    blocked: dict[str, str] = field(default_factory=dict)  # functions that touch the outside world, and how
    memory: dict[str, Any] = field(default_factory=dict)  # of the invocations

    def __post_init__(self) -> None:
        self.runner, self.subject = self.judge.runner, self.judge.runner.subject
        self.reader = Reader(self.subject)
        self.arguments = Arguments(self.runner.operations, self.reader, self.random)
        self.variation, self.comparisons = Variation(self.arguments), Comparisons(self.subject)
        self.standins = StandIns(self.runner, self.variation)
        self.oracle = Oracle(self.runner, self.reader)
        self._features: set[Any] = set()
        self._tried: set[tuple[str, ...]] = set()
        self._attempts: Counter[int] = Counter()
        self._by_line: dict[int, list[Entry]] = {}
        self._aims: list[int] = []
        self._waiting: list[tuple[Case, Trial | None]] = []  # invocations that have met no mutant yet
        self.invocations = InvocationSearch(self.judge, self.random, self.memory, self.covered, self.killed)
        self.obstacles = Obstacles(self.subject)

    def run(self, known: list[Case], seeds: list[Case], count: int, deadline: float) -> None:
        invoked = [it for it in known if self.runner.entry_point_of(it.steps[-1])]  # these need not run again
        self._waiting += [(it, None) for it in self.random.sample(invoked, len(invoked))]
        known = [it for it in known if it not in invoked]
        with swapped(self.comparisons.swap):
            openings = [Case(steps, VARIED) for steps in self.variation.openings() if count]
            openings += [
                Case(it, PROJECT)
                for extension in self.runner.extensions
                if count
                for it in extension.openings()
            ]
            for index, case in enumerate([*known, *seeds, *openings]):
                if index >= len(known) + len(seeds) + _FEWEST_OPENINGS and time.monotonic() > deadline:
                    break
                with suppress(Exception):  # one broken object must not end the search
                    self.consider(case, known=index < len(known))
            has_calls = self.runner.operations.roots or any(it.trial.variables for it in self.entries)
            if count:
                self._invoke_entry_points(
                    deadline - (1 - _SHARE_OF_ENTRY_POINTS) * (deadline - time.monotonic())
                    if has_calls
                    else deadline
                )
            # Where the start of the job has used up its time, a first search would find nothing at all.
            deadline = deadline if self.covered else max(deadline, time.monotonic() + _LEAST_SECONDS)
            for number in range(count if has_calls else 0):
                if time.monotonic() > deadline:
                    break
                if number % 100 == 0:
                    self._aim()
                with suppress(Exception):  # a change that made no sense, or an object that is broken
                    self.consider(self._next())

    def _invoke_entry_points(self, deadline: float) -> None:
        """An invocation is slow, so mutants wait for as long as new lines are to be hoped for."""
        for number, steps in enumerate(self.invocations.cases()):
            with suppress(Exception):
                self.consider(Case(steps, PROJECT))
            if time.monotonic() > deadline and number >= _FEWEST_INVOCATIONS:
                return
            if not self.invocations.hopes_for_lines:
                self._kill_mutants_by_invoking(deadline)
        self._kill_mutants_by_invoking(deadline)

    def _kill_mutants_by_invoking(self, deadline: float) -> None:
        """A mutant that has outlived a few invocations is seldom tried again."""
        while self._waiting and time.monotonic() < deadline and len(self.killed) < len(self.judge.mutants):
            case, earlier = self._waiting.pop(0)
            trial = earlier or self.runner.trial(case.steps)
            living = [it for it in self.judge.mutants_on(lines_of(trial.arcs)) if it not in self.killed]
            due = [it for it in living if self.random.random() * self._attempts[it] < 0.5]
            is_spare = earlier and case not in self.found
            due = self.random.sample(due, min(len(due), 3)) if is_spare else due
            if (test := self.judge.test_of(trial)) and (kills := self._kills(test, due, trial.seconds)):
                self.killed |= kills
                if is_spare:
                    self.found.append(case)

    def _aim(self) -> None:
        """Aim at living mutants, and at the last line reached before code that has not run."""
        reached, missing = set(self._by_line), self.judge.statements - lines_of(self.covered)
        living = {
            line
            for index, mutant in self.judge.mutants.items()
            if index not in self.killed
            for line in mutant.lines
        }
        before = {next((line - back for back in range(8) if line - back in reached), 0) for line in missing}
        self._aims = sorted(living & reached) + sorted(before - {0}) * 2
        self.variation.aim_at(living | missing)

    def _next(self) -> Case:
        if steps := self.standins.next():
            return Case(steps, VARIED)
        if not self.entries or self.random.random() < 0.15:
            return Case(self.variation.fresh(), VARIED)
        pool = (
            self._by_line[self.random.choice(self._aims)]
            if self._aims and self.random.random() < 0.7
            else self.entries
        )
        # Of two, the plainer is varied, which keeps cases from growing without end.
        parent = min(
            self.random.choices(pool, k=self.random.choice([1, 2])), key=lambda entry: entry.case.cost
        )
        steps = self.variation.vary(parent.trial, parent.compared, self.random.choice(self.entries).trial)
        return Case(steps, VARIED, parent.case.odd or self.variation.is_odd)

    def consider(self, case: Case, known: bool = False) -> None:
        if not self.judge.may_run(case.steps):
            return
        case.steps = self.standins.filled(self.runner.completed(case.steps))
        if (key := tuple(case.steps)) in self._tried or not self.judge.may_run(case.steps):
            return
        self._tried.add(key)
        compared: list[tuple[int, Any, Any]] = []
        self.comparisons.log = compared
        trial = self.runner.trial(case.steps)
        features: set[Any] = self.comparisons.features()
        self.comparisons.log = [(0, None, None)] * 300  # full, so that judging logs nothing
        case = case.as_run(trial)
        self.standins.learn(trial)
        remedies = [] if known else self.standins.remedies(trial)
        suspect = not trial.entry_point and self.oracle.examine(trial, case)
        is_old = known or (trial.arcs <= self.covered and not trial.entry_point)
        if not (is_old or remedies or self.judge.test_of(trial)):
            self.obstacles.note(trial, is_odd=case.odd or bool(case.quirks))
        for steps in remedies:
            self._retry(case, steps)
        if not known:
            for extension in self.runner.extensions:
                for steps in extension.retries(trial):
                    self._retry(case, steps)
        if trial.stopped:
            self._after_stop(case, trial, known=known, has_remedy=bool(remedies))
        elif trial.entry_point:
            self._judge_invocation(case, trial, features | trial.arcs, compared)
        else:
            test = None if suspect else self.judge.test_of(trial)
            self._judge_calls(Entry(case, trial, compared, lines_of(trial.arcs)), test, features, known=known)

    def _retry(self, case: Case, steps: list[str]) -> None:
        self.consider(Case(steps, case.origin, case.odd))

    def _after_stop(self, case: Case, trial: Trial, *, known: bool, has_remedy: bool) -> None:
        if trial.calls and trial.stopped != "time" and not has_remedy:
            self.blocked[trial.calls[-1].operation.function.__qualname__] = trial.stopped
        if not known and (steps := _in_temporary_folder(trial)) != trial.steps:
            self._retry(case, steps)
            self._retry(case, [_MAKES_FILE, *steps])

    def _judge_calls(self, entry: Entry, test: list[str] | None, features: set[Any], *, known: bool) -> None:
        """Keep the case if it shows something new, kills a mutant or was not made by chance."""
        case, trial = entry.case, entry.trial
        features |= trial.arcs | {("made", type(value)) for value in trial.variables.values()}
        # A feature counts again when a sounder case reaches it.
        soundness = _soundness(case) if test else _NO_TEST
        new = {(feature, grade) for feature in features for grade in range(soundness + 1)} - self._features
        is_quick_or_new = new or trial.seconds < _SLOW_SECONDS
        is_telling = not case.odd or trial.error or not trial.arcs <= self.covered
        kills: set[int] = set()
        if test and not known and is_quick_or_new and is_telling:
            kills = self._kill_mutants(test, entry.lines, trial.seconds, everything=bool(new))
        natural = case.origin < VARIED and not case.odd and bool(test or not trial.error)
        if not (new or kills or known or natural or (test and case.origin < VARIED)):
            return
        self._features |= new
        self.killed |= kills
        if test:
            self.covered |= trial.arcs
        self._keep(entry, sound=natural or soundness == _PLAIN)
        if not known:
            self.found.append(case)

    def _judge_invocation(self, case: Case, trial: Trial, features: set[Any], compared: list[Any]) -> None:
        is_test = bool(self.judge.test_of(trial))
        case.quirks = self.invocations.changed_fields
        # A feature counts again when a plainer invocation shows it.
        grades = range(1 + is_test + (is_test and not case.quirks))
        is_new = self.invocations.is_new((it, grade) for it in features for grade in grades)
        self.invocations.note(trial, compared, is_kept=is_new)
        if is_test and is_new:
            self.covered |= trial.arcs
            self.found.append(case)
        if is_test:
            self._waiting.insert(0 if is_new else len(self._waiting), (case, trial))

    def _kill_mutants(self, test: list[str], lines: set[int], seconds: float, everything: bool) -> set[int]:
        living = [index for index in self.judge.mutants_on(lines) if index not in self.killed]
        if not everything:  # a mutant that has outlived many cases may be one that none can kill
            living = [
                index for index in living if self.random.random() * (1 + self._attempts[index] / 30) < 1
            ]
            living = self.random.sample(living, min(len(living), _MUTANTS_PER_CASE))
        return self._kills(test, living, seconds)

    def _kills(self, test: list[str], living: list[int], seconds: float) -> set[int]:
        self._attempts.update(living)
        killers = [index for index in living if self.judge.kills(test, index, seconds)]
        if killers and (steady := self.judge.steadied(test)) != test:
            killers = [index for index in killers if steady and self.judge.kills(steady, index, seconds)]
        return set(killers)

    def _keep(self, entry: Entry, sound: bool) -> None:
        self.entries.append(entry)
        for line in entry.lines & self.subject.lines:
            self._by_line.setdefault(line, []).append(entry)
        if sound and not entry.trial.error:
            self.arguments.learn(entry.trial, natural=entry.case.origin < VARIED)


def _soundness(case: Case) -> int:
    if case.odd:
        return _ODD
    return _QUIRKY if case.quirks else _PLAIN


def _in_temporary_folder(trial: Trial) -> list[str]:
    """The steps, with a temporary file for each argument that named one of the user's."""
    steps = trial.steps
    for name in {Path(path).name for path in trial.consulted[:10]}:
        argument = rf"(?<!tmp_path / )(?<!\w){re.escape(repr(name))}"
        steps = [re.sub(argument, "str(tmp_path / 'data.txt')", step) for step in steps]
    return steps
