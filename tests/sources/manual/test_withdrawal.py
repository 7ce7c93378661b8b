"""Struck-through text and hidden rows are never acted on."""

import io
import zipfile

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

ROWS = [
    ["ID", "Title", "Steps", "Expected", "Priority"],
    ["A", "Remove", "DELETE /items/1", 204, "high"],
    [None, None, "GET /items/1", 404],
    ["B", "List", "GET /items", 200],
]


def workbook(struck=(), hidden=(), rows=ROWS, **cells):
    sheet = Workbook().active
    for row in rows:
        sheet.append(row)
    for name in struck:
        sheet[name].font = Font(strike=True)
    for number in hidden:
        sheet.row_dimensions[number].hidden = True
    for name, value in cells.items():
        sheet[name] = value
    sheet.parent.save(data := io.BytesIO())
    return data.getvalue()


def states(found):
    return [
        "withdrawn" if it.disabled else "held" if it.unread and not it.steps else "run" for it in found.cases
    ]


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ({"struck": ["A2", "B2", "C2", "D2"]}, ["withdrawn", "run"]),
        ({"struck": ["B2"]}, ["withdrawn", "run"]),
        ({"struck": ["C4", "D4"]}, ["run", "withdrawn"]),
        ({"hidden": [2, 3]}, ["withdrawn", "run"]),
        ({"hidden": [5], "A5": "C1"}, ["run", "run"]),
        ({"hidden": [3]}, ["held", "run"]),
        ({"struck": ["C3", "D3"]}, ["held", "run"]),
        ({"struck": ["C3"], "C4": "ditto"}, ["held", "held"]),
        ({"C2": CellRichText("DELETE /items/", TextBlock(InlineFont(strike=True), "1"))}, ["held", "run"]),
        ({"struck": ["E2", "E4", "A3"]}, ["run", "run"]),
    ],
)
def test_marks_in_a_workbook(read, marks, expected):
    found = read("a.xlsx", workbook(**marks))
    assert states(found) == expected
    warnings = "".join(found.warnings)
    assert ("struck" in warnings or "hidden" in warnings) == (expected != ["run", "run"])


def test_marks_in_an_open_document(read):
    def row(*cells, more=""):
        inner = (
            f'<table:table-cell office:value-type="string"><text:p>{it}</text:p></table:table-cell>'
            for it in cells
        )
        return f"<table:table-row{more}>{''.join(inner)}</table:table-row>"

    rows = [
        row("Title", "Steps", "Expected"),
        row("a", "GET /a", "200").replace("<table:table-cell", '<table:table-cell table:style-name="x"'),
        row("b", "GET /b", "200", more=' table:visibility="filter"'),
        row("c", 'GET /<text:span text:style-name="x">c</text:span>', "200"),
        row("d", "GET /d", "200"),
    ]
    spaces = " ".join(f'xmlns:{it}="urn:{it}"' for it in ("office", "table", "text", "style"))
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><style:style style:name="x">'
            '<style:text-properties style:text-line-through-style="solid"/></style:style>'
            f'<office:body><office:spreadsheet><table:table table:name="S">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert states(read("a.ods", data.getvalue())) == ["withdrawn", "withdrawn", "held", "run"]


def test_marks_in_markdown(read):
    rows = ["Title|Steps|Expected", "-|-|-", "~~a~~|GET /a|200", "b|GET /b|~~200~~ 404", 'c|GET /c|has "~~"']
    found = read("a.md", "".join(f"|{row}|\n" for row in rows))
    assert states(found) == ["withdrawn", "held", "run"]
