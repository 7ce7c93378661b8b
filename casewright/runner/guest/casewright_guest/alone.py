"""A pytest plugin for the runs that only casewright reads: one process, no other tracer, no file of pytest's."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest

pytest_plugins = ["casewright_guest.serial"]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    options = vars(config.option)
    options.update(log_file=os.devnull, xmlpath=None, debug=None, basetemp=None, pastebin=None)
    options.update(maxfail=0, stepwise=False, usepdb=False, max_warnings=None, forked=False)
    options["no-testmon"] = True  # it traces the tests too, and leaves out those that it ran before
    # A path in addopts would bring in tests that were not asked for.
    config.args = [path for path in config.args if path in config.invocation_params.args]
    yield
