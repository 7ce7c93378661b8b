"""Functions that a model's predicate may call. Their source is copied into the generated files that use them.

They need only Python 3.9 and the imports below.
"""

from __future__ import annotations

import re
import unittest
from collections.abc import Iterable, Iterator
from typing import Any


class Unclear(unittest.SkipTest):
    """The evidence does not show which value a check means. That is neither a pass nor a fault."""


def nonempty(items: Iterable[Any]) -> list[Any]:
    """An empty list proves nothing about its members."""
    found = list(items)
    assert found, "there is nothing to check: the list is empty"
    return found


def strict(value: Any) -> Any:
    """The value in a form that compares as JSON does, where true is not 1 and false is not 0."""
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, type({}.items())):
        return strict(dict(value)).items()
    if isinstance(value, (list, tuple, set)):
        return type(value)(map(strict, value))
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes, type({}.keys()))):
        return [strict(item) for item in value]
    return value


def as_amount(value: Any) -> Any:
    """A value to order or calculate with. Python would take true for 1."""
    if isinstance(value, bool):
        raise TypeError(f"{str(value).lower()} is no number")
    is_lazy = isinstance(value, (Iterator, type({}.values())))
    if isinstance(value, (list, tuple, set)):
        return type(value)(map(as_amount, value))
    return [as_amount(item) for item in value] if is_lazy else value


def one(items: Iterable[Any]) -> Any:
    """The only item. With none or several, the check cannot be decided."""
    found = list(items)
    if len(found) != 1:
        raise Unclear(f"Not understood: {len(found)} values fit where the check means one.")
    return found[0]


def lines(text: str) -> list[str]:
    """The lines that are not blank, stripped."""
    return [line.strip() for line in text.splitlines() if line.strip()]


def words(text: str) -> list[str]:
    """The whole words, so that worker-2 is not found in worker-21."""
    return re.findall(r"[A-Za-z0-9_]+(?:[-.@/][A-Za-z0-9_]+)*|[^\W\x00-\x7f]+", text)


def numbers(text: str) -> list[float]:
    """Each number that stands alone: "¥1,200.50 for 3" gives 1200.5 and 3."""
    # A plain space may as well stand between two numbers. After a date, a time or a name it surely does.
    spaced = r"(?<!\w)(?<!\w[.-])(?<!\d[,:/])[1-9]\d{0,2}(?: \d{3})+(?!\d)"
    if found := re.search(spaced, text, re.ASCII):
        raise Unclear(f'Not understood: "{found[0]}" may be one number or several.')
    grouped = r"\d{1,3}(?:[,'\u2019\xa0\u2009\u202f]\d{3})+(?!\d)"
    found_all = re.findall(rf"(?<![A-Za-z0-9_.-])-?(?:{grouped}|\d+)(?:\.\d+)?", text)
    return [float(re.sub(r"[^\d.-]", "", number)) for number in found_all]


def number_after(text: str, *labels: str) -> float:
    """The number straight after a label, in any letter case; 90% is 0.9. Give likely translations too."""
    label = "|".join(map(re.escape, labels))
    pattern = rf"(?<![A-Za-z_])(?:{label})(?: is|为|是)?[^\w\n-]*(-?\d(?:[\d,.]|[^\S\n\t]\d{{3}}\b)*)(%?)"
    found = re.findall(pattern, text, re.IGNORECASE)
    values = {it / (100 if percent else 1) for number, percent in found for it in numbers(number)}
    return float(one(values))


def matches(text: str, pattern: str) -> bool:
    """Whether the regular expression is found in the text."""
    return re.search(pattern, text, re.MULTILINE) is not None
