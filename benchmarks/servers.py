"""The real servers that API tests are measured on. Each starts empty, on a loopback port."""

import base64
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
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
    records: Callable[[], object] = tuple  # those that were there at the start, as they are now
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
def _started_by(script, *arguments):
    """The script takes a folder and a port last, and prints "ready"."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # a server may drop its privileges
        command = [sys.executable, script, *arguments, folder, str(port)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert any(line.startswith("ready") for line in process.stdout), f"{script} did not start"
                yield f"http://127.0.0.1:{port}", Path(folder)
            finally:
                process.terminate()


@contextmanager
def gitea():
    """GITEA names the program, and GITEA_SERVE the script that starts and seeds it."""
    with _started_by(os.environ["GITEA_SERVE"], os.environ["GITEA"]) as (url, folder):
        api, login = f"{url}/api/v1", ("qa_admin", "fake-admin-pass")

        def records():
            def read(path):
                return requests.get(api + path, auth=login, params={"state": "all", "limit": 50}).json()

            repos, orgs, users = read("/repos/search")["data"], read("/orgs"), read("/admin/users")
            parts = [
                "issues",
                "issues/comments",
                "labels",
                "milestones",
                "branches",
                "releases",
                "collaborators",
            ]
            below = [read(f"/repos/{it['full_name']}/{part}") for it in repos for part in parts]
            below += [read(f"/orgs/{it['name']}/{part}") for it in orgs for part in ("teams", "members")]
            for records in below:
                for team in (it for it in records or () if "units" in it):
                    team["units"].sort()  # Gitea lists them in no fixed order
            return repos, orgs, users, below

        headers = {"Authorization": f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"}
        # These reach other hosts, run server-wide jobs or can break the accounts.
        exclude = (
            "migrate|mirror|hooks|activitypub|merge-upstream"
            "|/admin/(cron|users|unadopted)|/user/(emails|blocks)|/tokens"
        )
        yield Running(api, str(folder / "swagger.json"), headers, exclude, records)


@contextmanager
def jupyterhub():
    with _started_by(Path(__file__).with_name("second_application") / "serve.py") as (url, folder):
        api, headers = f"{url}/hub/api", {"Authorization": "Bearer fake-admin-token-01"}

        def records():
            users, groups = (
                requests.get(f"{api}/{it}", headers=headers).json() for it in ("users", "groups")
            )
            if not isinstance(users, list):
                return users  # an error: the tool has deleted the administrator or its token
            steady = {
                user["name"]: user
                | {"last_activity": None, "groups": sorted(user["groups"]), "roles": sorted(user["roles"])}
                for user in users
            }
            return steady, {group["name"]: group | {"users": sorted(group["users"])} for group in groups}

        yield Running(api, str(folder / "spec.json"), headers, "/shutdown|/proxy|/server|/oauth2", records)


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
