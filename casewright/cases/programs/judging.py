"""The verdict on an instruction that a model read. Only what was observed has a say."""

import ast
import json
import re
from dataclasses import replace
from typing import Any

from casewright.cases.programs.diagnosis import diagnose
from casewright.cases.programs.doubts import Doubt, undecided
from casewright.cases.programs.observables import file_in, written_as
from casewright.cases.programs.predicates import Undecided
from casewright.cases.programs.trace import Missing, Trace
from casewright.reading.program_checks import STREAMS
from casewright.reading.steps import Check, Observation
from casewright.redaction import Redactor
from casewright.results import Report, RuleResult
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
    reached = [
        it for it in trace.checks if all((seen.step or 0) < len(trace.moments) for seen in it.observations)
    ]
    results = [_judge(check, trace) for check in reached]
    is_broken = any(isinstance(it, RuleResult) and not it.holds for it in results)
    report, doubts = Report(), [it for it in results if isinstance(it, Doubt)]
    first_in_doubt = len(trace.moments)
    for number, moment in enumerate(trace.moments):
        about = f"{moment.evidence.command or 'pytest'}: {moment.evidence.ending}"
        ended_unasked = moment.ended_badly and not _ending_is_stated(trace, number)
        if ended_unasked:
            report.warnings.append(f"{about}, which no rule is about.")
        if ended_unasked and not is_broken and (moment.crashed or _would_hold_anyway(reached, trace, number)):
            first_in_doubt = min(first_in_doubt, number)
            message = f"Step {number} ended badly ({about}); state its exit code if that is meant."
            doubts.append(Doubt(message, f"step {number} ended badly ({moment.evidence.ending})"))
        if ended_unasked or is_broken:
            report.notes += [note for note in diagnose(moment.evidence) if note not in report.notes]
    for check, result in zip(reached, results, strict=True):
        if isinstance(result, RuleResult) and all(
            (it.step or 0) < first_in_doubt for it in check.observations
        ):
            report.rules.append(result)
        elif isinstance(result, RuleResult):
            doubts.append(_doubt(check, f"step {first_in_doubt} ended badly", trace))
    if is_broken:
        report.outcome = "failed"
        report.warnings += [it.message for it in doubts]
    elif doubts:
        report = Report.merge([undecided(doubts), report])
    elif len(reached) == len(trace.checks) > 0:
        report.outcome = "passed"
    return report


def _judge(check: Check, trace: Trace) -> RuleResult | Doubt:
    try:
        holds = _holds(check, trace)
    except Undecided as doubt:
        return _doubt(check, _shown(str(doubt), trace), trace)
    return RuleResult(
        rule=f"{check.words} [{predicate_of(check)}]", holds=holds, evidence=_observed(check, trace)
    )


def _doubt(check: Check, reason: str, trace: Trace) -> Doubt:
    return Doubt(f'"{check.words}" is undecided: {reason}. {_observed(check, trace)}', reason)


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
    """Whether all checks of a step that exited with an error also hold for a program that did nothing."""
    vacuous = []
    for check in checks:
        of_process = [it for it in check.observations if it.step == number and not file_in(it)]
        of_files = [it for it in check.observations if file_in(it) and (it.step or 0) >= number]
        if of_process or of_files:
            blank = {it.variable: _blank(it, trace) for it in of_process}
            is_untouched = all(_is_as_before(it, trace, number) for it in of_files)
            vacuous.append(is_untouched and trace.evaluate(check, blank).state == "true")
    return bool(vacuous) and all(vacuous)


def _is_as_before(observation: Observation, trace: Trace, number: int) -> bool:
    """Whether a file is as it was just before that step, though an earlier step may have written it."""
    earlier = replace(observation, step=number - 1)
    if written_as(earlier) in trace.moments[number - 1].values and trace.value(earlier) == trace.value(
        observation
    ):
        return True
    return trace.is_unchanged(observation, since=number - 1)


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
