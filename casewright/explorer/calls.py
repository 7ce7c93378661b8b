"""Tracing a trial: its arcs, and the calls that it makes to the module's public functions."""

from __future__ import annotations

import copy
import inspect
import re
from dataclasses import dataclass
from types import FrameType
from typing import Any

from .guard import Guard
from .mutation.tracing import ARC_BASE
from .operations import EMPTY, Operation
from .type_hints import conforms, is_vague

CALLABLE_NAME = r"func|(^|_)fn$|callback|callable|predicate|factory|handler|hook|^get[a-z]+$|^f$"
_WHOLE_NUMBER_NAME = re.compile(r"(size|count|index|length|limit)$|^n$")
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass
class Call:
    operation: Operation
    arguments: dict[str, Any]
    step: int
    returned: Any = EMPTY

    def _given(self) -> list[tuple[Any, Any]]:
        found = []
        for parameter in self.operation.parameters:
            value = self.arguments.get(parameter.name, parameter.default)
            if parameter.kind in _VARIADIC and isinstance(value, (dict, tuple)):
                found += [
                    (item, parameter.hint) for item in (value.values() if isinstance(value, dict) else value)
                ]
            elif value is not parameter.default:
                found.append((value, parameter.hint))
        return found

    @property
    def values(self) -> list[Any]:
        return [value for value, _ in self._given()]

    @property
    def ill_typed(self) -> bool:
        return not all(conforms(value, hint) for value, hint in self._given())

    @property
    def quirks(self) -> int:
        """How many arguments with no annotation are of another kind than their name or default suggests.

        To call a private function counts as one more.
        """
        count = int(self.operation.name.startswith("_") and not self.operation.name.endswith("__"))
        for parameter in self.operation.parameters:
            value, default = self.arguments.get(parameter.name, parameter.default), parameter.default
            if value is default or parameter.kind in _VARIADIC or not is_vague(parameter.hint):
                continue
            if default is not EMPTY and type(default) in (str, int, bool):
                count += type(value) is not type(default)
            elif re.search(CALLABLE_NAME, parameter.name) or (default is not EMPTY and callable(default)):
                count += not callable(value)
            elif _WHOLE_NUMBER_NAME.search(parameter.name):
                count += type(value) is not int
        return count

    @property
    def annotated(self) -> bool:
        return not any(is_vague(hint) for _, hint in self._given())


class CallTracer:
    def __init__(
        self, filename: str, public: dict[tuple[int, str], Operation], guard: Guard, most_lines: int
    ) -> None:
        self.filename, self.public, self.guard, self.lines_left = filename, public, guard, most_lines
        self.arcs: set[int] = set()
        self.calls: list[Call] = []
        self.step = 0
        self.others: set[int] = set()  # the id of all code of other files that has run
        self._inside = False
        self._suspended: dict[FrameType, Call] = {}

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if code.co_filename != self.filename:
            self.others.add(id(code))
            return None
        arcs, last, raising, call = self.arcs, 0, False, None
        if not self._inside and (operation := self.public.get((code.co_firstlineno, code.co_name))):
            self._inside, call = True, self._suspended.get(frame)
            if call is None:
                given = {
                    name: copy.copy(it) if type(it) in (list, dict, set) else it
                    for name, it in frame.f_locals.items()
                }
                self.calls.append(call := Call(operation, given, self.step))
            if code.co_flags & _SUSPENDS:
                self._suspended[frame] = call

        def follow(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal last, raising
            if event == "line":
                if frame.f_lineno != last:
                    arcs.add(last * ARC_BASE + frame.f_lineno)
                last, raising = frame.f_lineno, False
                self.lines_left -= 1
                if self.lines_left < 0:
                    self.guard.stop("time")
            elif event == "return":
                arcs.add(last * ARC_BASE)
                if call:
                    self._inside = False
                    yields = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR)
                    call.returned = EMPTY if raising or yields else argument
            else:
                raising = True
            return follow

        return follow
