"""From manual cases to a file of web or app tests, by doing what they say."""

import contextvars
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

from casewright import events
from casewright.cases.rows import rows_of
from casewright.cases.screen.performer import Performer
from casewright.cases.screen.script import Given, Script, states_in
from casewright.chains.gate import trial_run
from casewright.chains.ui.set_up import ApiSetUp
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
from casewright.sources.kinds import Case, Cases, Spec, Traffic
from casewright.sources.manual.data import NO_STEP, SEVERAL_ROWS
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
    kind: str,
    cases: Cases,
    filename: str,
    workspace: Path,
    model: Model,
    options: GenerateOptions,
    references: Sequence[Spec | Traffic] = (),
) -> Code:
    """`references` show how the API can bring about a web case's preconditions."""
    _check_input(cases, options)
    secrets = Secrets(options)
    _note_passwords(cases.cases, secrets)
    driver = _driver(kind, options, secrets)
    python = find_python(workspace, options.python)
    require_module(python, driver.requires)
    is_set_up = kind == "web" and references and any(map(states_in, cases.cases))
    api = ApiSetUp(Server(options), references) if is_set_up else None
    suite = Suite(f"The cases of {cases.name}.", driver, secrets, api.suite if api else None)
    report = Report()
    stop = threading.Event()

    def perform(case: Case, given: Given) -> Script:
        script = Script(case, Performer(driver, model, secrets, workspace), given)
        if not case.disabled:
            events.emit(events.Step(secrets.hide(f"Performing {case.id} {case.title}".replace("  ", " "))))
            with api.applied(given) if api else nullcontext("") as blocked:
                if blocked:
                    script.block(blocked)
                    return script
                with driver.session(), events.metered() as script.usage:
                    script.play()
        return script

    def play() -> None:
        wholes = rows_of(cases.cases, model, on_screen=True)
        rows = [row for whole in wholes for row in whole.rows]
        _note_passwords(rows, secrets)
        givens = iter(api.read(rows, model) if api else [Given() for _ in rows])
        if api and api.suite.tests:
            require_module(python, "requests")
        with driver.started():
            for done, whole in enumerate(wholes, 1):
                scripts = [perform(row, next(givens)) for row in whole.rows if not stop.is_set()]
                if stop.is_set():
                    return
                scripts[0].usage.add(whole.usage)
                suite.add(whole.case, scripts)
                events.emit(events.Progress("Cases", done, len(wholes)))

    # Playwright cannot share a thread with a running event loop, such as Jupyter's.
    with events.metered() as report.usage, ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(contextvars.copy_context().run, play).result()
        except KeyboardInterrupt:
            stop.set()
    limit = (
        max(options.timeout, SECONDS_A_CASE * len(suite.tests))
        if "timeout" not in options.model_fields_set
        else options.timeout
    )
    if not stop.is_set():
        _make_repeatable(suite, workspace, options.model_copy(update={"timeout": limit}))
    # Each case that its data stops says so itself.
    report.warnings = [it for it in cases.warnings if SEVERAL_ROWS not in it and NO_STEP not in it]
    _describe(suite, report, secrets, filename)
    if stop.is_set():
        report.outcome, report.stop_reason = "error", StopReason.INTERRUPTED
        report.message = "Interrupted; the cases that were performed are kept."
    report.environment = list(suite.environment)
    # A test that an earlier run wrote may read the others.
    env = secrets.given.environment | suite.environment
    code = Code.generated(suite.source(), filename, offline=False, env=env, report=report)
    code.timeout = limit
    return code


def _check_input(cases: Cases, options: GenerateOptions) -> None:
    if options.dry_run:
        raise InputError("--dry-run is for API sources.", "To see the cases, use casewright inspect.")
    if options.headers:
        raise InputError("--header is for API sources.", "Pass --account, and have a case log in.")
    if len(cases.cases) > MAX_CASES:
        raise InputError(f"{cases.name} is over the limit of {MAX_CASES:,} web or app cases.", "Split it.")


def _note_passwords(cases: Sequence[Case], secrets: Secrets) -> None:
    for case in cases:
        for text in (*case.preconditions, *(step.action for step in case.steps), case.data):
            with suppress(NotUnderstood):
                for password in passwords_in(text):
                    secrets.add(password)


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
    missed = 0
    for name, case, scripts, _ in suite.functions():
        reading = CaseReading(id=case.id, title=secrets.hide(case.title), test=f"{filename}::{name}")
        report.cases.append(reading)
        remarks: list[str] = []
        for script in scripts:
            reading.sentences += script.given.sentences
            for transcript in (script.setup, script.performer.transcript):
                reading.sentences += transcript.sentences(secrets.hide)
            reading.usage.add(script.usage)
            reading.usage.add(script.given.usage)
            assumed = map(secrets.hide, [*script.given.assumed, *script.performer.assumed])
            reading.assumed = list(dict.fromkeys([*reading.assumed, *assumed]))
            remarks += filter(None, [*script.performer.remarks, script.problem])
        held = {_held(it, suite) for it in scripts}
        reading.held = held.pop() if len(held) == 1 else None
        report.warnings += [secrets.hide(f"{case.where}: {remark}") for remark in dict.fromkeys(remarks)]
        missed += any(it.problem and not it.results.contradicted for it in scripts)
    if missed:
        report.outcome, report.stop_reason = "error", StopReason.NOT_UNDERSTOOD
        report.message = f"{plural(missed, 'case')} could not be done or checked in full, and got no verdict."


def _held(script: Script, suite: Suite) -> bool | None:
    # With a new name in each run, it is no longer the case that was refused for a name that was taken.
    is_another = script.held is False and script.performer.fresh.keys() & suite.made_unique.keys()
    return None if is_another else script.held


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
