"""A pytest plugin for the tests of manual cases: their requests, and Playwright's trace of a failure."""

from __future__ import annotations

import functools
import json
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

MOST_REQUESTS = 100  # of one phase of one test
BODY_BYTES = 20_000
_PAGE_TRAFFIC = ("document", "xhr", "fetch")
_requests: list[dict[str, Any]] = []
_traced: list[Any] = []  # the browser contexts that are open


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if path := os.environ.get("CASEWRIGHT_ONLY"):
        names = set(Path(path).read_text("utf-8").split())
        items[:] = [it for it in items if getattr(it, "originalname", it.name) in names]


def pytest_collection_finish() -> None:
    """By now the test file has imported what it uses."""
    if requests := sys.modules.get("requests"):
        requests.adapters.HTTPAdapter.send = _noting(requests.adapters.HTTPAdapter.send)
        requests.Session.prepare_request = _marking_probes(requests.Session.prepare_request)
    if playwright := sys.modules.get("playwright.sync_api"):
        playwright.Browser.new_context = _tracing(playwright.Browser.new_context)


def _note(method: str, url: str, **more: Any) -> dict[str, Any]:
    del _requests[MOST_REQUESTS - 1 :]  # the last one is kept, since a failure is mostly about it
    _requests.append({"method": method, "url": url, **more})
    return _requests[-1]


def _marking_probes(prepare: Callable[..., Any]) -> Callable[..., Any]:
    """A helper such as `needs_account` tries whether a reply can be trusted, which is no step of the case.

    This is told where a request is prepared. Another thread sends it, and reading the stack of a running
    thread can crash Python.
    """

    @functools.wraps(prepare)
    def prepared(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        request = prepare(*args, **kwargs)
        callers = (it.f_code.co_name for it, _ in traceback.walk_stack(sys._getframe()))
        request.is_probe = any(it.startswith("needs_") for it in callers)
        return request

    return prepared


def _noting(send: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(send)
    def noted(adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        note = _note(request.method, request.url, sent=request.body)
        note["headers"] = {str(name): str(value) for name, value in request.headers.items()}
        if getattr(request, "is_probe", False):
            note["phase"] = "probe"
        response = send(adapter, request, *args, **kwargs)
        note.update(status=response.status_code, response=response)
        return response

    return noted


def _tracing(new_context: Callable[..., Any]) -> Callable[..., Any]:
    def note_response(response: Any) -> None:
        if response.request.resource_type in _PAGE_TRAFFIC:
            _note(response.request.method, response.url, status=response.status)

    @functools.wraps(new_context)
    def traced(*args: Any, **kwargs: Any) -> Any:
        context = new_context(*args, **kwargs)
        with suppress(Exception):  # no verdict depends on it
            context.on("response", note_response)
            context.tracing.start(snapshots=True)
            context.on("close", lambda _: _traced.remove(context))
            _traced.append(context)
        return context

    return traced


def _text(body: object) -> str:
    """A body that is cut could end in half a secret, so a long one is left out."""
    if not isinstance(body, (bytes, str)):
        return ""
    if len(body) > BODY_BYTES:
        return f"({len(body):,} bytes)"
    try:
        return body if isinstance(body, str) else body.decode()
    except UnicodeDecodeError:
        return f"({len(body):,} bytes)"


def _trace() -> dict[str, Any]:
    """Of the context that was opened last. Its cookies are secrets that only the browser knows."""
    with suppress(Exception):  # the failure may be that the browser is gone
        cookies = [it["value"] for it in _traced[-1].cookies()]
        descriptor, path = tempfile.mkstemp(prefix="trace", suffix=".zip")
        os.close(descriptor)
        _traced[-1].tracing.stop(path=path)
        return {"trace": Path(path).name, "cookies": cookies}
    return {}


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    trace = _trace() if report.failed else {}
    notes, _requests[:] = list(_requests), []
    for note in notes:
        # Only what the test itself has read, since reading a stream could block.
        received = getattr(note.pop("response", None), "_content", None)
        note.setdefault("phase", call.when)
        note.update(sent=_text(note.get("sent")), received=_text(received))
    report.casewright_evidence = json.dumps({"requests": notes, **trace}) if notes or trace else ""
