"""Giving the modules that read the time a clock which stands still."""

from __future__ import annotations

import re
from types import ModuleType

from .subject import source_of
from .support import Clock

_READS_CLOCK = re.compile(
    r"\b(now|utcnow|today|time|monotonic|perf_counter|sleep)\(|\btime\.(time|monotonic)\b"
)
# Such a module would read the real clock here and the stand-in there. So would the library that checks its tokens.
_KEEPS_CLOCK = re.compile(
    r"default_factory=[\w.]*\b(time|monotonic|now|utcnow|today)\b(?!\()|\bjwt\.encode\("
)


class CountingClock(Clock):
    reads = 0

    def time(self) -> float:
        self.reads += 1
        return self.seconds

    def sleep(self, seconds: float) -> None:
        self.reads += 1
        self.seconds += seconds


def stop_clocks(modules: list[ModuleType], clock: Clock) -> list[ModuleType]:
    """Gives those of the modules that now read `clock`."""
    clocked = []
    for module in modules:
        stand_ins = clock.stand_ins(module)
        if stand_ins and _READS_CLOCK.search(text := source_of(module)) and not _KEEPS_CLOCK.search(text):
            vars(module).update(stand_ins)
            clocked.append(module)
    return clocked
