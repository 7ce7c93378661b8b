"""Manual cases as a test file: one test a case. Nothing is sent until that file is run."""

from collections.abc import Sequence
from contextlib import suppress

from casewright import events
from casewright.chains.api.manual.catalog import Catalog
from casewright.chains.api.manual.intent import stated_values
from casewright.chains.api.manual.script import Script
from casewright.chains.api.suite import Suite
from casewright.models.model import Model
from casewright.naming import identifier, story
from casewright.prose import NotUnderstood
from casewright.redaction import is_ordinary
from casewright.results import StopReason
from casewright.sources.kinds import Case, Cases, Spec, Traffic
from casewright.targets.api.credentials import Credentials, is_credential
from casewright.targets.api.server import Server
from casewright.text import clip, plural


def cases_suite(cases: Cases, references: Sequence[Spec | Traffic], server: Server, model: Model) -> Suite:
    suite = Suite(server, f"The cases of {cases.name}.", redirects=True)
    catalog = Catalog.of(references, suite)
    saved: set[str] = set()
    missed = 0
    for done, case in enumerate(cases.cases, 1):
        _note_secrets(case, server.credentials)
        missed += not _add(Script(case, catalog, suite, model, saved))
        events.emit(events.Progress("Cases", done, len(cases.cases)))
    if saved:
        suite.constants.append("SAVED: dict[str, Any] = {}  # what one case extracts for those after it")
    if missed:
        suite.report.outcome, suite.report.stop_reason = "error", StopReason.NOT_UNDERSTOOD
        suite.report.message = (
            f"{plural(missed, 'case')} of {cases.name} could not be understood, and got no verdict."
        )
    return suite


def _texts(case: Case) -> list[str]:
    return [*case.preconditions, *(text for step in case.steps for text in (step.action, step.expected))]


def _note_secrets(case: Case, credentials: Credentials) -> None:
    """Also those of a step that makes no request, since its text goes into the file and to the model."""
    for text in _texts(case):
        with suppress(NotUnderstood):
            for name, value in stated_values(text):
                if (
                    is_credential(name)
                    and not is_ordinary(value)
                    and value.isascii()
                    and len(value) > 2
                    and not set(value) & set("<{")
                ):
                    credentials.variable(name, value, replaceable=False)


def _add(script: Script) -> bool:
    """Add the case's test, and say whether all of the case was understood."""
    case, suite = script.case, script.suite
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
        ["api"] * (len(body) > 1),
        [story(case, hide), *body],
    )
    for remark in [*dict.fromkeys(script.remarks), *[reason] * bool(problem)]:
        suite.warn(f"{case.where}: {remark}")
    if suite.server.options.dry_run and len(body) > 1:
        suite.report.notes += [hide(f"{case.where}: {call}") for call in script.calls]
    return not problem
