"""A pytest plugin that sets the options of every installed plugin back to their defaults.

Options are what make a plugin write reports, rerun, repeat or choose tests. Its fixtures and its
settings in the configuration file stay, as do the options of pytest itself and of conftest.py.
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest
from _pytest.config import get_config

_DEFAULTS = pytest.StashKey[dict[str, Any]]()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    # At this point `option` holds only defaults, and no conftest.py has added to it.
    built_in = vars(get_config().option)
    early_config.stash[_DEFAULTS] = {
        name: default for name, default in vars(early_config.option).items() if name not in built_in
    }
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    vars(config.option).update(config.stash[_DEFAULTS])
    yield
