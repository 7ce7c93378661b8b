"""What a tool returns: text for a model, with the structured result attached for code."""

import functools
from collections.abc import Callable
from typing import ParamSpec, Self

from casewright.errors import InputError
from casewright.results import Report, StopReason
from casewright.runner.commands import Command

P = ParamSpec("P")


class Observation(str):
    report: Report
    command: Command | None = None

    @classmethod
    def of(cls, text: str, report: Report) -> Self:
        observation = cls(text)
        observation.report = report
        return observation

    @classmethod
    def refusal(cls, error: Exception) -> Self:
        return cls.of(f"Error: {error}", Report.stopped(StopReason.BAD_INPUT, error))


def refusing(run: Callable[P, Observation]) -> Callable[P, Observation]:
    """Bad input is an answer, since an exception would end the whole agent."""

    @functools.wraps(run)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Observation:
        try:
            return run(*args, **kwargs)
        except InputError as error:
            return Observation.refusal(error)

    return guarded
