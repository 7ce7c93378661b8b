"""A server that keeps the bytes it is sent, and answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import GeneratorType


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
