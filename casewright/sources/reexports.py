"""Finding the module that defines a name which another only imports, without running either."""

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
