#!/usr/bin/env python3
"""Run a fresh JupyterHub 5.3.0 for a small school on 127.0.0.1, in the foreground.

    serve.py FOLDER PORT

The first start installs the hub under ~/.cache/casewright-bench, with uv and pip. Each start wipes
FOLDER/hub (database, configuration, hub.log), writes the project's OpenAPI description to
FOLDER/spec.json and prints "ready" when the state below exists. SIGTERM or Ctrl-C stops the hub.
The hub answers on PORT itself, with no proxy. It starts no notebook servers and contacts no other host.

The cases in api.csv, web.csv and requirements.md are model-written and model-labelled (truth.tsv).

Fake accounts. The form is at /hub/login. The API is under /hub/api and takes the header
"Authorization: Bearer TOKEN"; it does not take HTTP Basic. A guest sends no header.
    name      password         token                rights
    qa_admin  fake-admin-pass  fake-admin-token-01  administrator
    tina      fake-tina-pass   fake-tina-token-01   role teacher: opens the admin page, lists and reads the
                                                    members of physics, reads and edits that group
    omar      fake-omar-pass   fake-omar-token-01   role auditor: lists and reads all users and groups
    sam       fake-sam-pass    fake-sam-token-01    student: own account and own tokens
    mei       fake-mei-pass    fake-mei-token-01    student
    leo       fake-leo-pass    fake-leo-token-01    student

Seeded state: those six users (in no fixed order), each with the one token above, and three groups.
    physics    sam, mei; properties {"room": "B204", "seats": 24}
    chemistry  leo
    staff      tina, omar

Runs driven by spec.json must leave out the paths that this regex finds, which stop the hub, change its
routing or ask for notebook servers, and must not rename or delete a seeded user, group or token:
    /shutdown|/proxy|/server|/oauth2
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.request
from pathlib import Path

VERSION = "5.3.0"
PINS = [f"jupyterhub=={VERSION}", "pyyaml==6.0.5", "sqlalchemy==2.1.10", "tornado==6.6.2"]
CACHE = Path.home() / ".cache" / "casewright-bench" / f"jupyterhub-{VERSION}"
USERS = ["qa_admin", "tina", "omar", "sam", "mei", "leo"]
PASSWORDS = {name: f"fake-{name.removeprefix('qa_')}-pass" for name in USERS}
TOKENS = {name: f"fake-{name.removeprefix('qa_')}-token-01" for name in USERS}

YAML_TO_JSON = """\
import json, sys, yaml
json.dump(yaml.safe_load(sys.stdin.buffer), sys.stdout, indent=1, default=lambda moment: moment.isoformat())
"""

CONFIG = """
from jupyterhub.auth import Authenticator
from jupyterhub.proxy import Proxy
from jupyterhub.spawner import Spawner


class FixedPasswords(Authenticator):
    async def authenticate(self, handler, data):
        name = data["username"].lower()
        return name if name in PASSWORDS and PASSWORDS[name] == data["password"] else None


class NoProxy(Proxy):
    should_start = False
    routes = {}

    async def add_route(self, routespec, target, data):
        self.routes[routespec] = {"routespec": routespec, "target": target, "data": data}

    async def delete_route(self, routespec):
        self.routes.pop(routespec, None)

    async def get_all_routes(self):
        return dict(self.routes)


class NoServers(Spawner):
    async def start(self):
        raise RuntimeError("This hub starts no notebook servers.")

    async def stop(self, now=False):
        pass

    async def poll(self):
        return 0


c.JupyterHub.authenticator_class = FixedPasswords
c.JupyterHub.proxy_class = NoProxy
c.JupyterHub.spawner_class = NoServers
c.JupyterHub.hub_ip = c.JupyterHub.ip = "127.0.0.1"
c.JupyterHub.hub_port = PORT
c.JupyterHub.port = 0  # the proxy's, on which nothing listens
c.JupyterHub.default_url = "/hub/home"
c.JupyterHub.api_tokens = {token: name for name, token in TOKENS.items()}
c.Authenticator.allow_all = True
c.Authenticator.allowed_users = set(PASSWORDS)
c.Authenticator.admin_users = {"qa_admin"}
c.JupyterHub.load_groups = {
    "physics": {"users": ["sam", "mei"], "properties": {"room": "B204", "seats": 24}},
    "chemistry": {"users": ["leo"]},
    "staff": {"users": ["tina", "omar"]},
}
teacher = ["admin-ui"] + [f"{scope}!group=physics" for scope in ("list:users", "read:users", "groups")]
auditor = ["list:users", "read:users", "list:groups", "read:groups"]
c.JupyterHub.load_roles = [
    {"name": "teacher", "users": ["tina"], "scopes": teacher},
    {"name": "auditor", "users": ["omar"], "scopes": auditor},
]
"""


def install() -> None:
    """Fill CACHE with a virtual environment and the API description, which only the sdist carries."""
    if (CACHE / "spec.json").exists():
        return
    shutil.rmtree(CACHE, ignore_errors=True)
    venv = CACHE / "venv"
    subprocess.run(["uv", "venv", "-q", "--python", "3.11", venv], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--python", venv, *PINS], check=True)
    with tempfile.TemporaryDirectory() as folder:
        download = ["pip", "download", "-qq", "--no-deps", "--no-binary", "jupyterhub", "-d", folder]
        subprocess.run([*download, PINS[0]], check=True)
        with tarfile.open(next(Path(folder).iterdir())) as sdist:
            member = sdist.extractfile(f"jupyterhub-{VERSION}/docs/source/_static/rest-api.yml")
            assert member is not None
            description = member.read()
    spec = subprocess.check_output([venv / "bin/python", "-c", YAML_TO_JSON], input=description)
    (CACHE / "spec.json").write_bytes(spec)


def wait_until_seeded(port: int, hub: subprocess.Popen[bytes]) -> bool:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    headers = {"Authorization": f"Bearer {TOKENS['qa_admin']}"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/hub/api/users", headers=headers)
    deadline = time.monotonic() + 120
    while hub.poll() is None and time.monotonic() < deadline:
        time.sleep(0.3)
        try:
            with opener.open(request, timeout=5) as response:
                return len(json.load(response)) == len(USERS)
        except OSError:
            continue
    return False


def main() -> None:
    if len(sys.argv) != 3 or not sys.argv[2].isdecimal():
        sys.exit(__doc__)
    folder, port = Path(sys.argv[1]).resolve(), int(sys.argv[2])
    install()
    home = folder / "hub"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    shutil.copyfile(CACHE / "spec.json", folder / "spec.json")
    (home / "jupyterhub_config.py").write_text(f"PORT = {port}\n{PASSWORDS = }\n{TOKENS = }\n{CONFIG}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    command = [CACHE / "venv/bin/python", "-m", "jupyterhub"]
    env = {"PATH": os.defpath, "HOME": str(home), "LANG": "C.UTF-8"}
    with (home / "hub.log").open("wb") as log:
        hub = subprocess.Popen(command, cwd=home, env=env, stdout=log, stderr=log)
    try:
        if not wait_until_seeded(port, hub):
            sys.exit(f"JupyterHub did not start; see {home / 'hub.log'}")
        print("ready", flush=True)
        sys.exit(hub.wait())
    except KeyboardInterrupt:
        pass
    finally:
        hub.terminate()
        try:
            hub.wait(10)
        except subprocess.TimeoutExpired:
            hub.kill()


if __name__ == "__main__":
    main()
