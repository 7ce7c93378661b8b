"""Finding what a module only imports, or a class only inherits, without running anything."""

import ast
from collections.abc import Iterator

from casewright.sources.python import Module, read_module

_MOST_STEPS = 5


def home_of(module: Module, name: str, steps: int = _MOST_STEPS) -> Module | None:
    """The module itself or the one of the same package that it has the function or class from."""
    if name in module.definitions or name in module.classes:
        return module
    sources = _imported_from(module, name) if steps and not module.problem else ()
    return next(filter(None, (home_of(source, name, steps - 1) for source in sources)), None)


def _imported_from(module: Module, name: str) -> Iterator[Module]:
    package = module.name.split(".") + (["__init__"] if module.path.stem == "__init__" else [])
    for node in ast.walk(ast.parse(module.path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and any(it.name in (name, "*") for it in node.names):
            parts = [
                *(package[: -node.level] if node.level else ()),
                *filter(None, (node.module or "").split(".")),
            ]
            place = module.import_root.joinpath(*parts)
            for path in (place / "__init__.py", place.with_suffix(".py")):
                if parts[:1] == package[:1] and path.is_file():
                    yield read_module(path, ".".join(parts))


def inherits(module: Module, name: str) -> bool:
    """Whether `Class.method` names a method that the class has from a base in the same module."""
    owner, _, method = name.partition(".")
    if not method or module.problem:
        return False
    tree = ast.parse(module.path.read_bytes())
    bases = {
        it.name: [ast.unparse(base) for base in it.bases] for it in tree.body if isinstance(it, ast.ClassDef)
    }
    family = [owner]
    for member in family:
        family += [base for base in bases.get(member, ()) if base not in family]
    return any(f"{member}.{method}" in module.definitions for member in family)
