"""Which rows of a workbook are hidden and which cells are struck through. Calamine gives only values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from casewright.sources.manual.files import parse_xml
from casewright.sources.manual.rows import Row

_XLSX_MARK = re.compile(rb"""<(?:\w+:)?strike\b(?! val=["'](?:0|false))|\shidden=["'](?:1|true)""")
_ODS_MARK = re.compile(rb'line-through-(?:style|type)="(?!none)|visibility="(?:collapse|filter)"')


@dataclass
class Marks:
    """Rows and columns count from 0. A struck cell maps to whether all of its text is struck."""

    hidden: list[range] = field(default_factory=list)
    struck: list[tuple[range, range, bool]] = field(default_factory=list)

    def apply(self, rows: list[Row]) -> None:
        for span in self.hidden:
            for row in rows[span.start : span.stop]:
                row.hidden = True
        for span, columns, is_whole in self.struck:
            for row in rows[span.start : span.stop]:
                filled = [at for at in columns[: len(row.cells)] if at < len(row.cells) and row.cells[at]]
                row.struck |= dict.fromkeys(filled, is_whole)


def read_marks(archive: ZipFile, path: Path) -> dict[str, Marks]:
    """By the name of the sheet. Only a file that has any is parsed a second time."""
    members = {name.lower(): name for name in archive.namelist()}

    def content(name: str) -> bytes:
        return archive.read(members[name.lower()]) if name.lower() in members else b""

    def tree(name: str) -> Element:
        data = content(name)
        return parse_xml(data.decode("utf-8-sig", "replace"), path) if data else Element("none")

    if "content.xml" in members:
        is_marked = _ODS_MARK.search(content("content.xml") + content("styles.xml"))
        return _of_ods(tree("content.xml"), tree("styles.xml")) if is_marked else {}
    if not any(_XLSX_MARK.search(content(name)) for name in members if name.endswith(".xml")):
        return {}
    styles = tree("xl/styles.xml")
    fonts = {str(at) for at, font in enumerate(styles.iterfind("fonts/font")) if _strikes(font)}
    struck = {str(at) for at, it in enumerate(styles.iterfind("cellXfs/xf")) if it.get("fontId") in fonts}
    strings = {str(at): it for at, it in enumerate(tree("xl/sharedStrings.xml"))}
    return {name: _of_xlsx(tree(it), struck, strings) for name, it in sheet_members(archive, path).items()}


def sheet_members(archive: ZipFile, path: Path) -> dict[str, str]:
    """Where in an .xlsx file each sheet is, by its name."""
    members = {name.lower(): name for name in archive.namelist()}
    book, links = (
        parse_xml(archive.read(members[it]).decode("utf-8-sig", "replace"), path)
        if it in members
        else Element("none")
        for it in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    targets = {it.get("Id"): it.get("Target", "").removeprefix("/").removeprefix("xl/") for it in links}
    return {
        sheet.get("name", ""): members.get(f"xl/{targets.get(_get(sheet, 'id'))}".lower(), "")
        for sheet in book.iterfind("sheets/sheet")
    }


def _get(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")


def _number(text: str, default: int) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else default


def _strikes(font: Element) -> bool:
    return any(it.get("val") not in ("0", "false") for it in font.iterfind("strike"))


def _of_xlsx(sheet: Element, struck_styles: set[str], strings: dict[str, Element]) -> Marks:
    marks, number = Marks(), 0
    for row in sheet.iterfind("sheetData/row"):
        number, column = _number(row.get("r", ""), number + 1), 0
        if row.get("hidden") in ("1", "true"):
            marks.hidden.append(range(number - 1, number))
        for cell in row.iterfind("c"):
            letters = re.sub("[^A-Z]", "", cell.get("r", ""))[:3]
            column = sum((ord(it) - 64) * 26**at for at, it in enumerate(reversed(letters))) or column + 1
            text = strings.get(cell.findtext("v", "")) if cell.get("t") == "s" else cell.find("is")
            by_style = cell.get("s", "0") in struck_styles
            runs = [it for it in ([] if text is None else text.findall("r")) if it.findtext("t", "").strip()]
            # A run with no font of its own has the cell's.
            struck = [by_style if (font := it.find("rPr")) is None else _strikes(font) for it in runs]
            if any(struck or [by_style]):
                marks.struck.append((range(number - 1, number), range(column - 1, column), all(struck)))
    return marks


def _of_ods(content: Element, common: Element) -> dict[str, Marks]:
    styles: dict[str, bool] = {}
    for style in (*common.iter("style"), *content.iter("style")):
        lines = [_get(it, "text-line-through-style") for it in style.iterfind("text-properties")]
        if any(lines):
            styles[_get(style, "name")] = "none" not in lines
        elif (parent := _get(style, "parent-style-name")) in styles:
            styles[_get(style, "name")] = styles[parent]
    found = {}
    for table in content.iterfind("body/spreadsheet/table"):
        marks = found[_get(table, "name")] = Marks()
        columns = _spans(list(table.iter("table-column")), "number-columns-repeated")
        struck_columns = [span for span, it in columns if styles.get(_get(it, "default-cell-style-name"))]
        for rows, row in _spans(list(table.iter("table-row")), "number-rows-repeated"):
            if _get(row, "visibility") in ("collapse", "filter"):
                marks.hidden.append(rows)
            for span, cell in _spans(list(row), "number-columns-repeated"):
                own = _get(cell, "style-name") or _get(row, "default-cell-style-name")
                by_style = styles.get(own, False) if own else any(span.start in it for it in struck_columns)
                if any(struck := list(_ods_runs(cell, by_style, styles))):
                    marks.struck.append((rows, span, all(struck)))
    return found


def _spans(elements: list[Element], repeats: str) -> Iterator[tuple[range, Element]]:
    start = 0
    for element in elements:
        span = range(start, start + _number(_get(element, repeats), 1))
        start = span.stop
        yield span, element


def _ods_runs(cell: Element, by_style: bool, styles: dict[str, bool]) -> Iterator[bool]:
    pending = [(paragraph, by_style) for paragraph in cell.iterfind("p")]
    for element, inherited in pending:
        is_struck = styles.get(_get(element, "style-name"), inherited)
        if any((text or "").strip() for text in (element.text, *(it.tail for it in element))):
            yield is_struck
        pending += [(child, is_struck) for child in element]
