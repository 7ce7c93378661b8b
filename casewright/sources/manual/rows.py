"""Rows of cells, whichever format held them."""

from dataclasses import dataclass, field


@dataclass
class Row:
    number: int
    cells: list[str]
    merged: dict[int, str] = field(default_factory=dict)  # what a merged cell above gives a column
    fault: str = ""  # why it cannot be read
    doubt: str = ""  # why it may have been misread
    hidden: bool = False
    struck: dict[int, bool] = field(default_factory=dict)  # the struck cells, and whether wholly so


@dataclass
class Table:
    where: str
    rows: list[Row]
    module: str = ""
    unit: str = "row"
