"""Set-up and clean-up. The source of these functions is copied into the API and web tests that call them."""

import sys
import unittest
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import pytest


@contextmanager
def precondition() -> Iterator[None]:
    """What goes wrong here blocks the case, and says nothing about what it tests."""
    __tracebackhide__ = True
    try:
        yield
    except unittest.SkipTest:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:700]
        raise pytest.fail.Exception(f"Blocked: a precondition was not met: {cause}", pytrace=False) from None


@contextmanager
def cleaning_up() -> Iterator[None]:
    """Once the test has failed, what goes wrong here must not hide why."""
    __tracebackhide__ = True
    has_failed = sys.exc_info()[0] is not None
    try:
        yield
    except (Exception, pytest.skip.Exception, pytest.fail.Exception) as error:
        if not has_failed:
            raise
        if not isinstance(error, NameError):  # the test did not get as far as making it
            warnings.warn(f"The clean-up was not finished: {str(error)[:300]}", stacklevel=1)
