"""Watching the module's comparisons, since their operands say which input would take the other branch."""

from __future__ import annotations

import ast
import builtins
import copy
import operator
from typing import Any

from .subject import Subject

_HOOK = "__casewright_compare__"
_MOST_LOGGED = 300
_OPERATORS: dict[str, Any] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda a, b: a in b,
    "NotIn": lambda a, b: a not in b,
}


class Comparisons(ast.NodeTransformer):
    def __init__(self, subject: Subject) -> None:
        self.log: list[tuple[int, Any, Any]] = []
        self._sites: dict[bytes, tuple[int, Any]] = {}
        setattr(builtins, _HOOK, self._compare)
        patcher = subject.patcher
        self.swap = [
            pair
            for unit in patcher.units
            for pair in patcher.prepare(unit, self.visit(copy.deepcopy(unit.node)))
        ]

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        # In a chain, the middle operand would be evaluated twice.
        repeatable = not any(
            isinstance(part, (ast.Await, ast.NamedExpr))
            or (isinstance(part, ast.Call) and ast.unparse(part.func) not in ("len", "int", "abs"))
            for middle in operands[1:-1]
            for part in ast.walk(middle)
        )
        if not repeatable or any(type(sign).__name__ not in _OPERATORS for sign in node.ops):
            return node
        calls: list[ast.expr] = []
        for sign, left, right in zip(node.ops, operands, operands[1:]):
            # A number or a string would be taken for one of the code's own constants, and tried as an input.
            site = len(self._sites) + 1
            key = b"%d" % site
            self._sites[key] = site, _OPERATORS[type(sign).__name__]
            arguments = [ast.Constant(key), left, right]
            calls.append(ast.copy_location(ast.Call(ast.Name(_HOOK, ast.Load()), arguments, []), node))
        return calls[0] if len(calls) == 1 else ast.copy_location(ast.BoolOp(ast.And(), calls), node)

    def _compare(self, key: bytes, left: Any, right: Any) -> Any:
        site, compare = self._sites[key]
        result = compare(left, right)
        if len(self.log) < _MOST_LOGGED:
            self.log.append((site if result is True else -site, left, right))
        return result

    def features(self) -> set[tuple[int, int]]:
        """Each comparison's outcome and, for numbers, roughly how close it came to the other one."""
        found = set()
        for site, left, right in self.log:
            closeness = -1
            if type(left) in (int, float) and type(right) in (int, float) and abs(left) < 1e300 > abs(right):
                closeness = min(int(abs(left - right) + 0.999).bit_length(), 4)
            found.add((site, closeness))
        return found
