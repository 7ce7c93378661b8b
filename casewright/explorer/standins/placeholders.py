"""Placeholders: arguments and replies in a case whose value is still to be found by probing."""

from __future__ import annotations

import ast
import pkgutil
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

PLACEHOLDER = re.compile(r"__placeholder_(\d+)__")
_SETTINGS = {"spec", "instance", "raising", "encoding", "parents", "exist_ok"}

# What a value turns out to be. Where a placeholder has no kind, the code's use of it decides.
TEXT, BYTES, DICT, LIST, TUPLE, OBJECT = "text", "bytes", "dict", "list", "tuple", "object"
# These reach the code as plain text, by way of a file, a pipe or a reply.
JSON, CONTENT = "json", "content"
OPENER = "opener"  # stands in for `open`


@dataclass(frozen=True)
class Placeholder:
    name: str
    kind: str = ""
    spec: Any = None  # the class whose instance, or the function or class that, a mock is to resemble
    spec_source: str = ""
    is_instance: bool = True
    choices: tuple[str, ...] = ()  # if there are any, the placeholder is one of these, and usually the first
    set_up: str = ""  # or it is the variable `{it}` that these statements make


class Placeholders:
    """A placeholder's number comes from what it is, and so is the same in every job."""

    def __init__(self) -> None:
        self._placeholders: dict[str, Placeholder] = {}
        self._numbers: dict[Placeholder, str] = {}
        self.stored: dict[str, dict[str, Any]] = {}  # as JSON, with those of earlier jobs

    def __getitem__(self, number: str) -> Placeholder:
        if number not in self._placeholders:
            fields, spec = self.stored[number], None
            with suppress(Exception):  # there is none, or it is local to a function
                spec = pkgutil.resolve_name(fields["spec"])
            self._placeholders[number] = replace(
                Placeholder(**fields), spec=spec, choices=tuple(fields["choices"])
            )
        return self._placeholders[number]

    def source(self, placeholder: Placeholder) -> str:
        """A name, since variation leaves names alone."""
        if placeholder not in self._numbers:
            spec = (
                f"{placeholder.spec.__module__}:{placeholder.spec.__qualname__}" if placeholder.spec else ""
            )
            fields = vars(placeholder) | {"spec": spec}
            self._numbers[placeholder] = number = str(zlib.crc32(ascii(fields).encode()))
            self._placeholders[number], self.stored[number] = placeholder, fields
        return f"__placeholder_{self._numbers[placeholder]}__"


def has_placeholders(steps: list[str]) -> bool:
    return any("__placeholder_" in step for step in steps)


def fixed_nodes(tree: ast.AST) -> set[ast.AST]:
    """The parts of a step that say what is stood in for. They are no input, and must not be varied."""
    fixed: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg in _SETTINGS:
            fixed.append(node.value)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            owner, first = getattr(node.func.value, "id", ""), str(getattr(node.args[0], "value", ""))
            is_sql = node.func.attr.startswith("execute") and first.startswith(("CREATE ", "INSERT "))
            fixed += node.args[:1] if is_sql or owner in ("monkeypatch", "sqlite3") else []
    return {part for node in fixed for part in ast.walk(node)}
