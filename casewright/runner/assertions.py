"""Finding tests that check nothing."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from casewright.code import parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
_CHECKING_CALL = re.compile(
    r"assert|expect|verify|check|validate|^(raises|warns|x?fail|skip|deprecated_call)$|^raise_for", re.I
)


def called_name(call: ast.Call) -> str:
    match call.func:
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return ""


def functions(scope: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, Function]]:
    for node in scope.body:
        if isinstance(node, Function):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from functions(node, f"{prefix}{node.name}::")


def is_fixture(function: Function) -> bool:
    return any("fixture" in ast.unparse(decorator).partition("(")[0] for decorator in function.decorator_list)


def tests_without_assertions(source: str) -> list[str]:
    if (tree := parse(source)) is None:
        return []
    found = dict(functions(tree))
    helpers = {function.name for function in found.values() if _checks(function, set())}
    return [
        name
        for name, function in found.items()
        if function.name.startswith("test") and not is_fixture(function) and not _checks(function, helpers)
    ]


def hidden_tests(source: str) -> list[str]:
    """Tests that a later one of the same name replaces, so that pytest never sees them."""
    tree = parse(source)
    names = (
        Counter(name for name, function in functions(tree) if function.name.startswith("test"))
        if tree
        else {}
    )
    return [name for name, count in names.items() if count > 1]


def _checks(function: Function, helpers: set[str]) -> bool:
    # ast.walk also sees the decorators, so a strict xfail counts: it checks that the call fails.
    for node in ast.walk(function):
        if isinstance(node, ast.Assert | ast.Raise):
            return True
        if isinstance(node, ast.Call) and (
            called_name(node) in helpers or _CHECKING_CALL.search(called_name(node))
        ):
            return True
    return False
