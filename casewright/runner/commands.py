"""Running any program in the sandbox, in the foreground or as a task."""

import contextvars
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.redaction import Redactor
from casewright.results import Protection, StopReason
from casewright.runner.process import Capture, run_process
from casewright.runner.project import find_python, import_paths
from casewright.runner.sandbox import Sandbox

PYTHON_NAMES = ("python", "python3", "py")


@dataclass(eq=False)
class Command:
    """Its output can be read while it runs. `exit_code` stays None until it has ended by itself."""

    arguments: Sequence[str]
    workspace: Path
    cwd: Path
    options: RunOptions
    merged: bool = False  # stderr goes into stdout, in the order of writing
    input: str | None = field(default=None, repr=False)
    unset: Sequence[str] = ()  # variables that it does not inherit
    exit_code: int | None = None
    limit: StopReason | None = None
    seconds: float = 0.0
    hint: str = ""
    protection: Protection | None = None
    started: float = field(default_factory=time.time)
    ended: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self._capture = Capture(apart=not self.merged)
        self._program = self._resolve()

    def __str__(self) -> str:
        return self.hide(shlex.join(self.arguments))

    @property
    def stdout(self) -> str:
        return self._capture.text()

    @property
    def stderr(self) -> str:
        return self._capture.text(errors=True)

    def hide(self, text: str) -> str:
        return Redactor(text, env=self.options.env).hide_assignments(text)

    def _resolve(self) -> list[str]:
        name, python = self.arguments[0], find_python(self.workspace, self.options.python)
        if name in (*PYTHON_NAMES, "pytest", "pip"):
            return [python] if name in PYTHON_NAMES else [python, "-m", name]
        path = os.pathsep.join(
            [str(Path(python).parent), self.options.env.get("PATH", os.environ.get("PATH", ""))]
        )
        if not (found := shutil.which(name if Path(name).name == name else self.cwd / name, path=path)):
            raise InputError(
                f"There is no program {name}.", "Check its name, and that it is executable and on PATH."
            )
        return [os.fspath(found)]

    def run(self) -> None:
        began = time.monotonic()
        try:
            with tempfile.TemporaryDirectory(prefix="cw", ignore_cleanup_errors=True) as scratch:
                writable = [self.workspace, *self.options.allow_write]
                sandbox = Sandbox(Path(scratch), writable, network=self.options.network is not False)
                command = sandbox.confine([*self._program, *self.arguments[1:]])
                env = sandbox.environment(self.options.env, import_paths(self.workspace))
                env = {name: value for name, value in env.items() if name not in self.unset}
                with self._stdin() as stdin:
                    done = run_process(command, self.cwd, env, self.options.timeout, self._capture, stdin)
            self.exit_code, self.limit = None if done.limit else done.exit_code, done.limit
            self.hint = sandbox.hint((self.stderr or self.stdout)[-3_000:]) if self.exit_code else ""
            self.protection = sandbox.protection
        finally:
            self.seconds = time.monotonic() - began
            self.ended.set()

    @contextmanager
    def _stdin(self) -> Iterator[int]:
        if self.input is None:
            yield subprocess.DEVNULL
            return
        with tempfile.TemporaryFile() as file:  # a pipe would block us if the program did not read it
            file.write(self.input.encode("utf-8", "replace"))
            file.seek(0)
            yield file.fileno()

    def start(self) -> None:
        # The thread outlives its child, as it must: Linux ends the child when the thread that made it ends.
        threading.Thread(target=contextvars.copy_context().run, args=[self.run], daemon=True).start()

    def stop(self) -> None:
        self._capture.stop.set()
        self.ended.wait(10)

    @property
    def ending(self) -> str:
        if not self.ended.is_set():
            return "still running"
        if self.limit is StopReason.TIME_LIMIT:
            return f"stopped at the time limit of {self.options.timeout:g} s"
        if self.limit:
            return (
                "stopped"
                if self.limit is StopReason.INTERRUPTED
                else f"stopped at the {self.limit.replace('_', ' ')}"
            )
        return f"exit code {self.exit_code}"
