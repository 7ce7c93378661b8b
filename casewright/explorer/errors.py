"""Telling an error that the code means to raise from one that merely happens."""

from __future__ import annotations

import collections.abc as abc
import linecache
import re
import traceback

from .literals import is_local
from .subject import Subject
from .trial import CASE_FILE, Trial

_OF_A_BAD_STATUS = ("HTTPError", "HTTPStatusError", "CalledProcessError")
_LOOKUP = re.compile(r"(\w+ = |del )?(\w+)(\[|\.pop)|next\((\w+)\)")
_LONGEST_MATCH = 70


def origin(error: BaseException) -> tuple[str, int, str]:
    """The file, line and module in which it was raised."""
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    return frame.f_code.co_filename, line or 0, str(frame.f_globals.get("__name__"))


def is_raised_on_purpose(error: BaseException, subject: Subject) -> bool:
    filename, line, module = origin(error)
    if filename == subject.filename:
        return line in subject.raise_lines
    return module.partition(".")[0] == subject.package and linecache.getline(
        filename, line
    ).lstrip().startswith("raise ")


def is_behaviour(trial: Trial, subject: Subject) -> bool:
    """Whether the trial's error is something that a caller may rely on."""
    error, step = trial.error, trial.steps[-1]
    if error is None or not trial.arcs:
        return False
    if is_raised_on_purpose(error, subject) or (
        "raise " in step and origin(error)[0] == CASE_FILE and type(error) is RuntimeError
    ):
        return True
    if _is_from_outside(trial):
        return True
    calls = [call for call in trial.calls if call.step == len(trial.steps) - 1]
    if not calls:
        return False
    if calls[-1].returned is NotImplemented:
        return isinstance(error, TypeError)
    if isinstance(error, (LookupError, StopIteration)) and (lookup := _LOOKUP.match(step)):
        return isinstance(trial.variables.get(lookup[2] or lookup[4]), (abc.Sized, abc.Iterator))
    validated = type(error).__name__ == "ValidationError"  # pydantic wraps what a validator raises
    documented = type(error) is not TypeError and type(error).__name__ in calls[-1].operation.doc
    return (validated or documented) and not calls[-1].ill_typed


def _is_from_outside(trial: Trial) -> bool:
    """Whether the code has passed on a failure that a stand-in gave it."""
    name, set_up = type(trial.error).__name__, "\n".join(trial.steps[:-1])
    is_given = re.search(rf"(error=|side_effect ?= ?.*)\b{name}\(", set_up)
    return bool(is_given) or (name in _OF_A_BAD_STATUS and ".answer(" in set_up)


def raises_line(trial: Trial, subject: Subject) -> str:
    error = trial.error
    assert error
    name = next(filter(None, map(subject.name_of, type(error).__mro__)))
    is_own = is_raised_on_purpose(error, subject) and not is_local(str(error), subject)
    words = wording_of(str(error)) if is_own and str(error) != "None" else ""
    step = re.sub(r"^\w+ = ", "", trial.steps[-1]).replace("\n", "\n    ")
    return f"with pytest.raises({name}{f', match={words!r}' if words else ''}):\n    {step}"


def wording_of(message: str) -> str:
    """Whole words of a message that need no escaping in a pattern. Its start, unless that says little."""
    text = re.sub(r"(?<!\w)'[^']*[^\w'][^']*'(?!\w)", "|", message.partition("\n")[0])  # quoted values
    if opening := re.match(r'\w+ "\w+"', text):  # its one word before the quote would say nothing
        return opening[0]
    runs = []
    for run in re.findall(r"(?<![\w'])[^\W\d][\w ,:'-]{3,}", text):
        run = run if len(run) <= _LONGEST_MATCH else run[:_LONGEST_MATCH].rsplit(" ", 1)[0]
        before_a_value = run.partition(" '")[0]
        says_enough = before_a_value.count(" ") > 1 or run.endswith("'")
        runs.append((before_a_value if says_enough else run).rstrip(" ,:'-"))
    return next((run for run in runs if " " in run), max(runs, key=len, default=""))
