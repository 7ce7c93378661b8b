"""The body of a test: its set-up, which can only block it, its steps, and its clean-up, which always runs."""

import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from casewright.sources.kinds import Case
from casewright.sources.manual.steps import before_clean_up

# The lines of a clean-up's expected result go with that clean-up.
Stage = Literal["set-up", "step", "clean-up", "result"]


class Part(NamedTuple):
    stage: Stage
    lines: list[str]  # those of one sentence, with its comment


def steps_of(case: Case) -> list[tuple[Stage, str]]:
    """The stage of each step, and what the case calls it. A case with only columns has one step."""
    end = before_clean_up([it.action for it in case.steps])
    found: list[tuple[Stage, str]] = []
    for at, step in enumerate(case.steps):
        stage: Stage = "set-up" if step.role != "step" else "step" if at < end else "clean-up"
        found.append(
            (stage, "Precondition" if step.role == "precondition" else step.label or f"Step {at + 1}")
        )
    return found or [("step", "Step 1")]


def block(head: str, lines: Sequence[str]) -> str:
    return f"{head}:\n" + textwrap.indent("\n".join(lines).strip("\n"), "    ")


def laid_out(parts: Sequence[Part]) -> list[str]:
    main: list[Part] = []
    clean_ups: list[list[str]] = []
    for stage, lines in parts:
        if stage == "clean-up":
            clean_ups.append(list(lines))
        elif clean_ups:
            clean_ups[-1] += lines
        elif lines:
            main.append(Part(main[-1].stage if stage == "result" and main else stage, lines))
    body: list[str] = []
    for is_set_up, group in groupby(main, key=lambda it: it.stage == "set-up"):
        lines = [line for it in group for line in it.lines]
        body += ["", block("with precondition()", lines)] if is_set_up else lines
    for lines in filter(None, clean_ups):
        cleaning = block("with cleaning_up()", lines)
        body = [f"{block('try', body)}\n{block('finally', [cleaning])}"] if body else lines
    return body
