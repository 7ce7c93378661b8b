"""Checking that a chosen test also passes in other processes, in another order and under pytest."""

import os
from typing import Any

from casewright.chains.gate import trial_run, unproven
from casewright.chains.unit.assembly import TestFile
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.secrets import secret_variables
from casewright.chains.unit.tables import Recorded
from casewright.chains.unit.workers import WorkerPool, cores
from casewright.results import Report
from casewright.runner.throwaway import Throwaway
from casewright.runner.warm import JobFailed

# With two items in a set, each further hash seed halves the chance that its order goes unnoticed.
HASH_SEEDS = range(1, 9)
_SEED_OF_THE_NEIGHBOUR = 7  # another user and host, but the same folder and system, which an import may need
_SECONDS = 20


def steady(tests: list[Recorded], pool: WorkerPool) -> list[Recorded]:
    """What is left of the tests after runs with other hash seeds, dates, time zones, folders, users and hosts."""
    seeds = list(HASH_SEEDS)
    while seeds and tests:
        batch, seeds = seeds[: cores()], seeds[cores() :]
        with WorkerPool(pool.setting, batch, pool.banned) as others:
            payloads = [
                surroundings(seed, pool.setting) | {"tests": [t.lines for t in tests]} for seed in batch
            ]
            runs = [
                run for run in others.each("verify", payloads, _SECONDS) if not isinstance(run, JobFailed)
            ]
        for test, *results in zip(tests, *runs, strict=True):
            test.lines = min(
                [test.lines, *(result["lines"] for result in results)], key=lambda lines: len("".join(lines))
            )
            test.clock |= any(result["clock"] for result in results)
            test.changes = sorted(
                {*test.changes, *(change for result in results for change in result["changes"])}
            )
        tests = [test for test in tests if test.lines]
    return tests


def surroundings(seed: int, setting: ImportSetUp) -> dict[str, Any]:
    # Not every module can be imported elsewhere, and its calls are still to be tried there.
    moves = {1: "after the import", 3: "before the import"}.get(seed % 4)
    return {
        "days_ahead": seed % 2 * seed * 200.3,
        "moves": moves,
        "wholly": seed != _SEED_OF_THE_NEIGHBOUR,
        "unset": setting.optional_variables,
        "given": list(setting.options.env),
        "secrets": secret_variables(setting),
    }


def drop_failures(file: TestFile) -> Report:
    """Run the file under plain pytest, last test first. The report says what was dropped, and why."""
    setting = file.setting
    paths = [setting.options.env.get("PYTHONPATH", ""), *map(str, setting.import_paths)]
    env = setting.env | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    with Throwaway(setting.options.model_copy(update={"env": env})) as view:
        report = trial_run(file.source(numbered=True), setting.workspace, view.options)
    # A fixture with parameters makes several tests of one.
    failed = {name.partition("[")[0] for name in unproven(report)}
    passed = {test.id.partition("[")[0].rpartition("::")[2] for test in report.tests} - failed
    before = len(file)
    file.recorded = [test for number, test in enumerate(file.recorded) if f"test_recorded_{number}" in passed]
    file.model_tests = [
        test for number, test in enumerate(file.model_tests) if f"test_by_model_{number}" in passed
    ]
    file.bugs = [bug for number, bug in enumerate(file.bugs) if f"test_bug_{number}" in passed]
    if len(file) == before:
        return Report()
    if not report.tests:  # the fault lies with the set-up of pytest, and not with the tests
        return Report(outcome=report.outcome, stop_reason=report.stop_reason, message=report.message)
    reason = next((test.message for test in report.problems), report.message).partition("\n")[0]
    dropped = f"Dropped {before - len(file)} of the tests of {setting.module.name}"
    return Report(warnings=[f"{dropped}, which failed under pytest: {reason[:200]}"])
