"""What a step has changed in a SQLite database, and assertions that say so in SQL."""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..literals import literal
from ..subject import Subject

Query = Callable[[str], list[tuple[Any, ...]]]
Rows = list[dict[str, Any]]
_BOOKKEEPING = re.compile(r"sqlite_|django_|auth_permission|alembic_")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d")
_RANDOM = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w$:./+=-]{20,}")
_MOST_ROWS, _MOST_SHOWN, _MOST_COLUMNS = 200, 4, 6
_RESERVED = {
    "order",
    "group",
    "index",
    "key",
    "values",
    "transaction",
    "from",
    "to",
    "default",
    "limit",
    "check",
}


def is_volatile(value: Any, steps: list[str]) -> bool:
    """Whether it looks like today's date, a hash or a random id, and did not come from the test."""
    if isinstance(value, (dict, list)):
        return any(is_volatile(it, steps) for it in (value.values() if isinstance(value, dict) else value))
    if type(value) in (int, float):
        return bool(1.5e9 < value < 2.5e9)
    if isinstance(value, dt.date):
        return not re.search(rf"{value.year}(-|, )0?{value.month}\b", "".join(steps))
    found = (_MOMENT.search(value) or _RANDOM.fullmatch(value)) if isinstance(value, str) else None
    return bool(found and found[0] not in "".join(steps))


@dataclass
class Change:
    table: str
    verb: str  # adds, changes or removes
    columns: list[str]  # that are worth showing; with none, the rows are counted
    count: int
    added: bool = False  # only the last row is to be shown


class Tables:
    def __init__(self) -> None:
        self._columns: dict[str, list[str]] = {}

    def snapshot(self, query: Query) -> dict[str, Rows]:
        found = {}
        for (table,) in query("SELECT name FROM sqlite_master WHERE type = 'table'"):
            if not _BOOKKEEPING.match(table) and table.isidentifier():
                if table not in self._columns:
                    self._columns[table] = [row[1] for row in query(f'PRAGMA table_info("{table}")')]
                rows = query(f'SELECT * FROM "{table}" LIMIT {_MOST_ROWS}')
                found[table] = [dict(zip(self._columns[table], row)) for row in rows]
        return found


def changes(before: dict[str, Rows], after: dict[str, Rows], steps: list[str]) -> Iterator[Change]:
    for table, rows in after.items():
        old = before.get(table, [])
        if len(rows) < len(old):
            yield Change(table, "removes", [], len(rows))
        elif len(rows) > len(old):
            new = rows[len(old) :]
            columns = [name for name in new[0] if name != "id" and any(row[name] is not None for row in new)]
            yield Change(table, "adds", _steady(columns, rows, steps), len(rows), len(rows) > _MOST_SHOWN)
        elif rows != old:
            columns = [name for name in rows[0] if any(a[name] != b[name] for a, b in zip(old, rows))]
            if (columns := _steady(columns, rows, steps)) and len(rows) <= 2 * _MOST_SHOWN:
                yield Change(table, "changes", columns, len(rows))


def _steady(columns: list[str], rows: Rows, steps: list[str]) -> list[str]:
    plain = (it for it in columns if it.isidentifier() and not re.search("password|secret$|token", it))
    return [it for it in plain if not any(is_volatile(row[it], steps) for row in rows)][:_MOST_COLUMNS]


def in_sql(change: Change, call: str, query: Query, subject: Subject) -> Iterator[str]:
    """`call` is the source of a call, with {} for the query."""

    def quoted(name: str) -> str:
        return f'"{name}"' if name.lower() in _RESERVED else name

    shown = ", ".join(map(quoted, change.columns)) or "count(*)"
    sql = f"SELECT {shown} FROM {quoted(change.table)}"
    sql += " ORDER BY rowid DESC LIMIT 1" if change.added and change.columns else ""
    if source := literal(query(sql), subject):
        yield f"assert {call.format(repr(sql))} == {source}"


def texts_in(snapshot: dict[str, Rows]) -> list[str]:
    cells = (cell for rows in snapshot.values() for row in rows for cell in row.values())
    return list(dict.fromkeys(it for it in cells if isinstance(it, str) and 3 < len(it) < 60))
