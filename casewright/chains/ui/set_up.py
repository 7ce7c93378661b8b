"""Preconditions of web cases that requests to the API make true or check."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any

import pytest

from casewright.cases.api.model_reading import variables_for
from casewright.cases.api.model_script import ModelScript
from casewright.cases.screen.script import Given, states_in
from casewright.chains.api.manual.catalog import catalog_of
from casewright.chains.api.manual.chain import body_of, offer_fixtures
from casewright.chains.api.manual.readings import read_cases
from casewright.chains.api.suite import IMPORTS, Suite
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.naming import function, identifier
from casewright.results import Sentence
from casewright.sources.kinds import Case, Spec, Traffic
from casewright.targets.api.server import Server

_TASK = (
    "Only the set-up of a case that is then done in a browser. Check only that a status equals a number, "
    "and use no unique word, which the browser cannot know. That case, for context:"
)


@dataclass
class ApiSetUp:
    """Each case that needs requests gets a fixture, which also runs while the case is performed."""

    server: Server
    references: Sequence[Spec | Traffic]
    _shared: dict[str, Any] = field(default_factory=dict)  # the values of the file's own fixtures

    def __post_init__(self) -> None:
        self.suite = Suite(self.server, "", redirects=True)
        self._catalog = catalog_of(self.references, self.suite)
        offer_fixtures(self.suite, self._catalog)

    def read(self, cases: Sequence[Case], model: Model) -> list[Given]:
        givens = [Given() for _ in cases]
        asked = {
            at: _as_set_up(it)
            for at, it in enumerate(cases)
            if not (it.disabled or it.unread) and states_in(it)
        }
        if not (asked and self._catalog.requests and model.available) or model.is_small:
            return givens
        answers = read_cases(model, [(it, set()) for it in asked.values()], self._catalog, self.server)
        for (at, case), answer in zip(asked.items(), answers, strict=True):
            givens[at].usage = answer.usage
            if not answer.readings or any(it.doubt for it in answer.readings):
                continue
            script = ModelScript(
                case, self._catalog, self.server, set(), variables_for(case, self.server, set())
            )
            try:
                script.write([(it.clause, it.steps, it.checks) for it in answer.readings])
            except UnusableReply:  # another case has since shown one of its values to be a secret
                continue
            if script.calls:
                self._add(script, givens[at], cases[at])
        self._load()
        return givens

    def _add(self, script: ModelScript, given: Given, case: Case) -> None:
        hide = self.server.credentials.hide
        body = body_of(script.session, hide)
        given.fixture = self.suite.names.claim(identifier(f"given {case.id or hide(case.title)}"))
        self.suite.tests[given.fixture] = function(
            given.fixture, self.suite.fixtures_for(body), body, ["@pytest.fixture"]
        )
        given.assumed = script.session.assumed
        given.made = [hide(str(it)) for it in script.calls if it.method != "GET"]
        given.sentences = [
            Sentence(words=hide(it.words), reader="model", became=list(map(hide, it.lines)))
            for it in script.session.passages
        ]

    def _load(self) -> None:
        """The fixtures run here as they will under pytest. They hold no check that is more than a status."""
        body, env = self.suite.body()
        self._scope: dict[str, Any] = {}
        exec(IMPORTS, self._scope)

        def fixture(made: Any = None, scope: str = "") -> Any:
            return made or (lambda it: it)

        self._scope["os"] = SimpleNamespace(environ=env)
        self._scope["pytest"] = SimpleNamespace(fixture=fixture, fail=pytest.fail, skip=pytest.skip)
        exec("\n\n".join([*self.suite.helpers(body), body]), self._scope)
        if bundle := self.server.options.ca_bundle:
            send = self._scope["Api"].send
            self._scope["Api"].send = lambda api, sent, **more: send(
                api, sent, **more | {"verify": str(bundle)}
            )

    @contextmanager
    def applied(self, given: Given) -> Iterator[str]:
        """Gives why the case is blocked, or nothing. What was made is deleted at the end."""
        with (
            warnings.catch_warnings(action="ignore"),
            ExitStack() as stack,
        ):  # the real run warns of leftovers
            problem = ""
            try:
                if given.fixture:
                    self._value(given.fixture, {}, stack)
            except (pytest.fail.Exception, pytest.skip.Exception) as error:
                problem = str(error.msg)
            yield problem

    def _value(self, name: str, values: dict[str, Any], stack: ExitStack) -> Any:
        kept = self._shared if name == "logins" else values
        if name not in kept:
            make: Callable[..., Any] = self._scope[name]
            arguments = [self._value(it, values, stack) for it in inspect.signature(make).parameters]
            if inspect.isgeneratorfunction(make):
                kept[name] = stack.enter_context(contextmanager(make)(*arguments))
            else:
                kept[name] = make(*arguments)
        return kept[name]


def _as_set_up(case: Case) -> Case:
    context = " | ".join([case.title, *case.preconditions, *(it.action for it in case.steps)])
    title = f"{_TASK} {' '.join(context.split())}"
    return replace(case, title=title, preconditions=states_in(case), steps=[], data="", api={})
