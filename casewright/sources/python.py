"""Reading a Python file without importing it."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from casewright.code import MAX_CODE_BYTES
from casewright.errors import InputError
from casewright.text import read_bytes

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Module:
    name: str
    path: Path
    import_root: Path
    definitions: dict[str, Function] = field(
        default_factory=dict
    )  # every function and method, by qualified name
    classes: tuple[str, ...] = ()
    focus: tuple[str, ...] = ()  # the functions or classes to work on; empty means all
    problem: str = ""

    @property
    def functions(self) -> dict[str, Function]:
        """The public ones in focus."""
        return {
            name: node
            for name, node in self.definitions.items()
            if not any(part.startswith("_") and not part.endswith("__") for part in name.split("."))
            and self.covers(name)
        }

    def covers(self, name: str) -> bool:
        return not self.focus or any(f"{name}.".startswith(f"{wanted}.") for wanted in self.focus)


def read_module(path: Path, name: str | None = None) -> Module:
    """Without `name`, the module is named by the packages that it lies in."""
    data, path = read_bytes(path, MAX_CODE_BYTES), path.resolve()
    place = path.parent if path.stem == "__init__" else path.with_suffix("")
    root = place.parents[name.count(".")] if name else place.parent
    while not name and (
        (root / "__init__.py").exists() or (root.parent.name == "src" and root.name.isidentifier())
    ):
        root = root.parent
    name = ".".join(place.relative_to(root).parts)
    if not all(part.isidentifier() for part in name.split(".")):
        return Module(
            name, path, root, problem="no import statement can name it; rename it with letters, digits and _"
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(data, path.name)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return Module(name, path, root, problem=f"it is not valid Python: {error}")
    classes = tuple(node.name for node in tree.body if isinstance(node, ast.ClassDef))
    return Module(name, path, root, dict(_definitions(tree, "")), classes)


def _definitions(scope: ast.AST, prefix: str) -> Iterator[tuple[str, Function]]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, Function):
            yield prefix + node.name, node
        elif not isinstance(node, ast.expr):
            yield from _definitions(
                node, f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
            )


def require_sound(module: Module) -> Module:
    if module.problem:
        raise InputError(f"{module.path.name} cannot be tested: {module.problem}.")
    return module
