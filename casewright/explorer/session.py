"""A real pytest session around a job, so that its cases get the fixtures of the project and of its plugins."""

from __future__ import annotations

import inspect
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pytest

# pytest's own tmp_path lists and keeps every folder that it has made, which thousands of runs cannot afford.
_PROBE = """
import pathlib, shutil, tempfile
import pytest

@pytest.fixture
def tmp_path():
    yield (folder := pathlib.Path(tempfile.mkdtemp()))
    shutil.rmtree(folder, ignore_errors=True)

def test_case():
    pass
"""
_OPTIONS = ["-p", "casewright_guest.trial", "-p", "no:langsmith_plugin", "--capture=no", "--tb=no"]


class Session:
    """Has one test, which is set up anew with other parameters for each case."""

    def __init__(self, probe: Any) -> None:
        self._probe, self._module, self.config = probe, probe.parent, probe.config
        self._items: dict[tuple[str, ...], Any] = {}
        self._place = probe if pytest.version_tuple >= (8, 1) else probe.nodeid
        manager = probe.session._fixturemanager
        self.functions: dict[str, Any] = {}  # of the fixtures that a plain test can ask for
        self.automatic: list[str] = list(probe.fixturenames)
        tables = [it for key, it in vars(manager).items() if key.startswith("_arg2")]  # two since pytest 9.2
        for name in dict.fromkeys(name for table in tables for name in table):
            for definition in (manager.getfixturedefs(name, self._place) or ())[-1:]:
                function = inspect.unwrap(definition.func)
                waits = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
                if function.__module__ != self._module.obj.__name__ and not (waits or definition.params):
                    self.functions[name] = function

    def async_mark(self) -> str | None:
        """How the project's async tests are marked: empty if they need no mark, and None if it cannot run any."""
        plugins = self.config.pluginmanager
        backends = self._probe.session._fixturemanager.getfixturedefs("anyio_backend", self._place) or ()
        if plugins.has_plugin("anyio") and any(it.func.__module__.endswith("conftest") for it in backends):
            return "anyio"
        if plugins.has_plugin("asyncio"):
            return "" if self.config.getini("asyncio_mode") == "auto" else "asyncio"
        return None

    def _item(self, names: tuple[str, ...]) -> Any:
        if names not in self._items:
            made: dict[str, Any] = {}
            exec(f"def test_case({', '.join(names)}): pass", vars(self._module.obj), made)
            name = f"test_case_{len(self._items)}"
            setattr(self._module.obj, name, made["test_case"])
            items = self._module.ihook.pytest_pycollect_makeitem(
                collector=self._module, name=name, obj=made["test_case"]
            )
            self._items[names] = items[0]
            self._probe.session.items.append(items[0])  # pytest-django looks there for who needs a database
        return self._items[names]

    def needed_by(self, names: tuple[str, ...]) -> list[str]:
        """These fixtures, and all that they ask for."""
        return list(self._item(names).fixturenames)

    @contextmanager
    def fixtures(self, names: tuple[str, ...]) -> Iterator[dict[str, Any]]:
        item = self._item(names)
        item._initrequest()
        try:
            item.ihook.pytest_runtest_setup(item=item)
            yield {name: item.funcargs[name] for name in names}
        finally:
            # With a next test in the same module, the fixtures of wider scope stay.
            item.ihook.pytest_runtest_teardown(item=item, nextitem=self._probe)


class _Host:
    def __init__(self, work: Callable[[Session | None], Any], folder: Path) -> None:
        self._work, self._folder = work, folder
        self.results: list[Any] = []
        self.error: BaseException | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.basetemp = str(self._folder / "base")  # the usual one is checked against the user's id

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        if session.items:
            ours = Session(session.items[0])
            try:
                self.results.append(self._work(ours))
            except BaseException as error:
                self.error = error
        return True


def hosted(work: Callable[[Session | None], Any]) -> Any:
    """Where pytest cannot start, the work is done without it. The trial of the written file will say why."""
    folder = Path(tempfile.mkdtemp())
    probe, host = folder / "test_casewright_probe.py", _Host(work, folder)
    probe.write_text(_PROBE, encoding="utf-8")
    with suppress(Exception):
        pytest.main([str(probe), *_OPTIONS, "-o", f"cache_dir={folder / 'cache'}"], [host])
    if host.error:
        raise host.error
    return host.results[0] if host.results else work(None)
