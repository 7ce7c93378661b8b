"""What the project's own tests of a module achieve before anything is added."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from casewright import __version__, events
from casewright.chains.unit.dependents import dependent_tests
from casewright.chains.unit.findings import still_shown
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.measuring import measure
from casewright.redaction import Redactor
from casewright.results import Report, StopReason
from casewright.runner.warm import JobFailed, Warm
from casewright.text import plural

_SEAL = "\n\n# Lets casewright see that there is nothing to add: "


@dataclass
class Baseline:
    files: list[Path]
    report: Report = field(default_factory=Report)
    arcs: set[int] = field(default_factory=set)
    killed: set[int] = field(default_factory=set)
    unjudged: set[int] = field(
        default_factory=set
    )  # no new test is written for these, which may be dead already

    @classmethod
    def measured(
        cls, files: list[Path], setting: ImportSetUp, warm: Warm, mutants: list[int], seconds: float
    ) -> Self:
        if not files:
            return cls(files)
        events.emit(events.Step(f"Measuring {plural(len(files), 'existing test file')}"))
        try:
            found = measure(warm, files, setting.module.path, seconds, mutants)
        except JobFailed as failure:
            return cls(
                [],
                Report(
                    warnings=[f"The existing tests of {setting.module.name} could not be measured: {failure}"]
                ),
            )
        report = found.report
        if found.unjudged:
            report.warnings.append(
                f"Time ran out before the existing tests of {setting.module.name} were tried on {len(found.unjudged)} "
                f"of its {len(mutants)} mutants, so there is no mutation score. Raise --budget."
            )
        report.findings += still_shown(report.tests, setting.module)
        return cls(files, report, found.arcs, found.killed, found.unjudged)


def regression(setting: ImportSetUp, out: Path, warm: Warm) -> Report | None:
    """The report, if the project's tests that lead to the module do not pass. Its results are then not to be recorded."""
    if not (files := dependent_tests(setting.module, setting.workspace, out)):
        return None
    events.emit(events.Step(f"Running {plural(len(files), 'existing test file')}"))
    try:
        report = measure(warm, files, setting.module.path, 0, []).report
    except JobFailed as failure:
        cause = Redactor(env=setting.options.env).hide(str(failure).strip().splitlines()[-1])
        report = Report.stopped(StopReason.CRASHED, f"The existing tests could not be run: {cause}")
    if report.outcome in ("passed", "no_tests"):
        return None
    report.message = (
        f"{setting.module.name} got no new tests, because the existing ones do not pass, and new ones "
        f"would record the fault. Mend the code or those tests first. {report.message}"
    ).strip()
    return report


def sealed(source: str, setting: ImportSetUp, model: str) -> str:
    """Add a hash of the tests, the module and the options. A search is random, and would always find one more case."""
    options = setting.options
    job = repr((__version__, setting.module.focus, model, options.budget, options.seed)).encode()
    job += options.requirements.read_bytes() if options.requirements else b""
    texts = (setting.module.path.read_bytes(), source.rstrip().encode(), job)
    digest = hashlib.sha256(b"".join(b"".join(text.split()) for text in texts)).hexdigest()[:16]
    return f"{source.rstrip()}\n{_SEAL}{digest}\n"


def is_up_to_date(file: Path, setting: ImportSetUp, model: str) -> bool:
    """Whether the same job made this file, and neither it nor the module has changed since."""
    text = file.read_text("utf-8", "replace")
    return _SEAL in text and sealed(text.rpartition(_SEAL)[0], setting, model) == text
