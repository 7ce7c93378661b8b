"""The project around the module: its other modules, the code behind a view, and names for their objects."""

from __future__ import annotations

import ast
import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ..guest import is_project_code
from ..mutation.patching import nested_code
from ..subject import Subject, is_proxy, members_of

_TESTS = re.compile(r"(^|\.)(tests?|conftest|test_\w*)(\.|$)")
_NOT_THE_APPLICATION = {"migrations", "alembic", "node_modules", "docs", "examples", "build", "venv"}
_STARTS_A_SERVER = re.compile(r"(?m)^[\w.]+\.(run|serve|main)\(")
_MOST_FILES, _MOST_IMPORTED, _DEEPEST = 2_000, 6, 3
_FRAMEWORKS = ("flask", "fastapi", "starlette", "django", "rest_framework", "click", "typer", "sqlalchemy")


def is_own(thing: Any) -> bool:
    """Whether a function, class or module is the project's. A framework that is installed as editable is not."""
    home = thing if isinstance(thing, ModuleType) else sys.modules.get(str(getattr(thing, "__module__", "")))
    file = vars(home).get("__file__") if isinstance(home, ModuleType) else None
    if isinstance(thing, FunctionType):  # `wraps` gives a library's wrapper the project's module name
        file, home = thing.__code__.co_filename, sys.modules.get(thing.__globals__.get("__name__", ""))
    library = getattr(home, "__name__", "").partition(".")[0] in _FRAMEWORKS
    return isinstance(file, str) and not file.startswith("<") and not library and is_project_code(file)


def modules() -> list[ModuleType]:
    """Those that have been imported, but for tests."""
    loaded = sorted((name, it) for name, it in list(sys.modules.items()) if type(it) is ModuleType)
    return [it for name, it in loaded if name == it.__name__ and not _TESTS.search(name) and is_own(it)]


def members(wanted: Callable[[Any], bool]) -> list[tuple[ModuleType, str, Any]]:
    """Each global of the project that is wanted, with its module and name."""
    return [(home, name, it) for home in modules() for name, it in members_of(home).items() if wanted(it)]


def is_a(thing: Any, package: str, name: str) -> bool:
    """Whether it is, or is an instance of, a class that derives from that one. It imports nothing."""
    bases = (thing if isinstance(thing, type) else type(thing)).__mro__
    return any(it.__name__ == name and it.__module__.partition(".")[0] == package for it in bases)


def import_root(subject: Subject) -> Path:
    path = Path(subject.filename)
    depth = subject.module.__name__.count(".")
    return path.parents[depth + 1 if path.stem == "__init__" else depth]


def import_where(subject: Subject, pattern: str, file_name: str = "") -> list[ModuleType]:
    """Import the project's files whose text has the pattern, the nearest to the module first."""
    root = import_root(subject)
    files: list[Path] = []
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(it for it in inner if it.isidentifier() and it not in _NOT_THE_APPLICATION)
        files += (Path(folder, name) for name in sorted(names) if re.fullmatch(rf".*{file_name}\.py", name))
        if len(files) > _MOST_FILES or not is_project_code(folder + os.sep):
            inner.clear()
    files.sort(key=lambda it: (-len(Path(os.path.commonpath([it, subject.filename])).parts), len(it.parts)))
    found = []
    for file in files:
        name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        if (_TESTS.search(name) and not file_name) or name.endswith(("__main__", "setup")):
            continue
        with suppress(Exception, SystemExit):  # it is then not the way to this module
            text = file.read_text("utf-8", "replace")
            if re.search(pattern, text) and not _STARTS_A_SERVER.search(text):
                found.append(importlib.import_module(name))
        if len(found) == _MOST_IMPORTED:
            break
    return found


def named(subject: Subject, home: str, name: str, alias: str = "") -> str:
    """What a test calls this member of that module. The import is added."""
    thing = getattr(importlib.import_module(home), name)
    if subject.values.get(name) is thing:
        subject.pinned.add(name)
        return name
    for free in filter(None, (name, alias, f"{home.partition('.')[0]}_{name}", f"the_{name}")):
        if subject.values.get(free, thing) is thing and subject.may_import_as(free):
            subject.add_import(f"from {home} import {name}" + ("" if free == name else f" as {free}"))
            subject.pinned.add(free)
            return free
    raise LookupError(f"No name is free for {home}.{name}.")


def name_of(subject: Subject, thing: Any) -> str:
    """For a function or class that its module holds."""
    return subject.name_of(thing) or named(subject, thing.__module__, thing.__name__)


def functions_behind(view: Any) -> list[FunctionType]:
    """The project's functions in a decorated function, or in a class and its bases."""
    found, pending, seen = [], [view], set()
    for thing in pending:
        if id(thing) in seen or is_proxy(thing):
            continue
        seen.add(id(thing))
        if isinstance(thing, type):
            own = (it for base in thing.__mro__ if is_own(base) for it in vars(base).values())
            pending += [it for it in own if not isinstance(it, type)]
        elif isinstance(thing, FunctionType):
            found += [thing] if is_own(thing) else []
            for cell in thing.__closure__ or ():
                with suppress(ValueError):  # it is empty
                    pending += [cell.cell_contents] if type(cell.cell_contents) is FunctionType else []
        if not isinstance(thing, type):
            pending += filter(None, (getattr(thing, it, None) for it in ("__wrapped__", "__func__", "fget")))
    return found


def reach(functions: Iterable[FunctionType]) -> tuple[list[FunctionType], list[Any]]:
    """These functions and the project's that they call by name, and every global that they use."""
    found, things = dict.fromkeys(functions, 0), []
    pending = list(found)
    for function in pending:
        for thing in _globals_of(function):
            things.append(thing)
            is_routine = inspect.isroutine(thing) and found[function] < _DEEPEST
            for called in functions_behind(thing) if is_routine else ():
                if called not in found:
                    found[called] = found[function] + 1
                    pending.append(called)
    return pending, things


def _globals_of(function: FunctionType) -> Iterator[Any]:
    names = names_in([function])
    for name in names:
        if (thing := function.__globals__.get(name)) is not None and not is_proxy(thing):
            yield thing
            if isinstance(thing, ModuleType) and is_own(thing):
                yield from (it for key, it in members_of(thing).items() if key in names)


def names_in(functions: Iterable[FunctionType]) -> list[str]:
    codes = (code for function in functions for code in nested_code(function.__code__))
    return list(dict.fromkeys(name for code in codes for name in code.co_names))


@cache
def _trees(filename: str) -> dict[int, ast.AST]:
    nodes = ast.walk(ast.parse(Path(filename).read_bytes()))
    functions = (it for it in nodes if isinstance(it, (ast.FunctionDef, ast.AsyncFunctionDef)))
    return {min(part.lineno for part in (it, *it.decorator_list)): it for it in functions}


def trees_of(functions: Iterable[FunctionType]) -> list[ast.AST]:
    codes = (function.__code__ for function in functions if function.__code__.co_filename.endswith(".py"))
    return list(filter(None, (_trees(code.co_filename).get(code.co_firstlineno) for code in codes)))


def constants_in(trees: Iterable[ast.AST]) -> list[Any]:
    """Without docstrings."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
    values = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in prose)
    return list(dict.fromkeys(it for it in values if type(it) in (str, int, float)))


def snake_case(name: str) -> str:
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)).lower()
