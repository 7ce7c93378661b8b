"""The commands that look at past runs."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict

from rich.console import Console

from casewright.cli.output import Output
from casewright.errors import InputError
from casewright.history import journal
from casewright.history.compare import compare, load_report
from casewright.reports.history import comparison_lines, run_line, step_lines
from casewright.reports.terminal import plain, render
from casewright.text import plural


def _show(arguments: Namespace, data: object, lines: list[str]) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=2) if arguments.json else plain("\n".join(lines)))


def _described(run: journal.Run) -> dict[str, object]:
    return {
        "id": run.id,
        "command": run.command,
        "summary": run.summary,
        "folder": run.folder,
        "started": run.started,
        "state": run.state,
    }


def _patch(run_id: str | None, number: int) -> str:
    if not run_id:
        raise InputError("--patch needs a run.", "Write: casewright runs ID --patch 1")
    report = journal.report_of(journal.find(run_id))
    proposals = report.proposals if report else []
    if number > len(proposals):
        raise InputError(
            f"That run proposed {plural(len(proposals), 'change')}.", "Check the id and the number."
        )
    patch = f"{proposals[number - 1]}\n"
    return plain(patch) if sys.stdout.isatty() else patch


def show_runs(arguments: Namespace) -> int:
    if arguments.prune is not None:
        count = journal.prune(arguments.prune)
        _show(arguments, {"pruned": count}, [f"Forgot {plural(count, 'run')}."])
    elif arguments.patch:
        sys.stdout.write(_patch(arguments.id, arguments.patch))
    elif arguments.id:
        return _show_run(journal.find(arguments.id), arguments)
    else:
        runs = journal.latest(arguments.limit)
        lines = [run_line(run) for run in runs] or ["There is no run yet."]
        _show(arguments, {"runs": [_described(run) for run in runs]}, lines)
    return 0


def _show_run(run: journal.Run, arguments: Namespace) -> int:
    steps, report = journal.steps_of(run), journal.report_of(run)
    details = {
        "steps": [{"at": at, "text": text} for at, text in steps],
        "report": report.model_dump(mode="json") if report else None,
    }
    _show(arguments, _described(run) | details, [run_line(run), f"In {run.folder}", *step_lines(steps)])
    if not report:
        return 0
    if not arguments.json:
        Console(soft_wrap=True).print(render(report))
    return 0 if Output.of(arguments).save(report) else 2


def show_comparison(arguments: Namespace) -> int:
    comparison = compare(load_report(arguments.before), load_report(arguments.after))
    _show(arguments, asdict(comparison), comparison_lines(comparison))
    return 1 if comparison.is_worse else 0
