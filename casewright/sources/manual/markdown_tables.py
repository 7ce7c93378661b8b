"""The cells of Markdown tables, as they were typed."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from casewright.prose import masked
from casewright.sources.manual.labelled import read_label
from casewright.sources.manual.steps import tidy
from casewright.sources.manual.table import Row


def _cells(line: str, hidden: str) -> list[str]:
    bars = [-1, *(bar.start() for bar in re.finditer(r"(?<!\\)\|", hidden)), len(line)]
    cells = [line[start + 1 : end] for start, end in pairwise(bars)]
    cells = cells[not cells[0] : len(cells) - (not cells[-1])]
    return [
        tidy(re.sub(r"(?i)<br\s*/?>", "\n", cell.replace("\\|", "|").replace("&nbsp;", " ")))
        for cell in cells
    ]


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


def as_labels(rows: Sequence[Row], columns: Mapping[str, str]) -> list[tuple[int, str]]:
    """Labelled lines, if the table is one case with its labels down the first column."""
    if any(len(row.cells) != 2 for row in rows):
        return []
    lines = [(row.number, f"**{row.cells[0].strip('*:：')}** \n{row.cells[1]}") for row in rows]
    labels = [read_label(line, columns) for _, line in lines]
    if not {"steps", "expected"} <= {label.role for label in labels if label}:
        return []
    return [line for line, label in zip(lines, labels, strict=True) if label]
