"""What the code that is using a probe will do next, and which errors it is ready for."""

from __future__ import annotations

import ast
import bisect
import dis
import inspect
import os
import sys
from contextlib import suppress
from functools import cache
from itertools import dropwhile
from types import CodeType, FrameType

from ..subject import Subject

_OURS = os.path.dirname(__file__)  # noqa: PTH120
_AWAITING = {"GET_AWAITABLE", "LOAD_CONST", "SEND", "YIELD_VALUE", "YIELD_FROM", "RESUME", "END_SEND"}
_AWAITING |= {"JUMP_BACKWARD_NO_INTERRUPT"}
_ERROR_ARGUMENTS = ("'failed'", "", "1, 'failed'", "'failed', 'text', 0")


def user() -> FrameType:
    """The innermost frame that is not one of ours."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_OURS):
        frame = frame.f_back
    return frame


@cache
def _instructions(code: CodeType) -> tuple[list[int], list[dis.Instruction]]:
    found = [it for it in dis.get_instructions(code) if it.opname not in ("PRECALL", "EXTENDED_ARG")]
    return [it.offset for it in found], found


def _ahead(frame: FrameType) -> list[dis.Instruction]:
    """The instruction under way, and the next few."""
    offsets, instructions = _instructions(frame.f_code)
    at = max(bisect.bisect_right(offsets, frame.f_lasti) - 1, 0)
    at += dis.opname[frame.f_code.co_code[frame.f_lasti]] == "PRECALL"
    return instructions[at : at + 12]


def unpacked(of_result: bool = False) -> int | None:
    """Into how many names the value, or the result of the call under way, is being unpacked."""
    instruction = _ahead(user())[of_result]
    return instruction.arg if instruction.opname == "UNPACK_SEQUENCE" else None


def is_awaited() -> bool:
    return _ahead(user())[1].opname == "GET_AWAITABLE"


def is_discarded() -> bool:
    """Whether nothing looks at the result of the call under way."""
    later = [it.opname for it in _ahead(user())[1:]]
    if is_awaited():
        later = list(dropwhile(_AWAITING.__contains__, later))
    return later[:1] == ["POP_TOP"]


class Handlers:
    """The `except` clauses of the module."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._tries = [node for node in ast.walk(subject.patcher.tree) if isinstance(node, ast.Try)]
        self._at = cache(self._errors_at)

    def ready_for(self) -> list[str]:
        """Source for each error that the module would catch, were it raised now."""
        found: list[str] = []
        frame: FrameType | None = sys._getframe(1)
        while frame:
            found += self._at(frame.f_lineno) if frame.f_code.co_filename == self._subject.filename else []
            frame = frame.f_back
        return found

    def _errors_at(self, line: int) -> list[str]:
        around = (it for it in self._tries if it.lineno <= line <= (it.body[-1].end_lineno or 0))
        caught = [handler.type for it in around for handler in it.handlers]
        kinds = [kind for it in caught for kind in (it.elts if isinstance(it, ast.Tuple) else [it])]
        names = (ast.unparse(kind) if kind else "Exception" for kind in kinds)
        return list(filter(None, map(self._error, names)))

    def _error(self, name: str) -> str:
        name = "RuntimeError" if name in ("Exception", "BaseException") else name
        for arguments in _ERROR_ARGUMENTS:
            with suppress(Exception):
                kind = eval(name, self._subject.values)
                is_error = inspect.isclass(kind) and issubclass(kind, Exception)
                if is_error and eval(source := f"{name}({arguments})", self._subject.values) is not None:
                    return source
        return ""
