"""Putting performed cases together into one file that needs only pytest and the driver's library."""

import ast
import re
from collections.abc import Collection, Sequence

from casewright.cases.screen.script import Script
from casewright.cases.screen.transcript import Transcript
from casewright.cases.vetting.allowed import function_sources
from casewright.chains.formatting import formatted, functions_of, helpers_for, required_variables
from casewright.naming import Names, docstring, function, identifier, story
from casewright.targets.api.helpers.making import unique
from casewright.targets.screen.attempts import attempts
from casewright.targets.screen.driver import Driver
from casewright.targets.screen.patterns import exactly, found_in, like, phrase, spelling
from casewright.targets.screen.secrets import Secrets

_IMPORTS = """
from __future__ import annotations

import json
import os
import re
import shutil
import time
import traceback
import unittest
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import pytest
"""
_SHARED_HELPERS = (unique, attempts, exactly, found_in, like, phrase, spelling)


class Suite:
    def __init__(self, summary: str, driver: Driver, secrets: Secrets) -> None:
        self._summary, self._driver, self._secrets = summary, driver, secrets
        self._names = Names("page", "app", "browser", "BASE_URL")
        self._fixtures: dict[tuple[str, ...], tuple[str, Transcript]] = {}
        self._stems: dict[str, str] = {}
        self.tests: dict[str, Script] = {}
        self.made_unique: dict[
            str, str
        ] = {}  # values that get a new ending in each run, with their constants

    def add(self, script: Script) -> None:
        title = self._secrets.hide(f"{script.case.id} {script.case.title}".strip())
        self.tests[
            self._names.claim(
                identifier(f"test {title}".rstrip() if identifier(title) != "item" else "test case")
            )
        ] = script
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
        return self._driver.environment | used

    def source(self, only: Collection[str] | None = None) -> str:
        body = self._body(only)
        predicates = [it for script in self.tests.values() for it in script.performer.predicates]
        first, *others = self._driver.helpers
        more = [it for module in others for it in functions_of(module)]
        variables = list(self._environment(body))
        fixtures = self._driver.fixtures().replace(
            "{require}", "\n    ".join(required_variables(variables)), 1
        )
        parts = [
            docstring(f"{self._summary}\n\nSet these variables before running: {', '.join(variables)}."),
            _IMPORTS + self._driver.imports,
            *helpers_for(fixtures + body, first, *more, *_SHARED_HELPERS),
            *function_sources(predicates),
            fixtures,
            body,
        ]
        return formatted("\n\n".join(parts))

    def _body(self, only: Collection[str] | None = None) -> str:
        handle = self._driver.fixture
        constants = [
            f"{name} = {_new_each_run(self._stems.get(value, value))}"
            for value, name in self.made_unique.items()
        ]
        if constants:
            constants = [
                "\n".join(["# New in each run, since the product takes a name only once.", *constants])
            ]
        fixtures = [
            function(name, [handle], self._lines(setup), ["@pytest.fixture"])
            for name, setup in self._fixtures.values()
        ]
        tests = []
        for name, script in self.tests.items():
            if only is not None and name not in only:
                continue
            # Last, so that a check that was made can still fail the test.
            reason = (
                "Switched off in its file." if script.case.disabled else self._secrets.hide(script.problem)
            )
            body = [story(script.case, self._secrets.hide), *self._lines(script.performer.transcript)]
            if reason:
                body.append(f"pytest.skip({reason!r})")
            needs = [handle] if script.lines or script.setup.lines else []
            if script.setup.lines:
                needs.append(self._fixtures[tuple(script.setup.lines)][0])
            tests.append(function(name, needs, body))
        return "\n\n".join([*constants, *fixtures, *tests])

    def _lines(self, transcript: Transcript) -> list[str]:
        return [self._line(line) for line in transcript.source(self._secrets.hide)]

    def _line(self, line: str) -> str:
        if line.startswith("#") or not any(repr(value)[1:-1] in line for value in self.made_unique):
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
        kept = node.args[:1] if getattr(node.func, "attr", "") == "get_by_role" else []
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
