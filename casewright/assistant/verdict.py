"""The verdict on a request, from real runs after the last edit. Nothing that a model says can raise it."""

import ast
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from casewright.assistant.editing import diff_of, relative, text_of
from casewright.assistant.goal import WRITING, Goal
from casewright.assistant.guard.names import Names
from casewright.assistant.guard.own_tests import functions_in, is_in, name_of
from casewright.assistant.measuring import Measured, measure_sources, share
from casewright.assistant.project import Project, is_test_file
from casewright.assistant.running import covers, rerun, run_tests
from casewright.assistant.work import Work
from casewright.code import parse
from casewright.errors import InputError
from casewright.results import Report, RuleResult, StopReason
from casewright.text import plural
from casewright.tools.workspace import Workspace

_MEASURES = {"coverage": "coverage", "lines": "line coverage", "mutants": "mutation score"}
_PLACEHOLDER = re.compile(r"(?<=_)[A-Z]+(?=[_.])")  # as in test_NAME.py
_REACH_A_PROGRAM = {"subprocess", "runpy", "importlib", "doctest"}
_OF_PYTEST = {"self", "tmp_path", "tmpdir", "monkeypatch", "capsys", "capfd", "caplog", "request", "mocker"}


def not_done(report: Report, reason: str, stop: StopReason = StopReason.COMPLETED) -> Report:
    """A failure stays the headline. Anything better becomes an error."""
    report.message = f"{reason}\n{report.message}".strip()
    if report.outcome in ("passed", "not_run", "no_tests"):
        report.outcome = "error"
    if stop is not StopReason.COMPLETED:
        report.stop_reason = stop
    return report


def account(workspace: Workspace, work: Work) -> Report:
    """What was changed and proposed. It runs nothing."""
    now = {file: text_of(workspace, file) for file in work.originals}
    changed = [file for file, before in work.originals.items() if now[file] != before]
    report = Report(
        files=[str(workspace.locate(file)) for file in changed],
        repairs=[diff_of(file, work.originals[file], now[file]) for file in changed if work.originals[file]],
        proposals=[*work.fixes.values(), *work.refused.values()],
    )
    return Report.merge([report, work.remarks, *(Report(usage=it.usage) for it in work.generated)])


class Verdict:
    def __init__(self, workspace: Workspace, work: Work, goal: Goal) -> None:
        self._workspace, self._work, self._goal = workspace, work, goal
        self._project = Project(workspace.root)
        self.lacks: list[str] = []  # what was asked for, and could still be done
        self.broken: list[RuleResult] = []  # the same, for a figure

    def report(self) -> Report:
        parts = [*self._runs(), *self._generated()]
        if self._goal.percent is not None or "cover" in self._goal.jobs or self._work.scores:
            parts += self._coverage(has_run=any(it.tests for it in parts))
        report = Report.merge([*parts, account(self._workspace, self._work)])
        self._keep_worst(report)
        self._warn_of_rewrites(report)
        if self._goal.jobs & {"add", "describe"} and not report.problems:
            self._require_new_tests(report)
        if report.outcome == "passed" and not self._goal.jobs & WRITING:
            self._require_passes(report)
        for reason in [*self.lacks, *self._doubts(), *self._goal.missing.values()]:
            not_done(report, reason)
        for reason in self._goal.unmet:
            not_done(report, reason, StopReason.NOT_UNDERSTOOD)
        if report.outcome == "not_run":
            report.outcome = "no_tests"
            report.message = f"No test was run, so nothing is proved. {report.message}".strip()
        return report

    def _runs(self) -> Iterator[Report]:
        goal, work = self._goal, self._work
        scopes = [[file] for file in work.originals if is_test_file(file) and not self._as_generated(file)]
        is_lost = goal.missing and not goal.tests  # all that it names is missing
        if goal.jobs & {"mend", "explain"} and not is_lost and (goal.tests or "flaky" not in goal.jobs):
            scopes = [goal.tests, *(it for it in scopes if not covers(goal.tests, it[0]))]
        if not goal.may_edit:  # nothing was mended, so every run is evidence
            scopes += [run.targets for run in work.runs]
        if "flaky" in goal.jobs and not is_lost:
            tried = [run.targets for run in work.reruns]
            if not (tried and all(any(covers(it, test) for it in tried) for test in goal.tests)):
                rerun(self._workspace, work, goal.tests)
            yield from (run.report for run in work.reruns)
        for scope in dict.fromkeys(map(tuple, scopes)):
            yield run_tests(self._workspace, work, scope, again=False)

    def _as_generated(self, file: str) -> bool:
        """Its generator has run it, with the server and variables that it needs."""
        made = (relative(self._workspace, it) for report in self._work.generated for it in report.files)
        return file in made and file not in self._work.edited and all(map(is_test_file, self._work.edited))

    def _generated(self) -> Iterator[Report]:
        for report in self._work.generated:
            files = [relative(self._workspace, it) for it in report.files]
            if files and all(map(self._as_generated, files)):
                yield report.model_copy(update={"usage": Report().usage})
            elif files or not self._work.originals:
                said = report.model_dump(include={"findings", "warnings", "notes", "message", "questions"})
                yield Report(**said)

    def _doubts(self) -> Iterator[str]:
        for score in (score for it in self._work.generated if it.files for score in it.scores):
            if score.failing_before:
                yield (
                    f"{score.failing_before[0]} failed already, so the generated tests of {score.module} may record "
                    "a bug as right. Ask why it fails before you keep them."
                )

    def _keep_worst(self, report: Report) -> None:
        """A test that failed since the last edit is not made good by a luckier run."""
        judged = {test.id: test for test in report.tests}
        earlier = [test for run in self._work.runs for test in run.report.problems]
        judged |= {test.id: test for test in [*earlier, *report.problems] if test.id in judged}
        report.tests = list(judged.values())
        if report.problems and report.outcome == "passed":
            report.outcome = "failed"
            report.warnings.append("Some tests both passed and failed, with no edit between the runs.")
        if others := sorted({test.id for test in earlier} - set(judged)):
            report.warnings.append(f"{plural(len(others), 'other test')} did not pass, such as {others[0]}.")
        report.scores = list({score.module: score for score in report.scores}.values())

    def _coverage(self, *, has_run: bool) -> Iterator[Report]:
        goal, work = self._goal, self._work
        is_required = goal.percent is not None or "cover" in goal.jobs
        sources = (goal.sources if is_required else []) or work.measured or ["."]
        try:
            measured = measure_sources(self._workspace, sources, mutants=goal.measure == "mutants")
        except InputError as error:
            self.lacks += [str(error)] if is_required else []
            return
        before = {it.module: it for made in work.generated[::-1] for it in made.scores} | work.scores
        report = Report(scores=[it.score(before.get(it.module.name)) for it in measured])
        if is_required:
            report.rules = [rule := self._figure(measured, sources, report)]
            if not rule.holds:
                report.outcome, self.broken = "failed", [rule]
        if not has_run:
            with suppress(InputError):
                tests = {relative(self._workspace, str(path)) for it in measured for path in it.tests}
                yield run_tests(self._workspace, work, sorted(tests), again=False) if tests else Report()
        yield report

    def _figure(self, measured: list[Measured], sources: list[str], report: Report) -> RuleResult:
        goal = self._goal
        reached = round(share(measured, goal.measure), 6)
        subject = f"the {_MEASURES[goal.measure]} of {', '.join(sources)}"
        evidence = f"it is {math.floor(reached * 10) / 10:g}%"
        if goal.percent is not None:
            rule = f"{subject} is at least {goal.percent:g}%"
            return RuleResult(rule=rule, holds=reached >= goal.percent, evidence=evidence)
        pairs = [(it.coverage_before, it.coverage_after) for it in report.scores]
        pairs += [(it.mutation_before, it.mutation_after) for it in report.scores]
        has_risen = any(old is not None and new is not None and new > old for old, new in pairs)
        return RuleResult(rule=f"{subject} has risen", holds=has_risen or reached == 100, evidence=evidence)

    def _require_new_tests(self, report: Report) -> None:
        goal, work = self._goal, self._work
        # Recorded results show what the code does, and so cannot hold it to the user's words.
        files = (
            work.by_model if "describe" in goal.jobs else [it for it in work.originals if is_test_file(it)]
        )
        has_passed = {
            file for file in files for it in report.tests if it.outcome == "passed" and is_in(it, file)
        }
        is_enough = goal.percent is not None and "describe" not in goal.jobs  # the figure decides
        if not (is_enough or any(self._as_generated(it) or self._tests_the_project(it) for it in has_passed)):
            self.lacks.append(
                "None of the new tests ran the project's code and passed."
                if files
                else "No test was written."
            )
        for name in goal.to_write:
            pattern = _PLACEHOLDER.sub("*", name.rstrip("/"))
            is_there = any(fnmatchcase(f"/{it}/", f"*/{pattern}/*") for it in self._project.tests)
            if not (is_there or self._project.tests_named(name)):
                self.lacks.append(f"{name} was not written.")

    def _tests_the_project(self, file: str) -> bool:
        text = text_of(self._workspace, file)
        old, new = parse(self._work.originals[file]), parse(text)
        if not new or (old and ast.dump(old) == ast.dump(new)):
            return False
        names = Names(new)
        used = [origin for name in (*names.read, "*") for origin in names.origins.get(name, ())]
        helpers = {function.name for function in functions_in(text).values()}
        return bool(names.arguments - _OF_PYTEST - helpers and self._has_fixtures) or any(
            self._project.owns(it) or it.startswith((".", "test")) or it.partition(".")[0] in _REACH_A_PROGRAM
            for it in used
        )

    @property
    def _has_fixtures(self) -> bool:
        return any(name.endswith(("conftest.py", "manage.py")) for name in self._project.files)

    def _require_passes(self, report: Report) -> None:
        """The tests that were asked about must pass themselves, and not be skipped beside others that do."""
        for target in (it for it in self._goal.tests if "::" in it):
            file, _, name = target.partition("::")
            own = [it for it in report.tests if is_in(it, file) and covers([name], it.id.partition("::")[2])]
            if not any(it.outcome == "passed" for it in own):
                not_done(report, f"{target} did not run and pass.")

    def _warn_of_rewrites(self, report: Report) -> None:
        failing = {name_of(test)[1] for test in report.problems}
        for file, names in self._work.failed_once.items():
            if rewritten := [name for name in names if name not in failing]:
                report.warnings.append(
                    f"The model changed or dropped its own tests in {file} after they failed, so they may record "
                    f"what the code does rather than what is right: {', '.join(rewritten[:10])}."
                )
