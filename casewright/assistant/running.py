"""Running tests on a copy of the project: once, or many times and in several orders."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from casewright import events
from casewright.assistant.copies import Copy
from casewright.assistant.guard.own_tests import note_failures
from casewright.assistant.project import Project
from casewright.assistant.work import Run, Work
from casewright.errors import InputError
from casewright.results import Report, TestResult
from casewright.text import plural
from casewright.tools.workspace import Workspace

RERUNS = 20
_MOST_NAMED = 20
_RERUN_SECONDS, _FEWEST_RERUNS = 60, 3
_ORDERS = {"": "in the usual order", "reversed": "in reverse", "a": "shuffled", "b": "shuffled again"}


def targets_in(workspace: Workspace, given: Sequence[str]) -> list[str]:
    """Files, folders and test ids, relative to the workspace. None stands for the whole suite."""
    targets = []
    for text in given:
        name, separator, test = text.partition("::")
        path = workspace.locate(name)
        if text.isidentifier() and not path.exists() and (found := Project(workspace.root).tests_named(text)):
            targets += found
            continue
        if not path.is_dir() and workspace.existing(name).suffix != ".py":
            raise InputError(f"pytest cannot run {name}.", "Give a Python file, a folder or a test's id.")
        targets.append(f"{path.relative_to(workspace.root).as_posix()}{separator}{test}")
    return [] if "." in targets else list(dict.fromkeys(targets))


def covers(targets: Sequence[str], test: str) -> bool:
    return not targets or any(
        test == it or test.startswith((f"{it}/", f"{it}::", f"{it}[")) for it in targets
    )


def run_tests(workspace: Workspace, work: Work, targets: Sequence[str], *, again: bool = True) -> Report:
    """A file with a model's code in it runs apart and offline, so that it cannot sway the user's other tests."""
    apart = [it for it in targets if it.partition("::")[0] in work.by_model]
    others = [it for it in targets if it not in apart]
    groups = [others] if others or not targets else []
    apart += [file for file in work.by_model if groups and covers(others, file)]
    reports = []
    for group in [*groups, *([it] for it in dict.fromkeys(apart))]:
        earlier = [run.report for run in work.runs if run.targets == group]
        reports.append(earlier[-1] if earlier and not again else _run(workspace, work, group))
    return Report.merge(reports)


def _run(workspace: Workspace, work: Work, targets: list[str]) -> Report:
    events.emit(events.Step(f"Running {', '.join(targets) or 'all tests'} with pytest"))
    file = targets[0].partition("::")[0] if targets else ""
    is_models = file in work.by_model
    has_server = any(it.protection and not it.protection.network_closed for it in work.generated)
    offline = is_models or (file in work.new_files and not has_server)
    with Copy(workspace) as copy:
        report = copy.pytest(targets, offline=offline, without=[] if is_models else work.by_model)
    work.runs.append(Run(targets=targets, report=report))
    if is_models:
        note_failures(work, file, workspace.read(file), report)
    return report


def rerun(workspace: Workspace, work: Work, targets: list[str], times: int = RERUNS) -> Report:
    """It passes only if every test did so each time. All runs share one copy, as the user's would share a folder."""
    seen: dict[str, list[tuple[str, TestResult]]] = defaultdict(list)
    with Copy(workspace) as copy:
        reports = list(_trials(copy, targets, times, offline=bool(work.by_model)))
    first = reports[0][1]
    for way, report in reports:
        for test in report.tests:
            if test.outcome != "not_run":
                seen[test.id].append((way, test))
    worst = [_worst(seen[it.id]) if seen[it.id] else it for it in first.tests]
    unstable = [said for it in first.tests if (said := _instability(it.id, seen[it.id]))]
    alone = sum(way == "alone" for way, _ in reports)
    tried = f"{plural(alone, 'run')} alone and {len(reports) - alone} among other tests, in different orders"
    result = Report.merge([report for way, report in reports if way == "alone"])
    result = Report(
        **result.model_dump(include={"outcome", "stop_reason", "message", "protection"}), tests=worst
    )
    if unstable:
        headline = f"Flaky: {plural(len(unstable), 'test')} gave different results in {tried}."
        result.outcome, result.message = "failed", "\n".join([headline, *unstable[:_MOST_NAMED]])
    elif result.problems:
        result.message = f"Not flaky: the same tests fail every time, in {tried}."
    elif result.outcome == "passed":
        result.message = f"No flakiness was seen in {tried}. A rare failure may need more runs."
    work.reruns.append(Run(targets=targets, report=result))
    return result


def _trials(copy: Copy, targets: list[str], times: int, *, offline: bool) -> Iterator[tuple[str, Report]]:
    deadline = time.monotonic() + _RERUN_SECONDS
    for number in range(times):
        if number >= _FEWEST_RERUNS and time.monotonic() > deadline:
            break
        events.emit(events.Progress("Reruns", number, times))
        report = copy.pytest(targets, offline=offline, env={"PYTHONHASHSEED": str(number + 1)})
        yield "alone", report
        if report.outcome == "timeout" or not any("::" in it.id for it in report.tests):
            return
    events.emit(events.Progress("Reruns", times, times))
    files = [PurePosixPath(it.partition("::")[0]) for it in targets]
    around = list(dict.fromkeys(str(it.parent if it.suffix == ".py" else it) for it in files))
    deadline = time.monotonic() + 2 * _RERUN_SECONDS
    for number, (order, way) in enumerate(_ORDERS.items()):
        if number < 2 or time.monotonic() < deadline:
            events.emit(events.Step(f"Running the neighbouring tests too, {way}"))
            yield way, copy.pytest(around, offline=offline, order=order, env={"PYTHONHASHSEED": "1"})


def _has_failed(test: TestResult) -> bool:
    return test.outcome in ("failed", "error") or test.message.startswith("Passed only on a rerun")


def _worst(results: list[tuple[str, TestResult]]) -> TestResult:
    return next((test for _, test in results if _has_failed(test)), results[0][1])


def _instability(test: str, results: list[tuple[str, TestResult]]) -> str:
    if not any(_has_failed(it) for _, it in results) or all(it.outcome != "passed" for _, it in results):
        return ""
    alone = [_has_failed(it) for way, it in results if way == "alone"]
    orders = [f"{'failed' if _has_failed(it) else 'passed'} {way}" for way, it in results if way != "alone"]
    cause = "varies from run to run" if len(set(alone)) > 1 else "seems to depend on the order of tests"
    return (
        f"{test} {cause}: it failed {sum(alone)} of {plural(len(alone), 'run')} alone; {', '.join(orders)}."
    )
