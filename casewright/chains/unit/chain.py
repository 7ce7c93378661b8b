"""From a module to its test file: measure what exists, explore, choose, prove, write."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from casewright import events
from casewright.chains.unit.assembly import TestFile
from casewright.chains.unit.baseline import Baseline, is_up_to_date, regression, sealed
from casewright.chains.unit.bug_search import BugSearch
from casewright.chains.unit.exploration import Exploration
from casewright.chains.unit.import_effects import import_danger, import_warnings
from casewright.chains.unit.import_remedies import remedy
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Json, Knowledge
from casewright.chains.unit.obstacles import cause_of, import_remedy
from casewright.chains.unit.proving import drop_failures, steady
from casewright.chains.unit.scoring import account
from casewright.chains.unit.secrets import drop_secrets
from casewright.chains.unit.tables import Recorded
from casewright.chains.unit.usage import existing_tests
from casewright.chains.unit.workers import WorkerPool, cores
from casewright.code import Code
from casewright.explorer.mutation.tracing import ARC_BASE
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.redaction import Redactor
from casewright.results import Report, StopReason
from casewright.runner.project import require_module
from casewright.runner.warm import JobFailed
from casewright.sources.python import Module

DEFAULT_BUDGET_SECONDS = 60
CASES_PER_FUNCTION = 10
_MOST_REMEDIES, _LONGEST_CAUSE = 12, 400
_BASELINE_SHARE, _SELECTION_SHARE, _POLISH_SHARE = 0.4, 0.08, 0.3


def unit_tests(
    module: Module, filename: str, workspace: Path, model: Model, options: GenerateOptions
) -> Code:
    """The code is empty if there is nothing to add. Its report says why."""
    events.emit(events.Step(f"Exploring {module.name}"))
    setting = ImportSetUp.of(module, workspace, options, (workspace / filename).parent)
    try:
        if module.problem:
            raise JobFailed(module.problem)
        with events.metered() as usage:
            source, report = _generate(setting, workspace / filename, model)
        report.usage = usage
    except JobFailed as failure:
        require_module(setting.python)
        cause = Redactor(env=options.env).hide(cause_of(str(failure)))[:_LONGEST_CAUSE]
        message = f"{module.name} could not be imported or run: {cause}"
        if advice := import_remedy(cause):
            message = f"{message.rstrip('.')}. {advice}"
        source, report = "", Report.stopped(StopReason.CRASHED, message)
    return Code.generated(source, filename, offline=True, report=report)


def _generate(setting: ImportSetUp, path: Path, model: Model) -> tuple[str, Report]:
    budget = setting.options.budget or DEFAULT_BUDGET_SECONDS
    # A file that is about to be replaced does not count as existing.
    files = [file for file in existing_tests(setting.module, setting.workspace, path.parent) if file != path]
    banned: list[str] = []
    with WorkerPool(setting, [0] * cores(), banned) as pool:
        if setting.options.diff is not None and (broken := regression(setting, path.parent, pool.workers[0])):
            return "", broken
        started = time.monotonic()
        knowledge = Knowledge(surveyed(pool), pool.workers[0].effects())
        setting = pool.setting
        if danger := import_danger(knowledge.import_effects, knowledge.survey["import_can_remove"], setting):
            return "", Report(outcome="error", message=danger)
        pool.slack = 5 + 3 * (time.monotonic() - started)
        seconds = max(10, _BASELINE_SHARE * budget)
        baseline = Baseline.measured(files, setting, pool.workers[0], list(knowledge.mutants), seconds)
        # Slow existing tests must not leave the search without time.
        started = max(started, time.monotonic() - _BASELINE_SHARE * budget) if files else started
        exploration = Exploration(pool, knowledge, model, started, budget)
        bug_search = BugSearch(pool, knowledge, model, started, budget)
        try:
            if not any(is_up_to_date(file, setting, str(model)) for file in files):
                bug_search.begin()
                exploration.run(baseline)
                bug_search.finish(
                    exploration.model_tests,
                    model_works=exploration.report.stop_reason is StopReason.COMPLETED,
                )
        except KeyboardInterrupt:
            events.emit(
                events.Notice("Stopping, and keeping what was found. Press Ctrl-C again to leave at once.")
            )
            exploration.report = Report.stopped(
                StopReason.INTERRUPTED, "Interrupted. Any test that had been proven is kept."
            )
    with WorkerPool(setting, [0] * cores(), banned) as pool:
        file = TestFile(
            setting,
            knowledge.survey,
            path,
            _choose(pool, knowledge, exploration.settled(baseline), budget, bug_search.suspect_arcs()),
            exploration.model_tests,
        )
        bug_search.add_to(file, baseline)
        drop_secrets(file, knowledge.files_read)
        file.recorded = steady(file.recorded, pool)
        trial = drop_failures(file) if len(file) else Report()
        source = file.source() if len(file) else ""
        if source and exploration.report.stop_reason is StopReason.COMPLETED:  # else there is more to find
            source = sealed(source, setting, str(model))
        scores = account(
            file, source, knowledge, baseline, pool, has_model=model.available and not model.is_small
        )
    warnings = import_warnings(knowledge.import_effects, setting) if source else []
    return source, Report.merge(
        [exploration.report, scores, trial, bug_search.report_on(file, baseline), Report(warnings=warnings)]
    )


def surveyed(pool: WorkerPool) -> Any:
    """Where the import lacks something that a test file can supply, the pool's setting gets it."""
    for _ in range(_MOST_REMEDIES):
        try:
            return pool.one("survey", {})
        except JobFailed as failure:
            if not (prelude := remedy(str(failure), pool.setting.module, pool.setting.prelude)):
                raise
            pool.setting = replace(pool.setting, prelude=prelude)
    return pool.one("survey", {})


def _choose(
    pool: WorkerPool, knowledge: Knowledge, baseline: Baseline, budget: float, suspect: list[list[int]]
) -> list[Recorded]:
    functions = knowledge.survey["functions"]
    payload = knowledge.state | {
        "had_arcs": sorted(baseline.arcs),
        "had_killed": sorted(baseline.killed),
        "suspect": suspect,
        "most": CASES_PER_FUNCTION * max(len(functions), knowledge.survey["entry_points"]),
    }
    share = _SELECTION_SHARE * (3 if knowledge.survey["entry_points"] else 1)  # a request is slow to try
    seconds, workers = max(2, share * budget), len(pool.workers)
    chosen = pool.one("select", payload, seconds) if knowledge.cases else []
    shares: list[Json] = [
        payload | {"cases": [], "chosen": chosen[n::workers]} for n in range(min(workers, len(chosen)))
    ]
    tests = []
    for given, polished in zip(
        shares, pool.each("polish", shares, max(2 * seconds, _POLISH_SHARE * budget)), strict=True
    ):
        if isinstance(polished, JobFailed):
            tests += [Recorded(rough["test"]) for rough in given["chosen"]]
        else:
            tests += [Recorded(**test) for test in polished]

    def place(test: Recorded) -> tuple[int, bool, int]:
        name = test.calls[-1] if test.calls else ""
        line = (functions.get(name.partition(".<")[0]) or functions.get(f"{name}.__init__") or [0])[0]
        if test.title and test.arcs:  # the last arc is that of its answer, which ends where the view begins
            line = max(test.arcs) % ARC_BASE
        return line, "pytest.raises" in test.lines[-1], len("".join(test.lines))

    return sorted(tests, key=place)
