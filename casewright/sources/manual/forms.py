"""Sheets on which each case is a form: labelled fields, such as ID and Title, above its own table of steps."""

import re
from collections.abc import Mapping
from dataclasses import replace

from casewright.sources.manual.headers import find_header
from casewright.sources.manual.labels import read_label
from casewright.sources.manual.rows import Row, Table

_STEP_NUMBER = re.compile(r"(?i)(?:step ?|步骤 ?)?\d{1,4}[.、)]?")


def split_forms(table: Table, columns: Mapping[str, str]) -> list[Table]:
    """A table for each form, with its fields as columns. Any other table is given back as it is."""
    at, roles = find_header(table.rows, columns)
    if "steps" not in roles or {"id", "title"} & roles.keys():
        return [table]
    header = table.rows[at]
    rows = [row for row in table.rows if any(row.cells)]
    first = [row for row in rows if row.number < header.number]
    naming = [row for row in first if _role(row, columns) in ("id", "title")]
    is_repeated = sum(row.cells == header.cells for row in rows) > 1
    is_numbered = any(_STEP_NUMBER.fullmatch(_first(row)) for row in rows[len(first) + 1 : len(first) + 2])
    # A lone "Title" may be that of the sheet, above rows that are each a case.
    if not naming or not (is_repeated or is_numbered or any(_role(it, columns) == "id" for it in naming)):
        return [table]
    openers = {_name(row, columns) for row in first[: first.index(naming[0]) + 1]} - {""}
    forms: list[list[Row]] = [[]]
    has_steps = False
    for row in rows:
        is_header = row.cells == header.cells
        names_a_case = _role(row, columns) in ("id", "title")
        if has_steps and not is_header and (names_a_case or _name(row, columns) in openers):
            forms.append([])
            has_steps = False
        # A form with no table of its own must not lend its fields to the next.
        elif names_a_case and any(_role(it, columns) == _role(row, columns) for it in forms[-1]):
            forms.append([])
        has_steps |= is_header
        forms[-1].append(row)
    return [replace(table, rows=_flattened(form, header, is_numbered, columns)) for form in forms]


def _first(row: Row) -> str:
    return next(filter(None, row.cells))


def _role(row: Row, columns: Mapping[str, str]) -> str:
    label = None if _STEP_NUMBER.fullmatch(_first(row)) else read_label(_first(row), columns, heading=True)
    return label.role if label else ""


def _name(row: Row, columns: Mapping[str, str]) -> str:
    return re.split("[:：]", _first(row))[0] if _role(row, columns) else ""


def _flattened(form: list[Row], header: Row, is_numbered: bool, columns: Mapping[str, str]) -> list[Row]:
    above: list[Row] = []
    fields: list[Row] = []
    steps: list[Row] = []
    is_below = False
    for row in form:
        if row.cells == header.cells:
            is_below = True
        elif _role(row, columns) and not (is_below and _role(row, columns) == "steps"):
            fields.append(row)
        elif not is_below:
            (fields if fields else above).append(row)
        elif is_numbered and row.cells[0] and not _STEP_NUMBER.fullmatch(row.cells[0]):
            fields.append(row)
        else:
            steps.append(row)
    pairs = [pair for row in fields for pair in _pairs(row, columns)]
    start = min(row.number for row in [*fields, *steps] or form)
    top, *rest = steps or [Row(start, [""] * len(header.cells))]
    width = len(top.cells)
    top = replace(
        top,
        number=start,
        cells=[*top.cells, *(value for _, value, _ in pairs)],
        struck=top.struck | {width + at: it for at, (_, _, it) in enumerate(pairs) if it is not None},
    )
    return [*above, Row(start, [*header.cells, *(name for name, _, _ in pairs)]), top, *rest]


def _pairs(row: Row, columns: Mapping[str, str]) -> list[tuple[str, str, bool | None]]:
    """Each name with its value, and whether that is wholly or partly struck. A row may hold several."""
    pairs: list[tuple[str, str, bool | None]] = []
    value_at = -1
    for at, cell in enumerate(row.cells):
        label = read_label(cell, columns, heading=True) if cell and at != value_at else None
        if label and label.value:
            pairs.append((label.name, label.value, row.struck.get(at)))
        elif label or ((cell and (not pairs or pairs[-1][1])) and any(row.cells[at + 1 :])):
            pairs.append((cell.rstrip(":："), "", None))
            value_at = at + 1
        elif cell and pairs:
            name, value, struck = pairs[-1]
            pairs[-1] = name, f"{value}\n{cell}".strip(), row.struck.get(at, struck)
        elif cell:  # a loose line, which becomes a column of no known role
            pairs.append((f"row {row.number}", cell, row.struck.get(at)))
    return pairs
