"""From API sources to test code, one file for each."""

from collections.abc import Sequence
from pathlib import Path

from casewright import events
from casewright.chains.api.manual.chain import cases_suite
from casewright.chains.api.spec.dry_run import DryRun
from casewright.chains.api.suite import Suite
from casewright.chains.api.traffic.chain import traffic_suite
from casewright.code import Code
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.runner.project import find_python, require_module
from casewright.sources.kinds import Cases, Spec, Traffic
from casewright.targets.api.server import Server

ApiSource = Spec | Traffic | Cases


def connect(workspace: Path, options: GenerateOptions) -> Server:
    server = Server(options)
    if not options.dry_run:
        require_module(find_python(workspace, options.python), "requests")
        server.check_reachable()
    return server


def api_tests(
    source: ApiSource,
    references: Sequence[Spec | Traffic],
    filename: str,
    workspace: Path,
    model: Model,
    options: GenerateOptions,
) -> Code:
    """`references` show manual cases what the API's requests look like."""
    server = connect(workspace, options)
    with events.metered() as usage, server.session:
        if isinstance(source, Cases):
            suite = cases_suite(source, references, server, model, filename)
        elif isinstance(source, Traffic):
            suite = traffic_suite(source, server)
        else:  # a spec that is really explored has files of its own
            suite = Suite(server, source.name)
            suite.report.notes += DryRun(source, server, suite.names).requests()
    suite.report.usage = usage
    others = references if isinstance(source, Cases) else (source, *references)
    for warning in (warning for read in others for warning in read.warnings):
        suite.warn(warning)
    return suite.code(filename)
