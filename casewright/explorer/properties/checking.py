"""The job: try every property on its inputs, and turn each that breaks into a suspicion with a small test."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

from ..jobs import judged
from ..judge import Case, Judge
from ..mutation.tracing import lines_of
from ..trial import CASE_FILE, Trial
from . import boundaries, containers, functions, guessed_inputs, numbers, objects
from .builtin_containers import last_change
from .claims import BROKEN, DIFFERS, HANGS, HOLDS, Claim, Outcome, Property, Prover
from .corpus import Corpus
from .ranks import RANKS, lowered
from .shrinking import inlined, shrunk, without_unused
from .strategies import hypothesis_test
from .suspect_paths import doubted_paths

Json = dict[str, Any]
_SOURCES = (containers, objects, functions, boundaries, numbers)  # the first makes objects for the second
_GATHERING, _TRYING, _SHRINKING = 0.3, 0.85, 1.2  # the shares of the time at which each ends
# These do not say which inputs are affected, so a mend may change any result.
_DOUBTS_ANY_RESULT = ("round-trip", "serialised", "hash", "equality", "order")
_CLAIMS_A_TURN = 8
_LEAST_EVIDENCE = 3
_MOST_SHRUNK = 3
_PATIENCE_SECONDS = 2.0


@dataclass
class Tally:
    property: Property
    held: list[Claim] = field(default_factory=list)
    broken: list[tuple[Claim, Outcome, str]] = field(default_factory=list)  # with its rank
    ordinary: list[bool] = field(default_factory=list)  # whether each ordinary claim held
    tried: set[Claim] = field(default_factory=set)
    hangs: int = 0

    def is_supported(self) -> bool:
        held, support = sum(self.ordinary), self.property.support
        return not support or (held >= _LEAST_EVIDENCE and held >= support * len(self.ordinary))

    def is_hopeless(self) -> bool:
        """Whether more tries would only cost time."""
        refuted = self.property.support and len(self.ordinary) >= 12 and not any(self.ordinary)
        return bool(refuted) or self.hangs >= 3


def check(job: Json) -> Any:
    """`until` is a time of day, so that a job that is tried again after a crash does not get new time."""
    if time.time() > job["until"]:
        return {"suspicions": [], "hypothesis": []}
    return judged(job, _check)


def _check(job: Json, judge: Judge) -> Json:
    started, cpu_started = time.time(), time.process_time()

    def spent() -> float:
        """The share of the time that is gone. It is CPU time, so that a busy machine finds the same bugs."""
        by_cpu = (time.process_time() - cpu_started) / job["cpu_seconds"]
        return float(max(by_cpu, (time.time() - started) / max(job["until"] - started, job["cpu_seconds"])))

    checker = Checker(Prover(judge.runner, judge.may_run), Random(job["seed"]), spent)
    checker.corpus.gather([Case(**case) for case in job["cases"]], lambda: spent() > _GATHERING)
    for prepare in (guessed_inputs.guess_calls, guessed_inputs.make_objects):
        with suppress(Exception):  # a signature that cannot be read
            prepare(checker.corpus)
    tallies = [Tally(it) for it in checker.properties(job["part"], job["parts"])]
    checker.try_all(tallies)
    supported = [tally for tally in tallies if tally.is_supported()]
    found = [suspicion for tally in supported for suspicion in checker.suspicions(tally)]
    holding = [tally for tally in supported if job["hypothesis"] and not tally.broken]
    tests = (hypothesis_test(tally.property, tally.held, checker.prover) for tally in holding)
    return {"suspicions": found, "hypothesis": [test for test in tests if test]}


class Checker:
    def __init__(self, prover: Prover, random: Random, spent: Callable[[], float]) -> None:
        self.prover, self.subject, self.spent = prover, prover.subject, spent
        self.corpus = Corpus(prover, random)
        self._focus = [unit.name for unit in self.subject.units]
        self._is_whole = len(self._focus) == len(self.subject.patcher.units)

    def properties(self, part: int, parts: int) -> Iterator[Property]:
        """This worker's share of those that may bear on the functions in focus."""
        for source in _SOURCES:
            with suppress(Exception):  # a class that cannot even be looked at
                for found in source.properties(self.corpus):
                    if self.spent() > _TRYING:
                        return
                    # Not by position: another worker may have had time to gather more.
                    is_ours = sum(f"{found.function}{found.promise}".encode()) % parts == part
                    if is_ours and (found.kind == "round-trip" or self.corpus.may_concern(found.function)):
                        yield found

    def try_all(self, tallies: list[Tally]) -> None:
        """In turns, so that every property has had some tries when time runs out."""
        while tallies:
            unfinished = []
            for tally in tallies:
                if self.spent() > _TRYING:
                    return
                self.prover.concerns = tally.property.function
                with suppress(Exception):  # StopIteration, or an input that made no sense
                    for _ in range(_CLAIMS_A_TURN):
                        self._try(tally, next(tally.property.claims))
                    unfinished += [] if tally.is_hopeless() else [tally]
            tallies = unfinished

    def _try(self, tally: Tally, claim: Claim) -> None:
        if claim in tally.tried or tally.is_hopeless():
            return
        tally.tried.add(claim)
        outcome = self.prover.check(claim)
        tally.hangs += outcome.way == HANGS
        if outcome.verdict == HOLDS:
            tally.held.append(claim)
        elif outcome.verdict == BROKEN and (rank := _rank(tally.property, claim, outcome)):
            tally.broken.append((claim, outcome, rank))
        if claim.ordinary and outcome.verdict in (HOLDS, BROKEN):
            tally.ordinary.append(outcome.verdict == HOLDS)

    def suspicions(self, tally: Tally) -> Iterator[Json]:
        """One for each way in which the property broke, from its most telling counter-example."""
        self.prover.concerns = tally.property.function
        ways: dict[str, tuple[Claim, Outcome, str]] = {}
        for broken in sorted(
            tally.broken, key=lambda it: (RANKS.index(it[2]), len(it[0].given), len("".join(it[0].given)))
        ):
            cause = last_change(broken[0].given) if tally.property.kind == "consistency" else ""
            ways.setdefault(broken[1].way + cause, broken)
        for claim, outcome, rank in list(ways.values())[:_MOST_SHRUNK]:
            with suppress(Exception):
                if found := self._suspicion(tally, claim, outcome, rank):
                    yield found

    def _suspicion(self, tally: Tally, claim: Claim, outcome: Outcome, rank: str) -> Json | None:
        promised, way = tally.property, outcome.way

        def still_fails(smaller: Claim) -> bool:
            if self.spent() > _SHRINKING:
                return False
            again = self.prover.check(smaller)
            return again.verdict == BROKEN and again.way == way and _rank(promised, smaller, again) == rank

        if way != HANGS:
            claim = shrunk(claim, still_fails)
        lines = inlined(without_unused(claim.lines))
        # On a busy machine anything can be slow once, and what is random proves nothing.
        runs = [
            self.prover.run(lines, seconds=_PATIENCE_SECONDS, seed=seed)
            for seed in range(1 if way == HANGS else 3)
        ]
        if any(run.way != way for run in runs):
            return None
        *before, failing = lines[: runs[0].at + 1]
        lines = [*(line for line in before if not line.startswith("if ")), failing]  # checks that passed
        trial = self.prover.runner.trial(lines)
        function, kind = promised.function, promised.kind
        if promised.owner and (method := last_change(claim.given)):
            function, kind = self.corpus.home_of(promised.owner, method), "consistency"
        function = self._in_focus(function, trial)
        if not function or trial.stopped not in ("", "time"):
            return None
        paths = self._paths(tally, trial, way)
        kind, actual = "hang" if way == HANGS else kind, runs[0].actual
        if promised.kind == "boundary":
            actual = "it never stops yielding" if way == DIFFERS else actual
            if not isinstance(outcome.error, ValueError):  # to refuse the input would mend it too
                lines = [
                    "import contextlib",
                    *lines[:-1],
                    f"with contextlib.suppress(ValueError):\n    {lines[-1]}",
                ]
        found = {
            "function": function,
            "kind": kind,
            "rank": rank,
            "expected": promised.promise,
            "actual": actual,
        }
        topic = type(outcome.error).__name__ if kind == "boundary" else ""
        return found | {"test": lines, "cost": len("".join(lines)), "paths": paths, "topic": topic}

    def _paths(self, tally: Tally, trial: Trial, way: str) -> list[list[int]]:
        sound = {arc for held in tally.held[:20] for arc in self.prover.runner.trial(held.lines).arcs}
        if tally.property.kind in _DOUBTS_ANY_RESULT and way != HANGS:
            words = re.findall(r"\w+", tally.property.promise)
            called = [call.operation.function for call in trial.calls]
            pair = [it.__qualname__ for it in called if it.__name__ in words]
            return doubted_paths(self.subject, [tally.property.function, *pair], trial.arcs, sound)
        return [sorted(trial.arcs - sound)] if tally.held and trial.arcs - sound else []

    def _in_focus(self, function: str, trial: Trial) -> str:
        """The function to report, or nothing if the failure does not involve one in focus."""
        if self._is_whole or function in self._focus:
            return function
        owner = function.partition(".")[0]
        members = [unit.name for unit in self.subject.patcher.units if unit.name.startswith(f"{owner}.")]
        if members and set(members) <= set(self._focus):
            return function
        ran = lines_of(trial.arcs)
        return next((unit.name for unit in self.subject.units if not ran.isdisjoint(unit.lines)), "")


def _rank(promised: Property, claim: Claim, outcome: Outcome) -> str | None:
    if outcome.way == HANGS and promised.kind not in ("boundary", "container", "consistency"):
        return None  # a varied number may simply be too large
    if isinstance(outcome.error, (MemoryError, ModuleNotFoundError)):
        return None  # the environment lacks something, such as an optional package
    if isinstance(outcome.error, NameError) and CASE_FILE in outcome.way:
        return None  # shrinking took a line that is needed
    rank = promised.weigh(claim, outcome) if promised.weigh else promised.rank
    return rank if claim.trusted or not rank else lowered(rank)
