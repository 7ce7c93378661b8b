"""Evaluating a predicate, and the helpers that it may call."""

import operator
from collections.abc import Mapping
from typing import Any

import regex

_SIGNS = {"==": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_REGEX_SECONDS = 5
_NEGATION = (
    r"(?i:(?:(?a:\b)(?:not|no|non|never|cannot)|n['’]t)[ _-](?:(?:yet|be|been|all|fully) )?)"
    r"|(?:[不未没非]|无法)(?:[能有是会]|全部|完全)? ?"
)
# A plain space may as well part two numbers, so it joins only digits that are no number alone, as 000 is not.
_THOUSANDS = r"(?:[,'\u2019\xa0\u2009\u202f]\d{3}| 0\d\d)(?!\d)"


class Contradicted(Exception):
    """What a check speaks of is missing, or of the wrong type. That breaks it, also if it is negated."""


class Undecided(Exception):
    """The evidence neither proves a check nor breaks it."""


def evaluate(predicate: str, observed: Mapping[str, Any]) -> bool:
    """Only for predicates that the phrasebook made, in which the user's text is always a constant."""
    helpers = {it.__name__: it for it in (len, says, lines, first_line, last_line, matches, compare)}
    return bool(eval(predicate, {"__builtins__": {}, **helpers}, dict(observed)))


def says(text: str, wanted: str) -> bool:
    """Whether the text holds these whole words and whole numbers, with no negation before them."""
    return position_of(text, wanted, whole_words=True) is not None


def position_of(text: str, wanted: str, *, whole_words: bool) -> int | None:
    """The first place where `wanted` is neither negated nor part of a longer number."""
    before, after = f"(?<!{_NEGATION})", ""
    if regex.match(r"\d", wanted):
        before += rf"(?<![\d-]|(?<!\.)\.|\d(?={_THOUSANDS}).)"
    if regex.search(r"\d\Z", wanted):
        after += rf"(?!\.?\d|{_THOUSANDS})"
    if whole_words and regex.match(r"\w", wanted, regex.ASCII):
        before += r"(?:(?<![A-Za-z0-9_])|(?<=\b[vV])(?=\d))"  # v2.1 says 2.1
    if whole_words and regex.search(r"\w\Z", wanted, regex.ASCII):
        after += r"(?![A-Za-z]+\d)" if wanted[-1].isdigit() else r"(?![A-Za-z0-9_])"  # 5ms says 5
    found = search(before + regex.escape(wanted) + after, text)
    return found.start() if found else None


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def first_line(text: str) -> str:
    return next(iter(lines(text)), "")


def last_line(text: str) -> str:
    return next(reversed(lines(text)), "")


def matches(text: str, pattern: str) -> bool:
    return search(pattern, text) is not None


def search(pattern: str, text: str) -> "regex.Match[str] | None":
    try:
        return regex.search(pattern, text, regex.MULTILINE, timeout=_REGEX_SECONDS)
    except regex.error as error:
        raise Undecided(f"the regular expression cannot be used: {error}") from None
    except TimeoutError:
        raise Undecided(f"the search did not end within {_REGEX_SECONDS} s") from None


def compare(actual: Any, sign: str, stated: Any) -> bool:
    """As in JSON, where true is not 1."""
    if sign == "==":
        return isinstance(actual, bool) == isinstance(stated, bool) and bool(actual == stated)
    if isinstance(actual, bool) or not isinstance(actual, int | float):
        raise Contradicted(f"{actual!r} is no number")
    return bool(_SIGNS[sign](actual, stated))
