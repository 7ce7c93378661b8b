"""From manual cases to a file of web or app tests, by doing what they say."""

import contextvars
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from casewright import events
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.script import Script
from casewright.chains.gate import trial_run
from casewright.chains.ui.suite import Suite
from casewright.code import Code
from casewright.errors import InputError, needing_extra
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood
from casewright.reading.passwords import passwords_in
from casewright.reading.vocabulary import is_identifying
from casewright.results import CaseReading, Report, StopReason, TestResult
from casewright.runner.project import find_python, require_module
from casewright.sources.kinds import Cases
from casewright.sources.manual.data import for_each_row
from casewright.targets.api.server import Server
from casewright.targets.screen.driver import Driver
from casewright.targets.screen.secrets import Secrets
from casewright.text import plural

MAX_CASES = 1_000
SECONDS_A_CASE = 30
_TAKEN = re.compile(
    r"(?i)already (?:exists|taken|in use|registered|been)|duplicate|已存在|已经存在|已被|重复"
)


def ui_tests(
    kind: str, cases: Cases, filename: str, workspace: Path, model: Model, options: GenerateOptions
) -> Code:
    if options.dry_run:
        raise InputError("--dry-run is for API sources.", "To see the cases, use casewright inspect.")
    if options.headers:
        raise InputError("--header is for API sources.", "Have a case log in, as a precondition.")
    if model.available and not model.is_small:  # a row's step and its result are then free wording
        cases = replace(cases, cases=[it for case in cases.cases for it in for_each_row(case)])
    if len(cases.cases) > MAX_CASES:
        raise InputError(f"{cases.name} is over the limit of {MAX_CASES:,} web or app cases.", "Split it.")
    secrets = _secrets(cases, options)
    driver = _driver(kind, options, secrets)
    require_module(find_python(workspace, options.python), driver.requires)
    suite, report = (
        Suite(f"The cases of {cases.name}.", driver, secrets),
        Report(warnings=list(cases.warnings)),
    )
    stop = threading.Event()

    def play() -> None:
        with driver.started():
            for case in cases.cases:
                if stop.is_set():
                    return
                events.emit(
                    events.Step(secrets.hide(f"Performing {case.id} {case.title}".replace("  ", " ")))
                )
                script = Script(case, Performer(driver, model, secrets, workspace))
                if not case.disabled:
                    with driver.session(), events.metered() as script.usage:
                        script.play()
                if not stop.is_set():
                    suite.add(script)
                events.emit(events.Progress("Cases", len(suite.tests), len(cases.cases)))

    # Playwright cannot share a thread with a running event loop, such as Jupyter's.
    with events.metered() as report.usage, ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(contextvars.copy_context().run, play).result()
        except KeyboardInterrupt:
            stop.set()
    _describe(suite, report, secrets, filename)
    limit = (
        max(options.timeout, SECONDS_A_CASE * len(suite.tests))
        if "timeout" not in options.model_fields_set
        else options.timeout
    )
    if stop.is_set():
        report.outcome, report.stop_reason = "error", StopReason.INTERRUPTED
        report.message = "Interrupted; the cases that were performed are kept."
    else:
        _make_repeatable(suite, workspace, options.model_copy(update={"timeout": limit}))
    for case, script in zip(report.cases, suite.tests.values(), strict=True):
        # With a new name in each run, it is no longer the case that was refused for a name that was taken.
        if case.held is False and script.performer.fresh.keys() & suite.made_unique.keys():
            case.held = None
    report.environment = list(suite.environment)
    code = Code.generated(suite.source(), filename, offline=False, env=suite.environment, report=report)
    code.timeout = limit
    return code


def _secrets(cases: Cases, options: GenerateOptions) -> Secrets:
    secrets = Secrets(options)
    for case in cases.cases:
        for text in (*case.preconditions, *(step.action for step in case.steps)):
            with suppress(NotUnderstood):
                for password in passwords_in(text):
                    secrets.add(password)
    return secrets


def _driver(kind: str, options: GenerateOptions, secrets: Secrets) -> Driver:
    if kind == "app":
        if not (options.appium_url and options.capabilities):
            raise InputError(
                "App tests need an Appium server and the app's capabilities.",
                "Pass them as in --appium-url http://localhost:4723 --capability platformName=Android --capability appPackage=...",
            )
        with needing_extra("app"):
            from casewright.targets.app.driver import AppDriver
        return AppDriver(options, secrets.values)
    server = Server(options)
    with needing_extra("web"):
        from casewright.targets.web.driver import WebDriver
    with server.session:
        server.check_reachable()
    return WebDriver(options, secrets.values)


def _describe(suite: Suite, report: Report, secrets: Secrets, filename: str) -> None:
    for name, script in suite.tests.items():
        transcripts = (script.setup, script.performer.transcript)
        report.cases.append(
            CaseReading(
                id=script.case.id,
                title=secrets.hide(script.case.title),
                test=f"{filename}::{name}",
                sentences=[it for transcript in transcripts for it in transcript.sentences(secrets.hide)],
                usage=script.usage,
                held=script.held,
            )
        )
        remarks = filter(None, [*dict.fromkeys(script.performer.remarks), script.problem])
        report.warnings += [secrets.hide(f"{script.case.where}: {remark}") for remark in remarks]
    if missed := sum(
        bool(script.problem) and not script.results.contradicted for script in suite.tests.values()
    ):
        report.outcome, report.stop_reason = "error", StopReason.NOT_UNDERSTOOD
        report.message = f"{plural(missed, 'case')} could not be done or checked in full, and got no verdict."


def _make_repeatable(suite: Suite, workspace: Path, options: GenerateOptions) -> None:
    """Performing the cases has changed the product's data, and the file must hold all the same."""
    # A case that sent nothing has left nothing behind, since each has a browser session of its own.
    writing = {name: script for name, script in suite.tests.items() if script.writes}

    def unrepeated() -> dict[str, Script]:
        events.emit(events.Step("Checking that each case repeats"))
        trying = options.model_copy(update={"env": {**options.env, **suite.environment}})
        problems = trial_run(suite.source(writing), workspace, trying, reverse=False).problems
        failed = {it.id.rpartition("::")[2]: it for it in problems}
        return {
            name: script
            for name, script in writing.items()
            if name in failed and (not script.results.contradicted or _says_taken(failed[name]))
        }

    if not any(script.results.asserted and script.performer.fresh for script in writing.values()):
        return
    failing, asked_for = unrepeated(), dict(suite.made_unique)
    for script in failing.values():
        fresh = {
            value: name for value, name in script.performer.fresh.items() if re.search(r"[^\W\d_]", value)
        }
        suite.make_unique([value for value, name in fresh.items() if is_identifying(name)] or [*fresh])
    if suite.made_unique != asked_for and failing.keys() <= unrepeated().keys():
        suite.made_unique = asked_for  # the names were not the cause


def _says_taken(result: TestResult) -> bool:
    return bool(result.screen and _TAKEN.search(str(result.screen)))
