"""Keeping each run short, harmless and independent of the runs before it."""

from __future__ import annotations

import collections
import inspect
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from .subject import Subject

_CONTAINERS = (
    list,
    dict,
    set,
    collections.deque,
    collections.OrderedDict,
    collections.defaultdict,
    collections.Counter,
)
_MOST_TRACKED = 2_000
_CHANGES_FILES = {
    f"os.{name}"
    for name in (
        "mkdir",
        "remove",
        "rename",
        "rmdir",
        "chmod",
        "chown",
        "link",
        "symlink",
        "truncate",
        "utime",
    )
}
_REACHES_OUT = {
    *(
        f"os.{name}"
        for name in (
            "system",
            "exec",
            "fork",
            "forkpty",
            "spawn",
            "posix_spawn",
            "kill",
            "killpg",
            "startfile",
        )
    ),
    *(
        "os.chdir",
        "os.putenv",
        "os.unsetenv",
        "subprocess.Popen",
        "webbrowser.open",
        "builtins.input",
        "builtins.breakpoint",
    ),
}
_NETWORK = {
    f"socket.{name}"
    for name in ("connect", "bind", "sendto", "getaddrinfo", "gethostbyname", "gethostbyaddr")
}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Stopped(BaseException):
    """Not an Exception, so that the code under test does not swallow it."""


class Guard:
    """Stops a call that would touch the world outside. Such a call must not become a test that repeats it."""

    def __init__(self, network: bool) -> None:
        self.reason = ""
        self._active = False
        self._forbidden = _REACHES_OUT if network else _REACHES_OUT | _NETWORK
        self._temporary = os.path.realpath(tempfile.gettempdir()) + os.sep
        sys.addaudithook(self._audit)
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, lambda *_: self._active and self.stop("time"))

    def stop(self, reason: str) -> NoReturn:
        self.reason = self.reason or reason
        raise Stopped(reason)

    def fallback_tracer(self, seconds: float) -> Any:
        """Where there is no timer signal, a trace function keeps the time."""
        deadline = time.monotonic() + 5 * seconds

        def trace(*_: Any) -> Any:
            return self.stop("time") if time.monotonic() > deadline else trace

        return None if hasattr(signal, "setitimer") else trace

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        self.reason, self._active = "", True
        timer = getattr(signal, "setitimer", lambda *_: None)
        try:
            timer(0, seconds, 0.02)
            yield
        except Stopped:
            self._active = False
        finally:
            self._active = False
            timer(0, 0)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._active:
            return
        if event in self._forbidden and not _is_socketpair():
            self.stop(event)
        if (
            event in _CHANGES_FILES
            or event == "sqlite3.connect"
            or (event == "open" and arguments[2] & _WRITING)
        ):
            paths = [
                os.fsdecode(path)
                for path in arguments[: 2 if event in ("os.rename", "os.link") else 1]
                if not isinstance(path, int)
            ]
            if any(
                path not in (":memory:", os.devnull)
                and not os.path.realpath(path).startswith(self._temporary)
                for path in paths
            ):
                self.stop(event)


def _is_socketpair() -> bool:
    """On Windows, asyncio connects to itself."""
    return "socketpair" in sys._getframe(2).f_code.co_name


class ModuleState:
    """The module's own mutable state, put back after each run. Paths start at `module`."""

    def __init__(self, subject: Subject) -> None:
        self._tracked: list[tuple[str, Any, Any]] = []
        self._caches = []
        vars(subject.module).setdefault("__warningregistry__", {})  # or a warning would count as a change
        seen: set[int] = set()
        pending: list[tuple[str, Any, int]] = [("module", subject.module, 0)]
        for path, thing, depth in pending:
            if id(thing) in seen or depth > 4 or len(self._tracked) > _MOST_TRACKED:
                continue
            seen.add(id(thing))
            members: dict[str, Any] = {}
            if hasattr(type(thing), "cache_clear") and hasattr(type(thing), "cache_info"):
                self._caches.append(thing)
            elif type(thing) in _CONTAINERS:
                self._tracked.append((path, thing, thing.copy()))
                keys = [key for key in thing if type(key) in (str, int)] if isinstance(thing, dict) else []
                members = {f"{path}[{key!r}]": thing[key] for key in keys[:50]}
            elif inspect.isclass(thing) and thing.__module__ == subject.module.__name__:
                self._tracked.append((path, thing, dict(vars(thing))))
                members = {
                    f"{path}.{name}": it
                    for name, it in vars(thing).items()
                    if not name.startswith(("__", "_abc"))
                }
            elif (
                (thing is subject.module or subject.owns(type(thing)))
                and hasattr(thing, "__dict__")
                and not inspect.isclass(thing)
            ):
                self._tracked.append((f"vars({path})", vars(thing), dict(vars(thing))))
                members = {
                    f"{path}.{name}": it for name, it in vars(thing).items() if not name.startswith("__")
                }
            pending += [(name, member, depth + 1) for name, member in members.items()]

    def restore(self) -> set[str]:
        """Returns the path of each container, and `path=name` for each class attribute, that had changed."""
        changed = set()
        for cache in self._caches:
            cache.cache_clear()
        for path, thing, saved in self._tracked:
            if inspect.isclass(thing):
                members = vars(thing)
                for name in (
                    [name for name, old in saved.items() if members.get(name) is not old]
                    if _differs(members, saved)
                    else ()
                ):
                    setattr(thing, name, saved[name])
                    changed.add(f"{path}={name}")
            elif _differs(thing, saved):
                thing.clear()
                (thing.extend if hasattr(thing, "extend") else thing.update)(saved)
                changed.add(path)
        return changed


def _differs(one: Any, other: Any) -> bool:
    with suppress(Exception):
        return bool(one != other)
    return True
