"""CSV and TSV."""

import csv
import io
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from casewright.errors import InputError
from casewright.sources.kinds import Cases
from casewright.sources.manual.files import MAX_FILE_BYTES, load_text, unfenced
from casewright.sources.manual.headers import HEADER_SEARCH_ROWS, find_header
from casewright.sources.manual.rows import Row, Table
from casewright.sources.manual.steps import tidy
from casewright.sources.manual.table import read_tables

DELIMITERS = ",;\t|"


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    return read_delimited(unfenced(load_text(path)), path, columns)


def read_delimited(text: str, path: Path, columns: Mapping[str, str]) -> Cases:
    return read_tables(path.stem, [table_of(text, path, columns)[0]], columns)


def table_of(text: str, path: Path, columns: Mapping[str, str]) -> tuple[Table, str]:
    """The rows, and what separates their cells."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))

    # Cells are prose and JSON, whose commas mislead a sniffer. The header is the better witness.
    def fit(delimiter: str) -> tuple[int, int]:
        rows = list(islice(_rows(text, delimiter), 10 * HEADER_SEARCH_ROWS))
        at, roles = find_header(rows, columns)
        return len(roles), len(rows[at].cells) if rows else 0

    delimiter = max(DELIMITERS, key=fit)
    rows = list(_rows(text, delimiter))
    if rows:
        # An open quote swallows every row after it, so the end of the file shows it.
        *_, last = _rows(text + "\nend", delimiter)
        if last.cells != ["end"]:
            raise InputError(
                f"{path}, row {last.number} opens a quote that is never closed.",
                'Close it, and write a quote inside a quoted cell as "".',
            )
        at, _ = find_header(rows, columns)
        for row in rows[at + 1 :]:
            if any(row.cells[len(rows[at].cells) :]):
                row.fault = (
                    f"it has more cells than the header. Put quotes around a cell that holds {delimiter!r}."
                )
    return Table(path.name, rows), delimiter


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):
        yield Row(number, [tidy(cell) for cell in cells])
