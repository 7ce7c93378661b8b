"""Reading a Python file without importing it."""

import ast
from dataclasses import dataclass
from pathlib import Path

from casewright.code import MAX_CODE_BYTES
from casewright.errors import InputError
from casewright.text import read_bytes


@dataclass(frozen=True)
class Module:
    name: str
    path: Path
    import_root: Path
    functions: dict[str, ast.FunctionDef]


def read_module(path: Path) -> Module:
    try:
        tree = ast.parse(read_bytes(path, MAX_CODE_BYTES))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}.", "Correct it first.") from None
    path = path.resolve()
    root = path.parent
    while (root / "__init__.py").exists():
        root = root.parent
    name = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    public = {n.name: n for n in tree.body if isinstance(n, ast.FunctionDef) and not n.name.startswith("_")}
    return Module(name, path, root, public)
