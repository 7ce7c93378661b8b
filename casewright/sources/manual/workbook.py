"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from casewright.errors import InputError
from casewright.sources.kinds import Cases
from casewright.sources.manual.cell_formats import Marks, read_marks
from casewright.sources.manual.files import damaged, load, open_zip
from casewright.sources.manual.rows import Row, Table
from casewright.sources.manual.steps import tidy
from casewright.sources.manual.table import read_tables

MAX_CELLS = 5_000_000
_XLSX_ERROR = re.compile(rb'(<(?:\w+:)?c [^<>]{0,100}?) t="e"')
_XLSX_NO_VALUE = re.compile(rb'(<c r="\w+")(?: s="\d+"| t="n")*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_ODS_ERROR = re.compile(rb'office:value-type="\w+" office:[\w-]+="0?"(?= calcext:value-type="error")')
_Range = tuple[tuple[int, int], tuple[int, int]]


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    tables, warnings = tables_of(load(path), path)
    found = read_tables(path.stem, tables, columns)
    found.warnings += warnings
    return found


def tables_of(data: bytes, path: Path) -> tuple[list[Table], list[str]]:
    """The visible sheets, and warnings of what is left out."""
    tables, hidden = [], []
    marks: dict[str, Marks] = {}
    if data.startswith(b"PK"):
        with open_zip(path, data) as archive:
            _check_extent(archive, path)
            data, marks = _with_errors_as_text(archive), read_marks(archive, path)
            if any(re.search(r"(?i)comments?\d*\.xml$", name) for name in archive.namelist()):
                hidden.append(f"{path.name}: the comments on its cells were not read.")
    else:
        hidden.append(
            f"{path.name}: struck-through text and hidden rows are read like any other. Save it as .xlsx to have them left out."
        )
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            for about in book.sheets_metadata:
                where = f"{path.name}, sheet {about.name}"
                if about.visible != SheetVisibleEnum.Visible:
                    hidden.append(f"Skipped {where}: it is hidden.")
                    continue
                unnamed = re.fullmatch(r"(?i)(sheet|工作表) ?\d*", about.name)
                rows = _rows(*_sheet(book, about.name), where, marks.get(about.name, Marks()))
                tables.append(Table(where, rows, "" if unnamed else about.name))
    except CalamineError as error:
        raise damaged(path, error) from None
    return tables, hidden


def _too_large(where: object) -> InputError:
    return InputError(
        f"{where} spans over the limit of {MAX_CELLS:,} cells in a sheet.",
        "Delete stray cells far from the table, or split it.",
    )


def _check_extent(archive: ZipFile, path: Path) -> None:
    """Calamine allocates the whole rectangle, so one far cell in a tiny file could abort the process."""
    for name in archive.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            height, letters = 0, b""
            # A cell that closes itself holds only a style.
            for cell in re.finditer(
                rb'<(?:\w+:)?c\b[^<>]*?\br="([A-Z]{1,9})(\d{1,12})"[^<>/]*>', archive.read(name)
            ):
                height = max(height, int(cell[2]))
                if (len(cell[1]), cell[1]) > (len(letters), letters):
                    letters = cell[1]
            width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
            if height * width > MAX_CELLS:
                raise _too_large(path)


def _with_errors_as_text(archive: ZipFile) -> bytes:
    """Calamine gives an error such as #REF!, and a formula that was never calculated, as an empty cell."""
    with ZipFile(packed := io.BytesIO(), "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            if "worksheets/" in name and name.endswith(".xml"):
                content = _XLSX_ERROR.sub(rb'\1 t="str"', content)
                content = _XLSX_NO_VALUE.sub(rb'\1 t="str"><v>#N/A</v></c>', content)
            elif name == "content.xml":
                content = _ODS_ERROR.sub(rb'office:value-type="string"', content)
            copy.writestr(name, content)
    return packed.getvalue()


def _sheet(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[_Range]]:
    """A sheet and its merged cells, which Calamine cannot give for .ods."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _rows(sheet: CalamineSheet, merged: list[_Range], where: str, marks: Marks) -> list[Row]:
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise _too_large(where)
    values = sheet.to_python(skip_empty_area=False)
    rows = [Row(number, [_text(value) for value in cells]) for number, cells in enumerate(values, 1)]
    marks.apply(rows)
    for (top, left), (bottom, _) in merged:
        if top < len(rows) and left < len(rows[top].cells):
            for row in rows[top + 1 : bottom + 1]:
                row.merged[left], row.cells[left] = rows[top].cells[left], ""
                if left in rows[top].struck:
                    row.struck[left] = rows[top].struck[left]
    return rows


def _text(value: object) -> str:
    if isinstance(value, str):
        return tidy(value.replace("_x000D_", "\r")) if value else ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return str(value)
