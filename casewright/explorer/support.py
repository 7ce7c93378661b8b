"""Helpers whose source is copied into the test files that need them. The search uses the same ones."""

from __future__ import annotations

import contextlib
import datetime as dt
import time
import types
from collections.abc import Iterator
from typing import Any


class Clock:
    """Stands still until something sleeps."""

    START = 1_894_703_415.0  # Tuesday 2030-01-15, 10:30:15 UTC

    def __init__(self) -> None:
        self.seconds = self.START

    def time(self) -> float:
        return self.seconds

    def sleep(self, seconds: float) -> None:
        self.seconds += seconds

    def now(self, tz: Any = None) -> Any:
        moment = dt.datetime.fromtimestamp(self.time(), tz or dt.timezone.utc)
        return moment if tz else moment.replace(tzinfo=None)

    def stand_ins(self, module: Any) -> dict[str, Any]:
        """Replacements for the names through which `module` reads the real clock."""

        def like(real: Any, **readers: Any) -> Any:
            meta = type("Like", (type(real),), {"__instancecheck__": lambda _, it: isinstance(it, real)})
            methods = {"__new__": lambda _, *args, **kwargs: real(*args, **kwargs), **readers}
            return meta(real.__name__, (real,), {name: staticmethod(it) for name, it in methods.items()})

        times: dict[str, Any]
        times = {"time": self.time, "monotonic": self.time, "perf_counter": self.time, "sleep": self.sleep}
        times["time_ns"] = lambda: int(self.time() * 1e9)
        dates = {
            "datetime": like(dt.datetime, now=self.now, utcnow=self.now, today=self.now),
            "date": like(dt.date, today=lambda: self.now().date()),
        }
        fakes: dict[int, Any] = {}
        for real, members in ((time, times), (dt, dates)):
            fakes[id(real)] = types.SimpleNamespace(**{**vars(real), **members})
            fakes.update({id(getattr(real, name)): fake for name, fake in members.items()})
        return {name: fakes[id(value)] for name, value in vars(module).items() if id(value) in fakes}


@contextlib.contextmanager
def restored(*containers: Any) -> Iterator[None]:
    """Give lists, sets and dicts their contents back afterwards."""
    saved = [container.copy() for container in containers]
    yield
    for container, contents in zip(containers, saved):
        container.clear()
        (container.extend if hasattr(container, "extend") else container.update)(contents)


async def collect(items: Any) -> list[Any]:
    return [item async for item in items]


async def entered(manager: Any) -> Any:
    async with manager as value:
        return value
