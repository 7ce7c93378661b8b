"""The changed lines that the project's own tests would not miss if they were wrong."""

from casewright.chains.unit.dependents import dependent_tests
from casewright.chains.unit.knowledge import Json
from casewright.chains.unit.measuring import measure
from casewright.chains.unit.setting import Setting
from casewright.chains.unit.workers import WorkerPool
from casewright.explorer.mutation.tracing import lines_of


def unnoticed_lines(setting: Setting, survey: Json, changed: set[int], seconds: float) -> set[int]:
    """Those that no passing test runs, and those on which every mutant survives."""
    statements = changed & set(survey["statements"])
    mutants = {int(index): line for index, (line, _) in survey["mutants"].items() if line in changed}
    files = dependent_tests(setting.module, setting.workspace, setting.workspace)
    if not (files and (statements or mutants)):
        return statements | set(mutants.values())
    with WorkerPool(setting, [0], []) as pool:
        found = measure(pool.workers[0], files, setting.module.path, seconds, list(mutants))
    not_run = statements - lines_of(found.arcs)
    if not found.judged_all:
        return not_run
    return not_run | (set(mutants.values()) - {mutants[index] for index in found.killed if index in mutants})


def spans(lines: set[int]) -> str:
    """As in "3, 7-9"."""
    starts = sorted(line for line in lines if line - 1 not in lines)
    ends = sorted(line for line in lines if line + 1 not in lines)
    return ", ".join(
        str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True)
    )
