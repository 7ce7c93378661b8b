"""Which fixtures the lines of a test ask for."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterable
from functools import lru_cache


@lru_cache(maxsize=20_000)
def _names(line: str) -> tuple[tuple[str, ...], frozenset[str]]:
    """Those that the line reads, and those that it binds."""
    nodes = list(ast.walk(ast.parse(line)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {(node.asname or node.name) for node in nodes if isinstance(node, ast.alias)}
    bound |= {node.name for node in nodes if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    read = sorted((node for node in names if node.id not in bound | local), key=lambda it: it.col_offset)
    return tuple(node.id for node in read), frozenset(bound)


def bound_by(line: str) -> frozenset[str]:
    return _names(line)[1]


def fixtures_in(lines: Iterable[str], fixtures: Container[str]) -> list[str]:
    """The fixtures that are named before the test gives the name another meaning."""
    found: dict[str, None] = {}
    bound: set[str] = set()
    for line in lines:
        read, binds = _names(line)
        found.update({name: None for name in read if name in fixtures and name not in bound})
        bound |= binds
    return list(found)
