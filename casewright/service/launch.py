"""Starting the server, alone or with a Redis and a worker of its own."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import uvicorn
from filelock import FileLock, Timeout
from redis.exceptions import RedisError

from casewright.errors import InputError
from casewright.service.server import create_app
from casewright.service.settings import ServiceSettings
from casewright.service.store import WORKERS, Store
from casewright.settings import home

_START_SECONDS = 60


def serve(host: str, port: int, worker_arguments: Sequence[str] | None) -> None:
    """With `worker_arguments`, Redis and a worker are started too."""
    with ExitStack() as stack:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = stack.enter_context(socket.create_server((host, port), family=family))
        except (OSError, OverflowError) as error:
            raise InputError(
                f"Cannot listen on {host}:{port}: {error}.", "Choose another --host or --port."
            ) from None
        settings = ServiceSettings()
        if worker_arguments is not None:
            settings = stack.enter_context(_redis_and_worker(settings, worker_arguments))
        app = create_app(settings)
        server = uvicorn.Server(
            uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=10)
        )
        app.state.broker.is_closing = lambda: server.should_exit
        print(f"Serving on http://{host}:{listener.getsockname()[1]}; its routes are at /docs.", flush=True)
        with suppress(KeyboardInterrupt):
            server.run([listener])


@contextmanager
def _redis_and_worker(
    settings: ServiceSettings, worker_arguments: Sequence[str]
) -> Iterator[ServiceSettings]:
    if not (program := shutil.which("redis-server")):
        raise InputError(
            "--local needs redis-server on PATH.", "Install Redis, as with: apt install redis-server"
        )
    (folder := home() / "service").mkdir(parents=True, exist_ok=True, mode=0o700)
    token = settings.token.get_secret_value() if settings.token else ""
    if not token:
        if not (file := folder / "token").exists():
            file.write_text(secrets.token_urlsafe(24))
        token = file.read_text().strip()
        print(f"CASEWRIGHT_TOKEN is not set, so the token is the one in {file}", flush=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, password = probe.getsockname()[1], secrets.token_hex(24)
    own = ServiceSettings(redis_url=f"redis://:{password}@127.0.0.1:{port}/0", token=token)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "lock", timeout=0))
        except Timeout:
            raise InputError(
                f"Another --local service uses {folder}.", "Stop it, or set CASEWRIGHT_HOME."
            ) from None
        # In a file, since any process can read a command line.
        (folder / "redis.conf").write_text(
            f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nappendonly yes\nappendfsync always\nsave ""\nlogfile redis.log\n'
        )
        redis = stack.enter_context(_running([program, str(folder / "redis.conf")], {}, cwd=str(folder)))
        _wait_for(redis, own, "Redis", f"See {folder / 'redis.log'}.")
        Store(own).redis.delete(WORKERS)  # that of the last start
        command = [sys.executable, "-P", "-m", "casewright", "worker", *worker_arguments]
        worker = stack.enter_context(_running(command, {"CASEWRIGHT_REDIS_URL": own.redis_url}))
        _wait_for(worker, own, "The worker", "Its message is above.")
        yield own


@contextmanager
def _running(
    command: list[str], env: dict[str, str], cwd: str | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    # Out of reach of Ctrl-C, so that Redis outlives the worker.
    process = subprocess.Popen(command, env=os.environ | env, cwd=cwd, start_new_session=True)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(5)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):  # its job is taken up again at the next start
            process.kill()
            process.wait()


def _wait_for(process: subprocess.Popen[bytes], settings: ServiceSettings, name: str, remedy: str) -> None:
    deadline, store = time.monotonic() + _START_SECONDS, Store(settings)
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(RedisError):
            if store.workers() or name == "Redis":
                return
        time.sleep(0.1)
    raise InputError(f"{name} did not start.", remedy)
