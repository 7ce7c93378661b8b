"""Whether a reading keeps the values that the words state, and takes none from the evidence."""

import ast
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from typing import Any

from casewright.cases.vetting.functions import numbers
from casewright.errors import UnusableReply
from casewright.prose import Prose
from casewright.reading.steps import Check

_STRUCTURAL = (None, 0, 1)  # True and False equal two of these
_PLACEHOLDER = re.compile(r"\{\{[\w. -]+\}\}|\$?\{\w+\}")


def constants(predicate: str) -> list[Any]:
    return [node.value for node in ast.walk(ast.parse(predicate)) if isinstance(node, ast.Constant)]


def quoted_values(words: str) -> list[Any]:
    """What stands in quotes, and the leaves of JSON."""
    return [leaf for value in Prose(words).quoted for leaf in _leaves(value) if leaf != ""]


def is_stated(value: Any, words: str) -> bool:
    if isinstance(value, str):
        return value in words or value in quoted_values(words)
    return value is not None and abs(value) in map(abs, numbers_in(words))


def vet_grounding(
    words: str, steps: Sequence[dict[str, Any]], checks: Sequence[Check], case: str, shown: str
) -> None:
    in_predicates = [value for check in checks for value in constants(check.predicate)]
    in_observations = [vars(it.of) for check in checks for it in check.observations]
    used = [
        str(leaf) for leaf in _leaves([steps, in_predicates, in_observations]) if not isinstance(leaf, bool)
    ]
    headers = (step["headers"] for step in steps if isinstance(step.get("headers"), dict))
    used += [f"{name}: {value}" for given in headers for name, value in given.items()]
    for value in quoted_values(words):
        if b64encode(str(value).encode()).decode() in _leaves(steps):
            continue  # as many APIs take a file's content
        pieces = filter(None, _PLACEHOLDER.split(value)) if isinstance(value, str) else ()
        if not all(any(_holds(text, piece) for text in used) for piece in pieces):
            raise UnusableReply(f"{value!r}, which the words quote, is not used unchanged.")
    for value in derived(checks, case):
        is_shown = value in shown if isinstance(value, str) else abs(value) in numbers_in(shown)
        if is_shown:
            raise UnusableReply(f"{value!r} comes from what the target shows, and not from the words.")


def derived(checks: Sequence[Check], case: str) -> list[Any]:
    """The constants that the case does not state, such as 404 for "Not Found"."""
    values = (value for check in checks for value in constants(check.predicate))
    meaningful = (it for it in values if it not in _STRUCTURAL and re.search(r"\w", str(it)))
    return list(dict.fromkeys(value for value in meaningful if not is_stated(value, case)))


def numbers_in(words: str) -> list[float]:
    """Both readings of "30 000"."""
    joined = re.sub(r"(?<=\d) (?=\d{3})", ",", words)
    return [*numbers(words.replace(" ", "\n")), *numbers(joined)]


def _holds(text: str, value: str) -> bool:
    """A text may be escaped inside a regular expression."""
    return value in text or value in text.replace("\\", "")


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value
