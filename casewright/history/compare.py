"""What changed between two runs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from casewright.errors import InputError
from casewright.history import journal
from casewright.results import ModuleScore, Report
from casewright.text import MEGABYTE, decode, read_bytes

_MAX_REPORT_BYTES = 200 * MEGABYTE


@dataclass(frozen=True)
class Comparison:
    outcomes: tuple[str, str]
    new_failures: list[str]
    fixed: list[str]
    still_failing: list[str]
    no_longer_run: list[str]  # they failed, and now give no verdict
    new_findings: list[str]
    gone_findings: list[str]
    coverage: dict[str, tuple[float | None, float | None]]
    mutation: dict[str, tuple[float | None, float | None]]

    @property
    def is_worse(self) -> bool:
        return bool(
            self.new_failures or self.new_findings or (self.outcomes[0] == "passed" != self.outcomes[1])
        )


def load_report(run_or_file: str) -> Report:
    if (path := Path(run_or_file)).suffix.lower() == ".json":
        try:
            report = Report.model_validate_json(decode(read_bytes(path, _MAX_REPORT_BYTES), path))
        except ValidationError:
            report = Report()
        if "schema_version" not in report.model_fields_set:
            raise InputError(f"{path} is not a report.", "Save one with --json.")
        return report
    if (kept := journal.report_of(run := journal.find(run_or_file))) is None:
        raise InputError(f"Run {run.id} has no report yet.", f"Finish it with: casewright resume {run.id}")
    return kept


def _verdicts(report: Report) -> dict[str, bool]:
    tests = {
        test.id: test.outcome == "passed"
        for test in report.tests
        if test.outcome in ("passed", "failed", "error")
    }
    return tests | {rule.rule: rule.holds for rule in report.rules}


def compare(before: Report, after: Report) -> Comparison:
    old, new = _verdicts(before), _verdicts(after)
    failed = [name for name, passed in old.items() if not passed]
    # A finding's line number moves with every edit above it.
    known, found = (
        {f"{it.where.partition(' (')[0]}: {it.expected}" for it in r.findings} for r in (before, after)
    )

    def changes(score: Callable[[ModuleScore], float | None]) -> dict[str, tuple[float | None, float | None]]:
        was, now = ({it.module: score(it) for it in report.scores} for report in (before, after))
        return {
            module: (was.get(module), now.get(module))
            for module in was | now
            if was.get(module) != now.get(module)
        }

    return Comparison(
        outcomes=(before.outcome, after.outcome),
        new_failures=[name for name, passed in new.items() if not passed and old.get(name, True)],
        fixed=[name for name in failed if new.get(name)],
        still_failing=[name for name in failed if new.get(name) is False],
        no_longer_run=[name for name in failed if name not in new],
        new_findings=sorted(found - known),
        gone_findings=sorted(known - found),
        coverage=changes(lambda it: it.coverage_after),
        mutation=changes(lambda it: it.mutation_after),
    )
