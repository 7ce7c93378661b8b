"""Making this process look like another day and another machine, so that a test which depends on either fails."""

from __future__ import annotations

import datetime as dt
import getpass
import locale
import os
import platform
import shutil
import socket
import string
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from .support import Clock

_NAME = "elsewhere"
_GROUPS = (string.digits, "abcdef", "ABCDEF", string.ascii_lowercase[6:], string.ascii_uppercase[6:])
_LETTERS = "".join(_GROUPS)
_OTHER_LETTERS = "".join(group[1:] + group[0] for group in _GROUPS)  # hexadecimal stays hexadecimal
_OF_THE_USER = (
    *("USER", "LOGNAME", "USERNAME", "HOSTNAME", "COMPUTERNAME", "USERDOMAIN", "SHELL", "TERM", "PWD"),
    *("LANG", "LANGUAGE", "EDITOR", "DISPLAY", "VIRTUAL_ENV"),
)
_OF_THE_PLATFORM = (
    "system",
    "release",
    "version",
    "machine",
    "processor",
    "platform",
    "python_version",
)


def move_clock(days: float) -> None:
    """Before the module is imported, so that a reading which the test's own clock misses shows up."""
    clock = Clock()
    clock.seconds = time.time() + days * 86_400
    real = dt.datetime
    clock.now = lambda tz=None: real.fromtimestamp(clock.seconds, tz)  # type: ignore[method-assign]
    vars(dt).update(
        {name: fake for name, fake in clock.stand_ins(dt).items() if name in ("datetime", "date")}
    )
    time.time = lambda: clock.seconds


def change_secrets(variables: list[str]) -> None:
    """Give them other values of the same form, so that what is computed from one fails, though it looks unlike it."""
    other = str.maketrans(_LETTERS, _OTHER_LETTERS)
    os.environ.update({name: os.environ[name].translate(other) for name in variables if name in os.environ})


def move_machine(unset: list[str], given: list[str], wholly: bool) -> None:
    """`unset` are variables that only this user's shell may have. Those `given` with --env stay."""
    home = Path(tempfile.mkdtemp())
    for folder in (".config", ".cache", ".local/share"):
        (home / folder).mkdir(parents=True)
    changed = {name: _NAME for name in _OF_THE_USER if name in os.environ}
    changed |= dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    changed["PATH"] = os.pathsep.join([_NAME, os.environ.get("PATH", "")])
    for name in set(unset) - {*given, *changed}:
        os.environ.pop(name, None)
    os.environ.update({name: value for name, value in changed.items() if name not in given})
    sys.argv[:] = [_NAME, "tests", "-q"]
    processors, size = (os.cpu_count() or 1) + 3, os.terminal_size((173, 51))
    _answer(os, getlogin=_NAME, getuid=4321, geteuid=4321, getgid=4321, getegid=4321, get_terminal_size=size)
    _answer(os, cpu_count=processors, process_cpu_count=processors, sched_getaffinity={*range(processors)})
    _answer(shutil, get_terminal_size=size, which=None)
    _answer(socket, gethostname=_NAME, getfqdn=_NAME)
    _answer(getpass, getuser=_NAME)
    _answer(uuid, getnode=1)
    _answer(locale, getlocale=("de_CH", "UTF-8"), getdefaultlocale=("de_CH", "UTF-8"))
    _answer(platform, node=_NAME)
    if wholly:
        os.chdir(tempfile.mkdtemp())
        _answer(platform, **dict.fromkeys(_OF_THE_PLATFORM, _NAME), uname=platform.uname_result(*[_NAME] * 5))
    with suppress(ImportError):  # Windows has neither
        import pwd

        _answer(pwd, getpwuid=pwd.struct_passwd((_NAME, "x", 4321, 4321, _NAME, changed["HOME"], _NAME)))
        system, _, *versions = os.uname()
        _answer(os, uname=os.uname_result((_NAME,) * 5 if wholly else (system, _NAME, *versions)))


def _answer(module: Any, **answers: Any) -> None:
    for name, answer in answers.items():
        if hasattr(module, name):
            setattr(module, name, lambda *_, answer=answer, **__: answer)
