"""Private functions that no public call leads to, such as the hooks that a base class or a plugin loader calls."""

from __future__ import annotations

import inspect
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from ..extensions import Extension
from ..mutation.patching import Unit
from ..operations import Operation
from ..subject import members_of, source_of

if TYPE_CHECKING:
    from ..execution import Runner

CALLS_PRIVATE = re.compile(r"(?<![\w'\"])_[a-zA-Z][\w.]*\(")


class Private(NamedTuple):
    name: str
    form: str
    function: Any
    owner: type | None  # of the object that it needs
    unit: Unit
    is_hook: bool  # the module itself never calls it


class Privates(Extension):
    """They become operations only once a case calls them, so that no other part takes them for public."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._operations: dict[str, Operation] = {}
        self.all: list[Private] = []
        module = self.subject.module
        self._source = source_of(module)
        for name, value in members_of(module).items():
            if getattr(value, "__module__", None) != module.__name__ or name.startswith("__"):
                continue
            if name.startswith("_") and (inspect.isclass(value) or inspect.isfunction(value)):
                self.subject.add_import(f"from {module.__name__} import {name}")
                self._add(name, name, value, None)
            if self.subject.values.get(name) is value and isinstance(value, type):
                self._add_methods(name, value)

    def _add_methods(self, owner: str, kind: type) -> None:
        for name, member in vars(kind).items():
            if name.startswith("__") or not (name.startswith("_") or owner.startswith("_")):
                continue
            if isinstance(member, (staticmethod, classmethod)):
                self._add(name, f"{owner}.{name}", getattr(kind, name), None)
            elif not inspect.isabstract(kind):
                self._add(name, f"{{it}}.{name}", member, kind)

    def _add(self, name: str, callee: str, function: Any, owner: type | None) -> None:
        code = function.__code__ if inspect.isfunction(function) or inspect.ismethod(function) else None
        if code and code.co_filename == self.subject.filename:
            unit = self.subject.unit_at(code.co_firstlineno)
            is_hook = len(re.findall(rf"\b{name}\b", self._source)) == self._source.count(f"def {name}(")
            if unit and unit in self.subject.units:
                self.all.append(Private(name, f"{callee}({{args}})", function, owner, unit, is_hook))

    def operation(self, private: Private) -> Operation:
        if private.unit.name not in self._operations:
            self._operations[private.unit.name] = self.runner.operations._operation(
                private.name, private.form, private.function, bound=bool(private.owner)
            )
        return self._operations[private.unit.name]

    def watches(self, steps: list[str]) -> list[str]:
        if CALLS_PRIVATE.search(text := "\n".join(steps)):
            for private in self.all:
                if f"{private.name}(" in text:
                    self.operation(private)
        return []
