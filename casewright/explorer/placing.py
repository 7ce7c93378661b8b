"""A pytest plugin that runs a file from a temporary folder as if it lay among the project's tests.

pytest gives a file only the fixtures of the conftest.py files above it. So the nearest conftest.py is
collected in the file's place, and answers with the file's tests. Nothing is written into the project.
"""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

VARIABLE = "CASEWRIGHT_PLACE"  # JSON: the nearest "conftest", and the "folders" whose files stay as they are
_strays: list[Path] = []


def _conftest() -> Path:
    return Path(json.loads(os.environ[VARIABLE])["conftest"])


def _is_stray(argument: str) -> bool:
    path, folders = Path(argument), json.loads(os.environ[VARIABLE])["folders"]
    return path.is_absolute() and path.is_file() and not any(map(path.resolve().is_relative_to, folders))


class _Placed(pytest.Module):
    stray: Path

    def _getobj(self) -> Any:
        return pytest.Module.from_parent(self.session, path=self.stray).obj


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    paths = early_config.known_args_namespace.file_or_dir
    if any(map(_is_stray, paths)):
        paths.append(str(_conftest()))


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: Any) -> None:
    arguments = session.config.args
    _strays[:] = [Path(argument) for argument in arguments if _is_stray(argument)]
    if _strays:
        session.config.args = [*(it for it in arguments if not _is_stray(it)), str(_conftest())]


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: Any) -> Generator[None, Any, None]:
    outcome = yield
    if _strays and file_path == _conftest():
        folder = pytest.Module.from_parent(parent, path=file_path).nodeid.removesuffix(file_path.name)
        modules = []
        for stray in _strays:
            modules.append(_Placed.from_parent(parent, path=file_path, nodeid=folder + stray.name))
            modules[-1].stray = stray
        outcome.force_result(modules)
