"""Going on with a run that was interrupted or killed."""

from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

from casewright import jobs
from casewright.assistant.executor import ask
from casewright.errors import InputError
from casewright.flows import flow
from casewright.history import journal
from casewright.history.arguments import restored
from casewright.history.recording import continued
from casewright.results import Report

_COMMANDS: dict[str, Callable[..., Report]] = {
    command.__name__: command for command in (jobs.run, jobs.generate, jobs.review, ask, jobs.demo, flow)
}


def resume(run_id: str, **arguments: Any) -> Report:
    """Finish a run in the folder where it began. `arguments` replace its own, and supply what was not kept."""
    run = journal.find(run_id)
    # A flow that failed goes on from the step that did.
    if (
        run.outcome
        and (run.command != "flow" or run.outcome == "passed")
        and (report := journal.report_of(run))
    ):
        report.notes.append(f"Run {run.id} had finished already; this is its report.")
        return report
    if not Path(run.folder).is_dir():
        raise InputError(f"Run {run.id} began in {run.folder}, which is gone.", "Start a new run.")
    with chdir(run.folder):
        complete = restored(journal.arguments_of(run), arguments)
        return continued(run, lambda: _COMMANDS[run.command](**complete))
