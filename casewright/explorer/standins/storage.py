"""What the last step has stored: files in the temporary folder, and rows in SQLite."""

from __future__ import annotations

import inspect
import os
import re
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..extensions import Extension
from ..guard import Place
from ..literals import literal
from ..subject import Subject, source_of
from .imports import imported

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_STANDARD = str(Path(inspect.getfile(inspect)).parent)
_MOST_FILES = 30
_MOST_BYTES = 2_000
_MOST_TABLES = 10
_SQLITE = b"SQLite format 3"
_PREPARES = re.compile(r"\(tmp_path / [^()]*\)(\.parent)?\.(write_text|write_bytes|mkdir)\(")
_ROWS = """
def {name}(database, query):
    with {closing}({sqlite3}.connect(database)) as connection:
        return connection.execute(query).fetchall()
"""


def is_asked_by(subject: Subject, stack: list[Place]) -> bool:
    """Whether the project wanted the file. What a library looks up for its own ends is beside the point."""
    outer = (it for it in stack if not it.filename.startswith((_STANDARD, "<")) or "-packages" in it.filename)
    asker = next((it.module for it in outer if not it.module.startswith("casewright_")), "")
    return asker.partition(".")[0] == subject.package


class Storage(Extension):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._before: dict[str, Any] = {}
        self._rows = ""
        self._settings = f"{Path.home().resolve()}{os.sep}."
        if self.uses_sqlite:
            names = {"sqlite3": imported(self.subject, "import sqlite3")}
            names["closing"] = imported(self.subject, "from contextlib import closing")
            self._rows = self.fixtures.define(_ROWS.format(name=self.fixtures.free_name("rows_in"), **names))

    @cached_property
    def uses_sqlite(self) -> bool:
        modules = self.subject.siblings()[:200]
        return any(vars(it).get("sqlite3") is sys.modules["sqlite3"] for it in modules) or bool(
            re.search(r"sqlite3|\.execute\(", source_of(self.subject.module))
        )

    def is_set_up(self, step: str) -> bool:
        return bool(_PREPARES.match(step))

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        self._before = self._stored(trial, scope)

    def effects(self, trial: Trial, scope: dict[str, Any]) -> Iterable[str]:
        before, self._before = self._before, {}
        if trial.entry_point:  # its framework's adapter knows better
            return ()
        if self._reads_settings():
            trial.unfit = "its result depends on a file in the user's home folder"
        after = self._stored(trial, scope)
        changed = [check for place, check in after.items() if before.get(place) != check]
        gone = [f"assert not {place}.exists()" for place in before if place not in after and place[0] == "("]
        trial.deeds += ["removes file"] if gone else []
        trial.deeds += ["writes file"] if any(".read_text(" in check for check in changed) else []
        return [*changed, *gone]

    def _reads_settings(self) -> bool:
        guard = self.runner.guard
        # Interpreters and environments are often in hidden folders too.
        programs = (sys.prefix, sys.base_prefix, str(Path.cwd()), str(Path(self.subject.filename).parent))
        is_read = any(it.startswith(self._settings) and not it.startswith(programs) for it in guard.consulted)
        return is_read and is_asked_by(self.subject, guard.stack)

    def _stored(self, trial: Trial, scope: dict[str, Any]) -> dict[str, str]:
        """An assertion for each file and table."""
        found: dict[str, str] = {}
        folder = scope.get("tmp_path") if "tmp_path" in self.fixtures.active else None
        for path in sorted(islice(folder.rglob("*"), _MOST_FILES)) if folder else ():
            with suppress(OSError, sqlite3.Error):
                found.update(self._file(f"(tmp_path / {path.relative_to(folder).as_posix()!r})", path))
        for name, value in trial.variables.items():
            if isinstance(value, sqlite3.Connection):
                with suppress(sqlite3.Error):  # the code has closed it
                    form = "{}.fetchall()" if value.row_factory is None else "list(map(tuple, {}))"
                    found.update(self._tables(value, form.format(f"{name}.execute({{!r}})")))
        return found

    def _file(self, place: str, path: Path) -> Iterator[tuple[str, str]]:
        if path.name.endswith(("-wal", "-shm", "-journal")):
            return
        if not path.is_file():
            yield place, f"assert {place}.{'is_dir' if path.is_dir() else 'exists'}()"
            return
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES)
        check = f"assert {place}.is_file()"
        if content.startswith(_SQLITE) and self._rows:
            with closing(sqlite3.connect(path, timeout=0)) as connection:
                yield from self._tables(
                    connection, f"{self._rows}({place.replace('{', '{{').replace('}', '}}')}, {{!r}})"
                )
        else:
            with suppress(UnicodeDecodeError):
                text = content.decode().replace("\r\n", "\n").replace("\r", "\n")
                if source := literal(text, self.subject):
                    check = f"assert {place}.read_text(encoding='utf-8') == {source}"
        yield place, check

    def _tables(self, connection: sqlite3.Connection, form: str) -> Iterator[tuple[str, str]]:
        """Columns that hold bytes or times are left out."""
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in [tuple(row) for row in connection.execute(listed)][:_MOST_TABLES]:
            if not table.isidentifier():
                continue
            cursor = connection.execute(f"SELECT * FROM {table} LIMIT 21")
            rows, names = [tuple(row) for row in cursor], [it[0] for it in cursor.description]
            plain = [at for at in range(len(names)) if all(_is_plain(row[at]) for row in rows)]
            columns = "*" if len(plain) == len(names) else ", ".join(names[at] for at in plain)
            source = literal([tuple(row[at] for at in plain) for row in rows], self.subject)
            if plain and source:
                query = form.format(f"SELECT {columns} FROM {table}")
                yield f"table {form} {table}", f"assert {query} == {source}"


def _is_plain(cell: Any) -> bool:
    is_time = isinstance(cell, str) and re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", cell)
    return not (is_time or isinstance(cell, bytes) or (isinstance(cell, (int, float)) and cell > 1e9))
