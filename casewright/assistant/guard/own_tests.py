"""The agent's own tests. It may correct them, but one that holds the code to the user's words and fails is a verdict."""

import ast
import re

from casewright.assistant.guard.additions import is_check
from casewright.assistant.work import Work
from casewright.code import parse
from casewright.results import Report, TestResult
from casewright.runner.assertions import Function, functions

_CHECK_FAILED = ("AssertionError", "Failed")
_MISUSE = re.compile(r"NameError|ImportError|ModuleNotFoundError|TypeError: \S+\(\) (missing|takes|got) ")


def name_of(test: TestResult) -> tuple[str, str]:
    """Its file, and its function as in "TestCart::test_total"."""
    file, _, name = test.id.partition("::")
    return file, name.partition("[")[0]


def is_in(test: TestResult, file: str) -> bool:
    """pytest's ids start at its own root folder, which may lie above or below the workspace."""
    one, other = f"/{name_of(test)[0]}", f"/{file}"
    return one.endswith(other) or other.endswith(one)


def functions_in(source: str) -> dict[str, Function]:
    return dict(functions(tree)) if (tree := parse(source)) else {}


def note_failures(work: Work, file: str, source: str, report: Report) -> None:
    own, theirs = functions_in(source), functions_in(work.protected.get(file, ""))
    failed = [it for it in report.tests if it.outcome == "failed" and is_in(it, file)]
    failures = {name: it for it in failed if (name := name_of(it)[1]) in own and name not in theirs}
    asserted = [name for name, test in failures.items() if test.exception in _CHECK_FAILED]
    work.failed_once[file] = list(dict.fromkeys([*work.failed_once.get(file, []), *asserted]))
    if not (work.goal and "describe" in work.goal.jobs):
        return
    # After any other error, the test's own set-up may be at fault, so only its checks are held.
    for name, test in failures.items():
        if not _MISUSE.match(test.message):
            work.stated.setdefault(file, []).extend(_checks(own[name]))
    if asserted:
        work.protected[file] = _only(source, {*theirs, *asserted})


def lost_checks(work: Work, file: str, source: str) -> list[str]:
    kept = {check for function in functions_in(source).values() for check in _checks(function)}
    return [
        f"It drops `{check}`, which failed and may be what the user asked for."
        for check in dict.fromkeys(work.stated.get(file, ()))
        if check not in kept
    ]


def _checks(function: Function) -> list[str]:
    return [ast.unparse(node) for node in ast.walk(function) if is_check(node)]


def _only(source: str, kept: set[str]) -> str:
    """The file without its other tests."""
    tree = ast.parse(source.removeprefix("\ufeff"))
    dropped = [it for name, it in functions(tree) if it.name.startswith("test") and name not in kept]
    for scope in ast.walk(tree):
        if isinstance(scope, ast.Module | ast.ClassDef):
            scope.body = [it for it in scope.body if it not in dropped] or [ast.Pass()]
    return ast.unparse(tree)
