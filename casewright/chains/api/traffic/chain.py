"""A capture as a test file: a fixture for each request, in the recorded order, and a test for each reply."""

import re
from dataclasses import dataclass

from casewright import events
from casewright.chains.api.suite import Suite, xfail
from casewright.chains.api.traffic.checks import checks
from casewright.chains.api.traffic.evidence import Evidence
from casewright.chains.api.traffic.plan import Planned, plan
from casewright.chains.api.traffic.replay import (
    Responses,
    clashing_names,
    created_by_put,
    expected_statuses,
    replay,
)
from casewright.chains.api.traffic.variables import definitions, needed
from casewright.naming import docstring, function, identifier
from casewright.results import Finding
from casewright.sources.kinds import Traffic
from casewright.targets.api import safety
from casewright.targets.api.call import READS
from casewright.targets.api.curl import Curl
from casewright.targets.api.helpers.verdicts import refused
from casewright.targets.api.server import Server
from casewright.targets.api.values import Expr, fresh, text, uses, variable

_MOST_RENAMINGS = 5


@dataclass
class _Draft:
    """One plan of the traffic, with the given recorded names made unique."""

    traffic: Traffic
    server: Server
    names: set[str]

    def __post_init__(self) -> None:
        self.suite = Suite(self.server, f"Replays {self.traffic.name}.", shared_session=True)
        self.renamed: dict[str, Expr] = {}
        self.constants: dict[str, str | Expr] = {}
        for name in sorted(self.names):
            constant = self.suite.names.claim(identifier(name.partition("@")[0]).upper())
            start, at, domain = name.partition("@")
            self.renamed[name] = variable(constant)
            self.constants[constant] = text(fresh(start), at, domain) if at else fresh(start)
        self.everything = plan(self.traffic, self.suite, self.renamed)
        for step in self.everything:
            self.constants |= step.constants
        self.steps: list[Planned] = []
        self.skipped: list[Planned] = []
        for step in self.everything:
            available = {*self.constants, *(earlier.name for earlier in self.steps)}
            permitted = step.ours or self.server.options.allow_changes
            (self.steps if permitted and available >= set(step.call.uses) else self.skipped).append(step)

        self.evidence = Evidence(self.steps, self.server)

    def replay(self) -> Responses:
        responses = replay(self.steps, self.server, self.constants, self.evidence)
        self._drop_doubted()
        return responses

    def _drop_doubted(self) -> None:
        """Leave out a change to a record that may not be ours, and what comes of that change."""
        lost: set[str] = set()
        for step in list(self.steps):
            if self.is_doubted(step) or lost & set(step.call.uses):
                lost |= {step.name, *(it.uses[0] for it in step.records if it in self.evidence.doubted)}
                self.steps.remove(step)
                self.skipped.append(step)

    def is_doubted(self, step: Planned) -> bool:
        return bool(self.evidence.doubted.intersection(step.records))


def traffic_suite(traffic: Traffic, server: Server) -> Suite:
    draft = _Draft(traffic, server, set())
    draft = _Draft(traffic, server, created_by_put(draft.everything))
    runs: list[Responses] = []
    if server.options.dry_run:
        draft.suite.report.notes += [server.credentials.hide(str(step.call)) for step in draft.steps]
    else:
        events.emit(events.Step(f"Replaying {traffic.name}"))
        draft, runs = _settle(draft)
    for step in draft.skipped:
        reason = "builds on a request that was skipped" if step.ours else safety.NOT_OURS
        reason = safety.UNPROVEN if draft.is_doubted(step) else reason
        draft.suite.warn(f"{step.exchange.where}: skipped {step.call.method} {step.path}, which {reason}.")
    _write(draft, runs)
    return draft.suite


def _settle(draft: _Draft) -> tuple[_Draft, list[Responses]]:
    """Replay twice. If a name is refused, see whether a new one each time helps."""
    runs = [draft.replay(), draft.replay()]
    for _ in range(_MOST_RENAMINGS):
        if not (clashing := clashing_names(draft.steps, runs[1]) - draft.names):
            break
        other = _Draft(draft.traffic, draft.server, draft.names | clashing)
        first = other.replay()
        if _successes(first) <= _successes(runs[1]):
            break
        draft, runs = other, [first, other.replay()]
    return draft, runs


def _successes(responses: Responses) -> int:
    """A record that was created counts twice."""
    return sum(2 if it.status_code == 201 else 1 for it in responses.values() if it.ok)


def _write(draft: _Draft, runs: list[Responses]) -> None:
    suite = draft.suite
    used = [name for step in draft.steps for name in step.call.uses]
    suite.constants += ["\n".join(definitions(needed(draft.constants, [*used, *uses(draft.renamed)])))]
    guarded: set[Expr] = set()
    last_write: list[str] = []
    reads_since: list[str] = []
    for step in draft.steps:
        earlier = [name for name in step.call.uses if name not in draft.constants]
        live = [run[step.name] for run in runs if step.name in run]
        # Depending on what came before keeps the recorded order, whichever test runs first.
        writes = step.call.method not in READS or any(response.cookies for response in live)
        after = (reads_since or last_write) if writes else last_write
        last_write, reads_since = ([step.name], []) if writes else (last_write, [*reads_since, step.name])
        body = [f"needs({', '.join(earlier)})"] if earlier else []
        body += [*draft.evidence.guards(step, guarded), f"return {step.call.source}"]
        guarded.update(step.records)
        parameters = list(dict.fromkeys(["api", *earlier, *after]))
        suite.fixtures[step.name] = function(step.name, parameters, body, ["@pytest.fixture(scope='module')"])

        lines = [
            re.sub(r"\bresponse(?=\.(status_code|text|ok|json)\b)", step.name, line)
            for line in checks(step.exchange, live, draft.renamed)
        ]
        marks = []
        if live and refused(live[0]) and not expected_statuses(step.exchange):
            suite.warn(
                f"{step.exchange.where}: the server refused it, and the test records that. Has a token expired?"
            )
        if live and all(response.status_code >= 500 for response in live):
            marks = [xfail(f"answers {live[0].status_code}")]
            lines = [f"assert {step.name}.status_code < 500, {step.name}.text"]
            calls = {planned.name: planned.call for planned in draft.steps}
            evidence = Curl(suite.server, calls, draft.constants).line(step.call)
            suite.report.findings.append(
                Finding(
                    where=step.exchange.where,
                    expected="no server error",
                    actual=f"status {live[0].status_code}",
                    evidence=evidence,
                )
            )
        suite.add_test(
            step.name,
            [step.name],
            [docstring(suite.server.credentials.hide(step.exchange.where)), *lines],
            marks,
        )
