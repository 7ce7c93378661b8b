"""From API sources to test code, one file for each."""

from collections.abc import Sequence
from pathlib import Path

from casewright import events
from casewright.chains.api.manual.chain import cases_suite
from casewright.chains.api.spec.chain import spec_suite
from casewright.chains.api.spec.dry_run import DryRun
from casewright.chains.api.suite import Suite
from casewright.chains.api.traffic.chain import traffic_suite
from casewright.chains.gate import trial_run, unproven
from casewright.code import Code
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.runner.project import find_python, require_module
from casewright.sources.kinds import Cases, Spec, Traffic
from casewright.targets.api.server import Server
from casewright.text import clip

ApiSource = Spec | Traffic | Cases


def api_tests(
    source: ApiSource,
    references: Sequence[Spec | Traffic],
    filename: str,
    workspace: Path,
    model: Model,
    options: GenerateOptions,
) -> Code:
    """`references` show manual cases what the API's requests look like."""
    server = Server(options)
    if not options.dry_run:
        require_module(find_python(workspace, options.python), "requests")
        server.check_reachable()
    with events.metered() as usage, server.session:
        if isinstance(source, Cases):
            suite = cases_suite(source, references, server, model, filename)
        elif isinstance(source, Traffic):
            suite = traffic_suite(source, server)
        elif options.dry_run:
            suite = Suite(server, source.name)
            suite.report.notes += DryRun(source, server, model, suite.names).requests()
        else:
            suite = _proven_suite(source, server, model, workspace)
    suite.report.usage = usage
    others = references if isinstance(source, Cases) else (source, *references)
    for warning in (warning for read in others for warning in read.warnings):
        suite.warn(warning)
    return suite.code(filename)


def _proven_suite(spec: Spec, server: Server, model: Model, workspace: Path) -> Suite:
    events.emit(events.Step(f"Trying the operations of {spec.name}"))
    suite, findings = spec_suite(spec, server, model)
    if suite.tests:
        events.emit(events.Step("Checking that each test repeats"))
        draft = suite.code("")
        options = server.options.model_copy(update={"env": {**server.options.env, **draft.env}})
        for name, reason in unproven(trial_run(draft, workspace, options)).items():
            if suite.tests.pop(name, None):
                suite.warn(f"Dropped {name}, which did not repeat: {clip(reason.splitlines()[0], 160)}")
    suite.report.findings += [finding for name, finding in findings.items() if name in suite.tests]
    return suite
