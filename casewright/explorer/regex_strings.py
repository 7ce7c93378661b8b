"""Plain, short strings that match a regular expression."""

from __future__ import annotations

import importlib
import re
import string
import sys
from random import Random
from typing import Any

# No library gives readable samples, and re has no public parser.
_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_ALPHABETS = (
    string.ascii_lowercase,
    string.digits,
    string.ascii_uppercase,
    " -_.,:/@+#",
    string.printable,
    "é中",
)
_CATEGORIES = {
    "DIGIT": r"\d",
    "SPACE": r"\s",
    "WORD": r"\w",
    "NOT_DIGIT": r"\D",
    "NOT_SPACE": r"\S",
    "NOT_WORD": r"\W",
}
_MOST_PARTS = 2_000


def matching(pattern: str, random: Random, flags: int = 0) -> str | None:
    """A string built from the pattern's parts. Look-arounds are ignored, so it may still not match."""
    try:
        return _Builder(random).sequence(_parser.parse(pattern, flags))
    except (re.error, RecursionError, OverflowError):
        return None


class _Builder:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.groups: dict[int, str] = {}
        self.length = 0

    def sequence(self, parts: Any) -> str:
        return "".join(self.part(str(kind), value) for kind, value in parts)

    def part(self, kind: str, value: Any) -> str:
        self.length += 1
        if self.length > _MOST_PARTS:
            raise OverflowError
        if kind == "LITERAL":
            return chr(value)
        if kind in ("NOT_LITERAL", "ANY"):
            return self.random.choice([letter for letter in _ALPHABETS[0] if ord(letter) != value])
        if kind == "IN":
            return self.member(value)
        if kind == "BRANCH":
            return self.sequence(self.random.choice(value[1]))
        if kind == "SUBPATTERN":
            self.groups[value[0]] = self.sequence(value[3])
            return self.groups[value[0]]
        if kind.endswith("_REPEAT"):
            least, most, inner = value
            return "".join(
                self.sequence(inner) for _ in range(self.random.randint(least, min(most, least + 3)))
            )
        if kind == "ATOMIC_GROUP":
            return self.sequence(value)
        return self.groups.get(value, "") if kind == "GROUPREF" else ""

    def member(self, items: list[tuple[Any, Any]]) -> str:
        spans = [(v, v) if str(k) == "LITERAL" else v for k, v in items if str(k) in ("LITERAL", "RANGE")]
        classes = [
            _CATEGORIES.get(str(v).removeprefix("CATEGORY_"), "$^") for k, v in items if str(k) == "CATEGORY"
        ]
        negated = str(items[0][0]) == "NEGATE"

        def allowed(letter: str) -> bool:
            inside = any(low <= ord(letter) <= high for low, high in spans) or any(
                re.match(c, letter) for c in classes
            )
            return inside != negated

        pools = [pool for alphabet in _ALPHABETS if (pool := list(filter(allowed, alphabet)))]
        if not pools:
            return chr(spans[0][0]) if spans else ""
        return self.random.choice(pools[0] if self.random.random() < 0.7 else self.random.choice(pools[:3]))
