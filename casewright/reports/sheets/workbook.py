"""Results in a copy of an .xlsx file.

Only the cells that take a result are changed, in the sheet's own XML. A library that loads and saves the whole
workbook would drop its charts, shapes and the saved values of its formulas.
"""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.dom import minidom
from xml.dom.minidom import Element
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.cell import coordinate_to_tuple

from casewright.errors import InputError
from casewright.reports.sheets.filling import Filling, Place, fill
from casewright.reports.verdicts import CaseVerdict
from casewright.sources.manual.cell_formats import sheet_members
from casewright.sources.manual.files import parse_xml
from casewright.sources.manual.workbook import tables_of
from casewright.text import MEGABYTE

MAX_SHEET_BYTES = 30 * MEGABYTE  # of XML, which takes some thirty times as much memory
_LAST_COLUMN, _LAST_ROW = 16_384, 1_048_576


def with_results(
    data: bytes, path: Path, verdicts: Mapping[str, CaseVerdict], columns: Mapping[str, str]
) -> bytes:
    tables, _ = tables_of(data, path)
    with ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        sheets = sheet_members(archive, path)
    with_cases = {where.rpartition(", row ")[0] for where in verdicts}
    for table in (it for it in tables if it.where in with_cases):
        member = sheets[table.where.removeprefix(f"{path.name}, sheet ")]
        if len(members[member]) > MAX_SHEET_BYTES:
            raise InputError(f"{table.where} is too large to be copied.", "Write the results as .csv.")
        parse_xml(members[member].decode("utf-8-sig", "replace"), path)  # which refuses entities
        sheet = _Sheet(members[member])
        sheet.write(fill(table, verdicts, columns, sheet.is_free, sheet.choices))
        members[member] = sheet.document.toxml("UTF-8", standalone=True)
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as copy:
        for name, content in members.items():
            copy.writestr(name, _recalculating(content) if name == "xl/workbook.xml" else content)
    return packed.getvalue()


def _recalculating(workbook: bytes) -> bytes:
    """Formulas that count the verdicts have the saved values of the last run."""
    workbook = re.sub(rb""" fullCalcOnLoad=["']\w+["']""", b"", workbook)
    return re.sub(rb"(<(?:\w+:)?calcPr)\b", rb'\1 fullCalcOnLoad="1"', workbook)


def _children(parent: Element, name: str) -> list[Element]:
    return [it for it in parent.childNodes if isinstance(it, Element) and it.localName == name]


def _spans(references: str) -> Iterator[tuple[range, range]]:
    """The rows, and the columns from 0, of such as "A1:B2 D:D"."""
    for reference in references.split():
        left, top, right, bottom = range_boundaries(reference)
        yield range(top or 1, (bottom or _LAST_ROW) + 1), range((left or 1) - 1, right or _LAST_COLUMN)


class _Sheet:
    def __init__(self, xml: bytes) -> None:
        self.document = minidom.parseString(xml)
        assert self.document.documentElement
        self._root = self.document.documentElement
        self._data = _children(self._root, "sheetData")[0]
        self._rows: dict[int, Element] = {}
        self._cells: dict[int, dict[int, Element]] = {}
        self._covered: dict[int, list[range]] = {}  # the columns of each row that show another cell's value
        number = 0
        for row in _children(self._data, "row"):
            number, column = int(row.getAttribute("r") or number + 1), 0
            self._rows[number], self._cells[number] = row, {}
            for cell in _children(row, "c"):  # a cell need not say where it is
                column = (
                    coordinate_to_tuple(cell.getAttribute("r"))[1] if cell.hasAttribute("r") else column + 1
                )
                self._cells[number][column - 1] = cell
        for merged in self._all("mergeCells", "mergeCell"):
            for rows, columns in _spans(merged.getAttribute("ref")):
                for at in range(rows.start, min(rows.stop, number + 1)):
                    self._covered.setdefault(at, []).append(columns[1:] if at == rows.start else columns)

    def _all(self, group: str, name: str) -> list[Element]:
        return [it for parent in _children(self._root, group) for it in _children(parent, name)]

    def _new(self, name: str) -> Element:
        prefix = f"{self._root.prefix}:" if self._root.prefix else ""
        return self.document.createElementNS(self._root.namespaceURI, prefix + name)

    def is_free(self, place: Place) -> bool:
        number, column = place
        cell = self._cells.get(number, {}).get(column)
        has_formula = cell is not None and bool(_children(cell, "f"))
        return not has_formula and not any(column in it for it in self._covered.get(number, ()))

    def choices(self, column: int) -> list[str]:
        found = []
        for rule in self._all("dataValidations", "dataValidation"):
            if any(column in columns for _, columns in _spans(rule.getAttribute("sqref"))):
                texts = (
                    it.nodeValue or "" for formula in _children(rule, "formula1") for it in formula.childNodes
                )
                found += [it.strip() for it in "".join(texts).strip('"').split(",")]
        return found

    def write(self, filling: Filling) -> None:
        for (number, column), text in filling.cells.items():
            cell = self._cell(number, column)
            model = self._cells[number].get(filling.like)
            if model and model.hasAttribute("s") and (column in filling.added or not cell.hasAttribute("s")):
                cell.setAttribute("s", model.getAttribute("s"))
            for child in list(cell.childNodes):
                cell.removeChild(child)
            for name in {"vm", "cm"} & set(cell.attributes.keys()):  # as a picture in the cell has
                cell.removeAttribute(name)
            cell.setAttribute("t", "inlineStr")  # text, whatever it begins with
            cell.appendChild(inline := self._new("is"))
            inline.appendChild(content := self._new("t"))
            content.setAttribute("xml:space", "preserve")
            content.appendChild(
                self.document.createTextNode(re.sub(r"_(?=x[\da-fA-F]{4}_)", "_x005F_", text))
            )
        if filling.added:
            self._widen(filling.added)

    def _cell(self, number: int, column: int) -> Element:
        row, cells = self._rows[number], self._cells[number]
        if column not in cells:
            for at, cell in cells.items():
                cell.setAttribute("r", f"{get_column_letter(at + 1)}{number}")
            following = [cells[at] for at in sorted(cells) if at > column] + _children(row, "extLst")
            cells[column] = self._new("c")
            cells[column].setAttribute("r", f"{get_column_letter(column + 1)}{number}")
            row.insertBefore(cells[column], following[0] if following else None)
            if row.hasAttribute("spans"):
                row.removeAttribute("spans")
        return cells[column]

    def _widen(self, widths: Mapping[int, int]) -> None:
        last = max(column for cells in self._cells.values() for column in cells)
        for extent in _children(self._root, "dimension"):
            extent.setAttribute("ref", f"A1:{get_column_letter(last + 1)}{max(self._rows)}")
        if not _children(self._root, "cols"):
            self._root.insertBefore(self._new("cols"), self._data)
        group = _children(self._root, "cols")[0]
        for column, width in widths.items():
            number, entry = column + 1, self._new("col")
            for name, value in {"min": number, "max": number, "width": width, "customWidth": 1}.items():
                entry.setAttribute(name, str(value))
            # Ranges of columns must be in order and apart, so one that holds this column is cut round it.
            for old in _children(group, "col"):
                low, high = int(old.getAttribute("min")), int(old.getAttribute("max"))
                if low <= number <= high:
                    for start, end in ((low, number - 1), (number + 1, high)):
                        if start <= end and (piece := old.cloneNode(False)):
                            piece.setAttribute("min", str(start))
                            piece.setAttribute("max", str(end))
                            group.insertBefore(piece, old)
                    group.removeChild(old)
            following = [it for it in _children(group, "col") if int(it.getAttribute("min")) > number]
            group.insertBefore(entry, following[0] if following else None)
