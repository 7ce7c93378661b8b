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
from dataclasses import dataclass
from pathlib import Path
from typing import Self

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


def run_process(command: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float) -> Finished:
    output = bytearray()
    deadline = time.monotonic() + timeout
    limit = None

    def read(child: subprocess.Popen[bytes]) -> None:
        assert child.stdout
        with child.stdout:
            while chunk := os.read(child.stdout.fileno(), 1 << 16):
                if len(output) <= OUTPUT_LIMIT:
                    output.extend(chunk)

    with ProcessTree(command, cwd, env) as tree:
        reader = threading.Thread(target=read, args=[tree.child], daemon=True)
        reader.start()
        while limit is None and len(output) <= OUTPUT_LIMIT:
            with suppress(subprocess.TimeoutExpired):
                tree.child.wait(_POLL_SECONDS)
                break
            if time.monotonic() > deadline:
                limit = StopReason.TIME_LIMIT
            elif tree.memory() > MEMORY_LIMIT:
                limit = StopReason.MEMORY_LIMIT
    reader.join(timeout=2)
    if len(output) > OUTPUT_LIMIT:
        limit = StopReason.OUTPUT_LIMIT
    return Finished(tree.child.returncode, output.decode("utf-8", "replace"), limit)
