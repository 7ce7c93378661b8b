"""A sandboxed interpreter that is kept warm. What it writes is thrown away."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

from casewright.options import RunOptions
from casewright.runner.process import MEMORY_LIMIT, ProcessTree
from casewright.runner.sandbox import Sandbox
from casewright.runner.throwaway import Effect, Throwaway

CAN_FORK = hasattr(os, "fork")
_CHECK_SECONDS = 0.25


class JobFailed(Exception):
    """The job raised, crashed or met a limit. The interpreter is ready for the next."""


class Warm:
    def __init__(
        self,
        python: str,
        options: RunOptions,
        import_paths: Sequence[Path],
        *,
        cwd: Path | None = None,
        preload: Sequence[str] = (),
    ) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="cw", ignore_cleanup_errors=True)
        self.scratch = Path(self._folder.name)
        self._view = Throwaway(options)
        self.sandbox = Sandbox(self.scratch, self._view.options.allow_write, network=options.network is True)
        self.options = options
        self._command = [python, "-m", "casewright_guest.server", "fork" if CAN_FORK else "once", *preload]
        self._cwd = cwd if cwd and cwd.is_dir() else self.scratch
        self._env = self.sandbox.environment(self._view.options.env, import_paths)
        self._tree: ProcessTree | None = None
        self._replies: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._lock, self._closed = threading.Lock(), False

    def call(self, function: str, payload: Any, timeout: float) -> Any:
        """`function` is "module:name" in the guest; payload and result are JSON."""
        self._view.reset()
        tree = self._started()
        assert tree.child.stdin
        with suppress(OSError, ValueError):  # if it is gone, the reader says so
            tree.child.stdin.write(json.dumps({"function": function, "payload": payload}).encode() + b"\n")
            tree.child.stdin.flush()
        try:
            outcome = self._outcome(tree, timeout)
        except BaseException:
            self._stop()
            raise
        if "gone" in outcome:
            self._stop()
        if "result" not in outcome:
            raise JobFailed(
                outcome.get("failure") or f"the process ended abruptly (status {outcome.get('ended')})"
            )
        return outcome["result"]

    def effects(self) -> list[Effect]:
        """Those of the last job."""
        return self._view.effects()

    def _outcome(self, tree: ProcessTree, timeout: float) -> dict[str, Any]:
        outcome: dict[str, Any] = {}
        deadline = time.monotonic() + timeout
        while not outcome.keys() & {"ended", "gone"}:
            try:
                outcome |= self._replies.get(timeout=_CHECK_SECONDS)
            except Empty:
                if time.monotonic() > deadline:
                    raise JobFailed(f"it did not finish within {timeout:.0f} s") from None
                if tree.memory() > MEMORY_LIMIT:
                    raise JobFailed("it used too much memory") from None
        return outcome

    def _started(self) -> ProcessTree:
        with self._lock:
            if self._closed:
                raise JobFailed("it was stopped")
            if self._tree is None:
                command = self.sandbox.confine(self._command)
                self._tree = ProcessTree(command, self._cwd, self._env, subprocess.PIPE, subprocess.DEVNULL)
                self._replies = SimpleQueue()
                threading.Thread(
                    target=_read, args=[self._tree.child.stdout, self._replies], daemon=True
                ).start()
            return self._tree

    def _stop(self) -> None:
        with self._lock:
            tree, self._tree = self._tree, None
        if tree and tree.child.stdin:
            tree.end()
            with suppress(OSError):
                tree.child.stdin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._stop()
        self._view.close()
        self._folder.cleanup()


def _read(stream: IO[bytes], replies: SimpleQueue[dict[str, Any]]) -> None:
    with stream:
        for line in stream:
            with suppress(ValueError):  # a killed job leaves half a line
                replies.put(json.loads(line))
    replies.put({"gone": True})
