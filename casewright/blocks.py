"""Joining the code blocks of a reply.

A reply often ends with a corrected version of the code under test. Joined to the tests, it would hide what they
import, and they would pass although the project still has the bug.
"""

import ast
from collections.abc import Sequence

from casewright.errors import InputError

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def joined(blocks: Sequence[tuple[str, ast.Module | None]]) -> tuple[str, list[str]]:
    """The source, and a warning for each block that was left out. A broken block has no tree."""
    kept, warnings = [], []
    imported: set[str] = set()
    for text, tree in blocks:
        statements = tree.body if tree else []
        defined = [it.name for it in statements if isinstance(it, _DEFINITIONS) and not _is_for_pytest(it)]
        has_tests = any(isinstance(it, _DEFINITIONS) and _is_for_pytest(it) for it in statements)
        hidden = [name for name in defined if name in imported or ("*" in imported and not has_tests)]
        if hidden and has_tests:
            raise InputError(
                f"One block of the reply imports {hidden[0]} and a later one defines it, so the tests would not "
                "call your code.",
                "Pass only the block that you want run.",
            )
        if hidden:
            warnings.append(
                f"The block that defines {hidden[0]} was left out, since it would hide what the tests import."
            )
        else:
            kept.append(text)
            imported |= _imported_by(statements)
    return "\n\n".join(kept), warnings


def _imported_by(statements: list[ast.stmt]) -> set[str]:
    imports = (it for it in statements if isinstance(it, ast.ImportFrom))
    return {alias.asname or alias.name for it in imports for alias in it.names}


def _is_for_pytest(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.startswith("Test") or any("TestCase" in ast.unparse(it) for it in node.bases)
    return node.name.startswith("test") or any("fixture" in ast.unparse(it) for it in node.decorator_list)
