"""A spec's test files: one or, for a large spec, one for each tag. The server is explored once for all."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from casewright import events
from casewright.chains.api.chain import connect
from casewright.chains.api.spec.chain import Exploration, included
from casewright.chains.api.spec.routes import route
from casewright.chains.api.spec.scenarios import Scenario
from casewright.chains.api.suite import Suite
from casewright.chains.gate import trial_run, unproven
from casewright.code import Code
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.results import LARGE_SPEC, Report
from casewright.sources.kinds import Spec
from casewright.text import clip, plural

_MOST_FILES = 40


@dataclass
class SpecFiles:
    spec: Spec
    workspace: Path
    model: Model
    options: GenerateOptions
    _is_reported: bool = False

    @cached_property
    def _topic_of(self) -> dict[str, str]:
        operations = included(self.spec, self.options)
        topics = {str(it): it.tag or "".join(route(it.path)[:1]) for it in operations}
        common = dict(Counter(topics.values()).most_common(_MOST_FILES))
        if len(operations) <= LARGE_SPEC or len(common) < 2:
            return dict.fromkeys(topics, "")
        return {name: topic if topic and topic in common else "other" for name, topic in topics.items()}

    @property
    def topics(self) -> list[str]:
        """A small spec has only "", for all of its operations."""
        return list(dict.fromkeys(self._topic_of.values())) or [""]

    def api_tests(self, topic: str, filename: str) -> Code:
        suites, report = self._proven
        suite = suites[topic]
        if not self._is_reported:  # with whichever file is made first
            suite.report, self._is_reported = report, True
        return suite.code(filename)

    @cached_property
    def _proven(self) -> tuple[dict[str, Suite], Report]:
        server = connect(self.workspace, self.options)
        events.emit(events.Step(f"Trying the operations of {self.spec.name}"))
        with events.metered() as usage, server.session:
            exploration = Exploration(self.spec, server, self.model)
        suites, proven, dropped = {}, [], []
        for topic in self.topics:
            scenarios = [
                it for it in exploration.scenarios if self._topic_of[str(it.attempt.operation)] == topic
            ]
            failed = self._failing(exploration, scenarios, topic) if scenarios else {}
            kept = [it for it in scenarios if it.name not in failed]
            suites[topic] = exploration.suite(kept, topic)
            proven += kept
            dropped += [
                f"Dropped {name}, which did not repeat: {clip(reason.splitlines()[0], 160)}"
                for name, reason in failed.items()
                if reason != "not_run"
            ]
            if unrun := sum(reason == "not_run" for reason in failed.values()):
                dropped.append(
                    f"Dropped {plural(unrun, 'test')} that the trial run did not get to. Raise --timeout."
                )
        report = exploration.report(proven)
        report.warnings += [*map(server.credentials.hide, dropped), *self.spec.warnings]
        report.usage = usage
        return suites, report

    def _failing(self, exploration: Exploration, scenarios: list[Scenario], topic: str) -> dict[str, str]:
        events.emit(events.Step(f"Checking that each {topic + ' ' if topic else ''}test repeats"))
        draft = exploration.suite(scenarios, topic).code("")
        options = self.options.model_copy(update={"env": {**self.options.env, **draft.env}})
        return unproven(trial_run(draft, self.workspace, options))
