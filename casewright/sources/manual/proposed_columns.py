"""Roles for the columns whose headers no reader knows. They are proposed from outside, and vetted here."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from casewright.sources.manual.files import load, load_text, unfenced
from casewright.sources.manual.header_words import meaning
from casewright.sources.manual.headers import find_header
from casewright.sources.manual.rows import Table
from casewright.sources.manual.sentences import may_instruct
from casewright.sources.manual.unused_text import Weight, is_verdict, weight_of

_MOST_COLUMNS = 40
_MOST_TABLES = 5
# Nothing in such a column is done or checked, so a wrong guess could let a case pass.
_NOT_ACTED_ON = ("id", "module", "priority", "requirement", "ignore")
_NAME_OF_A_MODULE = re.compile(r"[A-Za-z]+(?:[ -][A-Za-z]+)?|[一-鿿]{1,6}")  # "Login" is no order to log in


@dataclass(frozen=True)
class Column:
    header: str
    role: str  # "" if it is not known
    cells: list[str]  # those that are filled


Namer = Callable[[Path, list[Column]], Mapping[str, str]]  # gives roles by header


def named_columns(path: Path, columns: Mapping[str, str], name: Namer) -> dict[str, str]:
    """Roles by header, for a CSV file or a workbook."""
    named: dict[str, str] = {}
    asked: set[str] = set()
    for table in _tables(path, columns)[:_MOST_TABLES]:
        found = list(_columns_of(table, columns))
        unknown = {it.header: it for it in found if not it.role}
        if unknown.keys() <= asked or len(found) > _MOST_COLUMNS:
            continue
        asked |= unknown.keys()
        taken = {it.role for it in found}
        for header, role in name(path, found).items():
            if header in unknown and _is_safe(unknown[header], role, taken):
                named[header] = role
                taken.add(role)
    return named


def with_named(columns: Mapping[str, str], named: Mapping[str, str]) -> dict[str, str]:
    merged = dict(columns)
    for header, role in named.items():
        merged[role] = f"{merged.get(role, '')}\n{header}".strip()
    return merged


def _tables(path: Path, columns: Mapping[str, str]) -> list[Table]:
    if path.suffix.lower() in (".csv", ".tsv"):
        from casewright.sources.manual.delimited import table_of

        return [table_of(unfenced(load_text(path)), path, columns)[0]]
    from casewright.sources.manual.workbook import tables_of

    return tables_of(load(path), path)[0]


def _columns_of(table: Table, columns: Mapping[str, str]) -> Iterator[Column]:
    at, _ = find_header(table.rows, columns)
    for position, header in enumerate(table.rows[at].cells if table.rows else []):
        cells = [cell for row in table.rows[at + 1 :] for cell in row.cells[position : position + 1] if cell]
        if header and cells and len(header) <= 200:
            known = meaning(header, columns)
            is_aside = weight_of(header, columns) not in (None, Weight.UNKNOWN) or all(map(is_verdict, cells))
            yield Column(" ".join(header.split()), known[0] if known else "other" if is_aside else "", cells)


def _is_safe(column: Column, role: str, taken: set[str]) -> bool:
    if role in taken and role not in ("expected", "ignore"):
        return False
    cells = [it for it in column.cells if not (role == "module" and _NAME_OF_A_MODULE.fullmatch(it))]
    return role not in _NOT_ACTED_ON or not any(map(may_instruct, cells))
