"""Which files we wrote, so that only those are replaced without asking."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock

from casewright.settings import home

FORMAT_VERSION = 1
_spared: ContextVar[frozenset[Path]] = ContextVar("spared", default=frozenset())


def _entry(path: Path) -> Path:
    # One entry a file: runs of different files need not wait for each other.
    return home() / "written" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()}.json"


@contextmanager
def reserved(path: Path) -> Iterator[None]:
    """Keep other runs of ours, in any process, from writing or running the file meanwhile."""
    with ExitStack() as stack:
        with suppress(OSError):  # without the lock, a run still notices that its file has changed
            _entry(path).parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(_entry(path).with_suffix(".lock")))
        yield


def remember(path: Path, data: bytes) -> None:
    with suppress(OSError):  # unrecorded, the file counts as the user's, which is the safe side
        _entry(path).parent.mkdir(parents=True, exist_ok=True)
        _entry(path).write_text(
            json.dumps({"version": FORMAT_VERSION, "sha256": hashlib.sha256(data).hexdigest()})
        )


@contextmanager
def sparing(paths: Iterable[Path]) -> Iterator[None]:
    """Meanwhile these count as the user's, whoever wrote them."""
    token = _spared.set(frozenset(paths))
    try:
        yield
    finally:
        _spared.reset(token)


def is_ours(path: Path) -> bool:
    """Whether we wrote the file and nobody has edited it since."""
    if path in _spared.get():
        return False
    try:
        return bool(
            json.loads(_entry(path).read_text())["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
        )
    except (OSError, ValueError, KeyError):
        return False
