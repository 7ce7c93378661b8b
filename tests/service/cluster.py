"""A real Redis, server and workers on loopback ports, for tests and benchmarks."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from tests.servers import free_port

TOKEN = "token-for-tests"


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(requests.ConnectionError):
            if result := condition():
                return result
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)


class Cluster:
    def __init__(self, folder, **env):
        self.folder, self.redis_port, self.port = Path(folder), free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {
            "CASEWRIGHT_REDIS_URL": f"redis://127.0.0.1:{self.redis_port}/0",
            "CASEWRIGHT_TOKEN": TOKEN,
            "CASEWRIGHT_HOME": str(self.folder / "home"),
            "LLM_MODEL": "none",
            **env,
        }
        self.processes = []

    def __enter__(self):
        self.redis, self.server = self.start_redis(), self.start_server()
        return self

    def __exit__(self, *error):
        for process in self.processes:
            self.kill(process)

    def _start(self, *command):
        with (self.folder / "log").open("ab") as log:
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=log, stderr=log)
            )
        return self.processes[-1]

    def start_redis(self):
        lasting = ("--appendonly", "yes", "--appendfsync", "always")
        return self._start("redis-server", "--bind", "127.0.0.1", "--port", str(self.redis_port), *lasting)

    def start_server(self):
        process = self._start(sys.executable, "-m", "casewright", "serve", "--port", str(self.port))
        until(lambda: self.get("/health").json()["redis"])
        return process

    def start_worker(self, *arguments):
        return self._start(sys.executable, "-m", "casewright", "worker", *arguments)

    def kill(self, process):
        """As a power cut would."""
        with suppress(psutil.NoSuchProcess):
            if process.poll() is None:
                for each in [process, *psutil.Process(process.pid).children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
        process.wait()

    def send(self, method, path, **arguments):
        return requests.request(
            method, self.url + path, headers={"Authorization": f"Bearer {TOKEN}"}, **arguments
        )

    def get(self, path):
        return self.send("GET", path)

    def submit(self, kind, **fields):
        response = self.send("POST", "/v1/jobs", json={"kind": kind, **fields})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def result(self, job):
        ended = self.get(f"/v1/jobs/{job}?wait=120").json()
        assert ended["finished"], (self.folder / "log").read_text()
        return ended

    def report(self, job):
        self.result(job)
        return self.get(f"/v1/jobs/{job}/report").json()
