"""The SQLite files in which casewright keeps things between runs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from casewright.settings import home

_WAIT_SECONDS = 30


@contextmanager
def transaction(name: str, version: int, schema: str) -> Iterator[sqlite3.Connection]:
    """A connection of its own each time, so that threads and processes share nothing but the file."""
    path = home() / f"{name}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as connection:
        connection.row_factory = sqlite3.Row
        # A killed process loses nothing with this; only a power cut could.
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON")
        found = connection.execute("PRAGMA user_version").fetchone()[0]
        if found > version:
            raise sqlite3.DatabaseError(f"{path} was written by a newer casewright")
        if not found:
            connection.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT")
        with connection:
            yield connection
