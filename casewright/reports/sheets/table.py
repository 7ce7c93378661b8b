"""Results as a table of their own, for cases in a format that has no cells to fill."""

import io
from collections.abc import Sequence

from casewright.reports.sheets.filling import as_cell, headers, is_chinese, verdict_words
from casewright.reports.verdicts import CaseVerdict

_HEADERS = {
    False: ("ID", "Module", "Title", "Priority", "Requirement", "Source", "Steps"),
    True: ("用例编号", "模块", "标题", "优先级", "需求", "来源", "步骤"),
}
_WIDTHS = (14, 14, 32, 9, 13, 22, 56, 16, 50, 60)


def rows_of(verdicts: Sequence[CaseVerdict]) -> list[list[str]]:
    chinese = 2 * sum(is_chinese([it.case.title]) for it in verdicts) > len(verdicts)
    words = verdict_words(chinese)
    rows = [[*_HEADERS[chinese], *headers(chinese)]]
    for verdict in verdicts:
        case = verdict.case
        about = [case.id, case.module, case.title, case.priority, case.requirement, case.where]
        results = [words[verdict.state], verdict.actual(chinese), verdict.evidence]
        rows.append([as_cell(it) for it in (*about, "\n".join(case.story), *results)])
    return rows


def new_workbook(rows: Sequence[Sequence[str]], widths: Sequence[int] = _WIDTHS) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.worksheets[0]
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column, text)
            cell.data_type = "s"  # not a formula, though it may begin with =
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            cell.font = Font(bold=number == 1)
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.freeze_panes = "A2"
    book.save(data := io.BytesIO())
    return data.getvalue()
