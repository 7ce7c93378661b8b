"""Spending a module's budget: the project's own examples first, then variation, the model, and variation again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from casewright import events
from casewright.chains.unit.baseline import Baseline
from casewright.chains.unit.knowledge import Json, Knowledge
from casewright.chains.unit.model_tests import ModelTest, ModelTestWriter
from casewright.chains.unit.proposals import propose, worth_asking
from casewright.chains.unit.usage import calls_in_project
from casewright.chains.unit.workers import WorkerPool
from casewright.errors import ModelError
from casewright.explorer.mutation.tracing import lines_of
from casewright.explorer.origins import MODEL, PROJECT
from casewright.models.model import Model
from casewright.results import Report, StopReason
from casewright.runner.warm import JobFailed

# Shares of the budget. What is left after the search is for choosing and checking the tests.
_FIRST_SEARCH, _MODEL_ENDS, _SEARCH_ENDS = 0.25, 0.55, 0.76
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
        if self.model.available:
            self._vary(_FIRST_SEARCH)
            try:
                self._consult(baseline)
            except ModelError as error:  # what the search finds without it is still worth having
                self.report = Report.stopped(StopReason.MODEL_ERROR, error)
        self._vary(_SEARCH_ENDS)

    def _until(self, share: float) -> float:
        return self.started + share * self.budget

    def _round(self, seeds: Sequence[Json], count: int, share: float) -> bool:
        """One job on each worker. Returns whether it got further."""
        knowledge, before = self.knowledge, self.knowledge.progress
        seconds = max(min(_ROUND_SECONDS, self._until(share) - time.monotonic()), 0.5)
        self._rounds += 1
        label = f"{self.pool.setting.options.seed} {self._rounds}"
        workers = range(len(self.pool.workers) if count else 1)
        payloads = [
            knowledge.state | {"seeds": seeds, "count": count, "seed": f"{label} {n}"} for n in workers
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

    def _vary(self, share: float) -> None:
        count = min(400 + 15 * len(self.knowledge.statements), 5_000)
        rounds = fruitless = 0
        # The longer it has been fruitful, the longer it is given; with nothing open, one more round looks for bugs.
        while fruitless < (3 + rounds // 2 if self._is_open() else 1):
            if (
                time.monotonic() > self._until(share) and self._rounds > 1
            ):  # however slow the start, one round
                break
            rounds += 1
            fruitless = 0 if self._round([], count, share) else fruitless + 1

    def _is_open(self) -> bool:
        return bool(self.knowledge.missing or self.knowledge.living)

    def _consult(self, baseline: Baseline) -> None:
        knowledge, module, deadline = self.knowledge, self.pool.setting.module, self._until(_MODEL_ENDS)
        writer = ModelTestWriter(
            self.model,
            self.pool.setting,
            knowledge,
            self.pool.workers[0],
            knowledge.arcs | baseline.arcs,
            knowledge.killed | baseline.killed,
            self.model_tests,
        )
        for blocked in knowledge.blocked:
            if set(knowledge.survey["reach"].get(blocked, ())) & knowledge.statements - lines_of(writer.arcs):
                writer.write_for(blocked, deadline)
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
        if asked and not usable:
            self.report.warnings.append(
                f"No reply of {self.model} held Python, so {module.name} was searched without it."
            )
