"""Cases from a text whose layout no reader knows. A model says which line is what, and the text is copied."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from casewright.sources.kinds import Case, Cases, Step
from casewright.sources.manual.assembly import finish
from casewright.sources.manual.files import load_text
from casewright.sources.manual.steps import lines, tidy, unmarked
from casewright.sources.manual.unused_text import leave, line_left

MAX_LINES = 150
MAX_CHARACTERS = 8_000


@dataclass(frozen=True)
class Outline:
    """One case, by the numbers of its lines."""

    title: int
    steps: Sequence[int]
    results: Sequence[int]


Proposer = Callable[[Mapping[int, str]], Sequence[Outline]]


def read_proposed(path: Path, propose: Proposer) -> Cases:
    text = load_text(path)
    found = Cases(path.stem, [])
    filled = [(number, tidy(line)) for number, line in lines(text) if any(map(str.isalnum, line))]
    if len(filled) > MAX_LINES or sum(len(line) for _, line in filled) > MAX_CHARACTERS:
        found.warnings.append(
            f"A model is asked about a layout only up to {MAX_LINES} lines and {MAX_CHARACTERS:,} characters."
        )
        return found
    # Numbers without gaps are easier for a small model to follow.
    proposed = propose({at: line for at, (_, line) in enumerate(filled, 1)}) if filled else []
    outlines = {outline.title: outline for outline in proposed}
    # A case reaches from its title to the next, so no line can be moved to another case or be used twice.
    starts = sorted(start for start in outlines if 1 <= start <= len(filled))
    outside = filled[: starts[0] - 1] if starts else []
    for start, end in zip(starts, [*starts[1:], len(filled) + 1], strict=False):
        span = {at: filled[at - 1] for at in range(start, end)}
        if case := _case(outlines[start], span, path.name, found.warnings):
            found.cases.append(case)
        elif found.cases:
            leave((line_left(*line) for line in span.values()), found.cases[-1], path.name, found.warnings)
        else:
            outside += span.values()
    leave((line_left(*line) for line in outside), None, path.name, found.warnings)
    if found.cases:
        found.warnings.insert(
            0,
            f"{path.name} has no known layout, so a model chose which lines are titles, steps and results. "
            "Review them with casewright inspect --model.",
        )
    return found


def _case(
    outline: Outline, span: Mapping[int, tuple[int, str]], name: str, warnings: list[str]
) -> Case | None:
    (number, title), steps, rest = span[outline.title], [], []
    for at, line in span.items():
        is_step, is_result = at in outline.steps, at in outline.results
        if at == outline.title:
            continue
        if is_step == is_result:
            rest.append(line_left(*line))
        else:
            steps.append(Step(unmarked(line[1])) if is_step else Step("", unmarked(line[1])))
    if not any(step.action for step in steps):
        return None
    case = finish(Case(unmarked(title.lstrip("# ")), f"{name}, line {number}", steps, proposed=True))
    leave(rest, case, name, warnings)
    return case
