"""Swapping the code of live functions. Every reference to a function sees it, and nothing is imported again."""

from __future__ import annotations

import ast
import copy
import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType
from typing import Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
Swap = list[tuple[FunctionType, CodeType]]


@dataclass(frozen=True)
class Unit:
    """A function or method, with whatever is defined inside it."""

    node: Function
    classes: tuple[ast.ClassDef, ...]

    @property
    def name(self) -> str:
        return ".".join(node.name for node in (*self.classes, self.node))

    @property
    def lines(self) -> range:
        first = min(node.lineno for node in (self.node, *self.node.decorator_list))
        return range(first, (self.node.end_lineno or first) + 1)


def units_of(scope: ast.AST, classes: tuple[ast.ClassDef, ...] = ()) -> Iterator[Unit]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, FUNCTIONS):
            yield Unit(node, classes)
        elif not isinstance(node, ast.expr):
            yield from units_of(node, (*classes, node) if isinstance(node, ast.ClassDef) else classes)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class Patcher:
    """Make one after the module has been imported. `filename` is the module's `__file__`."""

    def __init__(self, filename: str) -> None:
        self.filename = filename
        self.tree = ast.parse(Path(filename).read_bytes())
        self.units = list(units_of(self.tree))
        self._future = [
            n for n in self.tree.body if isinstance(n, ast.ImportFrom) and n.module == "__future__"
        ]
        self._live: dict[tuple[int, str], list[FunctionType]] = {}
        for found in gc.get_objects():
            if type(found) is FunctionType and found.__code__.co_filename == filename:
                self._live.setdefault((found.__code__.co_firstlineno, found.__code__.co_name), []).append(
                    found
                )

    def prepare(self, unit: Unit, node: Function) -> Swap:
        """Compile `node` to stand in for `unit`."""
        statement: ast.stmt = node
        for owner in reversed(unit.classes):  # for super() and mangled names
            shell = copy.copy(owner)
            shell.body, statement = [statement], shell
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.fix_missing_locations(ast.Module([*self._future, statement], []))
            compiled = compile(module, self.filename, "exec", dont_inherit=True)
        return [
            (function, code)
            for code in nested_code(compiled)
            for function in self._live.get((code.co_firstlineno, code.co_name), ())
            if code.co_name != "<lambda>" and code.co_freevars == function.__code__.co_freevars
        ]


@contextmanager
def swapped(swap: Swap) -> Iterator[None]:
    originals = [(function, function.__code__) for function, _ in swap]
    for function, code in swap:
        function.__code__ = code
    try:
        yield
    finally:
        for function, code in originals:
            function.__code__ = code
