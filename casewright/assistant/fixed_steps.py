"""The common jobs as fixed steps, for when there is no model that could drive the loop."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from langchain_core.tools import BaseTool

from casewright.assistant.copies import Copy
from casewright.assistant.diagnosis import diagnose
from casewright.assistant.editing import edit
from casewright.assistant.goal import WRITING, Goal
from casewright.assistant.guard.own_tests import is_in
from casewright.assistant.measuring import measure_sources, share
from casewright.assistant.project import Project, is_test_file, is_test_support
from casewright.assistant.renames import is_about_a_name, mended_versions
from casewright.assistant.running import run_tests
from casewright.assistant.tools.generating import BUDGET_SECONDS
from casewright.assistant.verdict import Verdict, account, not_done
from casewright.assistant.work import Work
from casewright.errors import InputError
from casewright.reading.program_requests import Request
from casewright.results import Report, StopReason
from casewright.tools.workspace import Workspace

_MOST_RENAMES = 20
_BUDGETS = (BUDGET_SECONDS, 3 * BUDGET_SECONDS)


@dataclass(frozen=True)
class Recipes:
    tools: Mapping[str, BaseTool]
    workspace: Workspace
    work: Work
    goal: Goal

    def carry_out(self) -> Report:
        goal = self.goal
        if goal.missing:
            return not_done(Report(), " ".join(goal.missing.values()))
        if goal.unmet and goal.jobs & WRITING:  # those words may say what the tests must be like
            return Report.stopped(StopReason.NOT_UNDERSTOOD, " ".join(goal.unmet))
        try:
            for job, recipe in (
                ("add", self._add),
                ("cover", self._cover),
                ("mend", self._mend),
                ("look", self._look),
            ):
                if job in goal.jobs:
                    recipe()
            self._rename_new_file()
        except InputError as error:
            return not_done(account(self.workspace, self.work), str(error))
        report = Verdict(self.workspace, self.work, goal).report()
        if "add" in goal.jobs and (named := next(filter(is_test_file, goal.tests), "")):
            report.warnings.append(f"The tests are in a new file: adding to {named} takes a large model.")
        if goal.jobs & {"mend", "explain"}:
            said = diagnose(self.workspace, report, goal.tests)
            if report.outcome == "passed" and goal.tests and not report.files:
                goal.jobs.add("flaky")  # it failed for the user, perhaps by chance or after another test
                report = Verdict(self.workspace, self.work, goal).report()
            if report.outcome == "passed" and not report.files:
                said = ["No test fails, so there is nothing to explain or mend."]
            report.message = "\n".join(filter(None, [report.message, *said]))
        return report

    def _call(self, tool: str, **arguments: Any) -> Report:
        report: Report = self.tools[tool].invoke(arguments | {"work": self.work}).report
        if report.stop_reason is StopReason.BAD_INPUT:
            raise InputError(report.message)
        return report

    def _sources(self) -> list[str]:
        """Those that the request names by their path, by a function in them, or as a module."""
        request, project = Request(self.goal.request), Project(self.workspace.root)
        named = [it for it in request.identifiers if it not in project.modules]
        named = [it for it in named if not any(PurePosixPath(file).stem == it for file in project.sources)]
        files = self.goal.sources or [it for it in project.sources if PurePosixPath(it).stem in request.words]
        functions = []
        for name in named:
            homes = [it for it in project.definitions.get(name, ()) if not files or it in files]
            if not homes:
                raise InputError(
                    f"{', '.join(files) or 'The project'} defines no {name}, so nothing was done."
                )
            functions += [f"{it}::{qualified}" for it in homes for qualified in project.qualified(it, name)]
        return functions or files

    def _add(self) -> None:
        request = Request(self.goal.request)
        sources, diff = self._sources(), ""
        if request.says("change_cue"):
            diff, changed = _latest_change(Project(self.workspace.root))
            sources = sources or changed
        if not sources:
            raise InputError("The request names no source.", "Say, for example: write tests for cart.py.")
        base_url = next(iter(request.urls), "")
        for budget in _BUDGETS:  # the project's own tests may use up a short one
            report = self._generate(sources=sources, diff=diff, base_url=base_url, budget=budget)
            if report.files or not report.scores:
                return

    def _generate(self, **arguments: Any) -> Report:
        places = [*self.goal.to_write, *self.goal.tests]
        out = next((it.rpartition("/")[0] if it.endswith(".py") else it for it in places if "/" in it), "")
        return self._call("generate_tests", out=out, **arguments)

    def _rename_new_file(self) -> None:
        """The generators choose their own file names, but the request may give one."""
        work = self.work
        wanted = next(filter(is_test_file, self.goal.to_write), "")
        if not wanted or len(work.new_files) != 1:
            return
        made = work.new_files[0]
        wanted = wanted if "/" in wanted else str(PurePosixPath(made).with_name(wanted))
        if not self.workspace.locate(wanted).exists():
            self.workspace.replace(wanted, self.workspace.read(made))
            self.workspace.locate(made).unlink()
            work.changed(wanted, work.originals.pop(made))
            work.edited += [made, wanted]

    def _cover(self) -> None:
        goal = self.goal
        goal.sources = [it.partition("::")[0] for it in self._sources()] or ["."]
        for budget in _BUDGETS:
            measured = measure_sources(self.workspace, goal.sources, mutants=goal.measure == "mutants")
            for it in measured:
                self.work.scores.setdefault(it.module.name, it.score())
            target = 100 if goal.percent is None else goal.percent
            if target > 100 or share(measured, goal.measure) >= target:
                return
            short = [str(it.module.path) for it in measured if share([it], goal.measure) < target]
            if self._generate(sources=short[:20], budget=budget).files and goal.percent is None:
                return

    def _look(self) -> None:
        if "cover" not in Request(self.goal.request).cues:
            self._call("run_tests", tests=self.goal.tests)
            return
        for source in self._sources() or ["."]:
            self._call("measure_coverage", source=source, mutants=Request(self.goal.request).says("mutation"))

    def _mend(self) -> None:
        for _ in range(_MOST_RENAMES):
            report = run_tests(self.workspace, self.work, self.goal.tests, again=False)
            project = Project(self.workspace.root)
            errors = [
                (it, test.message) for test in report.problems for it in project.tests if is_in(test, it)
            ]
            support = [it for it in project.files if is_test_support(it) and f"{it}:" in report.pytest_output]
            errors += [
                (it, error)
                for it in support
                for error in (report.message, *(t.message for t in report.problems))
            ]
            by_name = (it for it in dict.fromkeys(errors) if is_about_a_name(it[1]))
            if not any(self._follow_rename(file, error, project) for file, error in by_name):
                return

    def _follow_rename(self, file: str, error: str, project: Project) -> bool:
        """Try each successor on a copy, and keep the one with which most tests pass."""
        before, tried = self.workspace.read(file), []
        for after in dict.fromkeys(mended_versions(before, error, project)):
            if after != before:
                with Copy(self.workspace, {file: after}) as copy:
                    report = copy.pytest([file] if is_test_file(file) else self.goal.tests)
                if error not in (report.message, *(it.message for it in report.problems)):
                    tried.append((report.counts.passed, after))
        for _, after in sorted(tried, key=lambda it: -it[0]):
            try:
                edit(self.workspace, self.work, file, after, lambda _: False)
            except InputError:
                continue
            return True
        return False


def _latest_change(project: Project) -> tuple[str, list[str]]:
    """What is not committed yet, or else the last commit: the revision before it, and its source files."""
    untracked = project.git("ls-files", "--others", "--exclude-standard") or ""
    for revision in ("HEAD", "HEAD~1"):
        names = f"{project.git('diff', '--name-only', '--relative', revision) or ''}\n{untracked}"
        if changed := [it for it in names.splitlines() if it in project.sources]:
            return revision, changed
    return "", []
