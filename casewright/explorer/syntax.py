"""Small helpers for Python syntax trees. They live here because the explorer can import nothing else of ours."""

from __future__ import annotations

import ast

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def last_name(node: ast.AST) -> str:
    """Gives "total" for both `total` and `cart.total`, and "" for any other node."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def names_in(*trees: ast.AST) -> set[str]:
    """The variables and attributes that they mention."""
    return {name for tree in trees for node in ast.walk(tree) if (name := last_name(node))}


def variables_in(tree: ast.AST) -> set[str]:
    """The variables and parameters that it mentions."""
    nodes = (node for node in ast.walk(tree) if isinstance(node, (ast.Name, ast.arg)))
    return {node.id if isinstance(node, ast.Name) else node.arg for node in nodes}


def defined_name(node: ast.AST) -> str:
    """That of a function or class, and "" for any other node."""
    return node.name if isinstance(node, _DEFINITIONS) else ""


def decorators_of(node: ast.AST | None) -> list[ast.expr]:
    return node.decorator_list if isinstance(node, _DEFINITIONS) else []


def first_line(statement: ast.stmt) -> int:
    """Unlike `lineno`, this counts the decorators."""
    return min([statement.lineno, *(it.lineno for it in decorators_of(statement))])


def elements_of(node: ast.AST) -> list[ast.expr]:
    """Those of a list, tuple or set display."""
    return node.elts if isinstance(node, (ast.List, ast.Tuple, ast.Set)) else []


def replace_in_place(node: ast.AST, source: str) -> None:
    """Turn `node` into the expression `source`. A node does not know its parent, so it cannot be swapped out."""
    new = ast.parse(source, mode="eval").body
    node.__class__, node.__dict__ = type(new), vars(new)
