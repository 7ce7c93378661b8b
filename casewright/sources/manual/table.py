"""Cases from rows of cells, whichever format held them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases
from casewright.sources.manual.assembly import extend, finish, make_case
from casewright.sources.manual.columns import API_ROLES, match, meaning, unknown

HEADER_SEARCH_ROWS = 30
_NUMERIC = {"status", "run", "skip", "step_number"}
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:\.0+)?")
_WHOLE_STATUS = re.compile(r"[1-5]\d\d\.0")


@dataclass
class Row:
    number: int
    cells: list[str]
    merged: dict[int, str] = field(default_factory=dict)  # what a merged cell above gives a column
    fault: str = ""  # why it cannot be read
    doubt: str = ""  # why it may have been misread


@dataclass
class Table:
    where: str
    rows: list[Row]
    module: str = ""
    unit: str = "row"


def find_header(rows: Sequence[Row], columns: Mapping[str, str]) -> tuple[int, dict[str, list[int]]]:
    """Of the first rows, the one that names most roles; failing that, the widest."""
    filled = [at for at, row in enumerate(rows) if any(row.cells)][:HEADER_SEARCH_ROWS]
    matches = [(at, match(rows[at].cells, columns)) for at in filled]
    return max(
        matches,
        key=lambda found: (_usable(found[1]), len(found[1]), sum(map(bool, rows[found[0]].cells))),
        default=(0, {}),
    )


def _usable(roles: Mapping[str, object]) -> bool:
    return "steps" in roles or ("url" in roles and len(roles) > 1)


def read_tables(name: str, tables: Sequence[Table], columns: Mapping[str, str]) -> Cases:
    """A table that holds something else is passed over, as long as another holds cases."""
    found = Cases(name, [])
    errors = []
    for table in tables:
        if any(any(row.cells) for row in table.rows):
            try:
                _read_table(table, columns, found)
            except InputError as error:
                errors.append(str(error))
    if errors and not found.cases:
        raise InputError(" ".join(errors[:3]))
    found.warnings += [f"Skipped: {error}" for error in errors]
    return found


def _choose_columns(
    table: Table, columns: Mapping[str, str], found: Cases
) -> tuple[int, dict[str, list[int]]]:
    at, roles = find_header(table.rows, columns)
    headers = table.rows[at].cells
    for role, header in columns.items():
        if role not in roles or meaning(headers[roles[role][0]], columns) != (role, 0):
            error = unknown(table.where, headers, role)
            if not _usable(roles):
                raise InputError(f"There is no column {header!r}.", str(error))
            found.warnings.append(f"{table.where} has no column {header!r}, which was given for {role}.")
    body = table.rows[at + 1 :]

    def values(column: int) -> list[str]:
        return [row.cells[column] for row in body if column < len(row.cells) and row.cells[column]]

    # "Step" often heads the step's number, beside a column with its text.
    for column in list(roles.get("steps", [])):
        if (cells := values(column)) and all(cell.rstrip(".").isdigit() for cell in cells):
            roles["steps"].remove(column)
            roles["step_number"] = [column]
            if not roles["steps"]:
                del roles["steps"]
    if not _usable(roles):
        raise unknown(table.where, headers)
    if not {"expected", "status", "assertion"} & roles.keys():
        found.warnings.append(str(unknown(table.where, headers, "expected")))
    # Exports have a pair of columns for each template, and fill only one pair in a row.
    # Beside another column of results, a bare "Result" is what happened last time.
    for role in ("steps", "expected"):
        if len(candidates := roles.get(role, [])) > 1:
            roles[role] = [
                c for c in candidates if headers[c].lower().strip("*") not in ("result", "results")
            ]
    return at, {role: at_[: None if role in ("steps", "expected") else 1] for role, at_ in roles.items()}


def _read_table(table: Table, columns: Mapping[str, str], found: Cases) -> None:
    at, roles = _choose_columns(table, columns, found)
    headers = table.rows[at].cells
    qase = "steps_actions" in headers
    if qase:
        roles.pop("parameters", None)
    shared: dict[str, str] = {}  # Xray lists preconditions as rows, to which cases refer by id
    cases: list[Case] = []
    case: Case | None = None
    skipping = False
    for row in table.rows[at + 1 :]:
        if not any(row.cells) or row.cells == headers:
            continue
        where = f"{table.where}, {table.unit} {row.number}"
        own = _by_role(dict(enumerate(row.cells)), roles)
        above = _by_role(row.merged, roles) if row.merged else {}
        if row.doubt:
            found.warnings.append(f"{where}: {row.doubt}")
        if row.fault:
            found.warnings.append(f"Skipped {where}: {row.fault}")
            if case and not {"title", "id"} & own.keys() and {"title", "id"} & roles.keys():
                # With a step missing it would be another test.
                found.warnings.append(f"Skipped {cases.pop().where}: one of its steps cannot be read.")
            case, skipping = None, True
        elif own.get("kind", "").lower() == "precondition":
            shared[own.get("id", "")] = own.get("title", "")
        elif case and _continues(case, own, above, roles):
            if "expected" in above and "steps" in own and case.steps:
                # One result, merged across the steps, holds after the last of them.
                own["expected"], case.steps[-1].expected = case.steps[-1].expected, ""
            extend(case, own, qase)
        elif skipping and not {"title", "id", "url"} & own.keys() and "title" in roles:
            continue
        elif {"title", "steps", "url"} & own.keys() or ({"steps", "url"} & above.keys() and own):
            case, skipping = make_case(above | own, where, found.warnings, quoted=qase), False
            case.module = case.module or table.module
            cases.append(case)
        elif own.keys() - {"module", "number", "id", "run", "skip"}:
            found.warnings.append(f"Skipped {where}: it has neither a title nor steps.")
            case = None
    for case in cases:
        case.preconditions = [shared.get(text, text) for text in case.preconditions]
        found.cases.append(finish(case))


def _by_role(cells: Mapping[int, str], roles: Mapping[str, list[int]]) -> dict[str, str]:
    texts = {role: next(filter(None, map(cells.get, columns)), "") for role, columns in roles.items()}
    for role in _NUMERIC & texts.keys():
        # Spreadsheets and data frames export 200 as 200.0, and Chinese keyboards type ２００.
        if number := _WHOLE_NUMBER.fullmatch(texts[role]):
            texts[role] = str(int(number[1]))
    if _WHOLE_STATUS.fullmatch(texts.get("expected", "")):
        texts["expected"] = texts["expected"][:3]
    return {role: text for role, text in texts.items() if text}


def _continues(
    case: Case, own: Mapping[str, str], above: Mapping[str, str], roles: Mapping[str, object]
) -> bool:
    """Whether a row is one more step of the case above."""
    if own.keys() & {*API_ROLES, "parameters"} or not own.keys() & {"steps", "expected", "data"}:
        return False
    if own.get("title", case.title) != case.title:
        return False
    if "id" in own:
        return own["id"] == case.id
    if "step_number" in own:
        return own["step_number"].rstrip(".") != "1"
    return "title" not in own and ("title" in roles or "id" in roles or "steps" not in own)
