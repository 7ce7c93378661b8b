"""Adding the set-up that a trial lacked: a file, a variable, standard input, or a server's reply."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..arguments import Arguments
from ..execution import Runner
from ..subject import source_of
from ..trial import Trial
from .canned_answers import CannedAnswers
from .external_calls import ExternalCalls
from .forced_set_up import ForcedSetUp
from .placeholders import CONTENT, Placeholder
from .shapes import plain_text
from .storage import is_asked_by

_MOST_STEPS = 18
_MOST_ANSWERS = 6
_IN_TEMPORARY_FOLDER = "monkeypatch.chdir(tmp_path)"
_AT_TEMPORARY_HOME = "\n".join(f"monkeypatch.setenv({it!r}, str(tmp_path))" for it in ("HOME", "USERPROFILE"))
_NAMES_A_PLACE = re.compile(r"(DIR|FOLDER|HOME|PATH|ROOT|FILE)$")


class MissingSetUp:
    def __init__(self, runner: Runner, arguments: Arguments) -> None:
        self._runner, self._arguments, self._placeholders = runner, arguments, arguments.placeholders
        self._guard, self._subject = runner.guard, runner.subject
        self._answering = [
            extension for extension in runner.extensions if isinstance(extension, CannedAnswers)
        ]
        self._external_calls = ExternalCalls(self._subject, self._placeholders)
        self.forced = ForcedSetUp(arguments, self._external_calls)
        self._folder, self._home = Path.cwd().resolve(), Path(os.path.expanduser("~")).resolve()  # noqa: PTH111
        self._sleeps = "asyncio.sleep(" in source_of(self._subject.module)
        self._offered: Counter[Any] = Counter()
        self._watch_variables()

    def _watch_variables(self) -> None:
        environ, guard, package = type(os.environ), self._guard, self._subject.package
        real = environ.__getitem__

        def look_up(variables: Any, name: Any) -> Any:
            frame: Any = sys._getframe(1)
            while frame.f_back and frame.f_globals.get("__name__") in (
                "os",
                "collections.abc",
                "_collections_abc",
            ):
                frame = frame.f_back
            if type(name) is str and str(frame.f_globals.get("__name__")).partition(".")[0] == package:
                guard.variables[name] = None
            return real(variables, name)

        environ.__getitem__ = look_up  # type: ignore[method-assign]

    def pressing(self, steps: list[str], trial: Trial) -> list[str] | None:
        """The steps with one more thing, without which the last trial could not go on."""
        if len(steps) >= _MOST_STEPS:
            return None
        if trial.stopped == "time":
            no_wait = f"monkeypatch.setattr('asyncio.sleep', {self._arguments.mock}.AsyncMock())"
            return [no_wait, *steps] if self._sleeps and no_wait not in steps else None
        modules = {place.module for place in self._guard.stack} if trial.stopped else set()
        if trial.stopped.startswith("socket.") and self._subject.module.__name__ not in modules:
            modules.add("httpx")  # an async client connects in a task or thread of its own
        for extension in self._answering:
            given = [at for at, step in enumerate(steps) if extension.is_set_up(step)]
            is_on_the_way = any(f"{module}.".startswith(f"{extension.library}.") for module in modules)
            if (is_on_the_way and not given) or (extension.lacks_answer and not trial.stopped):
                at = given[-1] + 1 if given else 0
                return (
                    [*steps[:at], extension.answer(self._placeholders), *steps[at:]]
                    if len(given) < _MOST_ANSWERS
                    else None
                )
        if trial.stopped == "standard input":
            typed = f"io.StringIO({self._placeholders.source(Placeholder('line', CONTENT))})"
            is_done = any("'sys.stdin'" in step for step in steps)
            return None if is_done else [f"monkeypatch.setattr('sys.stdin', {typed})", *steps]
        if trial.stopped:
            return self._moved(steps, trial) or self._patched(steps, trial)
        return self._lacking(steps, trial) or (
            None if trial.entry_point else self.forced.after_failure(steps, trial)
        )

    def _lacking(self, steps: list[str], trial: Trial) -> list[str] | None:
        """The steps with the file, variable or column that the error names."""
        error = trial.error
        if isinstance(error, FileNotFoundError):
            offers, wanted = self._files(steps, trial), str(error.filename)
        elif isinstance(error, KeyError):
            offers, wanted = self._variables(steps), str(error)
        else:
            offers, wanted = iter(()), ""
        found = next((more for name, more in offers if name in wanted), None)
        return found or (self._arguments.frames.with_missing_columns(steps, error) if error else None)

    def worthwhile(self, trial: Trial) -> list[list[str]]:
        """Other surroundings, in which the code may go another way. Each is offered less and less often."""
        steps = trial.steps
        if trial.stopped or len(steps) >= _MOST_STEPS or not trial.arcs:
            return []
        found = []
        function = trial.calls[-1].operation.name if trial.calls else ""
        for name, more in [
            *self._variables(steps),
            *self._files(steps, trial),
            *self.forced.other_ways(trial),
        ]:
            self._offered[function, name] += 1
            if self._arguments.chance(max(3 / self._offered[function, name], 0.02)):
                found.append(more)
        return found[:3]

    def _variables(self, steps: list[str]) -> Iterator[tuple[str, list[str]]]:
        for name in self._guard.variables:
            if name.isidentifier() and not any(f"setenv({name!r}" in step for step in steps):
                values = ["str(tmp_path)"] if _NAMES_A_PLACE.search(name) else []
                values += map(repr, [plain_text(name.rpartition("_")[2].lower()), "1", "true"])
                value = self._placeholders.source(Placeholder(name, choices=tuple(values)))
                yield name, [f"monkeypatch.setenv({name!r}, {value})", *steps]

    def _files(self, steps: list[str], trial: Trial) -> Iterator[tuple[str, list[str]]]:
        """Steps that make what the code looked for, or that let a test decide what it finds."""
        content = self._placeholders.source(Placeholder("text", CONTENT))
        for name in self._guard.absent:
            place = f"(tmp_path / {name!r})"
            if not any(step.startswith(place) for step in steps):
                file = f".write_text({content}, encoding='utf-8')"
                folder = f"{place}.mkdir(parents=True, exist_ok=True)"
                parent = [f"{place}.parent.mkdir(parents=True, exist_ok=True)"] if "/" in name else []
                ways = [
                    [*parent, place + file],
                    [folder],
                    [folder, f"(tmp_path / {name + '/data.txt'!r}){file}"],
                ]
                yield (
                    name,
                    [*self._arguments.random.choices(ways, [9 if "." in name else 2, 1, 1])[0], *steps],
                )
        is_own = is_asked_by(self._subject, self._guard.stack)
        if trial.consulted and is_own and (more := self._moved(steps, trial) or self._patched(steps, trial)):
            yield "", more

    def _moved(self, steps: list[str], trial: Trial) -> list[str] | None:
        """The steps in another working or home folder, if the code went for a file there."""
        paths = [Path(path) for path in trial.consulted if not re.search(r"\.pyc?$|-packages\b", path)]
        for folder, move in ((self._folder, _IN_TEMPORARY_FOLDER), (self._home, _AT_TEMPORARY_HOME)):
            if move not in steps and any(path.is_relative_to(folder) for path in paths):
                return [move, *steps]
        return None

    def _patched(self, steps: list[str], trial: Trial) -> list[str] | None:
        """Should a mock's answer lead the code on to the user's real files, the guard stops that trial too."""
        return self._external_calls.patched(steps, self._guard.stack, only="" if trial.stopped else "looks")
