"""Repeating a check while content arrives. The source of this function is copied into tests."""

import time
import traceback
import unittest
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def attempts(seconds: float = 5) -> Iterator[Any]:
    """Repeat a block until it passes. Its last failure shows the variables that are named seen_..."""
    deadline, passed = time.monotonic() + seconds, False

    @contextmanager
    def attempt() -> Iterator[None]:
        nonlocal passed
        try:
            yield
            passed = True
        except Exception as error:
            if time.monotonic() < deadline:
                time.sleep(0.2)
            elif isinstance(error, unittest.SkipTest):
                raise
            else:
                frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
                values = frames[1].f_locals.items()
                seen = [f"{name} = {value!r:.600}" for name, value in values if name.startswith("seen_")]
                reason = str(error).partition("\n")[0] or type(error).__name__
                raise AssertionError(f"{reason}. Observed: {'; '.join(seen) or 'nothing'}") from error

    while not passed:
        yield attempt()
