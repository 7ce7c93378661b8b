"""Running a command within limits of time, memory and output, and leaving no process behind."""

import atexit
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

import psutil

from casewright.errors import InputError
from casewright.results import StopReason
from casewright.text import MEGABYTE

MEMORY_LIMIT = 4096 * MEGABYTE
OUTPUT_LIMIT = 10 * MEGABYTE
_POLL_SECONDS = 0.1
_MARK = "CASEWRIGHT_PROCESS_TREE"


@dataclass(frozen=True)
class Finished:
    exit_code: int
    output: str
    limit: StopReason | None


class ProcessTree:
    """A child and all that it starts. Leaving the `with` block ends every one of them."""

    def __init__(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: int = subprocess.DEVNULL,
        stderr: int = subprocess.STDOUT,
    ) -> None:
        # A daemon leaves both the tree and the process group, but keeps its environment.
        self._mark = uuid.uuid4().hex
        try:
            self.child = subprocess.Popen(
                command,
                cwd=cwd,
                env={**env, _MARK: self._mark},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot start {command[0]}: {error}.", "Check --python and --env.") from None
        self._members = {psutil.Process(self.child.pid)}
        atexit.register(self.end)

    def memory(self) -> int:
        total = 0
        self._members = {member for member in self._members if member.is_running()}
        with suppress(psutil.Error):
            self._members.update(psutil.Process(self.child.pid).children(recursive=True))
        for member in self._members:
            with suppress(psutil.Error):
                total += member.memory_info().rss
        return total

    def end(self) -> None:
        atexit.unregister(self.end)
        if self.child.poll() is None:
            self.memory()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.child.pid, signal.SIGKILL)
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process in self._members or process.environ().get(_MARK) == self._mark:
                    process.kill()
        self.child.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


@dataclass
class Capture:
    """A process's output as it comes, and a way for another thread to end it."""

    apart: bool = False  # whether stderr is kept out of `output`
    output: bytearray = field(default_factory=bytearray)
    errors: bytearray = field(default_factory=bytearray)
    stop: threading.Event = field(default_factory=threading.Event)

    @property
    def is_full(self) -> bool:
        return len(self.output) + len(self.errors) > OUTPUT_LIMIT

    def text(self, *, errors: bool = False) -> str:
        return (self.errors if errors else self.output).decode("utf-8", "replace")

    def drain(self, stream: IO[bytes], into: bytearray) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                if not self.is_full:
                    into.extend(chunk)


def run_process(
    command: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    capture: Capture | None = None,
    stdin: int = subprocess.DEVNULL,
) -> Finished:
    capture = capture or Capture()
    deadline = time.monotonic() + timeout
    limit = None
    with ProcessTree(
        command, cwd, env, stdin, stderr=subprocess.PIPE if capture.apart else subprocess.STDOUT
    ) as tree:
        streams = ((tree.child.stdout, capture.output), (tree.child.stderr, capture.errors))
        readers = [
            threading.Thread(target=capture.drain, args=pair, daemon=True) for pair in streams if pair[0]
        ]
        for reader in readers:
            reader.start()
        while limit is None and not capture.is_full:
            with suppress(subprocess.TimeoutExpired):
                tree.child.wait(_POLL_SECONDS)
                break
            if capture.stop.is_set():
                limit = StopReason.INTERRUPTED
            elif time.monotonic() > deadline:
                limit = StopReason.TIME_LIMIT
            elif tree.memory() > MEMORY_LIMIT:
                limit = StopReason.MEMORY_LIMIT
    for reader in readers:
        reader.join(timeout=2)
    return Finished(
        tree.child.returncode, capture.text(), StopReason.OUTPUT_LIMIT if capture.is_full else limit
    )
