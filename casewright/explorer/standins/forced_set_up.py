"""Forcing a way past lines that no input gets past, by a mock, an attribute or a flag. It is the last resort."""

from __future__ import annotations

import ast
import linecache
import re
import traceback
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ..arguments import Arguments
from ..guard import places
from ..mutation.tracing import lines_of
from ..subject import source_of
from ..trial import Trial
from .external_calls import ExternalCalls
from .placeholders import Placeholder
from .use_sites import Handlers

_FAILURES_TO_STALL = 6
_PASSES_TO_STALL = 40
_FORCES = re.compile(r"^monkeypatch\.setattr\(|^\w+\.\w+ = ")
_NO_SETTING = re.compile(r"(?i)_?(is_)?py(thon)?_?\d|TYPE_CHECKING")

Frames = list[tuple[FrameType, int]]


class ForcedSetUp:
    def __init__(self, arguments: Arguments, external_calls: ExternalCalls) -> None:
        self._arguments, self._subject, self._external_calls = arguments, arguments.subject, external_calls
        self._handlers = Handlers(self._subject)
        self._failures: Counter[int] = Counter()
        self._passes: Counter[int] = Counter()
        self._reached: set[int] = set()
        nodes = list(ast.walk(self._subject.patcher.tree))
        self._tries = [node for node in nodes if isinstance(node, ast.Try)]
        tested = (it for node in nodes if isinstance(node, ast.If) for it in ast.walk(node.test))
        self._flags = [
            it
            for it in tested
            if isinstance(it, ast.Name)
            and type(vars(self._subject.module).get(it.id)) is bool
            and not _NO_SETTING.match(it.id)
        ]

    def _frames(self, trial: Trial) -> tuple[Frames, Frames]:
        """Those that the error passed through, innermost first, and the module's among them."""
        frames = list(traceback.walk_tb(trial.error.__traceback__))[::-1] if trial.error else []
        return frames, [it for it in frames if it[0].f_code.co_filename == self._subject.filename]

    def note(self, trial: Trial) -> None:
        """Count the lines that it got past with no mock in place of anything."""
        lines = lines_of(trial.arcs)
        self._reached |= lines
        if not (trial.stopped or any(map(_FORCES.search, trial.steps))):
            self._passes.update(lines - {line for _, line in self._frames(trial)[1]})

    def after_failure(self, steps: list[str], trial: Trial) -> list[str] | None:
        """The steps with the attribute that the object lacked, or a mock for the collaborator that failed."""
        frames, own = self._frames(trial)
        line = own[0][1] if own else 0
        if not line or self._passes[line]:
            return None
        self._failures[line] += 1
        if self._failures[line] < _FAILURES_TO_STALL or self._arguments.chance(0.2):
            return None
        if step := self._attribute(steps, trial, own[0][0].f_locals.get("self"), line):
            return [*steps[:-1], step, steps[-1]]
        if isinstance(trial.error, OSError) and not isinstance(trial.error, FileNotFoundError):
            return self._external_calls.patched(steps, places(frames))
        return (
            self._external_calls.patched(steps, places(frames), only="own") if frames[0] != own[0] else None
        )

    def _attribute(self, steps: list[str], trial: Trial, receiver: Any, line: int) -> str:
        """One that other code is meant to have set. A misspelt one stays the bug that it is."""
        name = next((name for name, value in trial.variables.items() if value is receiver), "")
        lacking = re.search(r"has no attribute '(\w+)'", str(trial.error))
        if not (lacking and any(step.startswith(f"{name} = ") for step in steps[:-1])):
            return ""
        text = linecache.getline(self._subject.filename, line)
        found = re.search(rf"self\.(\w+)\.{lacking[1]}\b", text) or re.search(
            rf"self\.({lacking[1]})\b", text
        )
        if not found or getattr(receiver, found[1], None) is not None:
            return ""
        homes = {kind.__module__ for kind in type(receiver).__mro__}
        sources = (source_of(it) for it in self._subject.siblings() if it.__name__ in homes)
        start = f"{name}.{found[1]} = "
        is_set = any(re.search(rf"self\.{found[1]}\b[^=\n(]* = ", source) for source in sources)
        if not is_set or any(step.startswith(start) for step in steps):
            return ""
        return start + self._arguments.placeholders.source(Placeholder(found[1].strip("_")))

    def other_ways(self, trial: Trial) -> Iterator[tuple[str, list[str]]]:
        """The steps with a setting of the module turned round, or with a call that fails as a handler expects."""
        lines, module, steps = lines_of(trial.arcs), self._subject.module, trial.steps
        for flag in self._flags:
            step = f"monkeypatch.setattr('{module.__name__}.{flag.id}', {not vars(module)[flag.id]})"
            if flag.lineno in lines and step not in steps:
                yield flag.id, [step, *steps]
        for node in self._tries:
            if node.body[0].lineno not in lines or self._passes[node.body[0].lineno] < _PASSES_TO_STALL:
                continue
            idle = (it for it in node.handlers if it.body[0].lineno not in self._reached)
            for error in (error for handler in idle for error in self._handlers.errors_for(handler)):
                if step := self._external_calls.failing(node, error, self._arguments.mock):
                    yield step, [step, *steps]
