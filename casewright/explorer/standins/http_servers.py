"""HTTP servers, stood in for beneath the client library, so that its own handling of a reply still runs."""

from __future__ import annotations

import importlib.util
import re
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from ..literals import literal
from ..subject import source_of
from .canned_answers import CannedAnswers
from .placeholders import CONTENT, JSON, Placeholder, Placeholders

if TYPE_CHECKING:
    from ..execution import Runner

_WEB = '''
class {web}:
    """Answers HTTP requests in turn, in place of any server, and keeps what was sent."""

    def __init__(self):
        self.answers, self.sent, self.headers, self.bodies = [], [], [], []

    def answer(self, status=200, *, text="", headers=(), error=None, **content):
        if "json" in content:
            text, headers = {json}.dumps(content["json"]), {{"Content-Type": "application/json", **dict(headers)}}
        self.answers.append(error or (status, dict(headers), bytes(text, "utf-8")))

    def reply_to(self, method, url, headers, body):
        self.sent.append(f"{{method}} {{url}}")
        self.headers.append({{name.lower(): value for name, value in headers.items()}})
        self.bodies.append(body.decode(errors="replace") if isinstance(body, bytes) else body)
        assert len(self.sent) <= len(self.answers), f"unexpected request: {{method}} {{url}}"
        answer = self.answers[len(self.sent) - 1]
        if isinstance(answer, Exception):
            raise answer
        return answer
'''
_FIXTURES = {
    "requests": """
        import io, requests, urllib3

        def send(adapter, request, **options):
            status, headers, body = web.reply_to(request.method, request.url, request.headers, request.body)
            raw = urllib3.HTTPResponse(io.BytesIO(body), headers, status, preload_content=False)
            return adapter.build_response(request, raw)

        monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
        return web
    """,
    "responses": """
        import re, responses

        def reply(request):
            return web.reply_to(request.method, request.url, request.headers, request.body)

        with responses.RequestsMock(assert_all_requests_are_fired=False) as server:
            for method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
                server.add_callback(method, re.compile(".*"), reply, content_type=None)
            yield web
    """,
    "httpx": """
        import httpx

        def reply(request):
            status, headers, body = web.reply_to(request.method, request.url, request.headers, request.content)
            return httpx.Response(status, headers=headers, stream=httpx.ByteStream(body))

        server = httpx.MockTransport(reply)
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", server.handle_request)
        monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", server.handle_async_request)
        return web
    """,
    "respx": """
        import httpx, respx

        def reply(request):
            status, headers, body = web.reply_to(request.method, request.url, request.headers, request.content)
            return httpx.Response(status, headers=headers, content=body)

        with respx.mock(assert_all_called=False) as server:
            server.route().mock(side_effect=reply)
            yield web
    """,
    "urllib.request": """
        import email, http, io, urllib.request, urllib.response

        def do_open(handler, connection, request, **options):
            sent = dict(request.header_items())
            status, headers, body = web.reply_to(request.get_method(), request.full_url, sent, request.data)
            message = email.message_from_string("".join(f"{name}: {it}\\n" for name, it in headers.items()))
            response = urllib.response.addinfourl(io.BytesIO(body), message, request.full_url, status)
            response.msg = response.reason = http.HTTPStatus(status).phrase
            return response

        monkeypatch.setattr(urllib.request.AbstractHTTPHandler, "do_open", do_open)
        return web
    """,
}
_HELPED_BY = {"requests": "responses", "httpx": "respx"}
# For each client: the error of a bad status, then those of a request that gets no reply.
_ERRORS = {
    "requests": ["requests.HTTPError", "requests.ConnectionError", "requests.Timeout"],
    "httpx": ["httpx.HTTPStatusError", "httpx.ConnectError", "httpx.ReadTimeout"],
    "urllib.request": ["urllib.error.HTTPError", "urllib.error.URLError"],
}
_READS_HEADER = re.compile(r"""(?:headers(?:\[|\.get\()|getheader\()["']([\w-]+)["']""")
_STATUSES = {int(status) for status in HTTPStatus if status >= 200}
_SET_BY_THE_CLIENT = {"host", "accept-encoding", "connection", "content-length"}
_OF_A_LIBRARY = re.compile(r"(?i)\*/\*$|python-(requests|httpx|urllib)/|.*boundary=")


def clients_of(runner: Runner) -> list[str]:
    """The libraries that the module may reach, the likeliest first."""
    own = source_of(runner.subject.module)
    found = []
    for client in _ERRORS:
        imports = re.compile(rf"(?m)^\s*(import|from) {client.partition('.')[0]}\b")
        is_named = bool(imports.search(own)) and (client != "urllib.request" or "request" in own)
        # Much of the standard library imports urllib, so that says little.
        is_loaded = client in sys.modules and (client != "urllib.request" or _opens_urls(runner))
        if is_loaded or (is_named and importlib.util.find_spec(client)):
            found.append((not is_named, client))
    return [client for _, client in sorted(found)]


def _opens_urls(runner: Runner) -> bool:
    return any(re.search(r"urlopen|build_opener", source_of(it)) for it in runner.subject.siblings()[:200])


class Web(CannedAnswers):
    def __init__(self, runner: Runner, client: str) -> None:
        super().__init__(runner)
        self.library = client
        if client == "httpx":  # its first request imports these, which can take longer than a trial may
            for late in ("httpcore", "anyio._backends._asyncio"):
                with suppress(ImportError):
                    importlib.import_module(late)
        self.name = self.fixtures.free_name("web", f"{client.partition('.')[0]}_web")
        helper = _HELPED_BY.get(client, client)
        helper = helper if importlib.util.find_spec(helper) else client
        kind = "FakeWeb" if "FakeWeb" in self.fixtures.definitions else self.fixtures.free_name("FakeWeb")
        self.fixtures.define(_WEB.format(web=kind, json=self.imported("import json")))
        imports, _, body = textwrap.dedent(_FIXTURES[helper]).strip().partition("\n")
        imports = "\n".join(f"import {name}" for name in imports[len("import ") :].split(", "))
        body = textwrap.indent(f"{imports}\n\nweb = {kind}()\n{body}", "    ")
        parameters = "monkeypatch" if helper == client else ""
        self.fixtures.define(f"@pytest.fixture\ndef {self.name}({parameters}):\n{body}")
        self._errors = [
            self.imported("from {} import {}".format(*it.rsplit(".", 1))) for it in _ERRORS[client]
        ]

    def advice(self) -> str:
        return f"For HTTP through {self.library}, call `{self.name}.answer(200, json=...)` once for each request."

    def answer(self, placeholders: Placeholders) -> str:
        source = source_of(self.subject.module)
        body, text = (
            placeholders.source(Placeholder("body", JSON)),
            placeholders.source(Placeholder("text", CONTENT)),
        )
        named = [number for number in map(int, re.findall(r"\b[2-5]\d\d\b", source)) if number in _STATUSES]
        choices = [f"{status}, json={body}" for status in dict.fromkeys([200, *named, 404, 500])]
        choices += [f"200, text={text}", *(f"error={error}('failed')" for error in self._errors[1:])]
        if headers := dict.fromkeys(_READS_HEADER.findall(source), "1"):
            choices += [
                f"{status}, json={body}, headers={headers}" for status in dict.fromkeys([200, *named])
            ]
        return f"{self.name}.answer({placeholders.source(Placeholder('answer', choices=tuple(choices)))})"

    def asked(self, web: Any) -> int:
        return len(web.sent)

    def is_possible(self, answer: Any) -> bool:
        return isinstance(answer, Exception) or answer[0] in _STATUSES

    def trouble(self, answer: Any) -> str:
        if isinstance(answer, Exception):
            return "when request fails"
        return f"when server answers {answer[0]}" if answer[0] != HTTPStatus.OK else ""

    def checks(self, web: Any) -> Iterator[str]:
        if source := literal(web.sent, self.subject):
            yield f"assert {self.name}.sent == {source}"
        for at, (headers, body) in enumerate(zip(web.headers[:3], web.bodies)):
            if body and (source := literal(body, self.subject)):
                yield f"assert {self.name}.bodies[{at}] == {source}"
            for name, value in headers.items():
                is_own = name not in _SET_BY_THE_CLIENT and not _OF_A_LIBRARY.match(str(value))
                if is_own and (source := literal(value, self.subject)):
                    yield f"assert {self.name}.headers[{at}][{name!r}] == {source}"
