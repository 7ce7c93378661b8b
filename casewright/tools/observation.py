"""What a tool returns: text for a model, with the structured result attached for code."""

from typing import Self

from casewright.results import Report, StopReason


class Observation(str):
    report: Report

    @classmethod
    def of(cls, text: str, report: Report) -> Self:
        observation = cls(text)
        observation.report = report
        return observation

    @classmethod
    def refusal(cls, error: Exception) -> Self:
        return cls.of(f"Error: {error}", Report.stopped(StopReason.BAD_INPUT, error))
