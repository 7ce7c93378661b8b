"""The rest of the gate: a chosen test must also pass in other processes, in another order and under pytest."""

import ast
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from casewright.chains.gate import trial_run, unproven
from casewright.chains.unit.assembly import TestFile
from casewright.chains.unit.setting import Setting
from casewright.chains.unit.tables import Recorded
from casewright.chains.unit.workers import WorkerPool, cores
from casewright.redaction import Redactor
from casewright.results import Report
from casewright.runner.project import project_root
from casewright.runner.throwaway import Throwaway
from casewright.runner.warm import JobFailed

# With two items in a set, each further hash seed halves the chance that its order goes unnoticed.
_HASH_SEEDS = range(1, 9)
_SEED_OF_THE_NEIGHBOUR = 7  # another user and host, but the same folder and system, which an import may need
_SECONDS = 20
_SHORTEST_PART = 10


def steady(tests: list[Recorded], pool: WorkerPool) -> list[Recorded]:
    """What is left of the tests after runs with other hash seeds, dates, time zones, folders, users and hosts."""
    seeds = list(_HASH_SEEDS)
    while seeds and tests:
        batch, seeds = seeds[: cores()], seeds[cores() :]
        with WorkerPool(pool.setting, batch, pool.banned) as others:
            payloads = [
                _surroundings(seed, pool.setting) | {"tests": [t.lines for t in tests]} for seed in batch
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


def _surroundings(seed: int, setting: Setting) -> dict[str, Any]:
    # Not every module can be imported elsewhere, and its calls are still to be tried there.
    moves = {1: "after the import", 3: "before the import"}.get(seed % 4)
    return {
        "days_ahead": seed % 2 * seed * 200.3,
        "moves": moves,
        "wholly": seed != _SEED_OF_THE_NEIGHBOUR,
        "unset": setting.optional_variables,
        "given": list(setting.options.env),
    }


def drop_secrets(file: TestFile) -> None:
    """A constant of the project, or a variable or file that it reads, may be a secret, and would be copied into a test."""
    setting = file.setting
    roots = (setting.module.import_root, project_root(setting.workspace))
    loaded = (
        Path(name) for name in file.survey["loaded"] if name.endswith(".py") and "-packages" not in name
    )
    paths = {
        setting.module.path,
        *(it for it in loaded if any(map(it.is_relative_to, roots)) and it.is_file()),
    }
    texts = (path.read_text("utf-8", "replace") for path in sorted(paths))
    redactor = Redactor(*texts, env=setting.options.env, workspace=setting.workspace)

    def clean(lines: Sequence[str]) -> bool:
        return not any(redactor.spans(text) for line in lines for text in (line, *_long_strings(line)))

    file.recorded = [test for test in file.recorded if clean(test.lines)]
    file.model_tests = [test for test in file.model_tests if clean(test.definitions)]
    file.bugs = [
        bug | {part: redactor.hide(bug[part]) for part in ("expected", "actual")}
        for bug in file.bugs
        if clean(bug["test"])
    ]


def _long_strings(line: str) -> list[str]:
    """Marked as cut, since a test may hold only the start or the end of a value."""
    values = (node.value for node in ast.walk(ast.parse(line)) if isinstance(node, ast.Constant))
    return [f"...{value}..." for value in values if isinstance(value, str) and len(value) >= _SHORTEST_PART]


def drop_failures(file: TestFile) -> Report:
    """Run the file under plain pytest, last test first. The report says what was dropped, and why."""
    setting = file.setting
    paths = [setting.options.env.get("PYTHONPATH", ""), *map(str, setting.import_paths)]
    env = setting.options.env | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    with Throwaway(setting.options.model_copy(update={"env": env})) as view:
        report = trial_run(file.source(numbered=True), setting.workspace, view.options)
    failed = set(unproven(report))
    passed = {test.id.rpartition("::")[2] for test in report.tests} - failed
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
