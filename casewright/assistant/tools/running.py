"""Tools that run tests or code. Each works on a copy of the project."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from casewright.assistant.copies import Copy
from casewright.assistant.measuring import Measured, measure_sources, share
from casewright.assistant.running import RERUNS, rerun, run_tests, targets_in
from casewright.assistant.tools.base import WorkInput, WorkTool, results_of
from casewright.assistant.work import Work
from casewright.results import Report
from casewright.text import plural
from casewright.tools.files import WorkspaceTool
from casewright.tools.observation import Observation, refusing
from casewright.tools.programs import RunPythonCode
from casewright.tools.workspace import Workspace

_MOST_LISTED = 60
_CODE_SECONDS = 60


class TestsInput(WorkInput):
    tests: list[str] = Field(
        default=[], max_length=50, description="Files, folders or pytest ids; none for all"
    )


class RerunInput(TestsInput):
    times: int = Field(default=RERUNS, ge=5, le=100)


class CoverageInput(WorkInput):
    source: str = Field(description="A Python file under test, or a folder")
    mutants: bool = Field(default=False, description="Also list the mutants that survive; slower")


class CodeInput(BaseModel):
    code: str = Field(max_length=100_000, description="Python source")


class RunTests(WorkTool):
    name: str = "run_tests"
    description: str = "Run tests with pytest, and show the failures."
    args_schema: type[BaseModel] = TestsInput

    @refusing
    def _run(self, tests: Sequence[str] = (), work: Work | None = None) -> Observation:
        targets = targets_in(self.workspace, [tests] if isinstance(tests, str) else tests)
        report = run_tests(self.workspace, work or self.shared, targets)
        return Observation.of(results_of(report), report)


class CheckFlakiness(WorkTool):
    name: str = "check_flakiness"
    description: str = (
        "Run tests many times alone, then among their neighbours in several orders, and compare."
    )
    args_schema: type[BaseModel] = RerunInput

    @refusing
    def _run(self, tests: Sequence[str] = (), times: int = RERUNS, work: Work | None = None) -> Observation:
        targets = targets_in(self.workspace, [tests] if isinstance(tests, str) else tests)
        report = rerun(self.workspace, work or self.shared, targets, times)
        return Observation.of(str(report), report)


class MeasureCoverage(WorkTool):
    name: str = "measure_coverage"
    description: str = (
        "Measure what the project's tests cover of a source, and show the lines that they miss."
    )
    args_schema: type[BaseModel] = CoverageInput

    @refusing
    def _run(self, source: str, mutants: bool = False, work: Work | None = None) -> Observation:
        measured, work = measure_sources(self.workspace, [source], mutants=mutants), work or self.shared
        work.measured = list(dict.fromkeys([*work.measured, source]))
        for it in measured:
            work.scores.setdefault(it.module.name, it.score())
        text = "\n".join(self._described(it, _MOST_LISTED // len(measured)) for it in measured)
        return Observation.of(text, Report(scores=[it.score() for it in measured]))

    def _described(self, it: Measured, most: int) -> str:
        source, missing = self.workspace.read(str(it.module.path)).splitlines(), it.coverage.missing_lines
        tests = ", ".join(path.name for path in it.tests[:10]) or "no test"
        lines = [
            f"{it.module.name}: {share([it], 'lines'):.1f}% of lines, {it.coverage.percent:.1f}% with branches, "
            f"by {tests}. {plural(len(missing), 'line')} not covered.",
            *(f"{number}: {source[number - 1].strip()[:100]}" for number in missing[:most]),
        ]
        if branches := [arc for arc in it.coverage.missing_branches if not set(arc) & set(missing)]:
            taken = (f"{start}->{end if end > 0 else 'exit'}" for start, end in branches[:most])
            lines.append(f"Other branches not taken: {', '.join(taken)}")
        if it.mutants:
            untried = "" if it.judged_all else ", or were not tried in time"
            lines += [f"{len(it.surviving)} of {it.mutants} mutants survive{untried}.", *it.surviving[:most]]
        return "\n".join(lines)


class TryCode(WorkspaceTool):
    name: str = "try_code"
    description: str = (
        "Run Python in the project's interpreter, to see what happens. What it writes is thrown away."
    )
    args_schema: type[BaseModel] = CodeInput

    @refusing
    def _run(self, code: str) -> Observation:
        with Copy(self.workspace) as copy:
            tool = RunPythonCode(workspace=Workspace(copy.root, copy.options))
            seen, _ = tool._run(code, _CODE_SECONDS)
            return Observation.of(copy.plain(seen), Report())
