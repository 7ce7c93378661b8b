"""Results in CSV and TSV. The cells that take no result keep their very bytes."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from casewright.errors import InputError
from casewright.reports.sheets.filling import fill
from casewright.reports.verdicts import CaseVerdict
from casewright.sources.manual.delimited import table_of
from casewright.sources.manual.files import load_text, unfenced
from casewright.text import ENCODINGS, decode

_MARKS = {
    codecs.BOM_UTF32_LE: "utf_32_le",
    codecs.BOM_UTF32_BE: "utf_32_be",
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}


def with_results(
    data: bytes, path: Path, verdicts: Mapping[str, CaseVerdict], columns: Mapping[str, str]
) -> bytes:
    table, delimiter = table_of(unfenced(load_text(path)), path, columns)
    mark, encoding = _encoding(data, path)
    records = list(_records(data[len(mark) :].decode(encoding), delimiter))
    if len(records) != len(table.rows):
        raise InputError(f"The rows of {path} cannot be copied one for one.", "Write the results as .xlsx.")
    filling = fill(table, verdicts, columns)
    changes: dict[int, dict[int, str]] = defaultdict(dict)
    for (number, at), text in filling.cells.items():
        changes[number][at] = text
    width = max(filling.added, default=0) + 1
    lines = []
    for row, (cells, ending) in zip(table.rows, records, strict=True):
        if len(cells) > 1 or changes[row.number]:
            cells += [""] * (max([width, *(at + 1 for at in changes[row.number])]) - len(cells))
        for at, text in changes[row.number].items():
            cells[at] = _quoted(text, delimiter)
        lines.append(delimiter.join(cells) + ending)
    return mark + "".join(lines).encode(encoding, "replace")


def new_file(rows: Sequence[Sequence[str]], delimiter: str) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    lines = (delimiter.join(_quoted(cell, delimiter) for cell in row) + "\r\n" for row in rows)
    return "".join(lines).encode("utf-8-sig", "replace")


def _quoted(text: str, delimiter: str) -> str:
    """After an apostrophe, a spreadsheet takes nothing for a formula."""
    if text.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")):
        text = f"'{text}"
    # Quoted at any separator, since the reader's program may split at another than ours.
    return '"' + text.replace('"', '""') + '"' if set(text) & set(f'",;\t\n{delimiter}') else text


def _encoding(data: bytes, path: Path) -> tuple[bytes, str]:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return mark, encoding
    text = decode(data, path)
    for encoding in ENCODINGS:
        with suppress(UnicodeError):
            if text.encode(encoding) == data:
                return b"", encoding
    raise InputError(f"The encoding of {path} cannot be kept.", "Write the results as .xlsx.")


def _records(text: str, delimiter: str) -> Iterator[tuple[list[str], str]]:
    """Each row's cells as they are written, quotes and all, and its line end."""
    apart = re.escape(delimiter)
    cell = re.compile(rf'((?:[ \xa0\u200b\ufeff]*"(?:[^"]++|"")*+")?[^{apart}\r\n]*)({apart}|\r\n|\r|\n|\Z)')
    cells: list[str] = []
    for found in cell.finditer(text):
        if found.start() == len(text) and not cells:
            return
        cells.append(found[1])
        if found[2] != delimiter:
            yield cells, found[2]
            cells = []
