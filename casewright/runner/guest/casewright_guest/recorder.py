"""A pytest plugin that writes one JSON line for each thing that happens, as it happens."""

from __future__ import annotations

import functools
import inspect
import json
import os
import traceback
import unittest
from collections.abc import Generator
from types import CodeType
from typing import Any

import pytest

from .screens import capture

MESSAGE_LIMIT = 20_000
WARNING_LIMIT = 100
_EARLIER_FAILURE = pytest.StashKey[str]()


def pytest_configure(config: pytest.Config) -> None:
    # Taken out of the environment, so that xdist workers and nested pytest runs do not write too.
    if path := os.environ.pop("CASEWRIGHT_RECORDS", None):
        config.pluginmanager.register(Recorder(path, config))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: Any) -> Generator[None, Any, None]:
    """Fail a test that returns False, which pytest itself would pass."""
    test = item.obj if isinstance(item, pytest.Function) else None
    if test is None or inspect.isgeneratorfunction(test) or inspect.isasyncgenfunction(test):
        yield
        return

    @functools.wraps(test)
    def checked(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return _judge(test(*args, **kwargs))

    @functools.wraps(test)
    async def checked_async(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return _judge(await test(*args, **kwargs))

    item.obj = checked_async if inspect.iscoroutinefunction(test) else checked
    case = getattr(test, "__self__", None)
    if isinstance(case, unittest.TestCase) and inspect.iscoroutinefunction(test):
        setattr(case, item.name, item.obj)  # unittest looks an async test up by itself
    yield
    item.obj = test


def _judge(returned: Any) -> Any:
    if returned is False:
        pytest.fail("The test returned False.", pytrace=False)
    return None if returned is True else returned


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if call.excinfo:
        report.casewright_cause = _cause(call.excinfo.value, str(item.path))
        if line := _check_line(call.excinfo.value, item):
            report.casewright_cause["line"] = line
        if report.failed:
            report.casewright_cause["screenshot"] = capture(call.excinfo.value, str(item.path))
    # A plugin that reruns a test need not report the attempts that failed.
    if report.failed:
        item.stash[_EARLIER_FAILURE] = _message(report)
    elif report.when == "call" and _EARLIER_FAILURE in item.stash:
        report.casewright_earlier = item.stash[_EARLIER_FAILURE]


def _cause(error: BaseException, path: str) -> dict[str, Any]:
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path
    ]
    if isinstance(error, SyntaxError) and error.filename == path and error.lineno:
        lines.append(error.lineno)
    return {"exception": type(error).__name__, "line": lines[-1] if lines else None}


def _check_line(error: BaseException, item: Any) -> int | None:
    """The test's own line, for a check that failed or skipped inside a helper."""
    if not isinstance(error, (AssertionError, unittest.SkipTest, pytest.skip.Exception)):
        return None
    name, path = getattr(item, "originalname", item.name), str(item.path)
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [it.f_code for it, _ in frames if (it.f_code.co_name, it.f_code.co_filename) == (name, path)][:1]
    for code in own:  # with the functions that are defined inside it
        own += [it for it in code.co_consts if isinstance(it, CodeType)]
    # A helper that catches the check's error raises another, to add what was observed.
    caught = list(traceback.walk_tb(error.__context__.__traceback__)) if error.__context__ else []
    if caught and caught[0][0] is frames[-1][0] and caught[0][0].f_code not in own:
        frames += caught
    lines = [line for frame, line in frames if frame.f_code in own]
    return lines[-1] if lines else None


def _message(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return str(report.wasxfail)
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).removeprefix("Skipped: ")
    crash = getattr(report.longrepr, "reprcrash", None)
    text = crash.message if crash else getattr(report.longrepr, "errorstring", report.longreprtext)
    return str(text)[:MESSAGE_LIMIT]


def _selection(options: Any) -> str:
    expressions = {"-k": options.keyword, "-m": options.markexpr}
    return " and ".join(f"{flag} {text!r}" for flag, text in expressions.items() if text)


def _missed_coverage(config: Any) -> dict[str, float] | None:
    plugin = config.pluginmanager.get_plugin("_cov")
    total = getattr(plugin, "cov_total", None)
    least = plugin.options.cov_fail_under if total is not None else None
    return {"total": total, "least": least} if total is not None and least and total < least else None


class Recorder:
    def __init__(self, path: str, config: pytest.Config) -> None:
        self.config = config
        self.session: pytest.Session | None = None
        self.warned: set[str] = set()
        self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.process = os.getpid()
        # Tests patch these for their own ends.
        self.dumps, self.write, self.getpid = json.dumps, os.write, os.getpid

    def record(self, kind: str, **fields: Any) -> None:
        if self.getpid() == self.process:
            self.write(self.descriptor, self.dumps({"kind": kind, **fields}).encode() + b"\n")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.record("collected", ids=[item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.record("collected", ids=list(ids))

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self.record("deselected", count=len(items))

    def pytest_warning_recorded(self, warning_message: Any) -> None:
        if getattr(self.config.option, "disable_warnings", False) or len(self.warned) >= WARNING_LIMIT:
            return
        text = f"{warning_message.category.__name__}: {warning_message.message}"[:MESSAGE_LIMIT]
        if text not in self.warned:
            self.warned.add(text)
            file = str(warning_message.filename).removeprefix(f"{self.config.rootpath}{os.sep}")
            file = file.rpartition(f"site-packages{os.sep}")[2]
            self.record("warning", text=f"{file}:{warning_message.lineno}: {text}")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.pytest_runtest_logreport(report)

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if report.when == "collect":
            error = call.excinfo.value
            if isinstance(error, pytest.Collector.CollectError):
                error = error.__cause__ or error
            text = "".join(traceback.format_exception_only(type(error), error)[-1:]).strip()
            self.record("cause", id=report.nodeid, message=text, **_cause(error, str(node.path)))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.record("started", id=nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.record(
            "phase",
            id=report.nodeid,
            when=report.when,
            outcome="xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome,
            subtest=hasattr(report, "context"),
            message=_message(report),
            earlier_failure=getattr(report, "casewright_earlier", None),
            evidence=getattr(report, "casewright_evidence", ""),
            seconds=getattr(report, "duration", 0.0),
            **getattr(report, "casewright_cause", {}),
        )

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self.session = session
        self.record("finished", status=int(exitstatus))

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        """By now every plugin has had its say on the exit code."""
        if self.session:
            self.record(
                "ended",
                status=int(self.session.exitstatus),
                selection=_selection(config.option),
                only_collected=config.option.collectonly,
                functions=config.getini("python_functions"),
                coverage=_missed_coverage(config),
            )
