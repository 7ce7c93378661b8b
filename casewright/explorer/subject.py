"""The module under test, and the names that a test of it may use."""

from __future__ import annotations

import ast
import builtins
import importlib
import inspect
import os
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from . import support
from .mutation.patching import Patcher, Unit

_HELPERS = (
    *("import pytest", "import asyncio", "import copy", "import io", "import itertools", "import pickle"),
    *("import datetime as dt", "from decimal import Decimal", "from fractions import Fraction"),
    *("from pathlib import Path", "from uuid import UUID"),
)
# For examples and models that leave out their imports.
_COURTESIES = (
    *("import datetime", "import json", "import math", "import re", "from datetime import date"),
    *("from datetime import timedelta", "from datetime import timezone", "from xml.etree import ElementTree"),
)
FIXTURES = ("clock", "tmp_path", "capsys", "monkeypatch")
_PYTEST_WOULD_RUN = re.compile(r"test|Test|(setup|teardown)(_module|_function)?$")


class Subject:
    def __init__(self, name: str, path: str, prelude: list[str], focus: list[str]) -> None:
        exec("\n".join(prelude), {})
        self.module = importlib.import_module(name)
        self.filename = self.module.__file__ or ""
        if not (self.filename and os.path.samefile(self.filename, path)):  # noqa: PTH121
            raise ImportError(
                f"the name {name} leads to {self.filename or 'a built-in module'}, not to {path}"
            )
        self.package = name.partition(".")[0]
        self.patcher = Patcher(self.filename)
        self._focus = focus
        self.units = [unit for unit in self.patcher.units if self.covers(unit.name)]
        self.lines = {line for unit in self.units for line in unit.lines}
        self.raise_lines = {
            line
            for node in ast.walk(self.patcher.tree)
            if isinstance(node, ast.Raise) and node.exc
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
        }
        self.values: dict[str, Any] = {"collect": support.collect, "entered": support.entered}
        self.imports: dict[str, str] = {}
        self._names: dict[int, str] = {}
        self._reserved: set[str] = set()  # for fixtures
        self.pinned: set[str] = set()  # that fixtures or recipes use, and that must keep their meaning
        self.tmp_path: Path | None = None  # of the case that is being recorded
        self._name_everything()

    def covers(self, name: str) -> bool:
        return not self._focus or any(f"{name}.".startswith(f"{wanted}.") for wanted in self._focus)

    def may_import_as(self, name: str) -> bool:
        return name not in self._reserved and not _PYTEST_WOULD_RUN.match(name.removeprefix("TestClient"))

    def owns(self, thing: Any) -> bool:
        """Whether a class or function is defined in the module's own package."""
        return str(getattr(thing, "__module__", "")).partition(".")[0] == self.package

    def siblings(self) -> list[ModuleType]:
        found = (
            module for name, module in sorted(sys.modules.items()) if name.partition(".")[0] == self.package
        )
        return [module for module in found if isinstance(module, ModuleType)]

    def name_of(self, thing: Any) -> str | None:
        name = getattr(thing, "__name__", None)
        if isinstance(name, str) and getattr(builtins, name, None) is thing and name not in self.values:
            return name
        return self._names.get(id(thing))

    def unit_at(self, line: int) -> Unit | None:
        return next((unit for unit in self.patcher.units if line in unit.lines), None)

    def public(self) -> dict[str, Any]:
        """What the module itself defines."""
        home = self.module.__name__
        return {
            name: value for name, value in self.values.items() if getattr(value, "__module__", None) == home
        }

    def _name_everything(self) -> None:
        own = {name: value for name, value in members_of(self.module).items() if not name.startswith("_")}
        for statement in _HELPERS:
            self.add_import(statement)
        for name, value in own.items():
            self._add_member(name, value, self.module)
        self.add_import(f"import {self.package}")
        for sibling in self.siblings():
            hidden = any(part.startswith("_") for part in sibling.__name__.split("."))
            for name, value in () if hidden else members_of(sibling).items():
                if not name.startswith("_") and callable(value) and self.owns(value):
                    self._add_member(name, value, sibling)
        for statement in _COURTESIES:
            self.add_import(statement)
        if "django.http" in sys.modules:
            self.add_import("from django.test import RequestFactory")

    def add_import(self, statement: str) -> None:
        """Unless the name is taken."""
        if (name := statement.split()[-1]) not in self.values:
            exec(statement, self.values)
            self.imports[name] = statement
            self._names.setdefault(id(self.values[name]), name)

    def release(self, name: str) -> bool:
        """Give a name up to a fixture, unless it is that of one of the project's functions or classes."""
        value = self.values.get(name)
        if name in self.pinned or ((inspect.isroutine(value) or inspect.isclass(value)) and self.owns(value)):
            return False
        self._reserved.add(name)
        self.values.pop(name, None)
        self.imports.pop(name, None)
        if self._names.get(id(value)) == name:
            del self._names[id(value)]
        return True

    def _add_member(self, name: str, value: Any, module: ModuleType) -> None:
        alias = f"the_{name}" if _PYTEST_WOULD_RUN.match(name) or name in FIXTURES else name
        if alias in self.values:
            return
        home = sys.modules.get(str(getattr(value, "__module__", "")), module)
        elsewhere = (
            callable(value)
            and getattr(home, name, None) is value
            and not re.search(r"(^|\.)_", home.__name__)
        )
        source = f"from {(home if elsewhere else module).__name__} import {name}"
        if inspect.ismodule(value) and sys.modules.get(value.__name__) is value:
            source, name = f"import {value.__name__}", value.__name__
        self.values[alias], self.imports[alias] = value, source if alias == name else f"{source} as {alias}"
        self._names.setdefault(id(value), alias)


def is_proxy(value: Any) -> bool:
    """Whether it stands for something that is not there yet, as Flask's `request` does, and raises when looked at."""
    try:
        for name in ("__class__", "__dict__", "__wrapped__", "__func__", "__name__"):
            getattr(value, name, None)
    except Exception:
        return True
    return False


def members_of(module: ModuleType) -> dict[str, Any]:
    return {name: value for name, value in list(vars(module).items()) if not is_proxy(value)}


def source_of(module: ModuleType) -> str:
    path = Path(getattr(module, "__file__", None) or "")
    return path.read_text("utf-8", "replace") if path.suffix == ".py" else ""
