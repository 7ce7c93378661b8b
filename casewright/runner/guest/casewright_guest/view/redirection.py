"""Stand-ins for Python's file functions, which lead them through the view."""

from __future__ import annotations

import builtins
import errno
import functools
import importlib
import io
import json
import operator
import os
import pathlib
import re
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from os.path import isabs, isdir, isfile, islink, join, lexists, realpath
from typing import Any

from . import OVERWRITES, READS, REMOVES, SEARCHES, VARIABLE, WRITES
from .copies import Copies, error_for
from .witness import LOG, WRITING, Witness, database_file, resolved

Function = Callable[..., Any]
_PATHS = (str, bytes, os.PathLike)
_DESTRUCTIVE_SQL = re.compile(r"\s*(DROP|DELETE|UPDATE|REPLACE)\b", re.IGNORECASE)
_stat = os.stat
_installed: list[View] = []


class _Thread(threading.local):
    inside = False  # the view is at work, and needs the real functions
    opening = False  # `open` is about to name a path that its opener will redirect


class _Entry:
    """What os.scandir gives for a folder that has changed."""

    def __init__(self, name: Any, path: Any, place: str) -> None:
        self.name, self.path, self._place = name, path, place

    def __fspath__(self) -> Any:
        return self.path

    def is_symlink(self) -> bool:
        return islink(self._place)

    def is_junction(self) -> bool:
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return isdir(self._place) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return isfile(self._place) and (follow_symlinks or not self.is_symlink())

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._place, follow_symlinks=follow_symlinks)


class _Entries:
    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> _Entries:
        return self

    def close(self, *_: object) -> None:
        self._entries = iter(())

    __exit__ = close


class View:
    def __init__(self, rules: dict[str, Any]) -> None:
        folder, unnoted = rules["folder"], [*rules["allowed"], "/dev", "/proc", realpath(os.devnull)]
        self.copies = Copies(join(folder, "copies"), [folder, *unnoted])
        journal = join(folder, "journal")
        self.witness = Witness(self.copies, journal, [*unnoted, self.copies.folder], rules["programs"])
        self.held: weakref.WeakSet[Any] = (
            weakref.WeakSet()
        )  # open for writing, and neither logs nor temporary
        self.thread = _Thread()
        self._opened: dict[int, str] = {}

    def stand_in(self, real: Function, redirect: Function) -> Function:
        def call(*arguments: Any, **options: Any) -> Any:
            if self.thread.inside:
                return real(*arguments, **options)
            for name in ("path", "src", "dst", "database"):
                if name in options:
                    arguments += (options.pop(name),)
            if redirect == self.changing and arguments and isinstance(arguments[0], int):
                arguments = (self._unwritten(arguments[0]), *arguments[1:])
            if not arguments and redirect == self.listing:
                arguments = (".",)
            if not arguments or not (isinstance(arguments[0], _PATHS) or redirect == self.listing):
                return real(*arguments, **options)
            self.thread.inside = True
            try:
                return redirect(real, *arguments, **options)
            except OSError as error:
                if error.filename is not None and isinstance(arguments[0], _PATHS):
                    error.filename = os.fspath(arguments[0])
                raise
            finally:
                self.thread.inside = False

        return _Like(real, call)

    def _place(self, path: Any, folder: int | None = None, follow: bool = True) -> str:
        if not (name := os.fsdecode(path)):
            raise error_for(errno.ENOENT, name)
        if folder is not None and not isabs(name):
            if folder not in self._opened:
                raise error_for(errno.EACCES, name)
            name = join(self._opened[folder], name)
        return resolved(name, follow)

    def _unwritten(self, descriptor: int) -> int | str:
        """The path of a file that was opened only for reading, and so is the original."""
        place = self._opened.get(descriptor)
        with suppress(OSError):
            if (
                place
                and os.path.samestat(os.fstat(descriptor), _stat(place))
                and not self.copies.is_free(place)
            ):
                return place
        return descriptor

    def reading(self, real: Function, path: Any, *more: Any, **options: Any) -> Any:
        follow = options.get("follow_symlinks", real.__name__ not in ("lstat", "readlink"))
        place = self._place(path, options.get("dir_fd"), follow)
        self.witness.note(READS, place)
        found = self.copies.for_reading(place)
        return real(path if found == place else found, *more, **options)

    def listing(self, real: Function, path: Any) -> Any:
        by_descriptor = isinstance(path, int)
        place = self._opened.get(path) if by_descriptor else self._place("." if path is None else path)
        if place is None:
            return real(path)
        self.witness.note(SEARCHES, place)
        if not self.copies.is_changed(place) and self.copies.for_reading(place) == place:
            return real(path)
        start = "" if by_descriptor or path is None else os.fspath(path)
        encode: Function = os.fsencode if isinstance(start, bytes) else str
        entries = [
            _Entry(encode(name), join(start, encode(name)), self.copies.for_reading(join(place, name)))
            for name in self.copies.names_in(place)
        ]
        return _Entries(entries) if real.__name__ == "scandir" else [entry.name for entry in entries]

    def changing(self, real: Function, path: Any, *more: Any, **options: Any) -> Any:
        follow = options.get("follow_symlinks", real.__name__ not in ("mkdir", "mkfifo", "lchown"))
        place = self._place(path, options.get("dir_fd"), follow)
        self.witness.note(OVERWRITES if real.__name__ == "truncate" else WRITES, place)
        return real(self.copies.for_writing(place), *more, **options)

    def removing(self, real: Function, path: Any, *, dir_fd: int | None = None) -> None:
        place = self._place(path, dir_fd, follow=False)
        self.witness.note(REMOVES, place)
        real(self.copies.for_removing(place, folder=real.__name__ == "rmdir"))
        self.copies.forget(place)

    def renaming(self, real: Function, source: Any, target: Any, **options: Any) -> None:
        old = self._place(source, options.get("src_dir_fd"), follow=False)
        new = self._place(target, options.get("dst_dir_fd"), follow=False)
        self.witness.note(REMOVES, old)
        self.witness.note(OVERWRITES, new)
        real(self.copies.for_moving(old), self.copies.for_moving(new))
        self.copies.forget(old)
        self.copies.forget(new)

    def linking(self, real: Function, source: Any, target: Any, *more: Any, **options: Any) -> None:
        new = self._place(target, options.get("dir_fd", options.get("dst_dir_fd")), follow=False)
        self.witness.note(WRITES, new)
        if real.__name__ == "link":  # a second name would let writes through to the original
            source = self.copies.for_writing(self._place(source, options.get("src_dir_fd")))
        real(source, self.copies.for_writing(new), *more, **options)

    def opening(self, real: Function, path: Any, flags: int, *more: Any, **options: Any) -> int:
        follow = not flags & (getattr(os, "O_NOFOLLOW", 0) | os.O_EXCL)
        place = self._place(path, options.get("dir_fd"), follow)
        if flags & WRITING:
            self.witness.note(OVERWRITES if flags & os.O_TRUNC else WRITES, place)
            emptied = flags & os.O_TRUNC and not flags & os.O_EXCL
            found = self.copies.for_writing(place, with_contents=not emptied)
        else:
            self.witness.note(READS, place)
            found = self.copies.for_reading(place)
        as_given = found == place and options.get("dir_fd") is None
        descriptor: int = real(path if as_given else found, flags, *more, **options)
        self._opened[descriptor] = place
        if not self.copies.is_free(place):
            self.witness.read.add(place)
        return descriptor

    def connecting(self, real: Function, database: Any, *more: Any, **options: Any) -> Any:
        if (name := database_file(database)) is None:
            return real(database, *more, **options)
        self.witness.note(WRITES, place := self._place(name))
        if lexists(f"{place}-wal"):
            self.copies.for_writing(f"{place}-wal")
        copy = self.copies.for_writing(place)
        connection = real(database if copy == place else copy, *more, **options)
        connection.set_trace_callback(
            lambda sql: self.witness.note(OVERWRITES if _DESTRUCTIVE_SQL.match(sql) else WRITES, place)
        )
        return connection

    def file_opener(self, real: Function, descriptor_opener: Function) -> Function:
        """With an opener, the file keeps the name that it was asked by."""

        def opener(path: Any, flags: int) -> Any:
            self.thread.opening = False
            return descriptor_opener(path, flags, 0o666)

        def call(file: Any, *arguments: Any, **options: Any) -> Any:
            if self.thread.inside or not isinstance(file, _PATHS):
                return real(file, *arguments, **options)
            options["opener"] = next(filter(None, [*arguments[6:], options.get("opener"), opener]))
            self.thread.opening = True
            try:
                stream = real(file, *arguments[:6], **options)
            finally:
                self.thread.opening = False
            if stream.writable() and not self.witness.on_path:
                place = self._opened.get(stream.fileno(), "")
                if (WRITES, place) in self.witness.noted and not LOG.search(place):
                    self.held.add(stream)
            return stream

        return _Like(real, call)


class _Like:
    """As with the built-in function that it stands for, a class that holds it does not make it a method."""

    def __init__(self, real: Function, call: Function) -> None:
        functools.update_wrapper(self, real)
        self._call = call

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.itemgetter(0), ([vars(self)["__wrapped__"]],)


def current() -> View:
    return _installed[0]


def install() -> None:
    rules = json.loads(os.environ[VARIABLE])
    if "temporary" not in rules:  # once, since a test may give its own children another
        rules["temporary"] = realpath(os.environ["TMPDIR"])
        os.environ[VARIABLE] = json.dumps(rules)
    _installed.append(view := View({**rules, "allowed": [*rules["allowed"], rules["temporary"]]}))
    _replace_functions(view)
    witness, thread, events = view.witness, view.thread, view.witness.events

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in events:
            return
        witness.on_event(event, arguments)
        if event == "open" and thread.opening and arguments[1] is not None:
            return
        inside, thread.inside = thread.inside, True
        try:
            witness.check(event, arguments)
        finally:
            thread.inside = inside

    sys.addaudithook(audit)


def _replace_functions(view: View) -> None:
    redirects: dict[Function, str] = {
        view.reading: "stat lstat access readlink chdir listxattr getxattr",
        view.listing: "listdir scandir",
        view.changing: "mkdir mkfifo chmod chown lchown chflags utime truncate setxattr removexattr",
        view.removing: "remove unlink rmdir",
        view.renaming: "rename replace",
        view.linking: "link symlink",
        view.opening: "open",
    }
    stand_ins = {
        id(real): view.stand_in(real, redirect)
        for redirect, names in redirects.items()
        for real in (getattr(os, name) for name in names.split() if hasattr(os, name))
    }
    stand_ins[id(io.open)] = view.file_opener(io.open, stand_ins[id(os.open)])
    holders: list[Any] = [os, io, builtins]
    if hasattr(pathlib, "_NormalAccessor"):  # before Python 3.11
        holders.append(pathlib._NormalAccessor)
    with suppress(ImportError):  # Python can be built without it
        holders += [importlib.import_module(name) for name in ("sqlite3", "sqlite3.dbapi2")]
        stand_ins[id(holders[-1].connect)] = view.stand_in(holders[-1].connect, view.connecting)
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        able.update([stand_ins[id(real)] for real in able if id(real) in stand_ins])
    for holder in holders:
        for name, value in list(vars(holder).items()):
            if id(value) in stand_ins:
                setattr(holder, name, stand_ins[id(value)])
