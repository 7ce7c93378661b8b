"""A real SQLite connection, in memory, with the tables that the project creates."""

from __future__ import annotations

import ast
import re
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from random import Random

from ..subject import Subject, source_of
from .placeholders import Placeholder
from .shapes import plain_text

_CREATES = re.compile(r"(?is)\bCREATE TABLE\b.*?\)\s*(?=;|$)")


class Databases:
    def __init__(self, subject: Subject, random: Random) -> None:
        self._subject, self._random = subject, random

    @cached_property
    def _tables(self) -> dict[str, tuple[str, list[tuple[str, str]]]]:
        """For each table that the module mentions: its statement, and its columns with their types."""
        own = source_of(self._subject.module)
        sources = [it for it in (own, *map(source_of, self._subject.siblings()[:200])) if _CREATES.search(it)]
        nodes = (node for source in dict.fromkeys(sources) for node in ast.walk(ast.parse(source)))
        texts = [
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        scripts = islice(Path(self._subject.filename).parent.glob("*.sql"), 10)
        texts += [path.read_text("utf-8", "replace") for path in scripts if path.stat().st_size < 100_000]
        found: dict[str, tuple[str, list[tuple[str, str]]]] = {}
        for statement in (
            " ".join(it.split()) for text in texts for it in _CREATES.findall(re.sub("--.*", "", text))
        ):
            with suppress(sqlite3.Error, TypeError), closing(sqlite3.connect(":memory:")) as connection:
                connection.execute(statement)
                (name,) = connection.execute("SELECT name FROM sqlite_master").fetchone()
                columns = [row[1:3] for row in connection.execute(f"PRAGMA table_info({name})")]
                if re.search(rf"\b{name}\b", own):
                    found.setdefault(name, (statement, columns))
        return found

    def connection(self, name: str) -> Placeholder | None:
        """None if the tables are not known."""
        if not (self._tables and self._subject.values.get("sqlite3") is sqlite3):
            return None
        lines = ["{it} = sqlite3.connect(':memory:')"]
        if self._random.random() < 0.3:
            lines.append("{it}.row_factory = sqlite3.Row")
        for table, (statement, columns) in self._tables.items():
            lines.append(f"{{it}}.execute({statement!r})")
            numbers = range(1, 1 + self._random.choice([0, 1, 2, 2]))
            if rows := [tuple(_cell(*column, number) for column in columns) for number in numbers]:
                insert = f"INSERT INTO {table} VALUES ({', '.join('?' for _ in columns)})"
                lines.append(f"{{it}}.executemany({insert!r}, {rows!r})")
        return Placeholder(name, set_up="\n".join(lines))


def _cell(name: str, kind: str, number: int) -> object:
    if re.search("(?i)int|bool", kind):
        return number
    if re.search("(?i)real|floa|doub|num|dec", kind):
        return number + 0.5
    return plain_text(name) if number == 1 else f"other {name}"
