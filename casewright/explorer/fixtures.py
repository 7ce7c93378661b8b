"""The fixtures that a case may name: pytest's, the project's, and those that the test file will define."""

from __future__ import annotations

import ast
import inspect
import os
import shutil
import signal
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from .fixture_names import fixtures_in
from .guest import LOG, READS, SEARCHES, is_project_code, redirection
from .session import Session
from .subject import FIXTURES, Subject

_OF_PYTEST = ("tmp_path", "monkeypatch")
_MOST_SECONDS = 30.0


class SetUpFailed(Exception):
    """A fixture raised, skipped the test or took too long."""


@dataclass
class _Own:
    function: Callable[..., Any]
    parameters: list[str]
    is_shared: bool  # among the tests of a file


class Fixtures:
    def __init__(self, subject: Subject, session: Session | None) -> None:
        self.subject, self.session = subject, session
        self.definitions: dict[str, str] = {}  # the source of what the test file defines, if a test needs it
        self.active: set[str] = set()  # those of the run under way, with all that they ask for
        self.are_at_work = False  # being set up or torn down
        self._own: dict[str, _Own] = {}
        self._shared: dict[str, Any] = {}
        self._kept = ExitStack()
        self._written: set[str] = set()
        functions = session.functions if session else {}
        self.project = {name: it for name, it in functions.items() if self._is_of_project(it)}
        self.automatic = [name for name in (session.automatic if session else ()) if name in self.project]
        self.of_plugins = {
            name
            for name, function in functions.items()
            if name not in self.project and not function.__module__.startswith("_pytest")
        }
        self.names = {*FIXTURES} - {"clock"}
        for name in (*self.project, *self.of_plugins):
            if not name.startswith("_") and subject.release(name):
                self.names.add(name)
        # Whether pytest has something to do before every test, whichever fixtures it names.
        self.always = bool(self.automatic)

    @staticmethod
    def _is_of_project(function: Any) -> bool:
        return inspect.isfunction(function) and is_project_code(function.__code__.co_filename)

    def free_name(self, *wishes: str) -> str:
        """The first that no fixture and nothing of the module has."""
        taken = {*self.names, *self.project, *self.of_plugins, *self.subject.values}
        return next((name for name in wishes if name not in taken), f"the_{wishes[0]}")

    def claim(self, *wishes: str) -> str:
        """A name for a new fixture. It may be taken from a library's object, or one that tests should leave alone."""
        taken = {*self.names, *self.project, *self.of_plugins, *self.definitions}
        return next(
            it for it in (*wishes, f"the_{wishes[0]}") if it not in taken and self.subject.release(it)
        )

    def forget(self, name: str) -> None:
        self.names.discard(name)
        self.definitions.pop(name, None)
        self._own.pop(name, None)

    def define(self, source: str) -> str:
        """Add a class, function or `@pytest.fixture`, for cases and the test file alike. Returns its name.

        It may use what `subject.add_import` has named, and other definitions.
        """
        source = textwrap.dedent(source).strip()
        tree = ast.parse(source)
        node = tree.body[0]
        assert isinstance(node, (ast.FunctionDef, ast.ClassDef))
        marks = "".join(map(ast.unparse, node.decorator_list))
        self.definitions[node.name] = source
        if not (isinstance(node, ast.FunctionDef) and marks.startswith("pytest.fixture")):
            exec(compile(tree, "<definition>", "exec"), self.subject.values)
            return node.name
        node.decorator_list = []
        made: dict[str, Any] = {}
        exec(compile(tree, "<definition>", "exec"), self.subject.values, made)
        self._own[node.name] = _Own(made[node.name], [it.arg for it in node.args.args], "scope=" in marks)
        self.names.add(node.name)
        return node.name

    def named_in(self, lines: list[str]) -> tuple[str, ...]:
        return tuple(fixtures_in(lines, self.names))

    def needed_by(self, lines: list[str]) -> list[str]:
        """Those that the lines name, and all that these ask for."""
        order = self._in_order(list(self.named_in(lines)))
        theirs = tuple(name for name in order if name in self.project or name in self.of_plugins)
        return [*order, *(self.session.needed_by(theirs) if self.session else ())]

    @contextmanager
    def unguarded(self, tracer: Any = None) -> Iterator[None]:
        """Fixtures are the project's own way to test, so nothing stops them but time. What they change is noted."""

        def give_up(*_: Any) -> None:
            raise TimeoutError(f"it took more than {_MOST_SECONDS:.0f} s")

        def note(kind: str, path: str) -> None:
            if kind not in (READS, SEARCHES) and not path.startswith((temporary, os.devnull)):
                self._written.add(path)

        temporary, witness = os.path.realpath(tempfile.gettempdir()), redirection.current().witness
        if timed := hasattr(signal, "setitimer"):
            handler = signal.signal(signal.SIGALRM, give_up)
            signal.setitimer(signal.ITIMER_REAL, _MOST_SECONDS)
        witness.on_path, self.are_at_work = note, True
        sys.settrace(tracer)
        try:
            yield
        except BaseException as error:  # a skip is no Exception
            raise SetUpFailed(f"{type(error).__name__}: {error}"[:300]) from error
        finally:
            sys.settrace(None)
            witness.on_path, self.are_at_work = None, False
            if timed:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.signal(signal.SIGALRM, handler)

    def files_changed(self) -> list[str]:
        """The user's files, other than logs, that fixtures have changed since the last call."""
        paths, self._written = self._written, set()
        return sorted(it for it in paths if not (LOG.search(it) or Path(it).is_dir()))

    def _in_order(self, names: list[str]) -> list[str]:
        """Each after those that it asks for."""
        found: list[str] = []
        for name in names:
            found += [*self._in_order(self._own[name].parameters if name in self._own else []), name]
        return list(dict.fromkeys(found))

    @contextmanager
    def set_up(self, names: tuple[str, ...], given: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Fresh values, which are torn down afterwards. Those `given` are the runner's own."""
        values, order = dict(given), self._in_order(list(names))
        outer = tuple(name for name in order if name not in self._own and name not in given)
        with ExitStack() as stack:
            stack.callback(self.active.clear)
            self.active.update(order)
            if self.session and (self.always or not {*outer} <= {*_OF_PYTEST}):
                self.active.update(self.session.needed_by(outer))
                values.update(stack.enter_context(self.session.fixtures(outer)))
            for name in order:
                if name not in values:
                    values[name] = self._value(name, values, stack)
            yield values

    def _value(self, name: str, values: dict[str, Any], stack: ExitStack) -> Any:
        if name == "monkeypatch":
            return stack.enter_context(pytest.MonkeyPatch.context())
        if name == "tmp_path":
            folder = Path(tempfile.mkdtemp())
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            return folder
        if name in self._shared:
            return self._shared[name]
        own = self._own[name]
        value = own.function(*(values[parameter] for parameter in own.parameters))
        if inspect.isgenerator(rest := value):
            value = next(rest)
            # As in pytest, an error of the test is not thrown into the fixture.
            (self._kept if own.is_shared else stack).callback(next, rest, None)
        if own.is_shared:
            self._shared[name] = value
        return value

    def described(self) -> dict[str, str]:
        """The source of each of the project's fixtures."""
        found = {}
        for name, function in self.project.items():
            if name in self.names and Path(function.__code__.co_filename).is_file():
                found[name] = textwrap.dedent(inspect.getsource(function)).strip()
        return found
