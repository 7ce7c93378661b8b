"""A pytest plugin that keeps a run in one process, with no tracer or report file but ours.

The options of pytest-xdist and pytest-cov stay valid, since a project's configuration may hold them.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    vars(config.option).update(numprocesses=0, dist="no", tx=[], maxfail=0, xmlpath=None)
    yield
