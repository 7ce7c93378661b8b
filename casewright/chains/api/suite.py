"""Putting fixtures and tests together into one file that needs only pytest and requests."""

import ast
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from casewright.cases.api.asserts import says
from casewright.cases.vetting.allowed import GUARDS, OWN_FUNCTIONS, function_sources
from casewright.chains.formatting import formatted, functions_of, helpers_for, required_variables
from casewright.code import Code
from casewright.naming import Names, docstring, function, words
from casewright.results import Report
from casewright.targets import preparation
from casewright.targets.api import safety
from casewright.targets.api.helpers import comparing, leftovers, making, replies, sessions, verdicts
from casewright.targets.api.server import Server
from casewright.targets.api.values import source
from casewright.tools.api_session import Api

HELPERS: list[Callable[..., Any]] = [
    *(
        it
        for module in (comparing, leftovers, making, replies, sessions, verdicts)
        for it in functions_of(module)
    ),
    *(safety.is_new, safety.require_new, says),
]
IMPORTS = """
from __future__ import annotations

import base64
import json
import os
import random
import re
import string
import sys
import threading
import time
import unittest
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import pytest
import requests
"""
# Names that the file itself uses, and pytest's own fixtures.
_RESERVED = (
    *words("api response body payload created json os re time uuid pytest requests request cache"),
    *words("random string threading futures sys warnings base64 suppress contextmanager quote unittest"),
    *GUARDS,
    *OWN_FUNCTIONS,
    *words("str int list dict bool float isinstance"),
    *(it.__name__ for it in (*HELPERS, *functions_of(preparation))),
)


def xfail(reason: str) -> str:
    return f"@pytest.mark.xfail(strict=True, raises=AssertionError, reason={reason!r})"


def status_check(status: int, response: str = "response") -> str:
    return f"assert {response}.status_code == {status}, {response}.text"


def type_check(expression: str, example: object) -> str:
    """The check for a value that changes between runs."""
    number = isinstance(example, int | float) and not isinstance(example, bool)
    return f"assert isinstance({expression}, {'(int, float)' if number else type(example).__name__})"


@dataclass
class Suite:
    server: Server
    summary: str
    shared_session: bool = False  # one session, with its cookies, for the whole file
    redirects: bool = False
    names: Names = field(default_factory=lambda: Names(*_RESERVED))
    login: list[str] = field(default_factory=list)  # lines that sign the session in
    constants: list[str] = field(default_factory=list)
    predicates: list[str] = field(default_factory=list)  # those that a model wrote
    fixtures: dict[str, str] = field(default_factory=dict)
    functions: dict[str, str] = field(default_factory=dict)  # those that fixtures may name
    tests: dict[str, str] = field(default_factory=dict)
    report: Report = field(default_factory=Report)

    def add_test(
        self, name: str, fixtures: list[str], body: list[str], decorators: list[str] | None = None
    ) -> str:
        name = self.names.claim(f"test_{name}")
        self.tests[name] = function(name, fixtures, body, decorators)
        return name

    def warn(self, warning: str) -> None:
        self.report.warnings.append(self.server.credentials.hide(warning))

    def code(self, filename: str) -> Code:
        body, env = self.body()
        text = [
            docstring(f"{self.summary}\n\nSet these variables before running: {', '.join(env)}."),
            IMPORTS,
            *self.helpers(body),
            *function_sources(self.predicates),
            body,
        ]
        if bundle := self.server.options.ca_bundle:
            env["REQUESTS_CA_BUNDLE"] = str(bundle.resolve())
        self.report.environment = list(env)
        env = self.server.environment | env  # a test that an earlier run wrote may read the others
        return Code.generated(
            formatted("\n\n".join(text)), filename, offline=False, env=env, report=self.report
        )

    @staticmethod
    def helpers(body: str) -> list[str]:
        return [inspect.getsource(Api), *helpers_for(body, preparation, *HELPERS)]

    def body(self) -> tuple[str, dict[str, str]]:
        """The tests with the fixtures that they use, and the variables that these read."""
        fixtures = self._used_fixtures()
        functions = [code for name, code in self.functions.items() if f", {name})" in "".join(fixtures)]
        body = "\n\n".join([*self.constants, *functions, *fixtures, *self.tests.values()])
        body = self.server.credentials.out_of_checks(body)
        headers = source(self.server.headers)
        known = self.server.credentials.values | self.server.accounts.environment
        secrets = {
            name: value for name, value in known.items() if repr(name) in headers + body + "".join(self.login)
        }
        env = {"BASE_URL": self.server.base_url, **secrets}
        return f"{self._session(list(env), headers)}\n\n{body}", env

    def fixtures_for(self, lines: list[str]) -> list[str]:
        """`api`, and the others that the lines use."""
        names = {it.id for it in ast.walk(ast.parse("\n".join(lines))) if isinstance(it, ast.Name)}
        return ["api", *(name for name in self.fixtures if name in names)]

    def _used_fixtures(self) -> list[str]:
        used: set[str] = set()
        pending = list(self.tests.values())
        while pending:
            signature = re.search(r"^def \w+\((.*)\):$", pending.pop(), re.MULTILINE)
            for name in set(signature[1].split(", ") if signature else ()) & self.fixtures.keys() - used:
                used.add(name)
                pending.append(self.fixtures[name])
        return [code for name, code in self.fixtures.items() if name in used]

    def _session(self, variables: list[str], headers: str) -> str:
        reach = "".join(f", {name}={value!r}" for name, value in self.server.reach.items())
        body = [
            *required_variables(variables),
            f"with Api(os.environ['BASE_URL'], per_second={self.server.options.rate:g}, redirects={self.redirects}{reach}) as api:",
            *([f"    api.headers.update({headers})"] if self.server.headers else []),
            *(f"    {line}" for line in self.login),
            "    yield api",
        ]
        return function(
            "api", [], body, ["@pytest.fixture(scope='module')" if self.shared_session else "@pytest.fixture"]
        )
