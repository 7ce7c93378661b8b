import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        server.seen.append(
            SimpleNamespace(line=f"{self.command} {self.path}", headers=self.headers, body=body)
        )
        status, content, headers, hangs = server.replies.pop(0) if server.replies else (200, b"", {}, False)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content if isinstance(content, bytes) else json.dumps(content).encode())
        if hangs:
            server.closing.wait()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class Canned(ThreadingHTTPServer):
    """Gives the replies that it was handed in turn, and then empty ones."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen, self.replies, self.closing = [], [], threading.Event()

    def reply(self, status, content=b"", *, hangs=False, **headers):
        self.replies.append((status, content, headers, hangs))

    @property
    def lines(self):
        return [it.line for it in self.seen]


@pytest.fixture
def canned():
    with Canned() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.closing.set()
        server.shutdown()
