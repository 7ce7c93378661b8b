"""The verdict on an instruction that a model read. Only what was observed has a say."""

import ast
import json
import re
from typing import Any

from casewright.cases.programs.diagnosis import diagnose
from casewright.cases.programs.observables import file_in, written_as
from casewright.cases.programs.predicates import Undecided
from casewright.cases.programs.trace import Missing, Trace
from casewright.reading.program_checks import STREAMS
from casewright.reading.steps import Check, Observation
from casewright.redaction import Redactor
from casewright.results import Report, RuleResult, StopReason
from casewright.text import clip

_ENDINGS = ("exit_code", "exception", "tests")
_SHOWN_CHARACTERS = 400


def predicate_of(check: Check) -> str:
    """The predicate with each observation in the place of its variable."""
    written = {it.variable: written_as(it) for it in check.observations}
    tree = ast.parse(check.predicate)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = written.get(node.id, node.id)
    return ast.unparse(tree)


def time_limit_of(trace: Trace, number: int) -> float | None:
    """The time within which a check says that this step ends."""
    pattern = rf"(?:.* and )?seconds\({number}\) <=? ([\d.]+)(?: and .*)?"
    predicates = (it for it in map(predicate_of, trace.checks) if not re.search(r" (?:or|if) ", it))
    return min((float(found[1]) for it in predicates if (found := re.fullmatch(pattern, it))), default=None)


def judge_trace(trace: Trace) -> Report:
    """Checks of steps that were not reached are left out, so the caller says why it stopped."""
    report, doubts = Report(), []
    reached = [
        it for it in trace.checks if all((seen.step or 0) < len(trace.moments) for seen in it.observations)
    ]
    for check in reached:
        try:
            holds = _holds(check, trace)
        except Undecided as doubt:
            doubts.append(
                f'"{check.words}" is undecided: {_shown(str(doubt), trace)}. {_observed(check, trace)}'
            )
        else:
            rule = f"{check.words} [{predicate_of(check)}]"
            report.rules.append(RuleResult(rule=rule, holds=holds, evidence=_observed(check, trace)))
    is_broken = not all(rule.holds for rule in report.rules)
    for number, moment in enumerate(trace.moments):
        about = f"{moment.evidence.command or 'pytest'}: {moment.evidence.ending}"
        ended_unasked = moment.ended_badly and not _ending_is_stated(trace, number)
        if ended_unasked:
            report.warnings.append(f"{about}, which no rule is about.")
        if ended_unasked and not is_broken and _would_hold_anyway(reached, trace, number):
            doubts.append(f"The run ended badly ({about}); state its exit code if that is meant.")
        if ended_unasked or is_broken:
            report.notes += [note for note in diagnose(moment.evidence) if note not in report.notes]
    if is_broken:
        report.outcome = "failed"
        report.warnings += doubts
    elif doubts:
        report.outcome, report.stop_reason = "error", StopReason.NOT_UNDERSTOOD
        report.message = "\n".join(dict.fromkeys(doubts))
    elif len(reached) == len(trace.checks) > 0:
        report.outcome = "passed"
    return report


def _holds(check: Check, trace: Trace) -> bool:
    outcome = trace.evaluate(check)
    if outcome.state == "unclear":
        raise Undecided(outcome.reason.removeprefix("Not understood: ").rstrip("."))
    if outcome.state == "broken" and not _lacks_a_field(check, outcome.reason, trace):
        raise Undecided(f"what was observed has another form than the check expects ({outcome.reason})")
    if outcome.state != "true":
        return False
    for observation in check.observations:
        if _is_left_over(observation, trace):
            name = file_in(observation)
            raise Undecided(
                f'{name} is from before this run; delete it first, or say "still" if that is meant'
            )
        tests = trace.moments[observation.step or 0].evidence.tests
        if observation.kind == "tests" and tests and tests.counts.errors and "'error'" not in check.predicate:
            raise Undecided(f"some tests could not be run ({tests.counts})")
    return True


def _lacks_a_field(check: Check, reason: str, trace: Trace) -> bool:
    """A field that is missing or null is a failure, unless its name or its place was only a guess."""
    if not (missing := re.fullmatch(r"KeyError: '(.*)'", reason)):
        return "'NoneType'" in reason
    key = missing[1]
    for observation in check.observations:
        value = trace.value(observation)
        if isinstance(value, list) and any(isinstance(it, dict) and key in it for it in value):
            return True
        if not isinstance(value, Missing) and f"{json.dumps(key)}:" in json.dumps(value):
            return False
    return key in check.words


def _is_left_over(observation: Observation, trace: Trace) -> bool:
    """Whether a file that the run should have made is only there from before."""
    name = file_in(observation)
    if not (name and trace.moments[0].stamps[name] and trace.is_unchanged(observation)):
        return False
    return not any(
        file_in(it) == name and (it.step == 0 or it.kind == "written") for it in trace.observations
    )


def _ending_is_stated(trace: Trace, number: int) -> bool:
    command = trace.moments[number].evidence.command
    same = {
        at
        for at, it in enumerate(trace.moments)
        if at == number or (command and it.evidence.command is command)
    }
    return any(it.kind in _ENDINGS and it.step in same for check in trace.checks for it in check.observations)


def _would_hold_anyway(checks: list[Check], trace: Trace, number: int) -> bool:
    """Whether checks of a step that ended badly also hold for a program that did nothing.

    One such check is enough after a crash. A program that chose its exit code needs only one that is not.
    """
    vacuous = []
    for check in checks:
        of_process = [it for it in check.observations if it.step == number and not file_in(it)]
        of_files = [it for it in check.observations if file_in(it) and (it.step or 0) >= number]
        if of_process or of_files:
            blank = {it.variable: _blank(it, trace) for it in of_process}
            is_untouched = all(map(trace.is_unchanged, of_files))
            vacuous.append(is_untouched and trace.evaluate(check, blank).state == "true")
    if not vacuous:  # it was to prepare a later step
        return trace.moments[number].crashed
    return any(vacuous) if trace.moments[number].crashed else all(vacuous)


def _blank(observation: Observation, trace: Trace) -> Any:
    if observation.kind in (*STREAMS, "text"):
        return ""
    return trace.value(observation) if observation.kind in ("seconds", "running") else Missing("it is empty")


def _observed(check: Check, trace: Trace) -> str:
    parts = []
    for observation in check.observations:
        value = trace.value(observation)
        if isinstance(value, Missing):
            parts.append(f"{written_as(observation)}: {_shown(value.reason, trace)}")
        elif isinstance(value, str):
            parts.append(f"{written_as(observation)} is {_shown(value, trace)!r}")
        else:
            value = round(value, 2) if observation.kind == "seconds" else value
            parts.append(f"{written_as(observation)} is {_shown(repr(value), trace)}")
    return "; ".join(parts)


def _shown(text: str, trace: Trace) -> str:
    """Secrets are hidden before the text is cut short, which could part one from its name."""
    text = clip(text, 100 * _SHOWN_CHARACTERS)
    redactor = Redactor(text, env=trace.moments[0].evidence.workspace.options.env)
    return clip(redactor.hide_assignments(text), _SHOWN_CHARACTERS)
