"""The quotes of web and app cases: the brackets in which testers put names, and quotes inside quotes."""

import re

from casewright.prose import LITERAL, NotUnderstood, Prose
from casewright.reading.phrasebook import MAX_CHARACTERS

_INNER_QUOTE = "\ufdd0"
_MARKED = re.compile(r"\*\*([^*\n]+)\*\*|【([^【】\n]+)】|(?<![\w\]])\[([^\[\]\n]+)\]|《([^《》\n]+)》", re.A)


class ScreenProse(Prose):
    def __init__(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise NotUnderstood(f"it is over {MAX_CHARACTERS:,} characters long")
        super().__init__(_outer_quotes(text.replace("\\\n", "\n")), verbatim=True)
        self.text = _MARKED.sub(lambda it: self._quote(it[it.lastindex or 0]), self.text)
        # The full stop that ends a sentence may stand inside the quotes.
        self.text = re.sub(
            rf"{LITERAL}(?= [A-Z])",
            lambda it: f"{it[0]}." if self.string(it[0]).endswith(".") else it[0],
            self.text,
        )

    def _quote(self, piece: str) -> str:
        return self._aside(f"“{self.restore(piece)}”", self.string(piece))

    def restore(self, piece: str) -> str:
        return super().restore(piece).replace(_INNER_QUOTE, '"')

    def string(self, piece: str) -> str:
        if not self.is_literal(piece):
            return self.restore(piece)
        typed = self.restore(piece)
        return typed[1:-1] if typed[0] == "[" else super().string(piece).replace(_INNER_QUOTE, '"')


def _outer_quotes(text: str) -> str:
    """Mark the inner quotes of "The group "QA" was added", which would otherwise end the outer ones."""
    letters, depth = list(text), 0
    for at, letter in enumerate(letters):
        if letter == "\n":
            depth = 0
        elif letter in '"“”':
            spaced = text[at - 1 : at] == " " and text[at + 1 : at + 2].isalnum() and text.count('"', at) > 2
            opens = letter == "“" or (letter == '"' and (not depth or spaced))
            if opens:
                letters[at] = _INNER_QUOTE if depth else "“"
                depth += 1
            else:
                letters[at] = _INNER_QUOTE if depth > 1 else "”"
                depth = max(0, depth - 1)
    return "".join(letters)
