"""Tests from a spec, beside Schemathesis. A proxy counts what each tool really sends.

python -m benchmarks.specs kinto|prefect|gitea|jupyterhub MODEL|schemathesis [FOLDER]

Kinto and Prefect are also probed. The tests and the report are left in FOLDER.
"""

import http.client
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import casewright as cw
from benchmarks import servers
from benchmarks.environments import environment
from casewright import events
from casewright.sources.read import read_source


@contextmanager
def counting_proxy(url, seen):
    target = urlsplit(url)

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            connection = http.client.HTTPConnection(target.netloc)
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            content = response.read()
            seen.append((self.command, urlsplit(self.path).path.removeprefix(target.path), response.status))
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def __getattr__(self, name):
            return self.forward if name.startswith("do_") else object.__getattribute__(self, name)

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}{target.path}"
        proxy.shutdown()


def statuses_by_operation(server, seen):
    operations = sorted(
        read_source(server.spec_url).operations, key=lambda op: -len(re.sub(r"{.*?}", "", op.path))
    )
    patterns = [(op, re.compile(re.sub(r"\\{.*?\\}", "[^/]+", re.escape(op.path)))) for op in operations]
    found = {str(op): set() for op in operations if not re.search(server.exclude, op.path)}
    for method, path, status in set(seen):
        operation = next(
            (str(op) for op, pattern in patterns if op.method == method and pattern.fullmatch(path)), None
        )
        found.get(operation, set()).add(status // 100)
    return found


def schemathesis(server, url, folder):
    command = [
        environment("schemathesis", "schemathesis==4.32.5") / "st",
        "run",
        server.spec_url,
        "--url",
        url,
    ]
    command += ["--exclude-path-regex", server.exclude, *(f"-H{k}: {v}" for k, v in server.headers.items())]
    subprocess.run(["timeout", "600", *command], cwd=folder, capture_output=True)


def rerun(server, folder):
    env = os.environ | {"BASE_URL": server.url, "API_AUTHORIZATION": server.headers.get("Authorization", "")}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=folder, env=env, capture_output=True, text=True
    )
    lines = done.stdout.splitlines()
    return "\n".join([*(line for line in lines if line.startswith(("FAILED", "E  "))), lines[-1]])


def generate(server, url, folder, model, probe, seen):
    explored = []

    def note(event):
        if isinstance(event, events.Step) and event.text.startswith("Checking that each"):
            explored.append((len(seen), time.monotonic()))

    started = time.monotonic()
    with events.listening(note):
        options = {"headers": server.headers, "exclude": server.exclude, "probe": probe}
        report = cw.generate(server.spec_url, workspace=folder, model=model, base_url=url, **options)
    Path(folder, "report.json").write_text(report.to_json(), "utf-8")
    print(report.counts, f"{len(report.findings)} findings", report.usage, *report.warnings, sep="\n")
    print(f"Exploring: {explored[0][0]} requests, {explored[0][1] - started:.0f} s")


def main(subject, tool, folder=None):
    start, seen, folder = getattr(servers, subject), [], folder or tempfile.mkdtemp()
    Path(folder).mkdir(exist_ok=True)
    with (
        start(**({"measure": True} if subject == "kinto" else {})) as server,
        counting_proxy(server.url, seen) as url,
    ):
        before, started = server.records(), time.monotonic()
        if tool == "schemathesis":
            schemathesis(server, url, folder)
        else:
            generate(server, url, folder, tool, subject in ("kinto", "prefect"), seen)
        seconds = time.monotonic() - started
        found = statuses_by_operation(server, seen)
        print(
            "Seeded records are",
            "as they were" if (after := server.records()) == before else f"CHANGED from {before} to {after}",
        )
    print(
        f"2xx: {sum(2 in s for s in found.values())} of {len(found)}; 5xx: {sum(5 in s for s in found.values())}"
    )
    print(f"{len(seen)} requests, {seconds:.0f} s, server lines: {server.line_coverage}")
    if tool != "schemathesis":
        with start() as server:
            print("On a new server:", rerun(server, folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
