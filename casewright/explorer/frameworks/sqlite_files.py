"""A database that the code opens with sqlite3 itself."""

from __future__ import annotations

import re
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from . import project
from .databases import Database

if TYPE_CHECKING:
    from ..execution import Runner


def is_database_file(value: Any) -> bool:
    return isinstance(value, (str, PurePath)) and bool(re.fullmatch(r"[^:\n]*\.(db|sqlite3?)", str(value)))


def makers_of_tables() -> list[Any]:
    """The project's functions that make its tables, and take no argument."""
    named = project.members(lambda it: type(it) is type(is_database_file) and project.is_own(it))
    fitting = (
        it
        for _, name, it in named
        if re.fullmatch(r"(init|create|setup)\w*_(db|database|tables|schema)", name)
    )
    return list(dict.fromkeys(it for it in fitting if it.__code__.co_argcount == len(it.__defaults__ or ())))


class SqliteFile(Database):
    def __init__(self, runner: Runner, trigger: str, parameters: str, path: str) -> None:
        """`path` is the file's source, in a fixture with those parameters."""
        super().__init__(runner)
        self.trigger, self.rows = trigger, self.fixtures.claim("rows", "select_rows")
        self.subject.add_import("import sqlite3")
        closing = project.named(self.subject, "contextlib", "closing")
        body = [f"def {self.rows}(sql):", f"    with {closing}(sqlite3.connect({path})) as connection:"]
        self.define(
            self.rows,
            parameters,
            [*body, "        return connection.execute(sql).fetchall()", "", f"return {self.rows}"],
        )
