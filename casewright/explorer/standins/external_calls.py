"""For what has no stand-in of its own: a mock in place of the call by which the module reaches outside."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
import sys
from contextlib import suppress
from typing import Any, Literal

from ..guard import Place
from ..subject import Subject
from .placeholders import OBJECT, OPENER, Placeholder, Placeholders

# Patching reaches every user of these modules, the guard among them, so only these of their functions are patched.
_SHARED = {"os", "io", "sys", "builtins", "pathlib", "tempfile"}
_SHARED |= {"importlib", "threading", "asyncio", "logging"}
_PATCHABLE = re.compile(
    r"os\.(path\.(exists|isfile|isdir|islink|getsize|getmtime)|listdir|walk|access|readlink|system|popen|kill)$"
    r"|asyncio\.(create_subprocess_\w+|open_connection)$"
)
_LOOKS = re.compile(r"os\.|glob\.|shutil\.which$|open$")
_BUILTINS = ("open", "input")


class ExternalCalls:
    def __init__(self, subject: Subject, placeholders: Placeholders) -> None:
        self._subject, self._placeholders = subject, placeholders
        self._calls = [node for node in ast.walk(subject.patcher.tree) if isinstance(node, ast.Call)]

    def patched(
        self, steps: list[str], stack: list[Place], only: Literal["looks", "own", ""] = ""
    ) -> list[str] | None:
        """The steps with a mock for the call under way. `stack` is innermost first.

        "own" takes only the project's functions and inherited methods; "looks" takes also what looks at files.
        """
        at = next((n for n, place in enumerate(stack) if place.filename == self._subject.filename), None)
        if at is None:
            return None
        inner, place = {place.function for place in stack[:at]}, stack[at]
        here = [it for it in self._calls if it.lineno <= place.line <= (it.end_lineno or 0)]
        # First the calls that the stack shows to be under way, then those of functions in C.
        here.sort(key=lambda it: (_last_name(it) not in inner, it.lineno != place.line))
        for called in [ast.unparse(call.func) for call in here]:
            for name in [called] if self._resolved(called, place.owner) else self._makers(called):
                value = self._resolved(name, place.owner)
                is_running = name != called or _may_be_running(value, stack[:at])
                is_own = name.startswith("self.") or (
                    self._subject.owns(value) and not inspect.isclass(value)
                )
                is_wanted = not only or is_own or (only == "looks" and _LOOKS.match(name))
                if is_running and is_wanted and (target := self._target(name, place.owner)):
                    is_done = any(f"setattr({target!r}" in step for step in steps)
                    mock = self._placeholders.source(self._placeholder(name, value))
                    return None if is_done else [_patch(target, mock), *steps]
        return None

    def failing(self, block: ast.Try, error: str, mock: str) -> str:
        """A step that has one of the block's calls raise that error. Other errors are for inputs to cause."""
        if not isinstance(eval(error, self._subject.values), OSError):
            return ""
        for call in (it for line in block.body for it in ast.walk(line) if isinstance(it, ast.Call)):
            value = self._resolved(name := ast.unparse(call.func), None)
            if value and not inspect.isclass(value) and (target := self._target(name, None)):
                return _patch(target, f"{mock}.Mock(side_effect={error})")
        return ""

    def _resolved(self, name: str, owner: type | None) -> Any:
        """What a dotted name means in the module, if that is callable and is not the module's own."""
        if not re.fullmatch(r"[\w.]+", name):
            return None
        with suppress(Exception):
            value = eval(name, {**vars(self._subject.module), "self": owner})
            is_own = getattr(value, "__module__", None) == self._subject.module.__name__
            return value if callable(value) and not is_own else None
        return None

    def _makers(self, method: str) -> list[str]:
        """The calls that make the object whose method this is."""
        found = []
        for node in ast.walk(self._subject.patcher.tree):
            if isinstance(node, ast.withitem):
                target, made = node.optional_vars, node.context_expr
            elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
                target, made = node.targets[0] if isinstance(node, ast.Assign) else node.target, node.value
            else:
                continue
            if target and isinstance(made, ast.Call) and method.startswith(f"{ast.unparse(target)}."):
                found.append(ast.unparse(made.func))
        return [name for name in found if self._resolved(name, None)]

    def _target(self, name: str, owner: type | None) -> str:
        """What `monkeypatch.setattr` calls it; empty if it is not to be patched."""
        module, (first, _, rest) = self._subject.module, name.partition(".")
        root = vars(module).get(first)
        if first == "self" and owner:
            is_public = vars(module).get(owner.__name__) is owner
            return f"{module.__name__}.{owner.__name__}.{rest}" if is_public and "." not in rest else ""
        if root is None:
            return f"{module.__name__}.{name}" if name in _BUILTINS else ""
        if inspect.ismodule(root):
            target = f"{root.__name__}.{rest}"
            return "" if target.partition(".")[0] in _SHARED and not _PATCHABLE.match(target) else target
        is_own = self._subject.owns(root if inspect.isclass(root) else type(root))
        return f"{module.__name__}.{name}" if is_own or not rest else ""

    def _placeholder(self, name: str, value: Any) -> Placeholder:
        first, variable = name.partition(".")[0], f"fake_{name.rpartition('.')[2].lstrip('_')}"
        if value is builtins.open:
            return Placeholder(variable, OPENER)
        is_named = self._subject.values.get(first, ...) is vars(self._subject.module).get(first)
        if inspect.isclass(value) and is_named:
            return Placeholder(variable, spec=value, spec_source=name, is_instance=False)
        return Placeholder(
            variable, OBJECT, spec=value if inspect.isfunction(value) else None, is_instance=False
        )


def _patch(target: str, mock: str) -> str:
    module, _, name = target.rpartition(".")
    is_builtin = name in _BUILTINS and not hasattr(sys.modules.get(module, builtins), name)
    return f"monkeypatch.setattr({target!r}, {mock}{', raising=False' if is_builtin else ''})"


def _last_name(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _may_be_running(value: Any, inner: list[Place]) -> bool:
    if inspect.isclass(value):
        return any(place.owner and issubclass(place.owner, value) for place in inner)
    code = getattr(inspect.unwrap(value), "__code__", None)
    if code is None:
        return value in (builtins.open, input) or getattr(value, "__module__", "") != "builtins"
    return any(place.function == code.co_name for place in inner) or "casewright" in code.co_filename
