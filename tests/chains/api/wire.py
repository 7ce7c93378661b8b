"""A server that keeps the bytes it is sent, and answers as a test tells it to."""

import inspect
import json
import os
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import GeneratorType
from unittest import mock

import pytest

from casewright.chains.api.manual.chain import cases_suite
from casewright.chains.api.traffic.chain import traffic_suite
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.sources.kinds import Cases
from casewright.sources.read import read_sources
from casewright.targets.api.server import Server


@dataclass
class Received:
    method: str
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@contextmanager
def serving(answer=lambda _: (200, {})):
    """`answer` gives a status and JSON, or generates the raw bytes of a whole reply."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.received.append(request := Received(self.command, self.path, self.headers, body))
            reply = answer(request)
            if not isinstance(reply, GeneratorType):
                head = f"HTTP/1.0 {reply[0]} X\r\nContent-Type: application/json\r\n\r\n"
                reply = [(head + json.dumps(reply[1])).encode()]
            with suppress(OSError):
                for piece in reply:
                    self.wfile.write(piece)
                    if over.is_set():
                        break

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.received = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            over.set()
            server.shutdown()


def written(source, server, *more, **options):
    """The code for a source, whose requests have been tried but whose tests have not been run."""
    first, *references = read_sources([source, *more], variables=options.get("variables", {}))
    settings = GenerateOptions(base_url=server.url, rate=1000, **options)
    if isinstance(first, Cases):
        suite = cases_suite(first, references, Server(settings), Model("none"))
    else:
        suite = traffic_suite(first, Server(settings))
    with mock.patch("casewright.chains.api.suite.formatted", str):  # which would take most of the time
        return suite.code("test_api.py")


def perform(code, server):
    """Runs the tests of a written file in this process, and gives the outcome of each."""
    scope, outcomes = {}, []
    exec(re.sub(r"@pytest.fixture.*\n", "", code), scope)
    made = {"api": scope["Api"](server.url, 1000)}

    def call(name):
        if name not in made:
            made[name] = scope[name](*map(call, inspect.signature(scope[name]).parameters))
        return made[name]

    with mock.patch.dict(os.environ, code.env):
        for name in [name for name in scope if name.startswith("test_")]:
            try:
                call(name)
                outcomes.append("passed")
            except pytest.skip.Exception:
                outcomes.append("skipped")
            except AssertionError:
                outcomes.append("failed")
    return outcomes


def saved(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return name


def collection(*items, **more):
    return saved("collection.json", {"item": list(items), **more})


def item(method, path, raw=None, before="", after="", **request):
    if raw:
        request["body"] = {"mode": "raw", "raw": raw}
    events = [
        {"listen": when, "script": {"exec": it}} for when, it in (("prerequest", before), ("test", after))
    ]
    return {"request": {"method": method, "url": path, **request}, "event": events}
