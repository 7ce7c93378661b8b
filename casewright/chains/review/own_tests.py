"""What the project's own tests say of a change: which of them it breaks, and which lines they would not miss."""

from dataclasses import dataclass, field

from casewright.chains.unit.dependents import dependent_tests
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Json
from casewright.chains.unit.measuring import Measurement, measure
from casewright.chains.unit.workers import WorkerPool
from casewright.explorer.mutation.tracing import lines_of
from casewright.text import clip

_MOST_BROKEN = 5


@dataclass
class Tested:
    unnoticed: set[int] = field(default_factory=set)  # no test runs them, or every mutant of them survives
    has_failures: bool = False
    broken: dict[str, str] = field(default_factory=dict)  # tests that passed at the base, with their messages


def try_own_tests(
    setting: ImportSetUp, base: ImportSetUp | None, survey: Json, changed: set[int], seconds: float
) -> Tested:
    statements = changed & set(survey["statements"])
    mutants = {int(index): line for index, (line, _) in survey["mutants"].items() if line in changed}
    if not changed or not (found := _measured(setting, list(mutants), seconds)):
        return Tested(statements | set(mutants.values()))
    if found.report.problems:
        before = _measured(base, [], seconds) if base else None
        passed = {it.id for it in before.report.tests if it.outcome == "passed"} if before else set()
        broken = [it for it in found.report.problems if it.id in passed][:_MOST_BROKEN]
        return Tested(set(), True, {it.id: clip(it.message.partition("\n")[0], 200) for it in broken})
    not_run = statements - lines_of(found.arcs)
    if found.unjudged:
        return Tested(not_run)
    noticed = {mutants[index] for index in found.killed if index in mutants}
    return Tested(not_run | (set(mutants.values()) - noticed))


def _measured(setting: ImportSetUp, mutants: list[int], seconds: float) -> Measurement | None:
    if not (files := dependent_tests(setting.module, setting.workspace, setting.workspace)):
        return None
    with WorkerPool(setting, [0], []) as pool:
        return measure(pool.workers[0], files, setting.module.path, seconds, mutants)


def spans(lines: set[int]) -> str:
    """As in "3, 7-9"."""
    starts = sorted(line for line in lines if line - 1 not in lines)
    ends = sorted(line for line in lines if line + 1 not in lines)
    return ", ".join(
        str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True)
    )
