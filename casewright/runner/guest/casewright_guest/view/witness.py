"""Noting what the project's code does beyond its temporary folder, and refusing what the view cannot take."""

from __future__ import annotations

import errno
import json
import os
import re
import sys
from collections.abc import Callable
from os.path import basename, dirname, join, lexists, realpath
from typing import Any
from urllib.parse import unquote

from .. import EXPLORER_FOLDER
from . import OVERWRITES, READS, REMOVES, SEARCHES, STARTS, WRITES
from .copies import Copies, error_for, is_within

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
LOG = re.compile(r"(?i)[._-](log|pid|lock)\b|[\\/]logs?([\\/.]|$)[^\\/]*$")
# For each audit event, the arguments that name what it changes.
_CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "open", "sqlite3.connect"), (0,)),
    **dict.fromkeys(
        ("os.chmod", "os.chown", "os.chflags", "os.utime", "os.setxattr", "os.removexattr"), (0,)
    ),
    "os.rename": (0, 1),
    "os.link": (0, 1),
    "os.symlink": (1,),
}
_ON_THE_LINK = ("os.remove", "os.rename", "os.symlink", "os.utime", "os.chown", "os.mkdir")
_PROGRAMS = {
    "subprocess.Popen": 1,
    "os.system": 0,
    "os.exec": 1,
    "os.posix_spawn": 1,
    "os.spawn": 2,
    "os.startfile": 0,
}
_NOT_THE_PROJECT = (dirname(os.__file__), dirname(dirname(dirname(__file__))), EXPLORER_FOLDER)
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]|^<frozen ")


def resolved(path: Any, follow: bool = True) -> str:
    name = os.fsdecode(path)
    folder, last = os.path.split(name.rstrip(os.sep) or name)
    return realpath(name) if follow or last in ("", ".", "..") else join(realpath(folder), last)


def database_file(name: Any) -> str | None:
    """The file that SQLite may change when it opens `name`."""
    text = os.fsdecode(name)
    if text.startswith("file:"):
        text, _, query = text[len("file:") :].partition("?")
        text = "" if re.search(r"\bmode=(memory|ro)\b", query) else unquote(text)
    return None if text in ("", ":memory:") else text


def is_project_code(filename: str) -> bool:
    return not (_INSTALLED.search(filename) or is_within(filename, _NOT_THE_PROJECT))


def _is_by_the_project() -> bool:
    """False for what pytest does, and for what a library does while it is being imported."""
    frame: Any = sys._getframe(1)
    while frame and not (filename := frame.f_code.co_filename).startswith("<frozen importlib"):
        if is_project_code(filename):
            return True
        frame = frame.f_back
    return False


class Witness:
    def __init__(self, copies: Copies, journal: str, unnoted: list[str], programs: list[str] | None) -> None:
        self._copies, self._journal, self._unnoted, self._programs = copies, journal, unnoted, programs
        self.noted: set[tuple[str, str]] = set()
        self.read: set[str] = set()  # the files that were opened, since they may hold secrets
        self.events = {*_CHANGES, *_PROGRAMS}
        # The search sets these, to judge each call of its own as it happens.
        self.on_event: Callable[[str, tuple[Any, ...]], None] = lambda *_: None
        self.on_path: Callable[[str, str], None] | None = None

    def note(self, kind: str, path: str) -> None:
        if self.on_path:
            self.on_path(kind, path)
            return
        if is_within(path, self._unnoted):
            return
        if kind == READS:
            if lexists(self._copies.for_reading(path)):
                return
            kind = SEARCHES
        elif kind in (REMOVES, OVERWRITES):
            exists = self._copies.has_original(path)
            written = [target for done, target in self.noted if done == WRITES]
            made_here = (not exists or self._copies.is_free(path)) and path in written
            if made_here or LOG.search(path) or (kind == OVERWRITES and not exists):
                kind = WRITES
        if (kind, path) not in self.noted and _is_by_the_project():
            self._record(kind, path)

    def _record(self, kind: str, target: str) -> None:
        self.noted.add((kind, target))
        descriptor = _open(self._journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        _write(descriptor, _dumps([kind, target]).encode() + b"\n")
        _close(descriptor)

    def check(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Raises for a change that has found a way round the view."""
        if event in _PROGRAMS:
            self._check_program(arguments[_PROGRAMS[event]])
        elif event != "open" or arguments[2] & WRITING:
            for index in _CHANGES.get(event, ()):
                name = database_file(arguments[index]) if event == "sqlite3.connect" else arguments[index]
                if name is not None and not isinstance(name, int):
                    path = resolved(name, follow=event not in _ON_THE_LINK)
                    if not self._copies.is_free(path):
                        self.note(WRITES, path)
                        raise error_for(errno.EACCES, os.fsdecode(name))

    def _check_program(self, command: Any) -> None:
        self._copies.in_use = True  # another Python shares the copies
        words = os.fsdecode(command).split() if isinstance(command, (str, bytes, os.PathLike)) else command
        program = os.fsdecode(words[0]) if words else ""
        if program == sys.executable or not _is_by_the_project():
            return
        self._record(STARTS, name := basename(program))
        if self._programs is not None and name not in self._programs:
            raise PermissionError(
                f"This system cannot keep {name} from changing your files. Allow it with --allow-program {name}."
            )


# Tests patch these for their own ends.
_open, _write, _close, _dumps = os.open, os.write, os.close, json.dumps
