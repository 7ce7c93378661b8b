"""Finding a table's header row, and giving each column its role by the words of `header_words.py`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from casewright.errors import InputError
from casewright.sources.manual.header_words import keys_of, match, meaning, unknown
from casewright.sources.manual.rows import Row, Table
from casewright.sources.manual.unused_text import Weight, is_verdict, weight_of

HEADER_SEARCH_ROWS = 30
_RESULTS = {"expected", "status", "assertion"}
_ONLY_NAMES = ("id", "module", "number", "step_number", "kind")


@dataclass
class Header:
    at: int  # its position among the rows
    names: list[str]
    roles: dict[str, list[int]]  # the columns for each role, best first
    weights: list[Weight | None]  # of each column, for a cell of it that is not used


def find_header(rows: Sequence[Row], columns: Mapping[str, str]) -> tuple[int, dict[str, list[int]]]:
    """Of the first rows, the one that names most roles; failing that, the widest."""
    filled = [at for at, row in enumerate(rows) if any(row.cells)][:HEADER_SEARCH_ROWS]
    matches = [(at, match(rows[at].cells, columns)) for at in filled]

    def likeness(found: tuple[int, dict[str, list[int]]]) -> tuple[int, ...]:
        at, roles = found
        return holds_cases(roles), len(roles), "expected" in roles, sum(map(bool, rows[at].cells))

    return max(matches, key=likeness, default=(0, {}))


def holds_cases(roles: Mapping[str, object]) -> bool:
    return "steps" in roles or ("url" in roles and len(roles) > 1) or {"title", "expected"} <= roles.keys()


def read_header(table: Table, columns: Mapping[str, str], warnings: list[str]) -> Header:
    at, roles = find_header(table.rows, columns)
    names = table.rows[at].cells
    for role, given in columns.items():
        if role != "ignore" and (role not in roles or meaning(names[roles[role][0]], columns) != (role, 0)):
            if not holds_cases(roles) or (role == "steps" and role not in roles):
                raise InputError(f"There is no column {given!r}.", str(unknown(table.where, names, role)))
            warnings.append(f"{table.where} has no column {given!r}, which was given for {role}.")
    header = Header(at, names, roles, [weight_of(name, columns) for name in names])
    values: list[list[str]] = [[] for _ in names]
    for row in table.rows[at + 1 :]:
        for column, cell in zip(values, row.cells, strict=False):
            if cell and row.cells != names:
                column.append(cell)
    _drop_last_run(header, values, columns)
    # "Step" often heads the step's number, beside a column with its text.
    for position in list(roles.get("steps", [])):
        if values[position] and all(cell.rstrip(".").isdigit() for cell in values[position]):
            roles["steps"].remove(position)
            roles["step_number"] = [position]
    header.roles = roles = {role: positions for role, positions in roles.items() if positions}
    if not holds_cases(roles):
        raise unknown(table.where, names)
    if not _RESULTS & roles.keys():
        warnings.append(str(unknown(table.where, names, "expected")))
    _weigh(header, values)
    return header


def _drop_last_run(header: Header, values: list[list[str]], columns: Mapping[str, str]) -> None:
    """A column such as "Result" or "Status code (actual)" tells what happened last time."""
    for role, positions in header.roles.items():
        for position in list(positions):
            name, cells = header.names[position], values[position]
            if meaning(name, columns) == (role, 0):
                continue
            verdicts = 2 * sum(map(is_verdict, cells)) >= len(cells)
            bare = keys_of(name)[0] == "result" and (verdicts or len(positions) > 1)
            if bare or (header.weights[position] is Weight.IRRELEVANT and role != "kind"):
                positions.remove(position)


def _weigh(header: Header, values: list[list[str]]) -> None:
    for role, positions in header.roles.items():
        for position in positions:
            if role in _ONLY_NAMES:
                header.weights[position] = Weight.IRRELEVANT
            elif role == "title":
                # With no column of steps, a second text may be the action.
                acts = {"steps", "url"} & header.roles.keys()
                header.weights[position] = Weight.BACKGROUND if acts else Weight.UNKNOWN
    for position, cells in enumerate(values):
        if header.weights[position] is None and cells and all(map(is_verdict, cells)):
            header.weights[position] = Weight.BACKGROUND  # such as one column for each browser
    if "steps_actions" in header.names:  # Qase, whose other columns are about the record
        header.roles.pop("parameters", None)
        for position, name in enumerate(header.names):
            if name in ("behavior", "is_flaky", "steps_type") or name.startswith(("suite_", "milestone_")):
                header.weights[position] = Weight.IRRELEVANT
