"""Keeping each run short and harmless, now and when its test is run on the user's own files."""

from __future__ import annotations

import io
import os
import re
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from .guest import READS, REMOVES, SEARCHES, is_project_code, redirection

_REACHES_OUT = {
    *("os.system", "os.exec", "os.fork", "os.forkpty", "os.spawn", "os.posix_spawn", "os.startfile"),
    *("os.kill", "os.killpg", "os.chdir", "os.putenv", "os.unsetenv"),
    *("subprocess.Popen", "webbrowser.open", "builtins.input", "builtins.breakpoint"),
}
_UNDONE_BY_MONKEYPATCH = {"os.chdir", "os.putenv", "os.unsetenv"}
_NETWORK = {
    f"socket.{name}"
    for name in ("connect", "bind", "sendto", "getaddrinfo", "gethostbyname", "gethostbyaddr")
}
_STARTS_A_PROGRAM = {"subprocess.Popen", "os.posix_spawn"}
_DEEPEST = 100
_MOST_ABSENT = 4
_MAKES_TEMPORARY = {"tempfile.mkdtemp", "tempfile.mkstemp"}
_DESCRIBES_MACHINE = re.compile(
    r"/dev/(tty|stdin)|/(proc|sys)/|(/private)?/etc/(host|passwd|group|machine-id|resolv)|.*/(os|lsb)-release$"
)


class Stopped(BaseException):
    """Not an Exception, so that the code under test does not swallow it."""


class Place(NamedTuple):
    """One frame of a stack."""

    filename: str
    line: int
    module: str
    function: str
    owner: type | None  # of a method's object


def places(frames: Iterable[tuple[FrameType, int]]) -> list[Place]:
    found = []
    for frame, line in islice(frames, _DEEPEST):
        code = frame.f_code
        owner = type(frame.f_locals.get("self")) if code.co_varnames[:1] == ("self",) else None
        found.append(Place(code.co_filename, line, str(frame.f_globals.get("__name__")), code.co_name, owner))
    return found


def _stack() -> list[Place]:
    return places(traceback.walk_stack(sys._getframe(1)))


class _Input(io.TextIOBase):
    """Under pytest, reading standard input is an error."""

    def __init__(self, guard: Guard) -> None:
        self._guard, self.buffer = guard, self

    def read(self, *_: Any) -> NoReturn:
        self._guard.stop("standard input")

    readline = readlines = __next__ = fileno = read


class _Stopwatch:
    """Leaves out the time spent waiting for a core, where Linux tells it. A busy machine then makes no call slow."""

    def __init__(self) -> None:
        self._now, self._file = time.monotonic, -1  # a case may patch the clock
        with suppress(OSError):
            self._file = os.open("/proc/self/schedstat", os.O_RDONLY)

    def read(self) -> float:
        try:
            return self._now() - int(os.pread(self._file, 80, 0).split()[1]) / 1e9
        except (OSError, AttributeError, IndexError, ValueError):
            return self._now()


class Guard:
    """Stops a call that would touch the world outside. Such a call must not become a test that repeats it."""

    def __init__(self, network: bool) -> None:
        self.reason = ""
        self.consulted: list[str] = []  # the paths outside the temporary folder that the run asked for
        self.stack: list[Place] = []  # where it was stopped, or else where it last asked for such a path
        self.absent: list[str] = []  # what it looked for in vain in a temporary folder, relative to that
        self.variables: dict[str, None] = {}  # of the environment, for whoever watches those
        self._active = False
        self._forbidden = _REACHES_OUT if network else _REACHES_OUT | _NETWORK
        self._temporary = os.path.realpath(tempfile.gettempdir()) + os.sep
        self._made: set[str] = set()
        self._input, self._view = _Input(self), redirection.current()
        self._view.witness.events.update(self._forbidden, _MAKES_TEMPORARY)
        self._view.witness.on_event = self._on_event
        self._stopwatch, self._deadline = _Stopwatch(), 0.0
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGALRM, self._on_alarm)

    def _on_alarm(self, *_: Any) -> None:
        if self._active and self._stopwatch.read() >= self._deadline:
            self.stop("time")

    def stop(self, reason: str) -> NoReturn:
        if not self.reason and reason != "time":
            self.stack = _stack()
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
        held, stdin = self._held_files(), sys.stdin
        self._deadline = self._stopwatch.read() + seconds
        self.reason, self.consulted, self._active = "", [], True
        self.stack, self.absent, self.variables = [], [], {}
        self._view.witness.on_path, sys.stdin = self._on_path, self._input
        timer = getattr(signal, "setitimer", lambda *_: None)
        try:
            timer(0, seconds, 0.02)
            yield
        except Stopped:
            self._active = False
        finally:
            self._active = False
            timer(0, 0)
            self._view.witness.on_path, sys.stdin = None, stdin
            self._view.thread.inside = False  # the timer can strike anywhere
        if held != self._held_files():
            self.reason = self.reason or "an open file"

    def _held_files(self) -> list[tuple[int, int]]:
        """The state of the files that the import left open for writing."""
        states = []
        for stream in self._view.held:
            with suppress(OSError, ValueError):  # it is closed
                stream.flush()
                status = os.fstat(stream.fileno())
                states.append((status.st_size, stream.tell()))
        return states

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _MAKES_TEMPORARY:
            self._made.add(os.path.basename(os.fsdecode(arguments[0])))  # noqa: PTH119
        elif event in _UNDONE_BY_MONKEYPATCH and (_is_by_monkeypatch() or _is_by_command_runner()):
            return
        elif self._active and event in self._forbidden and not _is_socketpair():
            is_excused = event in _STARTS_A_PROGRAM and _is_library_being_imported()
            if not is_excused:
                self.stop(event)

    def _on_path(self, kind: str, path: str) -> None:
        temporary = f"{path}{os.sep}".startswith(self._temporary)
        # Under the user's pytest, the temporary folder holds other programs' files too.
        folder, _, name = path[len(self._temporary) :].partition(os.sep)
        if temporary and folder in self._made:
            is_new = name and name not in self.absent and len(self.absent) < _MOST_ABSENT
            if is_new and not _is_set_up() and not os.path.lexists(path):
                self.absent.append(name.replace(os.sep, "/"))
            return
        if kind in (READS, SEARCHES):
            if _is_library_being_imported() or _is_look_for_netrc(path):
                return
            if _DESCRIBES_MACHINE.match(path):
                self.stop(path)
            if kind == SEARCHES or not self._temporary.startswith(path.rstrip(os.sep) + os.sep):
                self.consulted.append(path)
                if not self.reason and len(self.consulted) < _DEEPEST:
                    self.stack = _stack()
        elif path != os.devnull and (kind == REMOVES or not temporary):
            self.consulted.append(path)
            self.stop(f"{kind} {path}")


def _is_socketpair() -> bool:
    """On Windows, asyncio connects to itself."""
    return "socketpair" in sys._getframe(3).f_code.co_name


def _is_library_being_imported() -> bool:
    """A late import may look around, as it would have done unwatched had it come with the module's own."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        filename = frame.f_code.co_filename
        if filename.startswith("<frozen importlib"):
            return True
        if filename == "<case>" or (is_project_code(filename) and not filename.startswith("<")):
            break
    return False


def _is_set_up() -> bool:
    """Whether a step itself is making a file, as opposed to the code that it calls."""
    callers = (it for it in _stack() if not it.module.startswith(("casewright_", "pathlib")))
    return next((it.filename == "<case>" for it in callers), False)


def _is_look_for_netrc(path: str) -> bool:
    """requests does so before each request, and the code that calls it learns nothing from that."""
    return path.endswith("netrc") and any(place.module == "requests.utils" for place in _stack())


def _is_by_monkeypatch() -> bool:
    frames = islice(traceback.walk_stack(sys._getframe()), 8)
    return any(frame.f_globals.get("__name__") == "_pytest.monkeypatch" for frame, _ in frames)


def _is_by_command_runner() -> bool:
    """click and typer put back the variables that they set."""
    names = (str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe()))
    caller = next((it for it in names if not re.match(r"casewright_|os$|collections\.abc", it)), "")
    return caller.partition(".")[0] in ("click", "typer")
