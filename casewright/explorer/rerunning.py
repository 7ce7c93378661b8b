"""Running tests that pytest has collected: under a tracer, or again with a mutant in place."""

from __future__ import annotations

import mmap
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from _pytest.runner import runtestprotocol

from .mutation.patching import Swap, swapped

_SECONDS_OF_WAITING = 2


@contextmanager
def tracing(tracer: Any) -> Iterator[None]:
    """New threads too, since the test client of an async application runs it in one."""
    threading.settrace(tracer)
    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(None)
        threading.settrace(None)


def first_to_fail(
    swap: Swap, items: list[Any], seconds: dict[Any, float], patience: float = 0.3
) -> int | None:
    """The place of the first test that fails, hangs or takes the process down with that code swapped in."""
    place = mmap.mmap(-1, 8)  # shared with the fork

    def fails() -> bool:
        for function, _ in swap[:1]:
            for value in list(function.__globals__.values()):
                if hasattr(type(value), "cache_clear"):
                    value.cache_clear()
        with swapped(swap):
            for number, item in enumerate(items):
                place[:] = number.to_bytes(8, "big")
                item.repr_failure = lambda *_, **__: ""  # nobody reads it, and it takes longer than the test
                if any(report.failed for report in runtestprotocol(item, log=False, nextitem=item.session)):
                    return True
        return False

    if not hasattr(os, "fork"):
        failed = fails()
    elif child := os.fork():
        failed = os.waitpid(child, 0)[1] != 0
    else:
        try:
            limit = patience + 4 * sum(seconds[item] for item in items)
            # On a busy machine, a test that only waits for a core must not seem to hang.
            for timer, number, allowed in (
                (signal.ITIMER_PROF, signal.SIGPROF, limit),
                (signal.ITIMER_REAL, signal.SIGALRM, limit + _SECONDS_OF_WAITING),
            ):
                signal.signal(number, signal.SIG_DFL)
                signal.setitimer(timer, allowed)
            os._exit(fails())
        finally:
            os._exit(1)
    return int.from_bytes(place[:], "big") if failed else None
