"""Looking for bugs beside the search: by properties, and by what a model expects from the docs."""

import ast
import re
import time
from dataclasses import dataclass, field

from casewright import events
from casewright.chains.unit.assembly import TestFile
from casewright.chains.unit.baseline import Baseline
from casewright.chains.unit.dismissals import dismissed_in
from casewright.chains.unit.findings import calls_in, finding_of, id_of, rank_of, worth_reporting
from casewright.chains.unit.intent import Intent
from casewright.chains.unit.knowledge import Json, Knowledge
from casewright.chains.unit.model_tests import ModelTest
from casewright.chains.unit.workers import WorkerPool
from casewright.explorer.properties.ranks import LOW
from casewright.models.model import Model
from casewright.results import Report
from casewright.runner.project import project_root
from casewright.runner.warm import JobFailed

# Shares of the budget. Properties get the larger one only where the search has ended early and left it.
_LEAST, _MOST, _SEARCH_ENDS = 0.08, 0.25, 0.76
_LEAST_SECONDS = 2
_PATIENCE = 6  # how many times as long that may take on a busy machine
_DECLARATIONS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "Pipfile",
    "*requirements*.txt",
    "requirements/*",
)


@dataclass
class BugSearch:
    pool: WorkerPool
    knowledge: Knowledge
    model: Model
    started: float
    budget: float
    _found: list[Json] = field(default_factory=list)
    _hypothesis: list[Json] = field(default_factory=list)
    _warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.module = self.pool.setting.module
        self._dismissed = dismissed_in(self.pool.setting.workspace)
        self._intent = Intent(self.model, self.pool, self.knowledge, self.budget)

    def begin(self) -> None:
        """The model reads the docs while the search runs."""
        self._intent.ask()

    def finish(self, model_tests: list[ModelTest], *, model_works: bool) -> None:
        disagreements, agreed = self._intent.compare() if model_works else ([], [])
        self._try_properties(agreed)
        if model_works:
            others = worth_reporting(self._found, self.module)
            self._found += self._intent.checked_again(disagreements, others)
        suspect = [set(arcs) for arcs in self.suspect_arcs() if arcs]
        model_tests[:] = [test for test in model_tests if not any(arcs <= test.arcs for arcs in suspect)]

    def _try_properties(self, more_cases: list[Json]) -> None:
        cases = [*self.knowledge.cases.values(), *more_cases]
        spare = self.started + _SEARCH_ENDS * self.budget - time.monotonic()
        seconds = max(_LEAST_SECONDS, _LEAST * self.budget, min(spare, _MOST * self.budget))
        events.emit(events.Step("Trying properties"))
        parts = len(self.pool.workers)
        job = {"cases": cases, "seed": self.pool.setting.options.seed, "hypothesis": self._uses_hypothesis()}
        payloads = [
            job
            | {
                "part": part,
                "parts": parts,
                "until": time.time() + _PATIENCE * seconds,
                "cpu_seconds": seconds,
            }
            for part in range(parts)
        ]
        banned = list(self.pool.banned)
        results = self.pool.each("properties.checking:check", payloads, _PATIENCE * seconds)
        self.pool.banned[:] = banned  # these crashes must not use up the patience of later jobs
        for result in results:
            if isinstance(result, JobFailed):
                cause = str(result).strip().splitlines()[-1]
                self._warnings.append(f"Some properties of {self.module.name} could not be tried: {cause}")
            else:
                self._found += result["suspicions"]
                self._hypothesis += result["hypothesis"]

    def _uses_hypothesis(self) -> bool:
        root = project_root(self.pool.setting.workspace)
        files = (path for pattern in _DECLARATIONS for path in root.glob(pattern) if path.is_file())
        return any(re.search(r"(?<![\w.])hypothesis\b", path.read_text("utf-8", "replace")) for path in files)

    def _suspicions(self) -> list[Json]:
        return [*(it | {"rank": rank_of(it)} for it in self.knowledge.standing), *self._found]

    def _open(self) -> list[Json]:
        return [it for it in self._suspicions() if id_of(it, self.module) not in self._dismissed]

    def suspect_arcs(self) -> list[list[int]]:
        """No result that went one of these ways is to be recorded as right."""
        doubted = (it for it in self._open() if it["rank"] != LOW)
        return [path for it in doubted for path in it.get("paths", [it.get("arcs")]) if path]

    def add_to(self, file: TestFile, baseline: Baseline) -> None:
        suspicions = [it for it in self._suspicions() if self.module.covers(it["function"])]
        # Where an existing test shows a bug in a function, another input would most often show the same one.
        known = {
            it.where for it in baseline.report.findings if it.rank != LOW and it.id not in self._dismissed
        }
        known |= {it.id for it in baseline.report.findings}
        file.bugs = [
            bug
            for bug in worth_reporting(suspicions, self.module, self._dismissed)
            if known.isdisjoint([f"{self.module.name}.{bug['function']}", id_of(bug, self.module)])
        ]
        doubted = {call for it in self._open() for call in calls_in(it["test"])}
        file.recorded = [test for test in file.recorded if not _pins(test.lines, doubted)]
        file.model_tests = [test for test in file.model_tests if not _pins(test.definitions[-1:], doubted)]
        existing = "".join(path.read_text("utf-8", "replace") for path in baseline.files)
        for test in self._hypothesis:
            if f"def {test['name']}(" not in existing and self.module.covers(test["function"]):
                file.model_tests.append(ModelTest(test["name"], test["imports"], [test["source"]]))

    def report_on(self, file: TestFile, baseline: Baseline) -> Report:
        old = [it for it in baseline.report.findings if it.id not in self._dismissed]
        findings = [*old, *(finding_of(bug, self.module) for bug in file.bugs)]
        return Report(
            findings=[it for it in findings if it.rank != LOW],
            nits=[it for it in findings if it.rank == LOW],
            warnings=[*self._warnings, *self._intent.warnings],
        )


def _pins(lines: list[str], doubted: set[str]) -> bool:
    text = ast.unparse(ast.parse("\n".join(lines))) if doubted else ""
    return any(re.search(rf"(?<!\w){re.escape(call)}", text) for call in doubted)
