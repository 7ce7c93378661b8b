"""For what has no stand-in of its own: a mock in place of the call by which the module reaches outside."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
from contextlib import suppress
from typing import Any

from ..guard import Place
from ..subject import Subject
from .holes import OBJECT, OPENER, Hole, Holes

# Patching reaches every user of these modules, the guard among them, so only these of their functions are patched.
_SHARED = {"os", "io", "sys", "builtins", "pathlib", "tempfile"}
_SHARED |= {"importlib", "threading", "asyncio", "logging"}
_PATCHABLE = re.compile(
    r"os\.(path\.(exists|isfile|isdir|islink|getsize|getmtime)|listdir|walk|access|readlink|system|popen|kill)$"
    r"|asyncio\.(create_subprocess_\w+|open_connection)$"
)
LOOKS = re.compile(r"os\.|glob\.|shutil\.which$|open$")


class Boundary:
    def __init__(self, subject: Subject, holes: Holes) -> None:
        self._subject, self._holes = subject, holes
        self._calls = [node for node in ast.walk(subject.patcher.tree) if isinstance(node, ast.Call)]

    def patch(self, stack: list[Place], only_looks: bool) -> tuple[str, str] | None:
        """The patch's target and its step. `stack` is innermost first."""
        at = next((n for n, place in enumerate(stack) if place.filename == self._subject.filename), None)
        if at is None:
            return None
        inner = {place.function for place in stack[:at]}
        here = [it for it in self._calls if it.lineno <= stack[at].line <= (it.end_lineno or 0)]
        # First the calls that the stack shows to be under way, then those of functions in C.
        here.sort(
            key=lambda it: (ast.unparse(it.func).rpartition(".")[2] not in inner, it.lineno != stack[at].line)
        )
        for name in [ast.unparse(call.func) for call in here]:
            for candidate in [name] if self._resolved(name) else self._makers(name):
                value = self._resolved(candidate)
                is_running = candidate != name or self._may_be_running(value, stack[:at])
                is_helper = inspect.isfunction(value) and self._subject.owns(value)
                is_wanted = not only_looks or is_helper or LOOKS.match(candidate)
                if is_running and is_wanted and (found := self._step(candidate, value)):
                    return found
        return None

    def _resolved(self, name: str) -> Any:
        """What a dotted name means in the module, if that is callable and is not the module's own."""
        if not re.fullmatch(r"[\w.]+", name):
            return None
        with suppress(Exception):
            value = eval(name, dict(vars(self._subject.module)))
            is_own = getattr(value, "__module__", None) == self._subject.module.__name__
            return value if callable(value) and not is_own else None
        return None

    def _may_be_running(self, value: Any, inner: list[Place]) -> bool:
        if inspect.isclass(value):
            return any(place.owner and issubclass(place.owner, value) for place in inner)
        code = getattr(inspect.unwrap(value), "__code__", None)
        if code is None:
            return value is builtins.open or getattr(value, "__module__", "") != "builtins"
        return any(place.function == code.co_name for place in inner) or "casewright" in code.co_filename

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
        return [name for name in found if self._resolved(name)]

    def _step(self, name: str, value: Any) -> tuple[str, str] | None:
        module, (first, _, rest) = self._subject.module, name.partition(".")
        root = vars(module).get(first)
        target = f"{root.__name__}.{rest}" if inspect.ismodule(root) else f"{module.__name__}.{name}"
        variable, options = f"fake_{name.rpartition('.')[2]}", ""
        is_of_a_stranger = rest and not inspect.ismodule(root) and not self._subject.owns(type(root))
        is_shared = target.partition(".")[0] in _SHARED and not _PATCHABLE.match(target)
        if name == "open" and root is None:
            hole, options = Hole(variable, OPENER), ", raising=False"
        elif root is None or is_of_a_stranger or is_shared:
            return None
        elif inspect.isclass(value) and self._subject.values.get(first) is root:
            hole = Hole(variable, spec=value, spec_source=name, is_instance=False)
        else:
            hole = Hole(
                variable, OBJECT, spec=value if inspect.isfunction(value) else None, is_instance=False
            )
        return target, f"monkeypatch.setattr({target!r}, {self._holes.source(hole)}{options})"
