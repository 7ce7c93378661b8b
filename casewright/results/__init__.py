"""The Report, from which every output is drawn, and its parts."""

from casewright.results.linking import function_of
from casewright.results.parts import (
    LARGE_SPEC,
    CaseReading,
    Change,
    Counts,
    Finding,
    ModuleScore,
    OperationResult,
    Outcome,
    Protection,
    Question,
    RuleResult,
    Sentence,
    SentRequest,
    Sheet,
    StepTaken,
    StopReason,
    TestOutcome,
    TestResult,
    Usage,
)
from casewright.results.report import Report

__all__ = [
    "LARGE_SPEC",
    "CaseReading",
    "Change",
    "Counts",
    "Finding",
    "ModuleScore",
    "OperationResult",
    "Outcome",
    "Protection",
    "Question",
    "Report",
    "RuleResult",
    "SentRequest",
    "Sentence",
    "Sheet",
    "StepTaken",
    "StopReason",
    "TestOutcome",
    "TestResult",
    "Usage",
    "function_of",
]
