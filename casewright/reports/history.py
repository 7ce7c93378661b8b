"""Past runs, and the differences between two, for people."""

import time

from casewright.history.compare import Comparison
from casewright.history.journal import Run


def _moment(seconds: float, form: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(form, time.localtime(seconds))


def run_line(run: Run) -> str:
    return f"{run.id}  {_moment(run.started)}  {run.state:10}  {run.command:8}  {run.summary[:70]}"


def step_lines(steps: list[tuple[float, str]]) -> list[str]:
    return [f"  {_moment(at, '%H:%M:%S')}  {text}" for at, text in steps]


def comparison_lines(comparison: Comparison) -> list[str]:
    def percent(score: float | None) -> str:
        return "not measured" if score is None else f"{score:g}%"

    lines = [" -> ".join(comparison.outcomes)]
    for title, items in vars(comparison).items():
        if isinstance(items, dict):
            items = [f"{module}: {percent(was)} -> {percent(now)}" for module, (was, now) in items.items()]
        if items and title != "outcomes":
            lines += [f"{title.replace('_', ' ').capitalize()}:", *(f"  {item}" for item in items)]
    return lines if len(lines) > 1 else [*lines, "No test, rule, finding or score differs."]
