"""A pytest plugin that keeps a run in one process.

Plugins reach xdist's workers over loopback, which a closed network shuts too. The options and
fixtures of xdist stay, since a project may use them.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest


def _no_workers(options: Any) -> None:
    vars(options).update(numprocesses=0, dist="no", distload=False, tx=[], looponfail=False)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    _no_workers(early_config.known_args_namespace)  # pytest-cov decides this early
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    _no_workers(config.option)
    # Some plugins open their socket as soon as xdist is installed, with workers or without.
    manager = config.pluginmanager
    has_plugin = manager.has_plugin
    manager.has_plugin = manager.hasplugin = lambda name: name != "xdist" and has_plugin(name)
    yield
