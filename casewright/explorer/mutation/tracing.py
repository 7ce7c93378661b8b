"""Which steps from line to line a run takes in one file."""

from __future__ import annotations

from types import FrameType
from typing import Any

# An arc is from_line * ARC_BASE + to_line, with 0 for entering or leaving a function.
ARC_BASE = 1 << 20


def lines_of(arcs: set[int]) -> set[int]:
    return {arc % ARC_BASE for arc in arcs} - {0}


class Tracer:
    """Pass one to sys.settrace."""

    def __init__(self, filename: str) -> None:
        self.filename = filename
        self.arcs: set[int] = set()

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename != self.filename:
            return None
        arcs, last = self.arcs, 0

        def follow(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal last
            if event == "line" and frame.f_lineno != last:
                arcs.add(last * ARC_BASE + frame.f_lineno)
                last = frame.f_lineno
            elif event == "return":
                arcs.add(last * ARC_BASE)
            return follow

        return follow
