"""Showing events on stderr while a command works."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.text import Text

from casewright import events
from casewright.reports.terminal import Terminal


@contextmanager
def live_progress() -> Iterator[None]:
    console = Terminal(stderr=True, soft_wrap=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def show(event: events.Event) -> None:
        if isinstance(event, events.Step | events.Notice):
            console.print(Text(event.text, "dim" if isinstance(event, events.Step) else "yellow"))
        elif isinstance(event, events.Progress) and console.is_terminal:
            if event.label not in tasks:
                tasks[event.label] = bars.add_task(event.label)
            bars.update(
                tasks[event.label], completed=event.done, total=event.total, visible=event.done < event.total
            )
            if any(task.visible for task in bars.tasks):
                bars.start()
            else:
                bars.stop()  # or its redrawing would wipe out a question to the user

    try:
        with events.displayed_by(show):
            yield
    finally:
        if tasks:
            bars.stop()
