"""Spending a module's budget: the project's own examples first, then variation, the model, and variation again."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from casewright import events
from casewright.chains.unit.available_names import with_fixtures
from casewright.chains.unit.baseline import Baseline
from casewright.chains.unit.knowledge import Json, Knowledge
from casewright.chains.unit.model_gate import Gate
from casewright.chains.unit.model_loop import ModelLoop
from casewright.chains.unit.model_tests import ModelTest
from casewright.chains.unit.small_model_questions import ask_for_test, propose, worth_asking
from casewright.chains.unit.tables import fixtures_of
from casewright.chains.unit.usage import calls_in_project
from casewright.chains.unit.workers import WorkerPool
from casewright.errors import ModelError
from casewright.explorer.mutation.tracing import lines_of
from casewright.explorer.origins import MODEL, PROJECT
from casewright.models.model import Model
from casewright.naming import function
from casewright.results import Report, StopReason
from casewright.runner.warm import JobFailed

# Shares of the budget. What is left after the search is for choosing and checking the tests.
_FIRST_SEARCH, _MODEL_ENDS, _SEARCH_ENDS = 0.25, 0.55, 0.7
_AFTER_A_REPLY = 0.08
_ROUND_SECONDS = 8
_FRUITLESS_CALLS = 4


@dataclass
class Exploration:
    pool: WorkerPool
    knowledge: Knowledge
    model: Model
    started: float
    budget: float
    model_tests: list[ModelTest] = field(default_factory=list)
    report: Report = field(default_factory=Report)
    _rounds: int = 0

    def run(self, baseline: Baseline) -> None:
        setting = self.pool.setting
        found = calls_in_project(setting.module, setting.workspace)
        seeds = [*self.knowledge.survey["cases"], *({"steps": steps, "origin": PROJECT} for steps in found)]
        self._round(seeds, 0, _SEARCH_ENDS)
        if not self.model.available:
            self._vary(_SEARCH_ENDS)
            return
        gate = Gate(self.pool, self.knowledge, baseline, self.model_tests)
        try:
            (self._ask_small_model if self.model.is_small else self._ask_large_model)(gate)
        except ModelError as error:  # what the search finds without it is still worth having
            self.report = Report.stopped(StopReason.MODEL_ERROR, error)
            self._vary(_SEARCH_ENDS)

    def settled(self, baseline: Baseline) -> Baseline:
        """Keep the model's steady tests. Returns what the search's own tests then need not do."""
        gate = Gate(self.pool, self.knowledge, baseline, self.model_tests)
        gate.keep_the_steady()
        return replace(baseline, arcs=gate.arcs, killed=gate.killed)

    def _until(self, share: float) -> float:
        return self.started + share * self.budget

    def _round(self, seeds: Sequence[Json], count: int, share: float) -> bool:
        """One job on each worker. Returns whether it got further."""
        knowledge, before = self.knowledge, self.knowledge.progress
        longest = max(_ROUND_SECONDS, self.pool.slack)  # each round imports the project anew
        seconds = max(min(longest, self._until(share) - time.monotonic()), 0.5)
        self._rounds += 1
        label = f"{self.pool.setting.options.seed} {self._rounds}"
        workers = range(len(self.pool.workers) if count else 1)
        payloads = [
            knowledge.state
            | {"seeds": seeds, "count": count, "seed": f"{label} {n}", "share": (n, len(workers))}
            for n in workers
        ]
        for result in self.pool.each("search", payloads, seconds):
            if isinstance(result, JobFailed):
                self.report.warnings.append(
                    f"Part of the search of {self.pool.setting.module.name} was lost: {str(result).strip().splitlines()[-1]}"
                )
            else:
                knowledge.absorb(result)
        events.emit(events.Progress("Mutants killed", len(knowledge.killed), len(knowledge.mutants)))
        return knowledge.progress > before

    @property
    def _count(self) -> int:
        return min(400 + 15 * len(self.knowledge.statements), 5_000)

    def _vary(self, share: float) -> None:
        rounds = fruitless = 0
        # The longer it has been fruitful, the longer it is given; with nothing open, one more round looks for bugs.
        while fruitless < (3 + rounds // 2 if self._is_open() else 1):
            if (
                time.monotonic() > self._until(share) and self._rounds > 1
            ):  # however slow the start, one round
                break
            rounds += 1
            fruitless = 0 if self._round([], self._count, share) else fruitless + 1

    def _is_open(self) -> bool:
        return bool(self.knowledge.missing or self.knowledge.living)

    def _ask_large_model(self, gate: Gate) -> None:
        """The search goes on while the model thinks, and so loses none of its time."""
        needed = self._is_open()  # after the project's own examples
        self._round([], 1, _SEARCH_ENDS)
        loop = ModelLoop(self.model, gate, self.budget, self._example())
        asked = needed and loop.ask()
        self._vary(_SEARCH_ENDS)
        while asked:
            if calls := loop.receive():
                self._build_on(calls)
            asked = loop.ask()
        self.knowledge.refused = [(test.name, test.problem) for test in loop.failed]
        self.report.warnings += loop.warnings
        if loop.failed and not gate.kept:
            name, test = self.pool.setting.module.name, loop.failed[0]
            problem = " ".join(test.problem.split())
            self.report.warnings.append(
                f"None of the model's tests of {name} was kept. {test.name} {problem}"
            )
        if loop.complaint and not loop.written:
            self._say_that_no_reply_was_usable(loop.complaint)

    def _example(self) -> str:
        """A passing test, from cases that every run finds, so that the same module makes the same prompt."""
        sound = [case for case in self.knowledge.cases.values() if not (case["odd"] or case["quirks"])]
        sound.sort(key=lambda case: (case["origin"], -len(case["steps"]), case["steps"]))
        nothing: Json = {"killed": [], "had_arcs": [], "had_killed": [], "suspect": [], "facts": []}
        with suppress(JobFailed):
            for found in (
                self.pool.one("select", nothing | {"cases": sound[:8], "most": 1}, 2) if sound else ()
            ):
                lines = found["test"][: len(found["case"]["steps"]) + 3]
                test = function("test_example", fixtures_of(lines, clock=False), lines)
                return with_fixtures(test, self.knowledge.survey["fixtures"])
        return ""

    def _build_on(self, calls: list[list[str]]) -> None:
        """A short search from the model's inputs, whatever is left of the budget."""
        seeds = [{"steps": steps, "origin": MODEL} for steps in calls]
        share = (time.monotonic() - self.started) / self.budget + _AFTER_A_REPLY
        self._round(seeds, self._count if self._is_open() else 0, share)

    def _ask_small_model(self, gate: Gate) -> None:
        self._vary(_FIRST_SEARCH)
        knowledge, module, deadline = self.knowledge, self.pool.setting.module, self._until(_MODEL_ENDS)
        paused = time.monotonic()
        for blocked in knowledge.blocked:
            reached = lines_of(gate.arcs | knowledge.arcs)
            if set(knowledge.survey["reach"].get(blocked, ())) & knowledge.statements - reached:
                ask_for_test(self.model, blocked, gate, deadline)
        asked: list[str] = []
        fruitless = usable = 0
        while (
            (time.monotonic() < deadline or not asked)  # however short the budget, a broken model shows
            and fruitless < _FRUITLESS_CALLS
            and (name := worth_asking(knowledge, asked))
        ):
            asked.append(name)
            seeds = [
                {"steps": steps, "origin": MODEL}
                for steps in propose(self.model, module, name, knowledge, again=asked.count(name) > 1)
            ]
            fruitless = 0 if seeds and self._round(seeds, 0, _SEARCH_ENDS) else fruitless + 1
            usable += bool(seeds)
        self.started += time.monotonic() - paused  # the search gets that time back
        if asked and not usable:
            self._say_that_no_reply_was_usable("")
        self._vary(_SEARCH_ENDS)

    def _say_that_no_reply_was_usable(self, cause: str) -> None:
        name = self.pool.setting.module.name
        self.report.warnings.append(
            f"No reply of {self.model} held Python that could be used, so {name} was searched without it. {cause}".strip()
        )
