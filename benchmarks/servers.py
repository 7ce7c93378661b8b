"""The real servers that API tests are measured on. Each starts empty, on a loopback port."""

import base64
import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import requests

from benchmarks.environments import environment
from tests.servers import free_port, serving


@dataclass
class Running:
    url: str
    spec_url: str
    headers: dict = field(default_factory=dict)
    exclude: str | None = None
    line_coverage: float | None = None  # known once the server has stopped


@contextmanager
def kinto(measure=False):
    programs, port = environment("kinto", "kinto==26.5.0", "coverage"), free_port()
    with tempfile.TemporaryDirectory() as folder:
        setup = "import kinto.config; kinto.config.init('kinto.ini', 'memory', 'memory', '127.0.0.1')"
        subprocess.run([programs / "python", "-W", "ignore", "-c", setup], cwd=folder, check=True)
        Path(folder, ".coveragerc").write_text("[run]\nsigterm = true\nsource = kinto\n")
        command = [programs / "kinto", "start", "--ini", "kinto.ini", "--port", str(port)]
        with serving([programs / "coverage", "run"] * measure + command, port, cwd=folder) as url:
            requests.put(
                f"{url}/v1/accounts/admin", json={"data": {"password": "bench-password"}}
            ).raise_for_status()
            headers = {"Authorization": f"Basic {base64.b64encode(b'admin:bench-password').decode()}"}
            server = Running(f"{url}/v1", f"{url}/v1/__api__", headers, "^/(accounts|__user_data__)")
            yield server
        if measure:
            subprocess.run([programs / "coverage", "json", "--quiet"], cwd=folder, check=True)
            server.line_coverage = json.loads(Path(folder, "coverage.json").read_text())["totals"][
                "percent_covered"
            ]


@contextmanager
def httpbin():
    programs, port = environment("httpbin", "httpbin==0.10.4", "flasgger"), free_port()
    with serving([programs / "flask", "--app", "httpbin:app", "run", "--port", str(port)], port) as url:
        yield Running(url, f"{url}/spec.json", exclude="^/(redirect-to|delay|drip)")


@contextmanager
def prefect():
    programs, port = environment("prefect", "prefect==3.9.8"), free_port()
    command = [programs / "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--analytics-off", "--no-ui", "--no-services"]
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(command, port, env=os.environ | {"DO_NOT_TRACK": "1", "PREFECT_HOME": folder}) as url,
    ):
        # Some of these reach other hosts.
        exclude = "^/(collections|automations|templates|admin/storage|ui/schemas)|^/events$"
        yield Running(f"{url}/api", f"{url}/api/openapi.json", exclude=exclude)


@contextmanager
def django_admin():
    """The stock admin, with the superuser admin, the users alice and bob, and the group Editors."""
    programs, port = environment("django", "django==5.2.*"), free_port()
    seed = (
        "from django.contrib.auth.models import Group, User;"
        "User.objects.create_superuser('admin', 'admin@example.com', 'Bench-pass-1');"
        "[User.objects.create_user(name, f'{name}@example.com', 'Plain-pass-1') for name in ('alice', 'bob')];"
        "Group.objects.create(name='Editors')"
    )
    with tempfile.TemporaryDirectory() as folder:
        manage = [programs / "python", "manage.py"]
        start = [programs / "django-admin", "startproject", "site_", "."]
        for command in (start, [*manage, "migrate"], [*manage, "shell", "-c", seed]):
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with serving([*manage, "runserver", "--noreload", f"127.0.0.1:{port}"], port, cwd=folder) as url:
            yield f"{url}/admin/"
