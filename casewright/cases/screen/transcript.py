"""Which sentence of a case gave which lines, and which screens those lines went through."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from casewright.cases.layout import Part, Stage, laid_out
from casewright.results import Sentence
from casewright.targets.screen.tree import Node
from casewright.text import clip


@dataclass
class Passage:
    words: str
    start: int  # among the lines; it ends where the next begins
    stage: Stage = "result"
    reader: Literal["phrasebook", "model", "nobody"] = "phrasebook"
    reason: str = ""  # why it was not understood
    derived: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Moment:
    """A screen as it was just before a line."""

    tree: Node
    line: int
    before: str  # the action of that line, in words


class Transcript:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.passages: list[Passage] = []
        self.moments: list[Moment] = []
        # What a later check wants observed before a line. It is kept apart, so that no line changes its place.
        self.inserted: dict[int, list[str]] = defaultdict(list)

    def begin(self, words: str, stage: Stage = "result") -> Passage:
        self.passages.append(Passage(words, len(self.lines), stage))
        return self.passages[-1]

    def _parts(self) -> Iterator[tuple[Passage, list[str]]]:
        ends = [*(it.start for it in self.passages[1:]), len(self.lines)]
        for passage, end in zip(self.passages, ends, strict=False):
            places = range(passage.start, end)
            yield passage, [line for at in places for line in (*self.inserted[at], self.lines[at])]

    def source(self, hide: Callable[[str], str], rewrite: Callable[[str], str] = str) -> list[str]:
        """The lines, with each sentence as a comment above its own."""
        parts = []
        for passage, lines in self._parts():
            if lines:
                words = "".join(it if it.isprintable() else " " for it in hide(passage.words))
                mark = " (read by a model)" if passage.reader == "model" else ""
                lines = [f"# {' '.join(clip(words, 300).split())}{mark}", *map(rewrite, lines)]
            parts.append(Part(passage.stage, lines))
        return laid_out(parts)

    def sentences(self, hide: Callable[[str], str]) -> list[Sentence]:
        return [
            Sentence(
                words=hide(passage.words),
                reader="nobody" if passage.reason else passage.reader,
                became=[hide(line) for line in (*lines, passage.reason) if line],
                derived=[hide(it) for it in passage.derived],
            )
            for passage, lines in self._parts()
        ]
