"""The cells of Markdown tables, as they were typed."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from casewright.prose import masked
from casewright.sources.manual.header_words import match
from casewright.sources.manual.headers import holds_cases
from casewright.sources.manual.labels import read_label
from casewright.sources.manual.rows import Row
from casewright.sources.manual.steps import tidy

_FIELD_HEADERS = {
    "",
    "field",
    "item",
    "attribute",
    "property",
    "key",
    "section",
    "字段",
    "项目",
    "属性",
    "项",
}


def _cells(line: str, hidden: str) -> list[str]:
    bars = [-1, *(bar.start() for bar in re.finditer(r"(?<!\\)\|", hidden)), len(line)]
    cells = [line[start + 1 : end] for start, end in pairwise(bars)]
    for edge in (0, -1):  # the bars around a row start no cell
        if cells and not cells[edge]:
            del cells[edge]
    return [
        tidy(re.sub(r"(?i)<br\s*/?>", "\n", cell.replace("\\|", "|").replace("&nbsp;", " ")))
        for cell in cells
    ]


def with_fitting_rules(source: Sequence[str]) -> str:
    """The text for the parser, which sees no table unless its rule has as many cells as its header."""
    fitted = list(source)
    for at, (header, rule) in enumerate(pairwise(source), 1):
        if (
            "|" in header
            and "|" in rule
            and "-" in rule
            and not rule.strip("|-: \t")
            and header.strip("|-: \t")
        ):
            count = len(_cells(header.strip(), header.strip()))
            fitted[at] = rule[: len(rule) - len(rule.lstrip())] + "|---" * count + "|"
    return "\n".join(fitted)


def rows_of(source: Sequence[str], start: int, end: int) -> list[Row]:
    """The parser drops the cells beyond the header's, so rows are cut here."""
    rows: list[Row] = []
    for at in (start, *range(start + 2, end)):
        line = source[at].strip().lstrip("> ")
        row = Row(at + 1, _cells(line, line))
        if rows and len(row.cells) > len(rows[0].cells):
            row.cells = _cells(line, masked(line))
            if any(row.cells[len(rows[0].cells) :]):
                # Renderers drop the surplus, but it may be the rest of an expected result.
                last = len(rows[0].cells) - 1
                row.cells[last:] = [" | ".join(row.cells[last:])]
                row.doubt = "its surplus cells were added to the last. Write a bar inside a cell as \\|."
        rows.append(row)
    return rows


def as_fields(
    rows: Sequence[Row], columns: Mapping[str, str], *, whole_case: bool
) -> list[tuple[int, str, bool]]:
    """If the table has labels down its first column: each row as a line, and whether its label is known."""
    if any(len(row.cells) != 2 for row in rows):
        return []
    names = [row.cells[0].strip("*:：") for row in rows]
    labels = [read_label(f"**{name}**", columns) for name in names]
    roles = {label.role for label in labels if label}
    if not {"steps", "expected"} <= roles:
        mostly_labels = 2 * sum(map(bool, labels[1:])) >= len(rows) - 1 and len(rows) > 1
        if whole_case or not mostly_labels or holds_cases(match(rows[0].cells, columns)):
            return []
    return [
        (row.number, f"**{name}** \n{row.cells[1]}" if label else f"{name}: {row.cells[1]}", bool(label))
        for row, name, label in zip(rows, names, labels, strict=True)
        if label or (any(row.cells) and not (row is rows[0] and _names_its_columns(name)))
    ]


def _names_its_columns(first_cell: str) -> bool:
    """Any other first row is a field like the rest: Markdown has no table without a header."""
    return first_cell.strip().lower().removesuffix("s") in _FIELD_HEADERS
