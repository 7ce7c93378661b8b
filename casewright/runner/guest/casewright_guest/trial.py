"""A pytest plugin for the trial of a generated file, in which every test runs whatever the project selects."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

pytest_plugins = ["casewright_guest.alone", "casewright_guest.plain"]


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(
    early_config: Any, parser: Any, args: list[str]
) -> Generator[None, Any, None]:
    yield
    # The file may lie out of reach of a conftest.py that defines options and settings.
    _, unknown = parser.parse_known_and_unknown_args(args)
    args[:] = [word for word in args if not (word.startswith("-") and word in unknown)]
    early_config._validate_config_options = lambda: None


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    vars(config.option).update(keyword="", markexpr="", deselect=None, lf=False, collectonly=False)
    yield
