"""Which code could change files, though it did not when it was run.

`if folder.exists(): rmtree(folder)` does nothing while the folder is absent, and its test would pass.
"""

from __future__ import annotations

import ast
import inspect
import re
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .guest import is_project_code
from .mutation.patching import FUNCTIONS, nested_code
from .subject import Subject, is_proxy

_REMOVES = {"rmtree", "unlink", "rmdir", "removedirs", "send2trash"}
_WRITES = {
    "write_text",
    "write_bytes",
    "truncate",
    "rename",
    "renames",
    "chmod",
    "chown",
    "copyfile",
    "copytree",
    "commit",
}
# Lists, strings and others have such methods too, so these count only beside their module.
_REMOVES_OF = {"os": {"remove"}, "shutil": {"move"}}
_WRITES_OF = {
    "os": {"replace", "system", "utime"},
    "shutil": {"copy", "copy2"},
    "subprocess": {"run", "call", "check_call", "check_output", "Popen"},
}
_WRITING_MODE = re.compile(r"[wa][bt+]{0,2}|r[bt]?\+[bt]?")
_WRITING_SQL = re.compile(
    r"\s*(DELETE\s+FROM|(DROP|ALTER)\s+TABLE|(INSERT|REPLACE)\s|UPDATE\s)", re.IGNORECASE
)
# What these are given runs after the call has returned, when nothing watches it.
_DEFERS = {"atexit", "finalize", "Thread", "Timer", "submit", "call_later"}


class Hazards:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._known: dict[FunctionType, set[str]] = {}
        self._methods: dict[str, list[Any]] = {}
        for kind in subject.values.values():
            for name, member in vars(kind).items() if inspect.isclass(kind) and subject.owns(kind) else ():
                self._methods.setdefault(name, []).append(member)

    def can_change(self, function: FunctionType) -> bool:
        return bool(self._of(function) & {"write", "remove"})

    def can_change_later(self, function: FunctionType, ran: set[int]) -> bool:
        """`ran` has the id of the other files' code that a call has run. What has not run has put off nothing."""
        found = self._of(function)
        return self.can_change(function) and ("defer" in found or any(f"defer {it}" in found for it in ran))

    def can_remove(self, function: FunctionType) -> bool:
        return "remove" in self._of(function)

    def import_can_remove(self) -> bool:
        """The import runs the module's packages too, and whatever else of the project they import."""
        modules = [it for it in list(sys.modules.values()) if type(it) is ModuleType]
        own = [it for it in modules if _is_project_file(vars(it).get("__file__"))]
        return any(
            "remove" in self._reached([_run_on_import(module)], vars(module))
            for module in {*own, self._subject.module}
        )

    def _of(self, function: FunctionType) -> set[str]:
        if function not in self._known:
            self._known[function] = self._reached(list(nested_code(function.__code__)), function.__globals__)
        return self._known[function]

    def _reached(self, codes: list[CodeType], namespace: dict[str, Any]) -> set[str]:
        found: set[str] = set()
        pending, seen = [(code, namespace) for code in codes], set(codes)
        for code, names in pending:
            values = [names[name] for name in code.co_names if name in names and not is_proxy(names[name])]
            changes = _changes_in(code, values)
            if "defer" in changes and code.co_filename != self._subject.filename:
                changes = changes - {"defer"} | {f"defer {id(code)}"}
            found |= changes
            for function in self._callees(code, values):
                fresh = set(nested_code(function.__code__)) - seen
                seen |= fresh
                pending += [(it, function.__globals__) for it in fresh]
        return found

    def _callees(self, code: CodeType, values: list[Any]) -> list[FunctionType]:
        things = [*values, *(method for name in code.co_names for method in self._methods.get(name, ()))]
        for holder in (it for it in values if inspect.ismodule(it) or inspect.isclass(it)):
            things += [vars(holder).get(name) for name in (*code.co_names, "__init__")]
        plain = (getattr(it, "__func__", it) for it in things if not is_proxy(it))
        functions = (inspect.unwrap(it) for it in plain if inspect.isroutine(it))
        return [
            it for it in functions if isinstance(it, FunctionType) and _is_of_the_project(it, self._subject)
        ]


def _run_on_import(module: ModuleType) -> CodeType:
    """Its top-level statements that call something."""
    filename = module.__file__ or ""
    try:
        body = ast.parse(Path(filename).read_bytes()).body
    except (OSError, SyntaxError, ValueError):  # it has no source
        body = []
    statements = [
        node
        for node in body
        if not isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom))
        and not (isinstance(node, ast.If) and "__main__" in ast.unparse(node.test))
        and any(isinstance(part, ast.Call) for part in ast.walk(node))
    ]
    return compile(ast.Module(statements, []), filename, "exec", dont_inherit=True)


def _is_of_the_project(function: FunctionType, subject: Subject) -> bool:
    return subject.owns(function) or _is_project_file(function.__code__.co_filename)


def _is_project_file(name: Any) -> bool:
    return isinstance(name, str) and not name.startswith("<") and is_project_code(name)


def _changes_in(code: CodeType, values: list[Any]) -> set[str]:
    names = set(code.co_names)
    for value in values:  # whatever name it was imported by
        if inspect.ismodule(value) or inspect.isroutine(value):
            home = str(getattr(value, "__module__", ""))
            names |= {getattr(value, "__name__", ""), "os" if home in ("posix", "nt") else home}

    def uses(anywhere: set[str], beside: dict[str, set[str]]) -> bool:
        return bool(names & anywhere) or any(
            module in names and names & own for module, own in beside.items()
        )

    texts = [it for it in code.co_consts if isinstance(it, str)]
    opens = "open" in names and any(map(_WRITING_MODE.fullmatch, texts))
    queries = any(name.startswith("execute") for name in names) and any(map(_WRITING_SQL.match, texts))
    kinds = {
        "remove": uses(_REMOVES, _REMOVES_OF),
        "write": opens or queries or uses(_WRITES, _WRITES_OF),
        "defer": bool(names & _DEFERS),
    }
    return {kind for kind, found in kinds.items() if found}
