"""What the code that is using a probe will do next, and which errors it is ready for."""

from __future__ import annotations

import ast
import bisect
import dis
import inspect
import os
import re
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import dropwhile
from types import CodeType, FrameType
from typing import Any

from ..subject import Subject

_OURS = os.path.dirname(__file__)  # noqa: PTH120
_AWAITING = {"GET_AWAITABLE", "LOAD_CONST", "SEND", "YIELD_VALUE", "YIELD_FROM", "RESUME", "END_SEND"}
_AWAITING |= {"JUMP_BACKWARD_NO_INTERRUPT"}
_OF_PATHS = {"posixpath", "ntpath", "genericpath", "os", "pathlib", "casewright_guest"}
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


def is_in_path_code() -> bool:
    """Such code would only take a name apart, which says nothing of what the module wants."""
    return str(user().f_globals.get("__name__")).partition(".")[0] in _OF_PATHS


def keys_wanted(error: BaseException, subject: Subject) -> list[Any]:
    """The keys of the tables that are looked into on the line of the module that raised the error."""
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    unit = subject.unit_at(line) if frame.f_code.co_filename == subject.filename else None
    found: list[Any] = []
    for node in ast.walk(unit.node) if unit else ():
        is_here = isinstance(node, ast.Subscript) and node.lineno <= line <= (node.end_lineno or 0)
        if is_here and "(" not in (source := ast.unparse(node.value)):  # type: ignore[attr-defined]
            with suppress(Exception):
                found += dict.keys(eval(source, frame.f_globals, dict(frame.f_locals)))
    return [key for key in found if type(key) in (str, int)]


def stored_as() -> str:
    """The variable that gets the result of the call under way, if there is one."""
    later = next(dropwhile(lambda it: it.opname in _AWAITING, _ahead(user())[1:]), None)
    return later.argval if later and later.opname == "STORE_FAST" else ""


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
        return [error for it in around for handler in it.handlers for error in self.errors_for(handler)]

    def errors_for(self, handler: ast.ExceptHandler) -> list[str]:
        kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
        names = [ast.unparse(kind) if kind else "Exception" for kind in kinds]
        codes = re.findall(r"\b(?:errno\.E[A-Z]+|socket\.EAI_[A-Z]+)\b", ast.unparse(handler))
        with_codes = (self._error(name, [f"{code}, 'failed'"]) for name in names[:1] for code in codes)
        return list(filter(None, [*(self._error(name, _ERROR_ARGUMENTS) for name in names), *with_codes]))

    def _error(self, name: str, ways: Sequence[str]) -> str:
        name = "RuntimeError" if name in ("Exception", "BaseException") else name
        for arguments in ways:
            with suppress(Exception):
                kind = eval(name, self._subject.values)
                is_error = inspect.isclass(kind) and issubclass(kind, Exception)
                if is_error and eval(source := f"{name}({arguments})", self._subject.values) is not None:
                    return source
        return ""
