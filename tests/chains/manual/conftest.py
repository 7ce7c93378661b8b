import csv
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from casewright import jobs
from casewright.chains import files
from casewright.chains.api.chain import api_tests
from casewright.options import GenerateOptions
from casewright.tools.workspace import Workspace

HEADER = ["ID", "Module", "Priority", "Requirement", "Title", "Steps", "Expected"]


class _Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.seen.append((self.path, sent))
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"path": self.path, "access_token": "given-by-the-server"}).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Team:
    """A sheet, a server, and the test file that is made of them."""

    path = Path("tests/test_cases.py")

    def __init__(self, server):
        self.url, self.seen = f"http://127.0.0.1:{server.server_port}", server.seen
        self.read = []  # the ids of the cases that the chain was last asked to read
        self.rows = [
            ["T-1", "Shop/Cart", "P0", "R1", "List", "GET /items", "200"],
            [
                "T-2",
                "登录",
                "P1",
                "R1, R2",
                "Log in",
                "POST /login with user=ada, password=first-secret",
                "200",
            ],
            ["T-3", "skip", "P1", "R3", "Missing", "GET /missing", "404"],
        ]

    def save(self):
        with Path("cases.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([HEADER, *self.rows])

    def generate(self, **options):
        """Without running the file."""
        self.save()
        code = (
            jobs.plan("cases.csv", "tests", ".", "none", {"base_url": self.url, **options})
            .files[0]
            .chain.invoke({})
        )
        Workspace(".", GenerateOptions(overwrite=options.get("overwrite", False))).write(code.filename, code)
        return code

    def edit(self, old, new):
        text = self.path.read_text("utf-8")
        assert old in text
        self.path.write_text(text.replace(old, new, 1), "utf-8")


@pytest.fixture
def team(monkeypatch):
    def noting(cases, *arguments):
        team.read = [it.id for it in cases.cases if not it.disabled]
        return api_tests(cases, *arguments)

    monkeypatch.setattr(files, "api_tests", noting)
    monkeypatch.setattr("casewright.chains.api.chain.require_module", lambda *_: None)
    monkeypatch.setattr("casewright.chains.manual.record._ROUNDS", 10)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Echo) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield (team := Team(server))
        server.shutdown()
