"""Putting a module's test file together."""

import ast
import inspect
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from casewright.chains.formatting import formatted
from casewright.chains.unit.available_names import awaiting, definitions_for, with_fixtures
from casewright.chains.unit.findings import name_of_test, reason_for
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.model_tests import ModelTest
from casewright.chains.unit.recorded_marker import with_record
from casewright.chains.unit.tables import Recorded, fixtures_of, functions
from casewright.explorer import support
from casewright.explorer.standins.mock_assertions import idiomatic
from casewright.explorer.syntax import variables_in
from casewright.naming import Names, docstring, function

Json = dict[str, Any]
_INVISIBLE = re.compile(
    "[\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)  # repr() leaves these as they are
_READS_VARIABLE = re.compile(r"""(?m)^\s.*\b(?:getenv\(|environ\.get\(|environ\[)["'](\w+)["']""")
_SUPPORT_IMPORTS = """
import contextlib
import datetime as dt
import random
import sys
import time
import types
from collections.abc import Iterator
from typing import Any
import pytest
"""


@dataclass
class TestFile:
    __test__ = False

    setting: ImportSetUp
    survey: Json
    path: Path
    recorded: list[Recorded] = field(default_factory=list)
    model_tests: list[ModelTest] = field(default_factory=list)
    bugs: list[Json] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.recorded) + len(self.model_tests) + len(self.bugs)

    def source(self, *, numbered: bool = False) -> str:
        """`numbered` gives each test a function of its own, named for its place, so that a failure can be traced."""
        imports = dict(self.survey["imports"])
        names = Names(*imports)
        recorded = [replace(test, lines=_without_imports(test.lines, imports)) for test in self.recorded]
        written = list(dict.fromkeys(it for test in self.model_tests for it in test.definitions[:-1]))
        for number, test in enumerate(self.model_tests):
            name = f"test_by_model_{number}" if numbered else names.claim(test.name)
            written.append(test.definitions[-1].replace(f"def {test.name}(", f"def {name}(", 1))
        if numbered:
            tests = [
                function(f"test_recorded_{n}", fixtures_of(t.lines, t.clock), t.lines)
                for n, t in enumerate(recorded)
            ]
        else:
            tests = list(functions(recorded, self.setting.module, names))
        tests = [idiomatic(with_fixtures(test, self.survey["fixtures"])) for test in tests]
        tests = [*written, *(awaiting(test, self.survey["async_mark"]) for test in tests)]
        ours = tests[:]  # a finding's test states what was promised, and is never recorded again
        for number, bug in enumerate(self.bugs):
            name = f"test_bug_{number}" if numbered else names.claim(name_of_test(bug))
            tests.append(with_fixtures(self._xfail(name, bug, imports), self.survey["fixtures"]))
        tests[:0] = definitions_for("\n".join(tests), self.survey)
        body = _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], "\n\n".join(tests))
        used = variables_in(ast.parse(body))
        helpers = self._helpers(used)
        needed = [
            *(imports[name] for name in sorted(used & imports.keys())),
            *(it for test in self.model_tests for it in test.imports),
        ]
        source = formatted("\n".join([self._heading(), *self._imports(needed), *helpers, body]))
        return with_record(source, ours)

    def _heading(self) -> str:
        return docstring(
            f"Tests for {self.setting.module.name}.\n\nExpected values were recorded by running the code.\n"
            "They show what it does, which may not be what it should do."
        )

    def _imports(self, needed: list[str]) -> list[str]:
        preamble = self.setting.preamble(self.path)
        package = self.setting.module.name.partition(".")[0]
        ordinary = (*sys.stdlib_module_names, "pytest")
        late = [
            it
            for it in needed
            if preamble and (it.split()[1].partition(".")[0] not in ordinary or it.split()[1] == package)
        ]
        early = [it for it in (*preamble, *needed) if it.startswith(("import ", "from ")) and it not in late]
        actions = [it for it in preamble if it not in early]
        return [*dict.fromkeys([*early, *_SUPPORT_IMPORTS.split("\n")]), *actions, *dict.fromkeys(late)]

    def _xfail(self, name: str, bug: Json, imports: dict[str, str]) -> str:
        reason = reason_for(bug, self.setting.module)
        lines = _without_imports(bug["test"], imports)
        unrun = "run=False, " if bug["kind"] == "hang" else ""
        mark = f"@pytest.mark.xfail(strict=True, {unrun}reason={reason!r})"
        return function(name, fixtures_of(lines, bool(self.survey["clocked"])), lines, [mark])

    def _helpers(self, used: set[str]) -> list[str]:
        helpers = [inspect.getsource(it) for it in (support.collect, support.entered) if it.__name__ in used]
        if "clock" in used:
            body = [
                docstring("Gives the code under test a clock that stands still."),
                "clock = Clock()",
                f"for module in map(sys.modules.__getitem__, {self.survey['clocked']!r}):",
                "    for name, stand_in in clock.stand_ins(module).items():",
                "        monkeypatch.setattr(module, name, stand_in)",
                "return clock",
            ]
            helpers += [
                inspect.getsource(support.Clock),
                function("clock", ["monkeypatch"], body, ["@pytest.fixture"]),
            ]
        helpers += self._surroundings()
        if changes := sorted({change for test in self.recorded for change in test.changes} - {"random"}):
            attributes = [change.rpartition("=") for change in changes if re.search(r"=\w+$", change)]
            containers = [change for change in changes if not re.search(r"=\w+$", change)]
            body = [
                docstring("Undoes what a test does to the module's own state."),
                f"module = sys.modules[{self.setting.module.name!r}]",
                *(f"monkeypatch.setattr({owner}, {name!r}, {owner}.{name})" for owner, _, name in attributes),
                *([f"with restored({', '.join(containers)}):", "    yield"] if containers else []),
            ]
            fixture = function(
                "module_state", ["monkeypatch"] if attributes else [], body, ["@pytest.fixture(autouse=True)"]
            )
            if containers:
                helpers.append(inspect.getsource(support.restored))
            helpers.append(fixture)
        return helpers

    def _surroundings(self) -> list[str]:
        """What the results were recorded under, where the code depends on it."""
        text = self.setting.module.path.read_text("utf-8", "replace")
        read = _READS_VARIABLE.findall(text)
        unset = [name for name in dict.fromkeys(read) if name not in self.survey["environment"]]
        body = [f"monkeypatch.delenv({name!r}, raising=False)" for name in unset]
        if any("random" in test.changes for test in self.recorded):
            body.append("random.seed(0)")
        fixtures = ["monkeypatch"] if unset else []
        if "isatty" in text:
            fixtures.append("capsys")
            body.insert(0, docstring("With capsys, the output is no terminal, even under `pytest -s`."))
        fixture = function("as_recorded", fixtures, body, ["@pytest.fixture(autouse=True)"])
        return [fixture] if body else []


def _without_imports(lines: list[str], imports: dict[str, str]) -> list[str]:
    """Move a case's own imports to the top of the file, where no other import has their name."""
    kept = []
    for line in lines:
        node = ast.parse(line).body[0]
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            own = {
                (alias.asname or alias.name).partition(".")[0]: f"{start}import {ast.unparse(alias)}"
                for alias in node.names
            }
            if all(imports.setdefault(name, statement) == statement for name, statement in own.items()):
                continue
        kept.append(line)
    return kept
