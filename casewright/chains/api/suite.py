"""Putting fixtures and tests together into one file that needs only pytest and requests."""

import inspect
import re
from dataclasses import dataclass, field

from casewright.cases.api.asserts import says
from casewright.cases.vetting.allowed import GUARDS, OWN_FUNCTIONS, function_sources
from casewright.chains.formatting import formatted, helpers_for, required_variables
from casewright.code import Code
from casewright.naming import Names, docstring, function, words
from casewright.results import Report
from casewright.targets.api import helpers, safety
from casewright.targets.api.server import Server
from casewright.targets.api.values import source
from casewright.tools.api_session import Api

_IMPORTS = """
from __future__ import annotations

import json
import os
import random
import re
import string
import threading
import time
import unittest
import uuid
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
    *words("random string threading futures"),
    *(
        "suppress",
        "is_new",
        "require_new",
        "says",
        "contextmanager",
        "quote",
        "unittest",
        *GUARDS,
        *OWN_FUNCTIONS,
    ),
    *words("str int list dict bool float isinstance"),
    *(name for name, _ in inspect.getmembers(helpers, inspect.isfunction)),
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
    constants: list[str] = field(default_factory=list)
    predicates: list[str] = field(default_factory=list)  # those that a model wrote
    fixtures: dict[str, str] = field(default_factory=dict)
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
        body = "\n\n".join([*self.constants, *self._used_fixtures(), *self.tests.values()])
        body = self.server.credentials.out_of_checks(body)
        headers = source(self.server.headers)
        secrets = {
            name: value
            for name, value in self.server.credentials.values.items()
            if repr(name) in headers + body
        }
        env = {"BASE_URL": self.server.base_url, **secrets}
        text = [
            docstring(f"{self.summary}\n\nSet these variables before running: {', '.join(env)}."),
            _IMPORTS,
            inspect.getsource(Api),
            *helpers_for(body, helpers, safety.is_new, safety.require_new, says),
            *function_sources(self.predicates),
            self._session(list(env), headers),
            body,
        ]
        if bundle := self.server.options.ca_bundle:
            env["REQUESTS_CA_BUNDLE"] = str(bundle.resolve())
        self.report.environment = list(env)
        return Code.generated(
            formatted("\n\n".join(text)), filename, offline=False, env=env, report=self.report
        )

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
            "    yield api",
        ]
        return function(
            "api", [], body, ["@pytest.fixture(scope='module')" if self.shared_session else "@pytest.fixture"]
        )
