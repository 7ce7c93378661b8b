"""Why the calls that reached a function could not become tests."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .mutation.tracing import lines_of

if TYPE_CHECKING:
    from .subject import Subject
    from .trial import Trial

STOPPED, RAISED, UNFIT = "stopped", "raised", "unfit"
_LONGEST = 160


class Obstacles:
    """Keeps, for each function, what ended the call that got furthest in it."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.found: dict[str, dict[str, Any]] = {}

    def note(self, trial: Trial, *, is_odd: bool) -> None:
        """An error after an argument of the wrong type says little."""
        if trial.entry_point and trial.error and len(trial.lines) < len(trial.steps):
            return  # it did not come as far as the entry point
        if trial.stopped:
            kind, cause = STOPPED, trial.stopped
        elif trial.error:
            kind, cause = RAISED, described(trial.error)
        elif trial.unfit:
            kind, cause = UNFIT, trial.unfit
        else:
            return
        is_guess = not trial.entry_point and not all(call.annotated for call in trial.calls[-1:])
        is_odd |= is_guess and isinstance(trial.error, (TypeError, AttributeError))
        reached = lines_of(trial.arcs)
        starts = [it.__code__ for it in trial.entry_point.functions] if trial.entry_point else []
        behind = {it.co_firstlineno for it in starts if it.co_filename == self._subject.filename}
        for unit in self._subject.units:
            lines = reached.intersection(unit.lines)
            if lines or (not reached & self._subject.lines and behind.intersection(unit.lines)):
                weight = [
                    not is_odd,
                    len(lines),
                    kind == STOPPED and cause != "time",
                    -len("".join(trial.steps)),
                ]
                if weight > self.found.get(unit.name, {}).get("weight", []):
                    self.found[unit.name] = {
                        "kind": kind,
                        "cause": cause,
                        "lines": sorted(lines),
                        "weight": weight,
                    }


def described(error: BaseException) -> str:
    try:
        words = str(error).strip().partition("\n")[0]
    except Exception:
        words = ""
    return f"{type(error).__name__}: {words}"[:_LONGEST].removesuffix(": ")
