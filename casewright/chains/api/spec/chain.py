"""A spec as tests: explore the server, then say what worked and what broke."""

from collections import Counter
from collections.abc import Iterator, Sequence

from casewright import events
from casewright.chains.api.spec import reporting
from casewright.chains.api.spec.access import GuestChecks, by_another_account
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.inputs import Attempt, is_query
from casewright.chains.api.spec.invalid_input import probe_all
from casewright.chains.api.spec.optional import Tried, with_optional_inputs
from casewright.chains.api.spec.postconditions import with_postconditions
from casewright.chains.api.spec.scenarios import Scenario, against_the_schema, crash
from casewright.chains.api.spec.senders import GUEST, OTHER, Senders
from casewright.chains.api.spec.sequences import ask_for_sequences
from casewright.chains.api.spec.suggestions import ask_for_values
from casewright.chains.api.spec.writing import name_all, write
from casewright.chains.api.suite import Suite
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.results import LARGE_SPEC, Report
from casewright.sources.kinds import Operation, Spec
from casewright.targets.api.server import Server
from casewright.text import plural

_TESTS_PER_CAUSE = 3  # in a large spec


def included(spec: Spec, options: GenerateOptions) -> list[Operation]:
    return [it for it in spec.operations if not options.excludes(it.path)]


class Exploration:
    """All that was learnt of a server, from which each file is written."""

    def __init__(self, spec: Spec, server: Server, model: Model) -> None:
        self._spec, self._server = spec, server
        self._senders = Senders(spec, server)
        names = Suite(server, "").names
        for taken in (GUEST, OTHER, "stored", "item", "log_in", "use_token"):
            names.claim(taken)
        self._explorer = explorer = Explorer(spec, server, names)
        self._is_large = len(explorer.operations) > LARGE_SPEC
        self._notes: list[str] = []
        with explorer.shared:
            explorer.explore_all()
            if model.available:
                (ask_for_values if model.is_small else ask_for_sequences)(model, explorer)
            self.scenarios = self._kept(list(self._scenarios()))
        name_all(self.scenarios, spec)

    def _scenarios(self) -> Iterator[Scenario]:
        explorer, server = self._explorer, self._server
        accepted = [it for op in explorer.operations if (it := explorer.outcomes[str(op)].accepted)]
        tried: Tried = set()
        for done, attempt in enumerate(accepted, 1):
            yield from with_postconditions(explorer, attempt)
            yield from against_the_schema(explorer, attempt)
            if server.options.probe or not self._is_large:
                yield from with_optional_inputs(explorer, attempt, tried)
            events.emit(events.Progress("Checking replies", done, len(accepted)))
        yield from self._of_strangers(accepted)
        before, crashes = server.sent, probe_all(explorer) if server.options.probe else {}
        if server.options.probe:
            sent = plural(server.sent - before, "request")
            self._notes.append(f"Probing sent {sent}; only one that meets a 5xx becomes a test.")
        for operation in explorer.operations:
            if found := explorer.outcomes[str(operation)].crash or crashes.get(str(operation)):
                yield crash(explorer, found)
        if server.out_of_time:
            self._notes.append("The budget ran out, so some checks were not made; raise --budget.")

    def _of_strangers(self, accepted: list[Attempt]) -> Iterator[Scenario]:
        if guest := self._senders.guest:
            checks, shown = GuestChecks(self._explorer, guest), set()
            for attempt in accepted:
                operation = attempt.operation
                # In a large spec, one refusal stands for its tag and method, and one read that can be no finding.
                kind = (operation.tag, operation.method) if self._is_large else str(operation)
                is_harmless = is_query(operation) and (operation.secured_by_default or not operation.secured)
                if not self._server.out_of_time and not (kind in shown and is_harmless):
                    yield from (it for it in checks.of(attempt) if it.fault or kind not in shown)
                    shown.add(kind)
            if checks.public:
                self._notes.append(
                    "The spec asks for credentials everywhere, but a guest may read "
                    f"{reporting.listed(checks.public)}."
                )
        if self._senders.other:
            events.emit(events.Step("Trying private records with the second account"))
            yield from by_another_account(self._explorer, self._senders.other)

    def _kept(self, scenarios: list[Scenario]) -> list[Scenario]:
        """In the spec's order, with a path's refusals of a guest as one test."""
        order = {str(operation): at for at, operation in enumerate(self._explorer.operations)}
        kept: list[Scenario] = []
        by_path: dict[str, Scenario] = {}
        for scenario in sorted(scenarios, key=lambda it: order[str(it.attempt.operation)]):
            if not scenario.whole_path:
                kept.append(scenario)
            elif (joined := by_path.setdefault(scenario.attempt.operation.path, scenario)) is not scenario:
                joined.lines += scenario.lines
                joined.also_uses += scenario.uses
        self._faults = [it for it in kept if it.fault]
        seen: Counter[str] = Counter()
        for scenario in self._faults if self._is_large else ():
            assert scenario.fault
            seen[scenario.fault.cause] += 1
            if seen[scenario.fault.cause] > _TESTS_PER_CAUSE:
                kept = [it for it in kept if it is not scenario]
        return [*kept, *by_path.values()]

    def suite(self, scenarios: Sequence[Scenario], topic: str = "") -> Suite:
        subject = f"the {topic} operations of {self._spec.name}" if topic else self._spec.name
        summary = f"Tests for {subject}. Expected statuses were recorded from a running server."
        return write(scenarios, summary, self._server, self._explorer.resources, self._senders)

    def report(self, proven: Sequence[Scenario]) -> Report:
        """A finding stands only if a test shows its cause."""
        explorer, hide = self._explorer, self._server.credentials.hide
        names = {it.name for it in proven}
        causes = {it.fault.cause for it in proven if it.fault}
        faults = [it for it in self._faults if it.name in names]
        faults += [it for it in self._faults if not it.name and it.fault and it.fault.cause in causes]
        fates = [reporting.fate(it, explorer.outcomes[str(it)], explorer) for it in explorer.operations]
        warnings = [*dict.fromkeys(explorer.warnings), *reporting.remains(explorer)]
        if not self._is_large:  # else they are a table
            missed = (it for it in fates if it.reason and not explorer.outcomes[it.operation].crash)
            warnings += [f"{it.operation} {it.reason}" for it in missed]
        reached = sum(it.is_reached for it in fates)
        return Report(
            findings=reporting.findings(faults, explorer, self._senders),
            operations=fates,
            warnings=list(map(hide, warnings)),
            notes=[*self._notes, f"{reached} of {plural(len(fates), 'operation')} answered 2xx."],
        )
