"""The commands that look at past runs."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from rich.console import Console

from casewright.cli.output import save
from casewright.errors import InputError
from casewright.history import journal
from casewright.history.compare import compare, load_report
from casewright.reports.history import comparison_lines, run_line, step_lines
from casewright.reports.terminal import plain, render
from casewright.text import plural


def _show(arguments: Namespace, data: Any, lines: list[str]) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=2) if arguments.json else plain("\n".join(lines)))


def _described(run: journal.Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in ("id", "command", "summary", "folder", "started", "state")}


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
    elif not arguments.id:
        runs = journal.latest(arguments.limit)
        _show(
            arguments,
            {"runs": list(map(_described, runs))},
            list(map(run_line, runs)) or ["There is no run yet."],
        )
    else:
        run = journal.find(arguments.id)
        steps, report = journal.steps_of(run), journal.report_of(run)
        details = {
            "steps": [{"at": at, "text": text} for at, text in steps],
            "report": report and report.model_dump(mode="json"),
        }
        _show(arguments, _described(run) | details, [run_line(run), f"In {run.folder}", *step_lines(steps)])
        if report and not arguments.json:
            Console(soft_wrap=True).print(render(report))
        if report and not save(report, arguments):
            return 2
    return 0


def show_comparison(arguments: Namespace) -> int:
    comparison = compare(load_report(arguments.before), load_report(arguments.after))
    _show(arguments, asdict(comparison), comparison_lines(comparison))
    return int(comparison.is_worse)
