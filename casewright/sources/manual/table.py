"""Cases from rows of cells. A cell is taken out of its row when it is used, and the rest is accounted for."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases
from casewright.sources.manual.assembly import extend, finish, make_case
from casewright.sources.manual.forms import split_forms
from casewright.sources.manual.header_words import API_ROLES
from casewright.sources.manual.headers import Header, read_header
from casewright.sources.manual.labels import read_label
from casewright.sources.manual.rows import Row, Table
from casewright.sources.manual.sentences import may_instruct
from casewright.sources.manual.steps import entries, join
from casewright.sources.manual.struck_out import HIDDEN, STRUCK, held_back, warning, withdrawn
from casewright.sources.manual.unused_text import Leftover, Weight, excerpt, leave, named_left

_NUMERIC = {"status", "run", "skip", "step_number"}
_OF_A_STEP = {"steps", "expected", "data", "assertion", "preconditions", "clean-up"}
_NUMBER = re.compile(r"\d{1,9}(?:\.\d{1,9})?(?:[eE]\+?0?\d)?")
_TOTAL = re.compile(r"(?i)(?:sub|grand )?totals?:?|[合总小]计[:：]?")
_NUMBERING = re.compile(r"\S{0,3}|(?:\w{1,10} )?\S{0,30}\d\S{0,30}")  # such as b), Step 2 or TC-4
_ERROR = re.compile(r"#(?:(?:REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?|N/A)|Err:5\d\d")
_AS_ABOVE = re.compile(r"(?i)(?:同上|ditto|(?:same )?as above)(?:[。.]?$|[，,；;\n])")


def read_tables(name: str, tables: Sequence[Table], columns: Mapping[str, str]) -> Cases:
    """A table that holds something else is passed over, as long as another holds cases."""
    found = Cases(name, [])
    errors = []
    for table in (form for whole in tables for form in split_forms(whole, columns)):
        if any(any(row.cells) for row in table.rows):
            try:
                header = read_header(table, columns, found.warnings)
            except InputError as error:
                errors.append(str(error))
            else:
                found.cases += _Reader(table, header, columns, found.warnings).read()
    if errors and not found.cases:
        raise InputError(" ".join(errors[:3]))
    found.warnings += [f"Skipped: {error}" for error in errors]
    return found


def lay_out(table: Table, columns: Mapping[str, str]) -> tuple[Header, dict[str, list[Row]], dict[int, str]]:
    """The header, the rows of each case by its place, and why each row that could not be read was skipped."""
    reader = _Reader(table, read_header(table, columns, []), columns, [])
    reader.read()
    skipped = re.compile(rf"Skipped {re.escape(table.where)}, row (\d+): (?!it is )(.*)")
    found = filter(None, map(skipped.match, reader.warnings))
    return reader.header, reader.rows, {int(it[1]): f"This row was skipped: {it[2]}" for it in found}


@dataclass
class _Reader:
    table: Table
    header: Header
    columns: Mapping[str, str]
    warnings: list[str]
    cases: list[Case] = field(default_factory=list)
    case: Case | None = None  # the one that the next row may continue
    first: dict[str, str] = field(default_factory=dict)  # the cells of its first row
    skipping: bool = False
    section: str = ""
    latest: dict[int, str] = field(default_factory=dict)  # the last filled cell of each column
    shared: dict[str, str] = field(default_factory=dict)  # Xray's preconditions, by their id
    rows: dict[str, list[Row]] = field(default_factory=dict)  # of each case, by its place
    latest_struck: set[int] = field(default_factory=set)  # the columns whose last filled cell is struck

    def read(self) -> list[Case]:
        given = self._above_header()
        for row in self.table.rows[self.header.at + 1 :]:
            if any(row.cells) and row.cells != self.header.names:
                self._note_struck_dittos(row)
                self._row(row)
                if self.case:
                    self.rows.setdefault(self.case.where, []).append(row)
        for case in self.cases:
            case.preconditions = [*given, *(self.shared.get(text, text) for text in case.preconditions)]
        return self._as_marked([finish(case) for case in self.cases])

    def _note_struck_dittos(self, row: Row) -> None:
        for position, text in enumerate(row.cells):
            if position in self.latest_struck and _AS_ABOVE.match(text):
                row.struck.setdefault(position, False)
            elif text:
                self.latest_struck.discard(position)
        self.latest_struck.update(row.struck)

    def _as_marked(self, cases: list[Case]) -> list[Case]:
        """Struck text and hidden rows are never acted on."""
        roles = self.header.roles
        naming = [roles[role][0] for role in ("id", "title") if role in roles]
        acting = {
            at for role in _OF_A_STEP | {*API_ROLES, "parameters", "actor"} for at in roles.get(role, ())
        }
        found: list[Case] = []
        left_out: dict[str, list[Case]] = {STRUCK: [], HIDDEN: []}
        for case in cases:
            first, *below = self.rows[case.where]
            rows = [
                first,
                *(row for row in below if any(cell and at in acting for at, cell in enumerate(row.cells))),
            ]
            cells = [
                row.struck.get(at)
                for row in rows
                for at in acting
                if at in row.struck or any(row.cells[at : at + 1])
            ]
            if any(first.struck.get(at) for at in naming) or (cells and all(cells)):
                left_out[STRUCK].append(case := withdrawn(case))
            elif all(row.hidden for row in rows):
                left_out[HIDDEN].append(case := withdrawn(case))
            elif any(row.hidden for row in rows):
                case = held_back(case, HIDDEN)
            elif any(
                row.struck.keys() & (acting if {"steps", "url"} & roles.keys() else {*acting, *naming})
                for row in rows
            ):
                case = held_back(case, STRUCK)
            found.append(case)
        self.warnings += [text for how, them in left_out.items() for text in warning(how, them)]
        return found

    def _above_header(self) -> list[str]:
        """The preconditions of all cases. A first line that gives no instruction is the table's title."""
        given: list[str] = []
        rows = [row for row in self.table.rows[: self.header.at] if any(row.cells)]
        for row in rows:
            first, *rest = filter(None, row.cells)
            label = read_label(first, self.columns, heading=True)
            if row.struck or row.hidden:
                how = STRUCK if row.struck else HIDDEN
                self.warnings.append(f"Skipped {self.table.where}, row {row.number}: it is {how}.")
            elif label and label.role == "preconditions" and len(rest) + bool(label.value) == 1:
                given += entries(join(label.value, *rest))
            elif rest or row is not rows[0] or may_instruct(first):
                text = ": ".join([first, *rest])
                left = Leftover(f"{self.table.unit} {row.number}, {excerpt(text)}", text)
                leave([left], None, self.table.where, self.warnings)
        return given

    def _row(self, row: Row) -> None:
        where = f"{self.table.where}, {self.table.unit} {row.number}"
        cells, faults = self._filled(row)
        own = self._take(cells)
        if row.doubt:
            self.warnings.append(f"{where}: {row.doubt}")
        if row.fault:
            self._skip(where, row.fault, own)
            return
        above = self._take(merged := {at: text for at, text in row.merged.items() if text})
        unused = self._use(where, own, above, bool(faults))
        leftovers = [*faults, *self._leftovers(merged | cells, own)]
        for role in ("number", "step_number"):
            if not _NUMBERING.fullmatch(own.get(role, "")):
                unused[role] = own[role]
        for role, text in unused.items():
            position = self.header.roles[role][0]
            if role in ("id", "module", "number", "step_number"):
                leftovers.append(
                    Leftover(f"{self.table.unit} {row.number}, {excerpt(text)}", text, Weight.NOTE)
                )
            else:
                leftovers.append(named_left("column", self.header.names[position], text, None))
        leave(leftovers, self.case, self.table.where, self.warnings)

    def _use(self, where: str, own: dict[str, str], above: dict[str, str], faulty: bool) -> dict[str, str]:
        """Make a case of a row, or add it to the one above. Gives the cells that are of no use to either."""
        case, roles = self.case, self.header.roles
        quoted = "steps_actions" in self.header.names
        if own.get("kind", "").lower() == "precondition":
            self.shared[own.get("id", "")] = own.get("title", "")
            self.case = None
            return {role: text for role, text in own.items() if role in _OF_A_STEP}
        if case and _continues(case, own, above, roles):
            if "expected" in above and "steps" in own and case.steps:
                # One result, merged across the steps, holds after the last of them.
                own["expected"], case.steps[-1].expected = case.steps[-1].expected, ""
            extend(case, own, quoted)
            used = {*_OF_A_STEP, "step_number", "number", "kind"}
            return {
                role: text for role, text in own.items() if role not in used and text != self.first.get(role)
            }
        if self.skipping and not {"title", "id", "url"} & own.keys() and "title" in roles:
            self.warnings.append(f"Skipped {where}: the case that it continues cannot be read.")
            return {}
        alone = own.keys() == {"title"} and not (faulty or above)
        if alone and re.fullmatch(r"\*\*[^*]+\*\*", own["title"]):  # a heading among the rows
            self.section, self.case = own["title"].strip("*"), None
            return {}
        actions = {"steps", "url"} & roles.keys()
        if _TOTAL.fullmatch(own.get("title", "")) and actions and actions.isdisjoint([*own, *above]):
            self.warnings.append(f"Skipped {where}: it is a row of totals.")
            self.case = None
            return {}
        if {"title", "steps", "url"} & own.keys() or ({"steps", "url"} & above.keys() and own):
            self.first, self.skipping = above | own, False
            self.case = make_case(self.first, where, self.warnings, quoted=quoted)
            self.case.module = self.case.module or self.section or self.table.module
            self.cases.append(self.case)
            return {}
        if "id" in own and (faulty or own.keys() & _OF_A_STEP) and not (case and own["id"] == case.id):
            self.warnings.append(f"Skipped {where}: it has neither a title nor steps.")
            self.case = None
        # Templates number their empty rows, and exports give each module a row.
        blank = {
            role
            for role in ("id", "number", "step_number")
            if re.fullmatch(r"[\w-]{0,20}\d\.?", own.get(role, ""))
        }
        return {
            role: text for role, text in own.items() if role not in (*blank, "module", "kind", "run", "skip")
        }

    def _skip(self, where: str, fault: str, own: Mapping[str, str]) -> None:
        self.warnings.append(f"Skipped {where}: {fault}")
        unnamed = not {"title", "id"} & own.keys() and {"title", "id"} & self.header.roles.keys()
        if self.case and (unnamed or own.get("id") == self.case.id):
            self.case.unread.append(f"{where} was not read ({fault.rstrip('.')})")
        self.case, self.skipping = None, True

    def _filled(self, row: Row) -> tuple[dict[int, str], list[Leftover]]:
        """The cells with "same as above" filled in, and those that hold no value."""
        cells, faults = {}, []
        for position, text in enumerate(row.cells):
            if (ditto := _AS_ABOVE.match(text)) and position in self.latest:
                text = join(self.latest[position], text[ditto.end() :].strip())
            if not text:
                continue
            if len(text) <= 10_000:  # a column of "as above, and..." would grow without end
                self.latest[position] = text
            else:
                self.latest.pop(position, None)
            if _ERROR.fullmatch(text) or _AS_ABOVE.match(text):
                weight = self._weight(position)
                weight = weight if weight is Weight.IRRELEVANT else Weight.UNKNOWN
                what = f"{excerpt(text)} in the column {self._name(position)!r}"
                faults.append(Leftover(what, text, weight, "write its value in the cell"))
                if position not in self.header.roles.get("title", []) + self.header.roles.get("id", []):
                    continue
            cells[position] = text
        return cells, faults

    def _take(self, cells: dict[int, str]) -> dict[str, str]:
        """Remove the cells that have a role, and give their texts by role."""
        texts = {}
        for role, positions in self.header.roles.items():
            filled = [position for position in positions if position in cells]
            # Every column of results counts, and every column that the user named.
            if role not in ("expected", "assertion") and not (
                role == "preconditions" and role in self.columns
            ):
                filled = filled[:1]
            if filled:
                texts[role] = [cells.pop(position) for position in filled]
        found = {role: join(*dict.fromkeys(cells)) for role, cells in texts.items()}
        if len(results := list(dict.fromkeys(texts.get("expected", [])))) > 1:
            found["expected"], found["assertion"] = results[0], join(*results[1:], found.get("assertion", ""))
        for role in _NUMERIC & found.keys():
            found[role] = _whole_number(found[role])
        if re.fullmatch(r"[1-5][0-9]{2}", status := _whole_number(found.get("expected", ""))):
            # Elsewhere in this column, 200.00 is a price and 0200 a code.
            is_as_typed = re.fullmatch(r"0.*|.*\.00+", found["expected"])
            found["expected"] = found["expected"] if is_as_typed else status
        if "method" in found:
            found["method"] = unicodedata.normalize("NFKC", found["method"]).rstrip(".。")
        return found

    def _leftovers(self, cells: Mapping[int, str], own: Mapping[str, str]) -> Iterator[Leftover]:
        for position, text in cells.items():
            if position in self.header.roles.get("steps", []) and _only_repeats(text, own):
                continue
            if position < len(self.header.names) and self.header.names[position]:
                yield named_left("column", self._name(position), text, self._weight(position))
            elif not (position == 0 and text.isdigit()):  # the index of a data frame
                what = f"{excerpt(text)} in column {position + 1}"
                yield Leftover(what, text, remedy="give the column a header")

    def _name(self, position: int) -> str:
        return self.header.names[position][:200] if position < len(self.header.names) else ""

    def _weight(self, position: int) -> Weight | None:
        return self.header.weights[position] if position < len(self.header.weights) else None


def _whole_number(text: str) -> str:
    """Spreadsheets export 200 as 200.0 or 2.00E+02, and Chinese keyboards type it in full width."""
    return str(int(float(text))) if _NUMBER.fullmatch(text) and float(text).is_integer() else text


def _only_repeats(text: str, own: Mapping[str, str]) -> bool:
    """TestRail exports the steps twice: in columns of their own, and together with their results."""
    said = join(*own.values(), "Step Description Expected Result")
    words = re.compile(r"[^\W\d]\w*|\d{3,}")
    return set(words.findall(text)) <= set(words.findall(said))


def _continues(
    case: Case, own: Mapping[str, str], above: Mapping[str, str], roles: Mapping[str, object]
) -> bool:
    """Whether a row is one more step of the case above."""
    if own.keys() & {*API_ROLES, "parameters"} or not own.keys() & _OF_A_STEP:
        return False
    if own.get("title", case.title) != case.title:
        return False
    if "id" in own:
        return own["id"] == case.id
    if "step_number" in own:
        # Some exports give a case a row of its own, above its first step.
        return own["step_number"].rstrip(".") != "1" or not (case.steps or case.api or "title" in own)
    return "title" not in own and ("title" in roles or "id" in roles or "steps" not in own)
