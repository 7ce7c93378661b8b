"""Small faults to put into a module. A test that fails on one has killed it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .patching import Patcher, Swap, Unit

_PAIRS = (
    *((ast.Eq, ast.NotEq), (ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.In, ast.NotIn), (ast.Is, ast.IsNot)),
    *((ast.Add, ast.Sub), (ast.And, ast.Or), (ast.LShift, ast.RShift), (ast.BitAnd, ast.BitOr)),
)
_OTHER: dict[type, type] = {
    **{one: other for pair in _PAIRS for one, other in (pair, pair[::-1])},
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Pow: ast.Mult,
}


@dataclass
class Mutant:
    """Its place in the list of `mutants_of` identifies it, in every process."""

    patcher: Patcher
    unit: Unit
    node: Any
    attribute: str
    replacement: Any
    lines: range  # a test that runs none of these cannot kill it

    @contextmanager
    def _in_tree(self) -> Iterator[None]:
        original = getattr(self.node, self.attribute)
        setattr(self.node, self.attribute, self.replacement)
        try:
            yield
        finally:
            setattr(self.node, self.attribute, original)

    @cached_property
    def swap(self) -> Swap:
        with self._in_tree():
            return self.patcher.prepare(self.unit, self.unit.node)

    def __str__(self) -> str:
        before = ast.unparse(self.node).splitlines()[0]
        with self._in_tree():
            after = (
                "return None" if isinstance(self.node, ast.Return) else ast.unparse(self.node).splitlines()[0]
            )
        return f"line {self.node.lineno}: `{before[:80]}` to `{after[:80]}`"


def mutants_of(patcher: Patcher) -> list[Mutant]:
    found = []
    for unit in patcher.units:
        pending: list[tuple[Any, int]] = [(statement, statement.lineno) for statement in unit.node.body]
        for node, start in pending:
            for attribute, replacement in _changes(node):
                end = (node.test if attribute == "test" else node).end_lineno
                found.append(Mutant(patcher, unit, node, attribute, replacement, range(start, end + 1)))
            annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
            pending += [
                (child, child.lineno if isinstance(child, ast.stmt) else start)
                for child in ast.iter_child_nodes(node)
                if child not in annotations and type(child).__name__ not in ("MatchValue", "MatchMapping")
            ]
    return found


def _changes(node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            yield "ops", [*node.ops[:index], _OTHER[type(operator)](), *node.ops[index + 1 :]]
    elif isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)) and type(node.op) in _OTHER:
        yield "op", _OTHER[type(node.op)]()
    elif isinstance(node, (ast.If, ast.IfExp)):
        yield "test", ast.copy_location(ast.UnaryOp(ast.Not(), node.test), node.test)
    elif isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
        yield "value", not node.value if isinstance(node.value, bool) else node.value + 1
    elif isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
        # The old value stays in a dead branch, since new code must close over the same variables.
        yield "value", ast.copy_location(ast.IfExp(ast.Constant(True), ast.Constant(None), node.value), node)
