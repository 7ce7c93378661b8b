"""A pytest plugin under which reading standard input fails, as it does in the user's own run.

pytest sees to that only while it captures output, which casewright turns off.
"""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.capture import DontReadFromInput


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(parser: Any, args: list[str]) -> Generator[None, Any, None]:
    own = list(args)
    if "--capture=no" in own:
        own.remove("--capture=no")
    if getattr(parser.parse_known_args(own), "capture", "no") != "no":
        sys.stdin = DontReadFromInput()  # type: ignore[abstract, unused-ignore]
    yield
