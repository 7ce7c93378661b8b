"""A review as a comment for a pull request. Users' text stands in code blocks or is escaped, so it stays text."""

import re
from collections.abc import Iterator

from casewright.results import Change, Report

MARK = "<!-- casewright -->"  # by which a CI job finds its earlier comment
_MOST_CHARACTERS = 60_000  # GitHub takes 65,536


def to_markdown(report: Report) -> str:
    kept: list[str] = []
    size = 0
    for block in _blocks(report):
        if (size := size + len(block)) > _MOST_CHARACTERS:
            kept.append("More is in the full report.")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"{MARK}\n### casewright: {_text(report.summary)}"
    if report.message:
        yield _text(report.message)
    for change in sorted(report.changes, key=lambda change: change.intent == "intended"):
        yield _change(change)
    if report.unnoticed:
        yield "**Changed lines that no test would notice**"
        yield "\n".join(f"- {_text(place)}" for place in report.unnoticed)
    for warning in report.warnings:
        yield f"> {_text(warning)}"


def _change(change: Change) -> str:
    heading = f"**{_text(change.where)}**"
    if change.intent:
        heading += f": {change.intent}, in a model's opinion. {_text(change.reason)}"
    sides = {" ": change.call, "-": change.before, "+": change.after}
    body = "\n".join(f"{sign} {line}" for sign, text in sides.items() for line in text.splitlines())
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", body)), default=0))
    return f"{heading}\n\n{fence}diff\n{body}\n{fence}"


def _text(words: str) -> str:
    """A zero-width space keeps an @ from notifying anyone."""
    return re.sub(r"([\\`*_\[\]<>&|~$#!])", r"\\\1", " ".join(words.split())).replace("@", "@&#8203;")
