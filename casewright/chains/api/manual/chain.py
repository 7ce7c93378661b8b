"""Manual cases as a test file: one test a case. Nothing is sent until that file is run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from casewright import events
from casewright.cases.api import undoing
from casewright.cases.api.columns import extractions
from casewright.cases.api.logins import Logins
from casewright.cases.api.model_reading import is_readable, variables_for
from casewright.cases.api.model_script import ModelScript
from casewright.cases.api.script import NO_RESULT, Script
from casewright.cases.api.session import Passage, Session
from casewright.cases.api.wording import UNPLACED_DATA, clauses_of, text_of_case
from casewright.cases.layout import Part, laid_out
from casewright.cases.rows import Rows, rows_of
from casewright.chains.api.manual.catalog import catalog_of
from casewright.chains.api.manual.readings import Answer, read_cases
from casewright.chains.api.suite import Suite
from casewright.chains.parametrize import parametrized
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.naming import identifier, story
from casewright.prose import NotUnderstood
from casewright.reading.actors import states_of
from casewright.reading.api_steps import read_step
from casewright.reading.glossary import field_names
from casewright.redaction import is_ordinary
from casewright.results import CaseReading, Sentence, StopReason, Usage
from casewright.sources.kinds import Case, Cases, Spec, Traffic
from casewright.targets.api.catalog import Catalog
from casewright.targets.api.credentials import Credentials, is_credential
from casewright.targets.api.server import Server
from casewright.text import clip, plural

_LONGEST_COMMENT = 300


@dataclass
class _Draft:
    """What a case has become so far."""

    script: Script | ModelScript
    problem: str = ""  # why it cannot pass
    is_written: bool = False
    usage: Usage = field(default_factory=Usage)
    derived: dict[str, list[str]] = field(default_factory=dict)  # by the words of a clause
    doubts: dict[str, str] = field(default_factory=dict)


def cases_suite(
    cases: Cases, references: Sequence[Spec | Traffic], server: Server, model: Model, filename: str = ""
) -> Suite:
    suite = Suite(server, f"The cases of {cases.name}.", redirects=True)
    catalog = catalog_of(references, suite)
    offer_fixtures(suite, catalog)
    saved: set[str] = set()
    for case in cases.cases:  # secrets are numbered as they are met, and the cache needs the same numbers
        server.credentials.hide(text_of_case(case))
    wholes = rows_of(cases.cases, model, on_screen=False)
    groups: list[list[_Draft]] = []
    for done, (case, rows, _) in enumerate(wholes, 1):
        for row in rows:
            _note_secrets(row, server.credentials)
        groups.append([_by_phrasebook(Script(row, catalog, server, set(saved))) for row in rows])
        saved |= set() if case.disabled and not case.kept else extractions(case.api.get("extract", "")).keys()
        events.emit(events.Progress("Cases", done, len(cases.cases)))
    if saved:
        suite.constants.append("SAVED: dict[str, Any] = {}  # what one case extracts for those after it")
    failure, drafts = "", [draft for group in groups for draft in group]
    if (open_drafts := [it for it in drafts if _needs_model(it)]) and model.available and not model.is_small:
        asked = [(it.script.case, it.script.saved) for it in open_drafts]
        for draft, answer in zip(open_drafts, read_cases(model, asked, catalog, server), strict=True):
            _take_answer(draft, answer, suite)
            failure = failure or answer.failure
    else:
        for draft in (it for it in open_drafts if it.problem):
            draft.problem += ". A large model (--model) reads free wording"
    for whole, group in zip(wholes, groups, strict=True):
        _add(whole, group, suite, filename)
    for warning in cases.warnings:
        if not any(it in warning for it in UNPLACED_DATA):  # each case that this stops says so itself
            suite.warn(warning)
    if missed := sum(any(it.problem for it in group) for group in groups):
        report = suite.report
        report.outcome = "error"
        report.stop_reason = StopReason.MODEL_ERROR if failure else StopReason.NOT_UNDERSTOOD
        report.message = (
            f"{plural(missed, 'case')} of {cases.name} could not be understood, and got no verdict."
        )
        report.message = f"{report.message} {failure}".strip()
    return suite


def offer_fixtures(suite: Suite, catalog: Catalog) -> None:
    """The file gets those that its tests use."""
    logins = Logins(catalog, suite.server)
    suite.fixtures |= logins.fixtures() | undoing.FIXTURES
    suite.functions |= logins.functions()


def body_of(session: Session, hide: Callable[[str], str]) -> list[str]:
    parts = [
        Part(it.stage, ["", _comment(hide(it.words)), *it.lines] if it.lines else [])
        for it in session.passages
    ]
    return [*session.opening, *laid_out(parts)]


def _note_secrets(case: Case, credentials: Credentials) -> None:
    """Before any line is written, since a path or a check may hold the password of a later step."""
    for text in [*case.preconditions, *(step.action for step in case.steps)]:
        with suppress(NotUnderstood):
            for stated in (value for step in read_step(text) for value in step.values):
                value = str(stated.value) if isinstance(stated.value, str | int) else ""
                is_literal = len(value) > 2 and value.isascii() and not set(value) & set("<{")
                if is_credential(stated.name) and is_literal and not is_ordinary(value):
                    credentials.variable(field_names(stated.name)[0], value, replaceable=False)


def _by_phrasebook(script: Script) -> _Draft:
    if script.case.disabled:
        return _Draft(script)
    if script.case.drafted and not any(step.expected for step in script.case.steps):
        return _Draft(script, NO_RESULT)
    # Only a model's reading is held to the records that the case has made.
    if script.case.drafted and not script.server.options.allow_changes:
        return _Draft(script, "a case that a model drafted")
    try:
        script.write()
    except NotUnderstood as error:
        return _Draft(script, str(error))
    if not script.unread:
        return _Draft(script, is_written=True)
    advice = 'Word it like: status 200, data.name is "x", contains "x"'
    return _Draft(script, f'the expected result "{script.unread[0]}". {advice}', is_written=True)


def _needs_model(draft: _Draft) -> bool:
    script = draft.script
    is_tentative = isinstance(script, Script) and script.is_tentative
    # Known requests may make true, or check, what the phrasebook can only assume.
    may_set_up = script.catalog.requests and any(map(states_of, script.session.assumed))
    is_open = bool(draft.problem or is_tentative or may_set_up)
    return is_open and draft.problem != NO_RESULT and is_readable(script.case)


def _take_answer(draft: _Draft, answer: Answer, suite: Suite) -> None:
    """Where the model does not read all of a case, what the phrasebook made of it stands."""
    old, readings = draft.script, answer.readings
    draft.usage = answer.usage
    if readings and not any(it.doubt for it in readings):
        variables = variables_for(old.case, old.server, old.saved)
        script = ModelScript(old.case, old.catalog, old.server, old.saved, variables)
        try:
            script.write([(it.clause, it.steps, it.checks) for it in readings])
        except UnusableReply as error:  # another case has since shown one of its values to be a secret
            draft.problem = str(error).rstrip(".")
            return
        draft.script = script
        suite.predicates += [check.predicate for it in readings for check in it.checks]
        draft.problem, draft.is_written = "", True
        draft.derived = {it.clause.words: [repr(value) for value in it.derived] for it in readings}
    elif draft.problem:
        draft.doubts = {it.clause.words: it.doubt for it in readings if it.doubt != "not tried"}
        if len(draft.doubts) == len(readings) and len(set(draft.doubts.values())) == 1:
            draft.problem = f"{draft.problem}. {readings[0].doubt.rstrip('.')}"  # of the case as a whole
            draft.doubts = {}
        for words, doubt in list(draft.doubts.items())[:1]:
            draft.problem = f'"{clip(words, 150)}": {doubt.rstrip(".。")}'


def _add(whole: Rows, drafts: list[_Draft], suite: Suite, filename: str) -> None:
    """One test for the case or, if its rows take different code, one for each row."""
    drafts[0].usage.add(whole.usage)
    bodies = [_body(it, suite) for it in drafts]
    merged = None
    if len(drafts) > 1 and not any(it.problem for it in drafts):
        # In the table of values, a secret that a check expects would no longer be found.
        shield = suite.server.credentials.out_of_checks
        merged = parametrized([[shield("\n".join(it))] for it in bodies])
    if merged:
        parameters = [*suite.fixtures_for(merged.body), *merged.parameters]
        name = _add_test(whole.case, parameters, merged.body, suite, [merged.decorator])
        _describe(whole.case, drafts, f"{filename}::{name}", suite)
        return
    for draft, body in zip(drafts, bodies, strict=True):
        name = _add_test(
            draft.script.case, suite.fixtures_for(body) if draft.is_written else [], body, suite, []
        )
        _describe(draft.script.case, [draft], f"{filename}::{name}", suite)


def _reason(draft: _Draft, suite: Suite) -> str:
    if not draft.problem:
        return "Switched off in its file."
    return suite.server.credentials.hide(clip(f"Not understood: {draft.problem}.", 700))


def _body(draft: _Draft, suite: Suite) -> list[str]:
    body = body_of(draft.script.session, suite.server.credentials.hide) if draft.is_written else []
    if draft.problem or draft.script.case.disabled:
        # Last, so that a check that was understood can still fail the test.
        body.append(f"pytest.skip({_reason(draft, suite)!r})")
    return body


def _add_test(case: Case, parameters: list[str], body: list[str], suite: Suite, decorators: list[str]) -> str:
    hide = suite.server.credentials.hide
    title = hide(f"{case.id} {case.title}".strip())
    name = identifier(f"test {title}").removeprefix("test").lstrip("_") or "case"
    return suite.add_test(name, parameters, [story(case, hide), *body], decorators)


def _describe(case: Case, drafts: list[_Draft], test: str, suite: Suite) -> None:
    hide = suite.server.credentials.hide
    reading = CaseReading(id=case.id, title=hide(case.title), test=test)
    suite.report.cases.append(reading)
    remarks = []
    for draft in drafts:
        script, reason = draft.script, _reason(draft, suite)
        for sentence in _sentences(draft, script.session.passages if draft.is_written else [], reason):
            sentence.words, sentence.became = hide(sentence.words), list(map(hide, sentence.became))
            reading.sentences.append(sentence)
        reading.usage.add(draft.usage)
        reading.assumed = list(dict.fromkeys([*reading.assumed, *map(hide, script.session.assumed)]))
        remarks += [*script.remarks, reason] if draft.problem else script.remarks
        if suite.server.options.dry_run and draft.is_written:
            suite.report.notes += [hide(f"{case.where}: {call}") for call in script.calls]
    for remark in dict.fromkeys([*(f'takes it as given that "{it}"' for it in reading.assumed), *remarks]):
        suite.warn(f"{case.where}: {remark}")


def _comment(words: str) -> str:
    line = " ".join("".join(it if it.isprintable() else " " for it in words).split())
    return f"# {line[:_LONGEST_COMMENT]}{'...' if len(line) > _LONGEST_COMMENT else ''}"


def _sentences(draft: _Draft, passages: list[Passage], reason: str) -> list[Sentence]:
    script = draft.script
    if isinstance(script, ModelScript):
        return [
            Sentence(words=words, reader="model", became=lines, derived=draft.derived[words])
            for words, _, lines in passages
        ]
    if not draft.is_written:
        clauses = [it.words for it in clauses_of(script.case)]
        doubts = draft.doubts or dict.fromkeys(
            [it for it in clauses if it in draft.problem] or clauses[:1], reason
        )
        return [Sentence(words=it, reader="nobody", became=[doubts.get(it, "not tried")]) for it in clauses]
    sentences = []
    for words, _, lines in passages:
        if any(it in words for it in script.unread):
            sentences.append(Sentence(words=words, reader="nobody", became=[*lines, reason]))
        else:
            sentences.append(Sentence(words=words, reader="phrasebook", became=lines))
    return sentences
