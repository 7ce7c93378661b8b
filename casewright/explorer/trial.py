"""A trial: what one run of a case showed. A case is a list of statements, which are called its steps."""

from __future__ import annotations

import ast
import types
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calls import Call
    from .frameworks.entry_points import EntryPoint

CASE_FILE = "<case>"


@lru_cache(maxsize=20_000)
def compiled(step: str) -> tuple[types.CodeType, bool]:
    """The code, and whether it is an expression."""
    tree = ast.parse(step)
    if len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr):
        return compile(ast.Expression(tree.body[0].value), CASE_FILE, "eval"), True
    return compile(tree, CASE_FILE, "exec"), False


@dataclass
class Trial:
    """What one run of a case showed. After an error or a stop, its last step is the one that met it."""

    steps: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # the steps as a test, with their results asserted
    variables: dict[str, Any] = field(default_factory=dict)
    born: dict[str, int] = field(default_factory=dict)  # the step that made each variable
    value: Any = None  # of the last step
    error: BaseException | None = None
    stopped: str = ""
    consulted: list[str] = field(default_factory=list)  # paths outside the temporary folder
    arcs: set[int] = field(default_factory=set)
    calls: list[Call] = field(default_factory=list)
    final_checks: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)  # assertions that extensions add, also after an error
    unfit: str = ""  # why it is to be no test, though nothing stopped it
    entry_point: EntryPoint | None = None  # that the last step goes through
    deeds: list[str] = field(default_factory=list)  # its effects in words, such as "sends mail"
    title: str = ""
    tmp_path: str = ""  # the folder that this run was given, if it asked for one
    seconds: float = 0.0

    @property
    def invoked(self) -> EntryPoint:
        """`entry_point`, for an adapter that is only asked about trials which have one."""
        assert self.entry_point
        return self.entry_point
