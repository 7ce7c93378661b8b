"""A property that held, as a Hypothesis test."""

from __future__ import annotations

import ast
import re
from collections import Counter
from typing import Any

from .claims import HOLDS, Claim, Property, Prover

IMPORTS = ["import hypothesis", "from hypothesis import strategies as st"]
_STRATEGIES = {
    str: "st.text()",
    bytes: "st.binary()",
    int: "st.integers(-10**6, 10**6)",
    float: "st.floats(-1e6, 1e6)",
}
# No database and no chance, so that the test leaves no folder of examples and gives the same verdict each time.
_SETTINGS = "@hypothesis.settings(derandomize=True, database=None, deadline=None{})"
_SECONDS = 5.0


def _strategy(value: Any) -> str | None:
    if type(value) is list and len({type(item) for item in value}) == 1:
        inner = _strategy(value[0])
        return inner and f"st.lists({inner})"
    return _STRATEGIES.get(type(value))


def _generalised(claim: Claim) -> tuple[str, str, tuple[str, ...]] | None:
    """The variable that the claim starts from, a strategy for it, and the lines after it."""
    start = re.fullmatch(r"(\w+) = (.*)", claim.given[0]) if claim.given else None
    try:
        strategy = start and _strategy(ast.literal_eval(start[2]))
    except (ValueError, SyntaxError):
        return None
    return (start[1], strategy, tuple(claim.lines[1:])) if start and strategy else None


def hypothesis_test(promised: Property, held: list[Claim], prover: Prover) -> dict[str, Any] | None:
    """None unless the property is about any value of a plain type, and Hypothesis cannot break it either."""
    shapes = Counter(filter(None, map(_generalised, held)))
    if promised.kind not in ("round-trip", "idempotence") or not shapes:
        return None
    variable, strategy, lines = shapes.most_common(1)[0][0]
    name = "_".join(["test", *re.findall(r"\w+", promised.promise)])

    def source(more_settings: str) -> str:
        heading = [_SETTINGS.format(more_settings), f"@hypothesis.given({variable}={strategy})"]
        return "\n".join([*heading, f"def {name}({variable}):", *(f"    {line}" for line in lines)])

    # Hypothesis keeps caches in the working folder, which the guard would take for harm. The trial of the file
    # runs the test itself; here its strategy's values are tried as any others are.
    drawn: list[Any] = []
    scope: dict[str, Any] = {"drawn": drawn}
    drawing = f"{_SETTINGS.format(', max_examples=300')}\n@hypothesis.given({strategy})\ndef draw(it): drawn.append(it)"
    try:
        exec("\n".join([*IMPORTS, drawing, "draw()"]), scope)
    except Exception:  # it is named by the project, but not installed
        return None
    if any(
        prover.run([f"{variable} = {value!r}", *lines], seconds=_SECONDS).verdict != HOLDS for value in drawn
    ):
        return None
    return {"name": name, "function": promised.function, "imports": IMPORTS, "source": source("")}
