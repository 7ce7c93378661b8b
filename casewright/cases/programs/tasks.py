"""What a task asks of its tool, the report on it, and the verdict on a whole instruction."""

from collections.abc import Mapping, Sequence

from casewright.cases.programs.checks import judge
from casewright.cases.programs.diagnosis import diagnose
from casewright.cases.programs.doubts import Doubt, undecided
from casewright.cases.programs.evidence import Evidence
from casewright.reading.program_checks import ENDS, STREAMS
from casewright.reading.programs import Plan, Task
from casewright.results import Report, StopReason

_EXAMPLE = 'Word it like: run check.py, confirm that it prints "ok" and exits 0.'
_REMEDY = f"{_EXAMPLE} Free wording takes a large model: choose one with --model."
GRACE_SECONDS = 2  # that a program may run past a stated time, so that its check can fail
_ENDINGS = {"exit_code", "tests", "passed", "failed", "skipped"}


def time_limit(task: Task) -> float | None:
    limits = [check.stated for check in task.checks if check.predicate.startswith("seconds <")]
    return min(limits, default=None)


def awaited_text(task: Task) -> str:
    """What a program in the background is to print, and so shows that it is ready."""
    printed = (it for it in task.checks if it.observation.kind in STREAMS and not it.negated)
    texts = (it.stated for it in printed if not it.predicate.startswith("matches("))
    return next((text for text in texts if isinstance(text, str)), "")


def judge_task(task: Task, evidence: Evidence, from_tool: Report) -> Report:
    ending_is_stated = any(it.observation.kind in _ENDINGS and it.predicate != ENDS for it in task.checks)
    results = [judge(check, evidence, ending_is_stated=ending_is_stated) for check in task.checks]
    report = Report(rules=[it for it in results if not isinstance(it, Doubt)])
    doubts = [it for it in results if isinstance(it, Doubt)]
    if not all(rule.holds for rule in report.rules):
        report.outcome = "failed"
        report.warnings += [it.message for it in doubts]
    elif doubts:
        report = Report.merge([undecided(doubts), report])
    elif report.rules:
        report.outcome = "passed"
    ended_unasked = evidence.ended_badly and not ending_is_stated
    if ended_unasked:
        report.warnings.append(f"{evidence.command or 'pytest'}: {evidence.ending}, which no rule is about.")
    if ended_unasked or report.outcome == "failed":
        report.notes += diagnose(evidence)
    return Report.merge([report, _ending(task, evidence, from_tool)])


def _ending(task: Task, evidence: Evidence, from_tool: Report) -> Report:
    command, stated_limit = evidence.command, time_limit(task)
    if command and command.limit:
        is_time = command.limit is StopReason.TIME_LIMIT
        if is_time and stated_limit is not None and command.seconds >= stated_limit:
            return from_tool  # a broken rule says so already
        return Report(
            outcome="timeout" if is_time else "error",
            stop_reason=command.limit,
            message=f"{command} was {command.ending}.",
        )
    if evidence.tests and from_tool.stop_reason is StopReason.COMPLETED:
        # The checks decide: the tests may have been meant to fail.
        return from_tool.model_copy(update={"outcome": "not_run"})
    return from_tool


def not_understood(clauses: Sequence[str], remedy: str = _REMEDY) -> Report:
    report = Report.stopped(
        StopReason.NOT_UNDERSTOOD, f"Part of the instruction was not understood, so it cannot pass. {remedy}"
    )
    report.warnings = [f'No rule or action was made of "{clause}".' for clause in clauses]
    return report


def verdict(plan: Plan, reports: Sequence[Report], *, needs_check: bool) -> Report:
    report = Report.merge(reports)
    if needs_check and not plan.checks and report.outcome in ("passed", "not_run"):
        return Report.merge([nothing_to_check(), report])
    return report


def nothing_to_check() -> Report:
    message = f"The instruction gives nothing to check, so it cannot pass. {_EXAMPLE}"
    return Report.stopped(StopReason.NOT_UNDERSTOOD, message)


def not_proven(doubts: Mapping[str, str]) -> Report:
    """`doubts` has the reason for each sentence of which a model gave no reading that passed vetting."""
    report = not_understood([], f"Say more exactly what to run and what must be true. {_EXAMPLE}")
    report.warnings = [f'No rule or action was made of "{words}": {why}' for words, why in doubts.items()]
    return report
