"""What a model's test may not do, seen while it runs: replace the code under test, or reach beyond the machine."""

from __future__ import annotations

import inspect
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType, FunctionType
from typing import Any
from unittest import mock

from .mutation.tracing import Tracer
from .rerunning import tracing

_MOST_CALLS_CHECKED = 300
_LOOKS_UP = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
_OWN_ADDRESSES = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::")
_DESCRIBES_MACHINE = re.compile(r"/(proc|sys|etc)/")


class ModelTestRules:
    def __init__(self, module_file: str, test_files: list[str], network: bool) -> None:
        self.module_file, self.test_files, self.network = module_file, test_files, network
        self.fault = ""
        self._active = False
        self._bound: list[Any] = []
        self._calls = 0
        self._places: list[tuple[Any, str]] = []
        sys.addaudithook(self._on_event)

    @contextmanager
    def watching(self, tracer: Tracer) -> Iterator[None]:
        self._places = self._places or self._own_definitions()
        self.fault, self._calls, self._bound, self._active = "", 0, [], True
        variables, folder = dict(os.environ), os.getcwd()  # noqa: PTH109
        variables.pop("PYTEST_CURRENT_TEST", None)

        def trace(frame: FrameType, event: str, argument: Any) -> Any:
            if frame.f_code.co_filename == self.module_file:
                self._on_call(frame)
            return tracer(frame, event, argument)

        try:
            with tracing(trace):
                yield
        finally:
            self._active = False
        if self._calls and (name := self._replaced()):
            self.fault = self.fault or f"leaves {name} replaced. That is code under test."
        if os.getcwd() != folder:  # noqa: PTH109
            os.chdir(folder)
            self.fault = self.fault or "leaves the working folder changed. Use monkeypatch.chdir."
        if changed := sorted(name for name, value in variables.items() if os.environ.get(name) != value):
            os.environ.update(variables)
            self.fault = self.fault or f"leaves the variable {changed[0]} changed. Use monkeypatch.setenv."

    def _own_definitions(self) -> list[tuple[Any, str]]:
        """Where the module's functions, classes and methods are kept."""
        spaces = (vars(it) for it in list(sys.modules.values()) if type(it) is type(sys))
        space = next((it for it in spaces if it.get("__file__") == self.module_file), {})
        places = []
        for name, value in list(space.items()):
            if issubclass(type(value), type) and value.__module__ == space["__name__"]:
                members = vars(value)
                places += [(space, name), *((members, it) for it in members if self._is_own(members[it]))]
            elif self._is_own(value):
                places.append((space, name))
        return places

    def _is_own(self, value: Any) -> bool:
        with suppress(Exception):  # a proxy raises when looked at
            function = inspect.unwrap(getattr(value, "fget", None) or getattr(value, "__func__", value))
            return isinstance(function, FunctionType) and function.__code__.co_filename == self.module_file
        return False

    def _is_double(self, value: Any) -> bool:
        if issubclass(type(value), mock.NonCallableMock):
            return True
        if type(value) in (property, staticmethod, classmethod):
            value = getattr(value, "fget", None) or getattr(value, "__func__", None)
        if type(value) is FunctionType:  # autospec makes a function that holds the mock
            return value.__code__.co_filename in self.test_files or "mock" in vars(value)
        home = sys.modules.get(value.__module__) if issubclass(type(value), type) else None
        return getattr(home, "__file__", None) in self.test_files

    def _replaced(self) -> str:
        return next((name for space, name in self._places if self._is_double(space.get(name))), "")

    def _on_call(self, frame: FrameType) -> None:
        self._calls += 1
        if self.fault or self._calls > _MOST_CALLS_CHECKED:
            return
        name, code = self._replaced(), frame.f_code
        if not name and code.co_argcount and code.co_varnames[0] == "self":
            with suppress(AttributeError, KeyError):
                receiver = frame.f_locals["self"]
                given = object.__getattribute__(receiver, "__dict__")
                doubles = (it for it, value in given.items() if self._is_double(value))
                methods = (it for it in doubles if inspect.isroutine(getattr(type(receiver), it, None)))
                name = next((it for it in methods if self._is_own(getattr(type(receiver), it))), "")
        if name:
            self.fault = f"replaces {name}, which is code under test. Replace only what that calls elsewhere."

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._active:
            return
        if event == "socket.bind":
            self._bound.append(arguments[0])
        elif event == "open" and _DESCRIBES_MACHINE.match(str(arguments[0])):
            if sys._getframe(1).f_code.co_filename in (self.module_file, *self.test_files):
                self._refuse(f"reads {arguments[0]}, which differs between machines")
        elif event in ("os.kill", "os.killpg", "webbrowser.open"):
            self._refuse(f"calls {event} for real")
        elif not self.network and self._leaves(event, arguments):
            self._refuse("uses the network for real")

    def _leaves(self, event: str, arguments: tuple[Any, ...]) -> bool:
        """A test may talk to a socket of its own. Any other port here may be the user's database."""
        if event in _LOOKS_UP:
            return arguments[0] not in _OWN_ADDRESSES
        if event not in ("socket.connect", "socket.sendto"):
            return False
        wanted = arguments[1]
        own = [it.getsockname() for it in self._bound if it.fileno() >= 0]
        if not isinstance(wanted, tuple):
            return wanted not in own
        ports = [it[1] for it in own if isinstance(it, tuple)]
        return wanted[0] not in _OWN_ADDRESSES or wanted[1] not in ports

    def _refuse(self, deed: str) -> None:
        self.fault = self.fault or f"{deed}. Mock that."
        raise PermissionError(deed)
