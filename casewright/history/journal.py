"""The journal: each run with its arguments, its steps, its finished parts and its report."""

import json
import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil

from casewright.database import transaction
from casewright.errors import InputError
from casewright.results import Report
from casewright.settings import home

FORMAT_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, command TEXT, summary TEXT, arguments TEXT, folder TEXT, started REAL,
    process TEXT, outcome TEXT, report TEXT
);
CREATE TABLE IF NOT EXISTS steps (run TEXT REFERENCES runs ON DELETE CASCADE, at REAL, text TEXT);
CREATE INDEX IF NOT EXISTS by_run ON steps (run);
CREATE TABLE IF NOT EXISTS parts (
    run TEXT REFERENCES runs ON DELETE CASCADE, key TEXT, value TEXT, PRIMARY KEY (run, key)
)
"""
_COLUMNS = "id, command, summary, folder, started, process, outcome"
_DAY = 86_400


class JournalError(InputError):
    """The journal cannot be read or written."""


@dataclass(frozen=True)
class Run:
    id: str
    command: str
    summary: str
    folder: str
    started: float
    process: str | None  # while it is being worked on
    outcome: str | None

    @property
    def state(self) -> str:
        return "running" if _is_alive(self.process) else self.outcome or "unfinished"


def _identity(pid: int) -> str:
    # Process ids are used again; with the time of its start, one is unique.
    return f"{pid} {psutil.Process(pid).create_time():.0f}"


def _is_alive(process: str | None) -> bool:
    try:
        pid = int((process or "").partition(" ")[0])
        return _identity(pid) == process and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (ValueError, psutil.Error):
        return False


@contextmanager
def _journal() -> Iterator[sqlite3.Connection]:
    try:
        with transaction("journal", FORMAT_VERSION, _SCHEMA) as database:
            yield database
    except (sqlite3.Error, OSError) as error:
        raise JournalError(
            f"The journal cannot be used: {error}.", "Point CASEWRIGHT_HOME at a writable folder."
        ) from None


def _execute(statement: str, *values: Any) -> list[sqlite3.Row]:
    with _journal() as database:
        return database.execute(statement, values).fetchall()


def _storable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def begin(command: str, summary: str, arguments: dict[str, Any], folder: str) -> str:
    run_id = secrets.token_hex(4)
    row = (
        run_id,
        command,
        _storable(summary),
        json.dumps(arguments),
        _storable(folder),
        time.time(),
        _identity(os.getpid()),
    )
    _execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)", *row)
    return run_id


def take_over(run: Run) -> None:
    """Of two processes that resume a run at once, only one gets it."""
    with _journal() as database:
        statement = "UPDATE runs SET process = ?, outcome = NULL WHERE id = ? AND process IS ?"
        if (
            _is_alive(run.process)
            or not database.execute(statement, (_identity(os.getpid()), run.id, run.process)).rowcount
        ):
            raise InputError(f"Run {run.id} is still going.", "Wait for it, or stop it first.")


def end(run_id: str, outcome: str | None, report: Report | None) -> None:
    kept = report and report.model_dump_json()
    _execute(
        "UPDATE runs SET process = NULL, outcome = ?, report = coalesce(?, report) WHERE id = ?",
        outcome,
        kept,
        run_id,
    )


def add_step(run_id: str, text: str) -> None:
    _execute("INSERT INTO steps VALUES (?, ?, ?)", run_id, time.time(), _storable(text))


def save_part(run_id: str, key: str, value: Any) -> None:
    _execute("INSERT OR REPLACE INTO parts VALUES (?, ?, ?)", run_id, _storable(key), json.dumps(value))


def part(run_id: str, key: str) -> Any:
    rows = _execute("SELECT value FROM parts WHERE run = ? AND key = ?", run_id, _storable(key))
    return json.loads(rows[0][0]) if rows else None


def latest(count: int) -> list[Run]:
    return [
        Run(*row) for row in _execute(f"SELECT {_COLUMNS} FROM runs ORDER BY started DESC LIMIT ?", count)
    ]


def find(start_of_id: str) -> Run:
    start = start_of_id.strip().lower()
    rows = _execute(f"SELECT {_COLUMNS} FROM runs WHERE substr(id, 1, ?) = ? LIMIT 2", len(start), start)
    if len(rows) != 1 or not start:
        cause = "Several runs have an id that begins with" if rows else "There is no run"
        raise InputError(f"{cause} {start_of_id!r}.", "casewright runs lists them.")
    return Run(*rows[0])


def arguments_of(run: Run) -> dict[str, Any]:
    return dict(json.loads(_execute("SELECT arguments FROM runs WHERE id = ?", run.id)[0][0]))


def report_of(run: Run) -> Report | None:
    kept = _execute("SELECT report FROM runs WHERE id = ?", run.id)[0][0]
    return Report.model_validate_json(kept) if kept else None


def steps_of(run: Run) -> list[tuple[float, str]]:
    return [
        (at, text) for at, text in _execute("SELECT at, text FROM steps WHERE run = ? ORDER BY rowid", run.id)
    ]


def prune(days: float) -> int:
    """Forget the runs that began more than `days` ago and are not going now."""
    with _journal() as database:
        rows = database.execute(
            "SELECT id, process FROM runs WHERE started < ?", (time.time() - days * _DAY,)
        )
        old = [(run_id,) for run_id, process in rows.fetchall() if not _is_alive(process)]
        database.executemany("DELETE FROM runs WHERE id = ?", old)
    _execute("VACUUM")
    for picture in (home() / "screenshots").glob("*"):
        if picture.stat().st_mtime < time.time() - days * _DAY:
            picture.unlink(missing_ok=True)
    return len(old)
