"""Coverage and mutation score, before and after."""

from casewright.chains.unit.assembly import TestFile
from casewright.chains.unit.baseline import Baseline
from casewright.chains.unit.knowledge import Knowledge
from casewright.chains.unit.measuring import coverage_of
from casewright.chains.unit.obstacles import explained
from casewright.chains.unit.secrets import secrets_of
from casewright.chains.unit.workers import WorkerPool
from casewright.redaction import Redactor
from casewright.results import ModuleScore, Report
from casewright.text import decode

_SECONDS = 20


def account(
    file: TestFile,
    source: str,
    knowledge: Knowledge,
    baseline: Baseline,
    pool: WorkerPool,
    *,
    has_model: bool,
) -> Report:
    """The scores and, when no test is added, the verdict of the existing ones."""
    module, warm = file.setting.module, pool.workers[0]
    copy = warm.scratch / "test_casewright_new.py"
    copy.write_text(source, encoding="utf-8")
    before = coverage_of(warm, baseline.files, module.path)
    after = coverage_of(warm, [*baseline.files, copy], module.path) if source else before
    payload = {
        "tests": [test.lines for test in file.recorded],
        "killed": sorted(knowledge.killed - baseline.killed),
    }
    killed = baseline.killed.union(
        pool.one("score", payload, _SECONDS) if file.recorded else (), *(t.killed for t in file.model_tests)
    )

    def share(mutants: set[int]) -> float | None:
        if baseline.unjudged or not knowledge.mutants:
            return None
        return round(100 * len(mutants) / len(knowledge.mutants), 1)

    text = decode(module.path.read_bytes(), module.path).replace("\r\n", "\n")
    redactor = Redactor(text)
    score = ModuleScore(
        module=module.name,
        coverage_before=round(before.percent, 1) if before else None,
        coverage_after=round(after.percent, 1) if after else None,
        mutation_before=share(baseline.killed),
        mutation_after=share(killed),
        uncovered_lines=after.missing_lines if after else sorted(knowledge.missing),
        covered_lines=after.executed_lines if after else [],
        failing_before=[
            it.id for it in baseline.report.problems if it.exception in ("AssertionError", "Failed")
        ],
        source=redactor.hide(text),
        surviving_mutants=[
            redactor.hide(mutant)
            for index, (_, mutant) in sorted(knowledge.mutants.items(), key=lambda it: it[1])
            if index not in killed and index not in baseline.unjudged
        ],
    )
    report, existing = Report(scores=[score]), baseline.report
    report.warnings = [warning for warning in existing.warnings if not warning.endswith("asserts nothing.")]
    if existing.problems and source:
        report.warnings.append(
            f"Of the existing tests of {module.name}, {len(existing.problems)} did not pass, such as {existing.problems[0].id}."
        )
    if not (baseline.files and not knowledge.cases and not knowledge.obstacles):  # else nothing was searched
        reasons = explained(knowledge, set(score.uncovered_lines), module.covers, has_model=has_model)
        report.warnings += map(secrets_of(file.setting, knowledge.survey, knowledge.files_read).hide, reasons)
    if not source and existing.tests:
        report.outcome, report.tests = existing.outcome, existing.tests
        report.notes.append(f"Nothing to add to the existing tests of {module.name}.")
    return report
