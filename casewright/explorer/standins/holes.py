"""Places in a case whose value is still to be found."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from typing import Any

HOLE = re.compile(r"__hole_(\d+)__")
_PREPARES_TABLE = re.compile(r"""^\w+\.execute(many)?\(["'](CREATE|INSERT) """)
_SETTINGS = {"spec", "instance", "raising", "encoding", "parents", "exist_ok"}
_NAMES_A_TARGET = re.compile(r"monkeypatch\.\w+$")

# What a value turns out to be. Where a hole has no kind, the code's use of it decides.
TEXT, BYTES, DICT, LIST, TUPLE, OBJECT = "text", "bytes", "dict", "list", "tuple", "object"
# These reach the code as plain text, by way of a file, a pipe or a reply.
JSON, CONTENT = "json", "content"
OPENER = "opener"  # stands in for `open`


@dataclass(frozen=True)
class Hole:
    name: str
    kind: str = ""
    spec: Any = None  # the class whose instance, or the function or class that, a mock is to resemble
    spec_source: str = ""
    is_instance: bool = True
    choices: tuple[str, ...] = ()  # if there are any, the hole is one of these, and usually the first
    set_up: str = ""  # or it is the variable `{it}` that these statements make


class Holes:
    def __init__(self) -> None:
        self._holes: list[Hole] = []
        self._numbers: dict[Hole, int] = {}

    def __getitem__(self, number: str) -> Hole:
        return self._holes[int(number)]

    def source(self, hole: Hole) -> str:
        """A name, since variation leaves names alone."""
        if hole not in self._numbers:
            self._numbers[hole] = len(self._holes)
            self._holes.append(hole)
        return f"__hole_{self._numbers[hole]}__"


def has_holes(steps: list[str]) -> bool:
    return any("__hole_" in step for step in steps)


def fixed_nodes(tree: ast.AST) -> set[ast.AST]:
    """The parts of a step that say what is stood in for. They are no input, and must not be varied."""
    fixed: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg in _SETTINGS:
            fixed.append(node.value)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            is_sql = ast.unparse(node).startswith("sqlite3.connect(") or _PREPARES_TABLE.search(
                ast.unparse(node)
            )
            fixed += node.args[:1] if is_sql or _NAMES_A_TARGET.match(ast.unparse(node.func)) else []
    return {part for node in fixed for part in ast.walk(node)}
