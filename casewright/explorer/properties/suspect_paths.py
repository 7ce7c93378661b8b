"""The ways through the code on which no result is to be recorded as right, once one of them is in doubt."""

from __future__ import annotations

from collections.abc import Container

from ..mutation.tracing import lines_of
from ..subject import Subject


def doubted_paths(
    subject: Subject, functions: Container[str], failing: set[int], sound: set[int]
) -> list[list[int]]:
    """For each function, what only the failing run took of it. Where sound runs took it all, the whole way."""
    paths = []
    for unit in subject.patcher.units:
        own = {arc for arc in failing if not lines_of({arc}).isdisjoint(unit.lines)}
        if own and unit.name in functions:
            paths.append(sorted(own - sound or own))
    return paths
