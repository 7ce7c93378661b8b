"""Manual cases as a test file: one test a case. Nothing is sent until that file is run."""

from collections.abc import Sequence
from contextlib import suppress

from casewright import events
from casewright.cases.api.script import Script
from casewright.chains.api.manual.catalog import catalog_of
from casewright.chains.api.suite import Suite
from casewright.models.model import Model
from casewright.naming import identifier, story
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import read_step
from casewright.reading.glossary import field_names
from casewright.redaction import is_ordinary
from casewright.results import StopReason
from casewright.sources.kinds import Case, Cases, Spec, Traffic
from casewright.targets.api.credentials import Credentials, is_credential
from casewright.targets.api.server import Server
from casewright.text import clip, plural


def cases_suite(cases: Cases, references: Sequence[Spec | Traffic], server: Server, model: Model) -> Suite:
    suite = Suite(server, f"The cases of {cases.name}.", redirects=True)
    catalog = catalog_of(references, suite)
    saved: set[str] = set()
    missed = 0
    for done, case in enumerate(cases.cases, 1):
        _note_secrets(case, server.credentials)
        missed += not _add(Script(case, catalog, server, model, saved), suite)
        events.emit(events.Progress("Cases", done, len(cases.cases)))
    if saved:
        suite.constants.append("SAVED: dict[str, Any] = {}  # what one case extracts for those after it")
    if missed:
        suite.report.outcome, suite.report.stop_reason = "error", StopReason.NOT_UNDERSTOOD
        suite.report.message = (
            f"{plural(missed, 'case')} of {cases.name} could not be understood, and got no verdict."
        )
    return suite


def _note_secrets(case: Case, credentials: Credentials) -> None:
    """Before any line is written, since a path or a check may hold the password of a later step."""
    for text in [*case.preconditions, *(step.action for step in case.steps)]:
        with suppress(NotUnderstood):
            for stated in (value for step in read_step(text) for value in step.values):
                value = str(stated.value) if isinstance(stated.value, str | int) else ""
                is_literal = len(value) > 2 and value.isascii() and not set(value) & set("<{")
                if is_credential(stated.name) and is_literal and not is_ordinary(value):
                    credentials.variable(field_names(stated.name)[0], value, replaceable=False)


def _add(script: Script, suite: Suite) -> bool:
    """Add the case's test, and say whether all of the case was understood."""
    case = script.case
    hide = suite.server.credentials.hide
    problem, body = "", []
    if not case.disabled:
        try:
            script.write()
            body = script.lines
            if script.unread:
                problem = f'the expected result "{script.unread[0]}". Word it like: status 200, data.name is "x", contains "x"'
        except NotUnderstood as error:
            problem = str(error)
    reason = hide(clip(f"Not understood: {problem}.", 400)) if problem else "Switched off in its file."
    if problem or case.disabled:
        # Last, so that a check that was understood can still fail the test.
        body = [*body, f"pytest.skip({reason!r})"]
    title = hide(f"{case.id} {case.title}".strip())
    suite.add_test(
        identifier(f"test {title}").removeprefix("test").lstrip("_") or "case",
        ["api"] if len(body) > 1 else [],
        [story(case, hide), *body],
    )
    for remark in dict.fromkeys([*script.remarks, reason] if problem else script.remarks):
        suite.warn(f"{case.where}: {remark}")
    if suite.server.options.dry_run and len(body) > 1:
        suite.report.notes += [hide(f"{case.where}: {call}") for call in script.calls]
    return not problem
