"""Putting performed cases together into one file that needs only pytest and the driver's library."""

import ast
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from casewright.cases.screen.script import Script
from casewright.cases.screen.transcript import Transcript
from casewright.cases.vetting.allowed import function_sources
from casewright.chains.api import suite as api_suite
from casewright.chains.formatting import formatted, functions_of, helpers_for, required_variables
from casewright.chains.parametrize import parametrized
from casewright.explorer.syntax import last_name
from casewright.naming import Names, docstring, function, identifier, story
from casewright.sources.kinds import Case
from casewright.targets import preparation
from casewright.targets.api.helpers.making import unique
from casewright.targets.screen.attempts import attempts
from casewright.targets.screen.driver import Driver
from casewright.targets.screen.patterns import exactly, found_in, like, phrase, spelling
from casewright.targets.screen.secrets import Secrets

_IMPORTS = """
import shutil
import traceback
from urllib.parse import unquote
"""
_SHARED_HELPERS = (unique, attempts, exactly, found_in, like, phrase, spelling)


class Function(NamedTuple):
    name: str
    case: Case
    scripts: list[Script]
    code: str


class Suite:
    def __init__(self, summary: str, driver: Driver, secrets: Secrets, api: api_suite.Suite | None) -> None:
        """`api` has the fixtures that set cases up through the API."""
        self._api = api
        self._cases: list[tuple[str, Case, list[str]]] = []  # each with its name, and those of its rows
        self._summary, self._driver, self._secrets = summary, driver, secrets
        self._names = Names("page", "app", "browser", "BASE_URL")
        self._fixtures: dict[tuple[str, ...], tuple[str, Transcript]] = {}
        self._stems: dict[str, str] = {}
        self.tests: dict[str, Script] = {}
        self.made_unique: dict[
            str, str
        ] = {}  # values that get a new ending in each run, with their constants

    def add(self, case: Case, scripts: Sequence[Script]) -> None:
        """There is a script for each row of the case's test data, or else one."""
        name = self._name(case)
        rows = [name] if len(scripts) == 1 else [self._name(it.case) for it in scripts]
        self._cases.append((name, case, rows))
        for row, script in zip(rows, scripts, strict=True):
            self._add(row, script)

    def _name(self, case: Case) -> str:
        title = self._secrets.hide(f"{case.id} {case.title}".strip())
        return self._names.claim(identifier(f"test {title}" if identifier(title) != "item" else "test case"))

    def _add(self, name: str, script: Script) -> None:
        self.tests[name] = script
        for value, stem in script.performer.stems.items():
            self._stems[value] = stem
            self.make_unique([value])
        if (lines := tuple(script.setup.lines)) and lines not in self._fixtures:
            self._fixtures[lines] = self._names.claim(script.setup_name or "prepared"), script.setup

    def make_unique(self, values: Sequence[str]) -> None:
        for value in values:
            if value not in self.made_unique:
                self.made_unique[value] = self._names.claim(identifier(self._stems.get(value, value)).upper())

    @property
    def environment(self) -> dict[str, str]:
        return self._environment(self._body())

    def _environment(self, body: str) -> dict[str, str]:
        used = {
            name: it
            for name, it in self._secrets.values.items()
            if repr(name) in body + self._driver.fixtures()
        }
        return self._driver.environment | used | self._api_part()[1]

    def _api_part(self) -> tuple[str, dict[str, str]]:
        return self._api.body() if self._api and self._api.tests else ("", {})

    def source(self, only: Collection[str] | None = None) -> str:
        """With `only`, each of those rows is a test of its own."""
        body, api = self._body(only), self._api_part()[0]
        predicates = [it for script in self.tests.values() for it in script.performer.predicates]
        first, *others = self._driver.helpers
        more = [it for module in (*others, preparation) for it in functions_of(module)]
        variables = list(self._environment(body))
        fixtures = self._driver.fixtures().replace(
            "{require}", "\n    ".join(required_variables(variables)), 1
        )
        helpers = helpers_for(fixtures + body, first, *more, *_SHARED_HELPERS)
        parts = [
            docstring(f"{self._summary}\n\nSet these variables before running: {', '.join(variables)}."),
            api_suite.IMPORTS + _IMPORTS + self._driver.imports,
            *dict.fromkeys([*(api_suite.Suite.helpers(api) if api else ()), *helpers]),
            *function_sources(predicates),
            fixtures,
            api,
            body,
        ]
        return formatted("\n\n".join(parts))

    def _body(self, only: Collection[str] | None = None) -> str:
        constants = [
            f"{name} = {_new_each_run(self._stems.get(value, value))}"
            for value, name in self.made_unique.items()
        ]
        if constants:
            constants = [
                "\n".join(["# New in each run, since the product takes a name only once.", *constants])
            ]
        fixtures = [
            function(name, [self._driver.fixture], self._lines(setup), ["@pytest.fixture"])
            for name, setup in self._fixtures.values()
        ]
        tests = [it.code for it in self.functions()] if only is None else map(self._alone, only)
        return "\n\n".join([*constants, *fixtures, *tests])

    def functions(self) -> list[Function]:
        """One for each case or, if its rows take different code, one for each row."""
        found = []
        for name, case, rows in self._cases:
            scripts = [self.tests[it] for it in rows]
            is_alike = len({tuple(self._needs(it)) for it in scripts}) == 1
            is_whole = len(rows) > 1 and is_alike and not any(it.problem for it in scripts)
            if merged := is_whole and parametrized(list(map(self._steps, scripts))):
                body = [story(case, self._secrets.hide), *merged.body]
                code = function(
                    name, [*self._needs(scripts[0]), *merged.parameters], body, [merged.decorator]
                )
                found.append(Function(name, case, scripts, code))
            else:
                found += [Function(it, self.tests[it].case, [self.tests[it]], self._alone(it)) for it in rows]
        return found

    def _alone(self, name: str) -> str:
        script = self.tests[name]
        return function(
            name, self._needs(script), [story(script.case, self._secrets.hide), *self._steps(script)]
        )

    def _steps(self, script: Script) -> list[str]:
        lines = self._lines(script.performer.transcript)
        reason = "Switched off in its file." if script.case.disabled else self._secrets.hide(script.problem)
        # Last, so that a check that was made can still fail the test.
        return [*lines, f"pytest.skip({reason!r})"] if reason else lines

    def _needs(self, script: Script) -> list[str]:
        needs = [script.given.fixture] if script.given.fixture else []
        if script.lines or script.setup.lines:
            needs.append(self._driver.fixture)
        if script.setup.lines:
            needs.append(self._fixtures[tuple(script.setup.lines)][0])
        return needs

    def _lines(self, transcript: Transcript) -> list[str]:
        return transcript.source(self._secrets.hide, self._line)

    def _line(self, line: str) -> str:
        if not any(repr(value)[1:-1] in line for value in self.made_unique):
            return line
        comment = "  # recorded" if line.endswith("  # recorded") else ""
        return ast.unparse(_Interpolating(self.made_unique).visit(ast.parse(line))) + comment


def _new_each_run(value: str) -> str:
    name, at, domain = value.partition("@")
    return f"unique({name!r}) + {at + domain!r}" if at else f"unique({name!r})"


class _Interpolating(ast.NodeTransformer):
    def __init__(self, constants: dict[str, str]) -> None:
        self._constants = constants
        values = "|".join(map(re.escape, sorted(constants, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![A-Za-z\d])({values})(?![A-Za-z\d])")

    def visit_Call(self, node: ast.Call) -> ast.AST:
        # A role is not the tester's text.
        kept = node.args[:1] if last_name(node.func) == "get_by_role" else []
        node.args = node.args[len(kept) :]
        self.generic_visit(node)
        node.args[:0] = kept
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if not isinstance(node.value, str) or len(pieces := self._pattern.split(node.value)) == 1:
            return node
        if node.value in self._constants:
            return ast.Name(self._constants[node.value])
        parts = (
            ast.FormattedValue(ast.Name(self._constants[piece]), -1) if at % 2 else ast.Constant(piece)
            for at, piece in enumerate(pieces)
        )
        return ast.JoinedStr(list(parts))
