"""Judging one check. Only what a process really did, or a file really holds, has a say."""

import re

from casewright.cases.programs.doubts import Doubt
from casewright.cases.programs.error_lines import possible_error
from casewright.cases.programs.evidence import Evidence, Seen, line_at
from casewright.cases.programs.predicates import Contradicted, Undecided, evaluate, position_of, search
from casewright.errors import InputError
from casewright.reading.program_checks import STREAMS, file_of
from casewright.reading.steps import Check
from casewright.redaction import Redactor
from casewright.results import RuleResult
from casewright.text import clip

_TEXTS = (*STREAMS, "file")
_DENIAL = re.compile(r"""["']? ?[:=：] ?(?:false|no|none|0|否)\b""", re.IGNORECASE)  # as in success: false


def judge(check: Check, evidence: Evidence, *, ending_is_stated: bool = False) -> RuleResult | Doubt:
    try:
        seen = {it.kind: evidence.observe(it, tentative=check.tentative) for it in check.observations}
        holds = evaluate(check.predicate, {kind: it.value for kind, it in seen.items()})
        if holds:
            _vet_pass(check, evidence, ending_is_stated=ending_is_stated)
        elif check.tentative and check.observation.kind in _TEXTS:
            raise Undecided("those words are not there; put them in quotes if they are the text itself")
        summary = _summary(check, evidence, seen, holds=holds)
    except (Contradicted, InputError) as missing:
        holds, summary = False, str(missing)
    except Undecided as doubt:
        message = _hidden(f'"{check.words}" is undecided: {doubt}.', evidence)
        return Doubt(message, _hidden(str(doubt), evidence, beside=check.words))
    about = f"{clip(str(evidence.command), 120)}: " if evidence.command and not file_of(check) else ""
    rule = _hidden(f"{check.words} [{_reading(check)}]", evidence)
    return RuleResult(rule=about + rule, holds=holds, evidence=_hidden(summary, evidence))


def _vet_pass(check: Check, evidence: Evidence, *, ending_is_stated: bool) -> None:
    """A predicate may be true for a reason that the words did not mean."""
    kinds = {it.kind for it in check.observations}
    name = file_of(check)
    if check.observation.of.refers_back and evidence.is_unchanged(name, evidence.before_run):
        raise Undecided(f'{name} is from before this run; delete it first, or say "still" if that is meant')
    if not ending_is_stated:
        is_absence = check.negated and "running" not in kinds
        is_about_finishing = bool(kinds & {"seconds", "exit_code"})
        if (is_absence and evidence.ended_badly) or (is_about_finishing and evidence.crashed):
            raise Undecided(f"the run ended badly ({evidence.ending}); state its exit code if that is meant")
    if kinds & {"failed", "passed", "skipped"} and evidence.tests and evidence.tests.counts.errors:
        raise Undecided(f"some tests could not be run ({evidence.ending})")
    if "errors" in kinds and evidence.command:
        output = evidence.text("output")
        if (position := possible_error(output)) is not None:
            raise Undecided(f"this may report an error: {line_at(output, position)}")
    if check.observation.kind in _TEXTS and not check.negated and isinstance(check.stated, str):
        text = evidence.text(name or check.observation.kind)
        position = _position(check, text)
        if position is None:
            raise Undecided('the text is only in a longer number or behind a negation; "matches" takes that')
        if check.tentative and _DENIAL.match(text, position + len(check.stated)):
            raise Undecided(f"this may deny it: {line_at(text, position)}")


def _position(check: Check, text: str) -> int | None:
    """Where the text has what the check states."""
    if check.predicate.removeprefix("not ").startswith("matches("):
        found = search(check.stated, text)
        return found.start() if found else None
    return position_of(text, check.stated, whole_words=check.predicate.startswith("says("))


def _summary(check: Check, evidence: Evidence, seen: dict[str, Seen], *, holds: bool) -> str:
    kind = check.observation.kind
    summary = "; ".join(dict.fromkeys(it.summary for it in seen.values() if it.summary))
    if kind not in _TEXTS or not isinstance(check.stated, str):
        return summary
    text = seen[kind].value
    position = _position(check, text)
    if position is None and check.stated in text:
        position = text.index(check.stated)
    if position is not None:
        line = line_at(text, position)
        return line if holds or check.negated else f"{line}; {summary}"
    if not holds and kind == "stdout" and evidence.command and check.stated in evidence.command.stderr:
        return f"{summary}; the text is on stderr"
    return summary


def _reading(check: Check) -> str:
    name = check.observation.of.name
    return f"{name}: {check.predicate}" if name else check.predicate


def _hidden(text: str, evidence: Evidence, beside: str = "") -> str:
    redactor = Redactor(f"{beside}\n{text}", env=evidence.workspace.options.env)
    if command := evidence.command:  # the excerpt may have lost the name that shows a value to be a secret
        redactor.hide_assignments(command.stdout[-100_000:] + command.stderr[-100_000:])
    return clip(redactor.hide_assignments(text), 500)
