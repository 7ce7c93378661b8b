"""What one job may read, write and reach. All of the job is confined, casewright's own part too."""

import os
import site
import sys
from collections.abc import Sequence
from pathlib import Path

import casewright
from casewright.errors import InputError
from casewright.runner.sandbox import FIRST_ABI_WITH_SIGNALS, Sandbox, landlock_abi
from casewright.service.settings import ServiceSettings

_SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /proc /sys /dev/random /dev/urandom /var/cache/fontconfig"
# Not all of /etc, which holds Redis's password.
_ETC = (
    "alternatives ca-certificates chromium chromium.d fonts gai.conf group host.conf hosts ld.so.cache localtime mime.types"
    " nsswitch.conf os-release passwd pki/ca-trust pki/tls/certs protocols resolv.conf services ssl/certs ssl/openssl.cnf timezone"
)
_PASSED_ON = ("PATH", "LANG", "LC_ALL", "TZ", "BROWSER_PATH")


def readable(settings: ServiceSettings) -> list[Path]:
    python = [sys.prefix, sys.base_prefix, *site.getsitepackages(), site.getusersitepackages()]
    paths: list[str | Path] = [
        *_SYSTEM.split(),
        *(f"/etc/{name}" for name in _ETC.split()),
        *python,
        *settings.allow_read,
    ]
    return [path.resolve() for path in (*map(Path, paths), Path(casewright.__file__).parent) if path.exists()]


def check_enforceable(settings: ServiceSettings, jobs_folder: Path) -> None:
    remedy = "Or pass --no-isolation, if you trust every job."
    if landlock_abi() < FIRST_ABI_WITH_SIGNALS:
        raise InputError(
            "This system cannot keep jobs apart.", f"Use Linux 6.12 or later, with Landlock on. {remedy}"
        )
    if settings.redis_port in settings.allow_ports:
        raise InputError(
            f"CASEWRIGHT_ALLOW_PORTS has Redis's port, {settings.redis_port}.", f"Take it out. {remedy}"
        )
    private = [jobs_folder, *[Path(".env")] * Path(".env").exists()]
    for path, allowed in ((it.resolve(), allowed) for it in private for allowed in readable(settings)):
        if path.is_relative_to(allowed):
            raise InputError(
                f"Jobs could read {path}, since it lies in {allowed}.",
                f"Move it, or change CASEWRIGHT_ALLOW_READ. {remedy}",
            )


def confined(command: Sequence[str], folder: Path, settings: ServiceSettings) -> list[str]:
    sandbox = Sandbox(folder, [], network=False, readable=readable(settings), ports=settings.allow_ports)
    return sandbox.confine(command)


def lay_out(folder: Path) -> None:
    for part in ("work", "home", "tmp", "lib"):
        (folder / part).mkdir()
    # Installed from a checkout, the package lies beside files that a job must not see.
    (folder / "lib/casewright").symlink_to(Path(casewright.__file__).parent)


def environment(folder: Path) -> dict[str, str]:
    """None of the worker's own settings or keys."""
    own = dict.fromkeys(("HOME", "CASEWRIGHT_HOME"), str(folder / "home")) | {"TMPDIR": str(folder / "tmp")}
    return (
        {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        | own
        | {"PYTHONUTF8": "1", "PYTHONPATH": str(folder / "lib")}
    )
