"""What the project's tests cover of some modules, and which mutants they leave alive."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from casewright import events
from casewright.assistant.project import is_test_file
from casewright.chains.unit.dependents import dependent_tests
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Knowledge
from casewright.chains.unit.measuring import Coverage, coverage_of, measure
from casewright.chains.unit.modules import modules_in
from casewright.chains.unit.workers import WorkerPool
from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.results import ModuleScore
from casewright.runner.warm import JobFailed
from casewright.sources.python import Module
from casewright.tools.workspace import Workspace

MOST_MODULES = 25
_MUTANT_SECONDS = 90


@dataclass
class Measured:
    module: Module
    tests: list[Path]
    coverage: Coverage
    mutants: int = 0
    surviving: list[str] = field(default_factory=list)
    judged_all: bool = True

    @property
    def statements(self) -> int:
        return len(self.coverage.executed_lines) + len(self.coverage.missing_lines)

    def score(self, before: ModuleScore | None = None) -> ModuleScore:
        covered = round(self.coverage.percent, 1)
        killed = round(share([self], "mutants"), 1) if self.mutants else None
        return ModuleScore(
            module=self.module.name,
            coverage_before=before.coverage_before if before else covered,
            coverage_after=covered,
            mutation_before=before.mutation_before if before else killed,
            mutation_after=killed,
            uncovered_lines=self.coverage.missing_lines,
            covered_lines=self.coverage.executed_lines,
            surviving_mutants=self.surviving,
        )


def share(measured: Sequence[Measured], of: str) -> float:
    """The percentage over all modules. "coverage" must hold for lines alone, and for lines with branches."""
    if of == "mutants":
        total = sum(it.mutants for it in measured)
        return 100 * (total - sum(len(it.surviving) for it in measured)) / total if total else 0
    total = sum(it.statements for it in measured) or 1
    lines = 100 * sum(len(it.coverage.executed_lines) for it in measured) / total
    with_branches = sum(it.coverage.percent * it.statements for it in measured) / total
    return lines if of == "lines" else min(lines, with_branches)


def measure_sources(workspace: Workspace, sources: Sequence[str], *, mutants: bool = False) -> list[Measured]:
    options = GenerateOptions(**workspace.options.model_dump())
    modules: dict[Path, Module] = {}
    for source in sources:
        path = workspace.locate(source.partition("::")[0])
        if is_test_file(source) or not (path.is_dir() or workspace.existing(str(path)).suffix == ".py"):
            raise InputError(f"{source} is not code under test.", "Name a Python module or a folder of them.")
        modules |= {it.path: it for it in modules_in(path, workspace.root, options) or ()}
    if len(modules) > MOST_MODULES:
        raise InputError(f"That is {len(modules)} modules.", f"Measure at most {MOST_MODULES} at a time.")
    return [_measure(ImportSetUp.of(it, workspace.root, options), mutants=mutants) for it in modules.values()]


def _measure(setting: ImportSetUp, *, mutants: bool) -> Measured:
    module = setting.module
    events.emit(events.Step(f"Measuring the tests of {module.name}"))
    tests = dependent_tests(module, setting.workspace, setting.workspace)
    with WorkerPool(setting, [0], []) as pool:
        if (coverage := coverage_of(pool.workers[0], tests, module.path)) is None:
            raise InputError(
                f"The coverage of {module.name} could not be measured.", "Check that its tests run."
            )
        measured = Measured(module, tests, coverage)
        if mutants:
            try:
                made = Knowledge(pool.one("survey", {})).mutants
                found = (
                    measure(pool.workers[0], tests, module.path, _MUTANT_SECONDS, list(made))
                    if tests
                    else None
                )
            except JobFailed as failure:
                cause = str(failure).strip().splitlines()[-1]
                raise InputError(f"{module.name} could not be imported or run: {cause}") from None
            alive = sorted(it for index, it in made.items() if not (found and index in found.killed))
            measured.mutants, measured.surviving = len(made), [text for _, text in alive]
            measured.judged_all = not (found and found.unjudged)
    return measured
