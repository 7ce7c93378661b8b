"""Running a test file in which chosen tests note what their expected values are now, and do not fail on them."""

from __future__ import annotations

import ast
import inspect
import re
import sys
import types
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from .errors import wording_of
from .guest import is_project_code, redirection
from .literals import is_local, literal
from .other_environment import change_secrets, move_clock
from .subject import Subject
from .suite import run_pytest
from .syntax import defined_name

Json = dict[str, Any]
_NOTER = "casewright_noter"


class _Noting(ast.NodeTransformer):
    """Hands each expected value to the noter, with its place in the file."""

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        claim = node.test
        if not (isinstance(claim, ast.Compare) and [type(it) for it in claim.ops] in ([ast.Eq], [ast.Is])):
            return node
        expected, sign = claim.comparators[0], "is" if isinstance(claim.ops[0], ast.Is) else "=="
        arguments = f"{_place(expected)}, ({ast.unparse(claim.left)}), {sign!r}, ({ast.unparse(expected)})"
        return ast.parse(f"{_NOTER}.compare({arguments})").body[0]

    def visit_withitem(self, node: ast.withitem) -> ast.withitem:
        call = node.context_expr
        if not (isinstance(call, ast.Call) and ast.unparse(call.func) == "pytest.raises"):
            return node
        if len(call.args) == 1 and [it.arg for it in call.keywords] == ["match"]:
            pattern = call.keywords[0].value
            arguments = f"{_place(pattern)}, {ast.unparse(call.args[0])}, {ast.unparse(pattern)}"
            node.context_expr = ast.parse(f"{_NOTER}.raises({arguments})", mode="eval").body
        return node


def _place(node: ast.expr) -> list[int]:
    return [node.lineno, node.col_offset]


class Noter:
    """A pytest plugin."""

    def __init__(self, job: Json) -> None:
        self.job = job
        self.notes: list[Json] = []
        self.failures: dict[str, str] = {}  # by test, of any kind
        self.broken = ""  # why the file cannot be collected
        self._about: Json = {}

    @cached_property
    def subject(self) -> Subject:
        return Subject(self.job["module"], self.job["path"], [], [])  # the tests have imported it

    def pytest_sessionstart(self) -> None:
        if self.job["days_ahead"]:
            move_clock(self.job["days_ahead"])
            change_secrets(self.job["secrets"])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.broken = str(report.longrepr).strip().splitlines()[-1].removeprefix("E ").strip()

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        file = self.job["files"][0]
        nodes = {defined_name(node): node for node in ast.parse(Path(file).read_bytes()).body}
        items[:] = [item for item in items if item.cls is None and item.originalname in self.job["tests"]]
        for name, item in {item.originalname: item for item in items}.items():
            code = compile(ast.unparse(_Noting().visit(nodes[name])), file, "exec")
            function = inspect.unwrap(item.function)
            inner = (it for it in code.co_consts if isinstance(it, types.CodeType) and it.co_name == name)
            function.__code__, function.__globals__[_NOTER] = next(inner), self

    def pytest_runtest_setup(self, item: Any) -> None:
        self._about = {"test": item.originalname, "row": _row_of(item)}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed:
            text = call.excinfo.exconly() if call.excinfo else str(report.longrepr)
            self.failures.setdefault(item.originalname, text.partition("\n")[0])

    def compare(self, place: list[int], actual: Any, sign: str, expected: Any) -> None:
        if actual is expected if sign == "is" else actual == expected:
            self._note(place, None)
            return
        source = literal(actual, self.subject)
        if source is None:
            pytest.fail(f"a result is now a {type(actual).__name__} that cannot be written down")
        self._note(place, source, is_identical=actual is None or isinstance(actual, (bool, type)))

    @contextmanager
    def raises(self, place: list[int], kind: Any, pattern: str) -> Iterator[Any]:
        with pytest.raises(kind) as caught:
            yield caught
        message = str(caught.value)
        if re.search(pattern, message):
            self._note(place, None)
        elif (wording := wording_of(message)) and not is_local(message, self.subject):
            self._note(place, repr(wording))
        else:
            pytest.fail("the error's message has changed, and has no words to match")

    def _note(self, place: list[int], source: str | None, is_identical: bool = False) -> None:
        """`source` is None where the expected value still holds."""
        names = {it.id for it in ast.walk(ast.parse(source or "")) if isinstance(it, ast.Name)}
        imports = {name: self.subject.imports[name] for name in names if name in self.subject.imports}
        self.notes.append(
            {
                **self._about,
                "place": place,
                "source": source,
                "is_identical": is_identical,
                "imports": imports,
            }
        )


def _row_of(item: Any) -> int | None:
    """Its place in the test's table, if there is just one."""
    tables = [mark for mark in item.own_markers if mark.name == "parametrize"]
    if len(tables) != 1 or len(tables[0].args) != 2:
        return None
    heading, rows = tables[0].args
    names = re.findall(r"\w+", heading) if isinstance(heading, str) else list(heading)
    for number, row in enumerate(rows):
        is_bare = isinstance(heading, str) and len(names) == 1
        values = row.values if isinstance(row, type(pytest.param())) else [row] if is_bare else row
        if all(item.callspec.params[name] is value for name, value in zip(names, values)):
            return number
    return None


def rerecord(job: Json) -> Json:
    noter = Noter(job)
    status = run_pytest(job, noter)
    return {
        "status": status,
        "notes": noter.notes,
        "failures": noter.failures,
        "broken": noter.broken,
        # Where secrets may come from.
        "loaded": [it for module in list(sys.modules.values()) if (it := _file_of(module))],
        "read": sorted(filter(is_project_code, redirection.current().witness.read)),
    }


def _file_of(module: Any) -> str:
    return str(vars(module).get("__file__") or "") if type(module) is types.ModuleType else ""
