"""Journaling the run that is under way, and finding what an earlier attempt at it finished."""

import functools
import inspect
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ParamSpec

from casewright import events
from casewright.errors import CasewrightError
from casewright.history import journal
from casewright.history.arguments import collect_from, storable
from casewright.redaction import Redactor, collecting, hidden
from casewright.results import Report, StepTaken, StopReason

P = ParamSpec("P")
# A run or a part that ended for one of these is worth another attempt.
UNFINISHED = (StopReason.INTERRUPTED, StopReason.MODEL_ERROR)
_SUMMARY_CHARACTERS = 200


@dataclass(frozen=True)
class _Recording:
    run_id: str
    scope: str = ""
    failures: list[str] = field(default_factory=list)

    def attempt(self, operation: Callable[..., Any], *arguments: Any) -> Any:
        """Work goes on without a journal, with one notice."""
        try:
            return None if self.failures else operation(*arguments)
        except journal.JournalError as error:
            self.failures.append(str(error))
            events.emit(events.Notice(f"This run cannot be resumed. {error}"))
            return None


_current: ContextVar[_Recording | None] = ContextVar("recording", default=None)
_opening_parts: ContextVar[tuple[tuple[str, Any], ...]] = ContextVar("opening_parts", default=())


@contextmanager
def kept_with_the_run(key: str, value: Any) -> Iterator[None]:
    """For a caller that stands outside the run, which has yet to begin."""
    token = _opening_parts.set((*_opening_parts.get(), (key, value)))
    try:
        yield
    finally:
        _opening_parts.reset(token)


def journaled(command: Callable[P, Report]) -> Callable[P, Report]:
    """Make each call a run, unless it is part of one. Its first argument says what it is about."""

    @functools.wraps(command)
    def recorded(*args: P.args, **kwargs: P.kwargs) -> Report:
        arguments = dict(inspect.signature(command).bind(*args, **kwargs).arguments)
        arguments |= arguments.pop("options", {})
        with collecting():
            collect_from(arguments)
            if _current.get():
                return hidden(command(*args, **kwargs))
            recording = _Recording("")
            summary = _summary(next(iter(arguments.values()), ""))
            begun = recording.attempt(
                journal.begin, command.__name__, summary, storable(arguments), str(Path.cwd())
            )
            return _record(replace(recording, run_id=begun or ""), lambda: command(*args, **kwargs))

    return recorded


def continued(run: journal.Run, work: Callable[[], Report]) -> Report:
    journal.take_over(run)
    journal.add_step(run.id, "Resumed")
    with collecting():
        return _record(_Recording(run.id), work)


def _summary(subject: Any) -> str:
    items = subject if isinstance(subject, list | tuple) else [subject]
    text = " ".join(
        str(getattr(item, "filename", None) or getattr(item, "__name__", item))[:5_000] for item in items
    )
    return " ".join(Redactor(text).hide(text).split())[:_SUMMARY_CHARACTERS]


def _record(recording: _Recording, work: Callable[[], Report]) -> Report:
    began, steps = time.monotonic(), list[StepTaken]()

    def note(event: events.Event) -> None:
        if isinstance(event, events.Step):
            text = event.text
        elif isinstance(event, events.ModelCalled):
            tokens = f"{event.usage.input_tokens} tokens in, {event.usage.output_tokens} out"
            text = f"The model answered in {event.seconds:.1f} s: {tokens}"
        else:
            return
        steps.append(StepTaken(at=round(time.monotonic() - began, 2), text=text))
        recording.attempt(journal.add_step, recording.run_id, text)

    token, report = _current.set(recording), None
    try:
        for key, value in _opening_parts.get():
            keep(key, value)
        with events.listening(note):
            report = work()
        report.run_id, report.steps = recording.run_id, steps
        return hidden(report)
    except CasewrightError as error:
        report = hidden(Report.refused(error))
        raise
    finally:
        _current.reset(token)
        finished = report and report.stop_reason not in (*UNFINISHED, StopReason.BAD_INPUT)
        recording.attempt(
            journal.end, recording.run_id, report.outcome if report and finished else None, report
        )
        if recording.run_id and (report is None or report.stop_reason is StopReason.INTERRUPTED):
            events.emit(events.Notice(f"To go on: casewright resume {recording.run_id}"))


@contextmanager
def scoped(name: str) -> Iterator[None]:
    """Keep the parts of a job inside a job apart from its neighbours'."""
    recording = _current.get()
    token = _current.set(recording and replace(recording, scope=f"{recording.scope}{name}/"))
    try:
        yield
    finally:
        _current.reset(token)


def run_id() -> str:
    return recording.run_id if (recording := _current.get()) else ""


def recall(key: str) -> Any:
    recording = _current.get()
    return recording and recording.attempt(journal.part, recording.run_id, recording.scope + key)


def keep(key: str, value: Any) -> None:
    if recording := _current.get():
        recording.attempt(journal.save_part, recording.run_id, recording.scope + key, value)


def finished_part(key: str) -> Report | None:
    kept = recall(key)
    return Report.model_validate(kept) if kept else None


def finish_part(key: str, report: Report) -> Report:
    report = hidden(report)
    if report.stop_reason not in UNFINISHED:
        keep(key, report.model_dump(mode="json"))
    return report
