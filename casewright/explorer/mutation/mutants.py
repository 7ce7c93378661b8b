"""Small faults to put into a module. A test that fails on one has killed it."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .patching import FUNCTIONS, Function, Patcher, Swap, Unit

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
_WHOLE = ""  # in place of an attribute: the replacement stands for the node itself
_LOGS = re.compile(r"(?i)(^|[._])log(ger|ging)?\.(debug|info|warning|warn|error|exception|critical|log)$")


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
        node, kind, fields = self.node, type(self.node), dict(vars(self.node))
        if self.attribute == _WHOLE:
            node.__class__, node.__dict__ = type(self.replacement), dict(vars(self.replacement))
        else:
            setattr(node, self.attribute, self.replacement)
        try:
            yield
        finally:
            node.__class__, node.__dict__ = kind, fields

    @cached_property
    def swap(self) -> Swap:
        with self._in_tree():
            return self.patcher.prepare(self.unit, self.unit.node)

    def __str__(self) -> str:
        before = ast.unparse(self.node).splitlines()[0]
        if isinstance(self.node, FUNCTIONS):
            return f"line {self.node.lineno}: the body of `{self.node.name}` to `pass`"
        if self.attribute == _WHOLE and isinstance(self.node, ast.stmt):
            return f"line {self.node.lineno}: `{before[:80]}` to `pass`"
        with self._in_tree():
            after = (
                "return None" if isinstance(self.node, ast.Return) else ast.unparse(self.node).splitlines()[0]
            )
        return f"line {self.node.lineno}: `{before[:80]}` to `{after[:80]}`"


def mutants_of(patcher: Patcher) -> list[Mutant]:
    found, numbers = [], _named_numbers(patcher.tree)
    for unit in patcher.units:
        for function in (node for node in ast.walk(unit.node) if isinstance(node, FUNCTIONS)):
            if body := _emptied(function):
                lines = range(function.body[0].lineno, (function.end_lineno or function.lineno) + 1)
                found.append(Mutant(patcher, unit, function, "body", body, lines))
        pending: list[tuple[Any, int]] = [(statement, statement.lineno) for statement in unit.node.body]
        prose = _prose(unit.node)
        for node, start in pending:
            for attribute, replacement in () if node in prose else _changes(node, numbers):
                end = (node.test if attribute == "test" else node).end_lineno
                found.append(Mutant(patcher, unit, node, attribute, replacement, range(start, end + 1)))
            annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
            pending += [
                (child, child.lineno if isinstance(child, ast.stmt) else start)
                for child in ast.iter_child_nodes(node)
                if child not in annotations and type(child).__name__ not in ("MatchValue", "MatchMapping")
            ]
    return found


def _named_numbers(tree: ast.Module) -> set[str]:
    """Constants such as `LIMIT = 100`. Only functions can be swapped, so they are changed where they are used."""
    found = set()
    for node in tree.body:
        if isinstance(node, (ast.Assign, ast.AnnAssign)) and type(getattr(node.value, "value", None)) in (
            int,
            float,
        ):
            found.add(ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target))
    return set(filter(str.isupper, found))


def _appends(call: ast.Call) -> bool:
    mode = getattr(call.args[-1], "value", None) if call.args else None
    return mode in ("a", "ab", "at", "a+") and ast.unparse(call.func).rpartition(".")[2] == "open"


def _emptied(function: Function) -> list[ast.stmt]:
    """A body that returns at once, or nothing if it does no more already, or if another mutant says the same."""
    acting = [it for it in function.body if not _is_bare_constant(it) and not isinstance(it, ast.Pass)]
    if not acting or (len(acting) == 1 and isinstance(acting[0], ast.Return)):
        return []
    # The old body stays behind the return, so that the new code is of the same kind and has the same variables.
    return [ast.copy_location(ast.Return(None), acting[0]), *function.body]


def _is_bare_constant(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _prose(function: Function) -> set[ast.AST]:
    """Docstrings, calls to a log, and the wording of errors and warnings, none of which a test should pin."""
    found: set[ast.AST] = set()
    for node in ast.walk(function):
        called = node.value if isinstance(node, ast.Expr) else None
        name = ast.unparse(called.func) if isinstance(called, ast.Call) else ""
        if _is_bare_constant(node) or _LOGS.search(name):
            found.update(ast.walk(node))
        elif isinstance(node, ast.FormattedValue) and node.format_spec:  # changed, it is merely invalid
            found.update(ast.walk(node.format_spec))
        elif isinstance(node, (ast.Raise, ast.Assert)) or name.endswith("warn"):
            found.update(it for it in ast.walk(node) if isinstance(getattr(it, "value", None), str))
    return found


def _is_for_effect(node: ast.stmt) -> bool:
    """Without an assignment to a local, the next line would merely crash."""
    if isinstance(node, ast.Assign):
        return all(isinstance(target, (ast.Attribute, ast.Subscript)) for target in node.targets)
    if isinstance(node, ast.Expr):
        return isinstance(node.value, (ast.Call, ast.Await))
    return isinstance(node, (ast.AugAssign, ast.Delete, ast.Raise))


def _changes(node: Any, numbers: set[str]) -> Iterator[tuple[str, Any]]:
    if isinstance(node, ast.stmt) and _is_for_effect(node):
        yield _WHOLE, ast.copy_location(ast.If(ast.Constant(False), [copy.copy(node)], []), node)
    if isinstance(node, ast.Name) and node.id in numbers and isinstance(node.ctx, ast.Load):
        yield _WHOLE, ast.copy_location(ast.BinOp(copy.copy(node), ast.Add(), ast.Constant(1)), node)
    elif isinstance(node, ast.Call) and _appends(node):
        mode = ast.Constant(node.args[-1].value.replace("a", "w"))  # type: ignore[attr-defined]
        yield "args", [*node.args[:-1], mode]
    elif isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            yield "ops", [*node.ops[:index], _OTHER[type(operator)](), *node.ops[index + 1 :]]
    elif isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)) and type(node.op) in _OTHER:
        yield "op", _OTHER[type(node.op)]()
    elif isinstance(node, (ast.If, ast.IfExp)):
        yield "test", ast.copy_location(ast.UnaryOp(ast.Not(), node.test), node.test)
    elif isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
        yield "value", not node.value if isinstance(node.value, bool) else node.value + 1
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield "value", f"XX{node.value}"
    elif isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None":
        # The old value stays in a dead branch, since new code must close over the same variables.
        yield "value", ast.copy_location(ast.IfExp(ast.Constant(True), ast.Constant(None), node.value), node)
