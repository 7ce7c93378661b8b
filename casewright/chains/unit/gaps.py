"""What tests leave open in a module, function by function, and how to share that among a few questions."""

import ast
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from casewright.chains.unit.knowledge import Knowledge
from casewright.explorer.mutation.tracing import ARC_BASE, lines_of

_WEIGHT_OF_A_PART = 110  # about what one reply can close


@dataclass
class Gap:
    function: str
    lines: set[int] = field(default_factory=set)  # statements that never run
    never_false: set[int] = field(default_factory=set)  # the lines of such conditions
    mutants: list[str] = field(default_factory=list)
    untouched: bool = False  # none of it runs

    @property
    def gutted(self) -> bool:
        return any(map(guts, self.mutants))

    @property
    def weight(self) -> float:
        return len(self.lines) + len(self.never_false) + min(len(self.mutants), 12) / 2


def guts(mutant: str) -> bool:
    return ": the body of `" in mutant


def gaps_in(tree: ast.Module, knowledge: Knowledge, arcs: set[int], killed: set[int]) -> list[Gap]:
    """In the order of the source. A mutant on a line that never runs goes without saying."""
    reached = lines_of(arcs)
    missing, one_sided = knowledge.statements - reached, set(_never_false(tree, arcs))
    living = sorted(it for index, it in knowledge.mutants.items() if index not in killed)
    gaps = []
    for name, span in knowledge.survey["functions"].items():
        own = range(*span)
        gap = Gap(
            name, missing.intersection(own), one_sided.intersection(own), untouched=reached.isdisjoint(own)
        )
        if not gap.untouched:
            gap.mutants = [text for line, text in living if line in own and line not in missing]
        if gap.weight:
            gaps.append(gap)
    return gaps


def _never_false(tree: ast.Module, arcs: set[int]) -> Iterator[int]:
    """An `if` with no `else` has a branch that no line stands for."""
    following: dict[int, set[int]] = {}
    for arc in arcs:
        following.setdefault(arc // ARC_BASE, set()).add(arc % ARC_BASE)
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and not node.orelse and node.body[0].lineno > node.lineno:
            whole = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            ends = {
                end for line in range(node.lineno, node.body[0].lineno) for end in following.get(line, ())
            }
            if ends and all(end in whole for end in ends):
                yield node.lineno


def in_parts(gaps: list[Gap], most: int) -> list[list[Gap]]:
    """Neighbours stay together, since they tend to need the same set-up."""
    total = sum(gap.weight for gap in gaps)
    count = min(math.ceil(total / _WEIGHT_OF_A_PART), most)
    parts: list[list[Gap]] = [[] for _ in range(count)]
    done = 0.0
    for gap in gaps:
        parts[int((done + gap.weight / 2) / total * count)].append(gap)
        done += gap.weight
    return [part for part in parts if part]
