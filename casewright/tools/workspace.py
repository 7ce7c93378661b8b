"""The folder in which files are written and run, and the rules that keep the user's files safe."""

import glob
import itertools
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from weakref import WeakSet

import psutil

from casewright.code import Code
from casewright.errors import InputError
from casewright.options import PathLike, RunOptions
from casewright.results import Report
from casewright.runner.commands import Command
from casewright.runner.pytest_run import run_pytest
from casewright.runner.throwaway import Throwaway
from casewright.text import MEGABYTE, decode, read_bytes
from casewright.tools import ledger

MAX_READ_BYTES = 50 * MEGABYTE
_CODING_LINE = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)??[ \t]*#.*?coding[:=][ \t]*([-\w.]+)")


class Workspace:
    def __init__(self, folder: PathLike, options: RunOptions) -> None:
        self._folder = Path(folder).expanduser()
        self.options = options
        self.tasks: dict[str, Command] = {}
        self.commands: WeakSet[Command] = WeakSet()
        self._task_numbers = itertools.count(1)
        self._written: dict[Path, Code] = {}

    @property
    def root(self) -> Path:
        # Resolved at each use: the ready-made tools follow the current directory.
        return self._folder.resolve()

    def locate(self, filename: str) -> Path:
        if not filename.strip() or re.search(r"[\x00-\x1f\ud800-\udfff]|::", filename):
            raise InputError(f"{filename!r} is not a file name.", "Give one such as tests/test_cart.py.")
        path = Path(os.path.realpath(self.root / filename.replace("\\", "/")))
        foreign_drive = os.name != "nt" and PureWindowsPath(filename).drive
        if foreign_drive or not path.is_relative_to(self.root):
            raise InputError(
                f"{filename} is outside the workspace {self.root}.",
                "Give a name inside it, or choose another workspace.",
            )
        return path

    def existing(self, filename: str) -> Path:
        if not os.path.isfile(path := self.locate(filename)):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            raise InputError(
                f"There is no file {filename} in {self.root}.", "Check its name, or write it first."
            )
        return path

    def folder(self, name: str) -> Path:
        if not os.path.isdir(path := self.locate(name or ".")):  # noqa: PTH112
            raise InputError(f"There is no folder {path}.", "Check its name.")
        return path

    def read(self, filename: str) -> str:
        return decode(read_bytes(self.existing(filename), MAX_READ_BYTES), filename)

    def add_task(self, task: Command) -> str:
        self.tasks[task_id := f"task-{next(self._task_numbers)}"] = task
        return task_id

    def stop_commands(self) -> None:
        """Ctrl-C reaches only the main thread; this ends what the others wait for."""
        for command in list(self.commands):
            command.stop()

    def task(self, task_id: str) -> Command:
        if task_id not in self.tasks:
            raise InputError(
                f"There is no task {task_id!r}.", f"Known are: {', '.join(self.tasks) or 'none'}."
            )
        return self.tasks[task_id]

    def may_replace(self, path: Path) -> bool:
        return self.options.overwrite or not path.exists() or ledger.is_ours(path)

    def check_replaceable(self, filename: str) -> None:
        if os.path.isdir(self.locate(filename)):  # noqa: PTH112
            raise InputError(f"{filename} is a folder.", "Give the name of a file.")
        if not self.may_replace(self.locate(filename)):
            raise InputError(
                f"{filename} exists, and was written or edited by someone else.",
                "Choose another name or folder, or pass --overwrite (overwrite=True in Python).",
            )

    def holds(self, filename: str, source: str) -> bool:
        try:
            return self.locate(filename).read_bytes() == _encode(source)
        except OSError:
            return False

    def write(self, filename: str, source: str) -> Path:
        path = self.locate(filename)
        with ledger.reserved(path):
            self._save(filename, source)
        self._written[path] = source if isinstance(source, Code) else Code(source)
        return path

    def replace(self, filename: str, source: str) -> Path:
        """Write over any file, for a caller that has vetted the change. It counts as the user's from then on."""
        path = self.locate(filename)
        _store(path, _encode(source))
        self._written.pop(path, None)
        return path

    def _save(self, filename: str, source: str) -> None:
        path, data = self.locate(filename), _encode(source)
        if isinstance(source, Code) and source.replaces is not None and not self.holds(filename, source):
            if (_version(path) or (0, None))[1] != source.replaces:
                raise InputError(
                    f"{filename} was changed meanwhile, so it was not updated.", "Run this again."
                )
            self.replace(filename, source)
        elif not self.holds(filename, source):
            with _writing(path):
                self.check_replaceable(filename)
            _store(path, data)
            ledger.remember(path, data)

    def run_tests(self, filename: str, written: Code | None = None) -> Report:
        """The verdict is that of `written`, or else of what this workspace last wrote to the file."""
        is_folder = os.path.isdir(self.locate(filename))  # noqa: PTH112
        path = self.folder(filename) if is_folder else self.existing(filename)
        if not (is_folder or path.suffix == ".py") or "[" in str(path.relative_to(self.root)):
            raise InputError(
                f"pytest cannot run {filename}.", "Use a name that ends in .py and has no brackets."
            )
        if is_folder:
            return self._run(path, Code())
        with ledger.reserved(path):
            if written is not None and ledger.is_ours(path):
                self._save(filename, written)  # another run may have used the name since
            code = self._written.get(path) if written is None else written
            version = _version(path)
            if code is not None and not self.holds(filename, code):
                self._written.pop(path, None)
                raise InputError(
                    f"{filename} was changed after it was written, so it was not run.",
                    "Write it again, or run it once more to test it as it is now.",
                )
            report = self._run(path, Code() if code is None else code)
            if _version(path) != version:
                raise InputError(
                    f"{filename} was changed while it ran, so there is no verdict.", "Run it again."
                )
        return report

    def _run(self, path: Path, code: Code) -> Report:
        network = not code.offline if self.options.network is None else self.options.network
        timeout = max(self.options.timeout, code.timeout)
        options = self.options.model_copy(
            update={"network": network, "env": {**code.env, **self.options.env}, "timeout": timeout}
        )
        if not (code.report and code.report.scores) and code.replaces is None:
            return run_pytest(path, self.root, options, generated=code.report is not None)
        with Throwaway(options) as view:  # generated unit tests, which import the user's code
            report = run_pytest(path, self.root, view.options, generated=True, may_write=False)
            view.keep_reports(self.root)
        return report


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}.", "Check the name, the permissions and the free space."
        ) from None


def _store(path: Path, data: bytes) -> None:
    with _writing(path):
        write_atomically(path, data)
    # Bytecode is trusted by the source's size and its time to the second.
    for stale in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
        with suppress(OSError):
            stale.unlink()


def _version(path: Path) -> tuple[int, bytes] | None:
    try:
        return path.stat().st_mtime_ns, path.read_bytes()
    except OSError:
        return None


def _encode(source: str) -> bytes:
    """Python reads a file in the encoding that it declares, so that is the one to write."""
    declared = _CODING_LINE.match(source)
    encoding = declared[1] if declared else "utf-8"
    try:
        return source.encode(encoding)
    except (UnicodeEncodeError, LookupError) as error:
        raise InputError(
            f"The code cannot be saved as {encoding}: {error}.", "Declare and use UTF-8."
        ) from None


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    stem = f".casewright-{path.stem[:40]}"
    for left in path.parent.glob(f"{glob.escape(stem)}.*.tmp"):  # by a process that was killed
        if (writer := left.name.split(".")[-3]).isdecimal() and not psutil.pid_exists(int(writer)):
            left.unlink(missing_ok=True)
    draft = path.with_name(f"{stem}.{os.getpid()}.{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
