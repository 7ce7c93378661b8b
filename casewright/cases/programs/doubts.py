"""Rules that were understood, but that the evidence neither proves nor breaks."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import shorten

from casewright.results import Report, StopReason

_HEADLINE_CHARACTERS = 120


@dataclass(frozen=True)
class Doubt:
    message: str
    reason: str  # the cause, and after a semicolon perhaps a remedy


def undecided(doubts: Sequence[Doubt]) -> Report:
    report = Report.stopped(StopReason.NOT_UNDERSTOOD, "\n".join(dict.fromkeys(it.message for it in doubts)))
    causes = (
        shorten(it.reason.partition("; ")[0], _HEADLINE_CHARACTERS, placeholder=" ...") for it in doubts
    )
    report.undecided = list(dict.fromkeys(causes))
    return report
