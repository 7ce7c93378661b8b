"""Markdown. The parser finds the structure, and the text is taken from the source, as typed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases
from casewright.sources.manual.accounting import Leftover, Weight, leave, line_left
from casewright.sources.manual.columns import match
from casewright.sources.manual.files import load_text
from casewright.sources.manual.front_matter import FrontMatter, take_front_matter
from casewright.sources.manual.headers import holds_cases
from casewright.sources.manual.labelled import BODY, NAMING, Block, feed, id_and_title
from casewright.sources.manual.labels import Label, read_label
from casewright.sources.manual.markdown_tables import as_fields, rows_of, with_fitting_rules
from casewright.sources.manual.outlines import (
    is_listed,
    is_sequence,
    listed_steps,
    loose_cases,
    outline,
    titled_list,
)
from casewright.sources.manual.rows import Row, Table
from casewright.sources.manual.steps import entries, join, lines, unmarked
from casewright.sources.manual.table import read_tables

_FENCE = re.compile(r"(?i)(`{3,}|~{3,}) ?(?:markdown|md|text|txt)?")


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    text = _unwrapped(load_text(path).replace("\u200b", "").replace("\xa0", " "))
    front, text = take_front_matter(text, columns)
    document = _Document(path.name, columns)
    for label in front.parts:
        document.blocks[0].open(label, 1)
    document.read(text)
    return _collect(document, front, path.stem)


def _unwrapped(text: str) -> str:
    """Without a fence round the whole file, as a chat gives it. Lines keep their numbers."""
    source = text.split("\n")
    filled = [at for at, line in enumerate(source) if line.strip()]
    fence = _FENCE.fullmatch(source[filled[0]].strip()) if len(filled) > 2 else None
    if not fence or source[filled[-1]].strip() != fence[1]:
        return text
    inner = [source[at] for at in filled[1:-1]]
    if inner[0].startswith(("#", "|", "---")) or not any(line.startswith(fence[1]) for line in inner):
        source[filled[0]] = source[filled[-1]] = ""
    return "\n".join(source)


@dataclass
class _Document:
    """Every line goes to a block or to a table, unless it is a rule or a comment."""

    name: str
    columns: Mapping[str, str]
    blocks: list[Block] = field(default_factory=lambda: [Block(1)])
    headings: list[Block] = field(default_factory=list)  # those above the current line
    parents: dict[int, list[Block]] = field(default_factory=dict)  # by the id of a block
    tables: list[tuple[Table, Block]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def read(self, text: str) -> None:
        source = text.split("\n")
        tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(with_fitting_rules(source))
        done = 0
        for at, token in enumerate(tokens):
            content = token.content.strip()
            comment = content.startswith("<!--") and content.find("-->") == len(content) - 3
            comment = comment and token.type == "html_block"
            if not token.map or not (comment or token.type in ("heading_open", "table_open", "hr")):
                continue
            start, end = token.map
            # Text with a rule right under it is a heading to the parser, but seldom to its writer.
            if (
                token.type == "heading_open"
                and token.markup == "-"
                and (end - start > 2 or (start and source[start - 1].strip()))
            ):
                self._text(source, done, end - 1)
            else:
                self._text(source, done, start)
                if token.type == "heading_open":
                    self._heading(start + 1, int(token.tag[1]), tokens[at + 1].content)
                elif token.type == "table_open":
                    self._table(rows_of(source, start, end), "\n".join(source[start:end]))
            done = end
        self._text(source, done, len(source))

    def _text(self, source: list[str], start: int, end: int) -> None:
        gap = True
        for number, line in lines("\n".join(source[start:end])):
            if line.strip():
                line = re.sub(r"(?<=[^\s\\])\\$", "", re.sub(r"^(\s*\d+)\\\.", r"\1.", line))
                self._feed(start + number, line, gap)
            gap = not line.strip()

    def _feed(self, number: int, line: str, gap: bool) -> None:
        before = self.blocks[-1]
        feed(self.blocks, number, line, self.columns, after_gap=gap)
        if self.blocks[-1] is not before:
            self.parents[id(self.blocks[-1])] = list(self.headings)

    def _heading(self, number: int, level: int, text: str) -> None:
        block = self.blocks[-1]
        label = read_label(text, self.columns, heading=True)
        if label and label.role == "preconditions" and level <= block.level + (not block.level) * 6:
            # Beside the cases, it is for all of them, unless the parts of this case are headings too.
            if block.level and not block.is_case:
                block.part_level = level
            elif block.level or block.is_case:
                self.headings = [above for above in self.headings if above.level < level]
                self._begin(block := Block(number, level=level - 1))
            block.open(label, number)
            return
        if label and _is_part(label, text, level, block):
            block.open(label, number)
            block.part_level = level
            return
        self.headings = [above for above in self.headings if above.level < level]
        title = label.value if label and label.role in NAMING and label.value else text
        if bold := re.fullmatch(r"\*\*([^*]+)\*\*", title):
            title = bold[1]
        module = next((above.title for above in reversed(self.headings) if above.title), "")
        self._begin(Block(number, unmarked(title), module, level))

    def _begin(self, block: Block) -> None:
        self.parents[id(block)] = list(self.headings)
        self.blocks.append(block)
        self.headings.append(block)

    def _table(self, rows: list[Row], source: str) -> None:
        block = self.blocks[-1]
        roles = match(rows[0].cells, self.columns)
        table = Table(self.name, rows, block.title, "line")
        numbered = "number" in roles or "step_number" in roles or block.level > 1 or block.parts
        in_part = block.open_role in (*BODY, "preconditions")
        if fields := as_fields(rows, self.columns, whole_case=in_part):
            for number, line, is_labelled in fields:
                if is_labelled:
                    self._feed(number, line, True)
                else:
                    self.blocks[-1].loose.append((number, line))
        elif "steps" in roles and block.title and numbered and not {"title", "id", "url"} & roles.keys():
            self._steps_table(table, block)
        elif (
            in_part
            and not ("steps" in roles and len(roles) > 1)
            and not ("id" in roles and holds_cases(roles))
        ):
            block.add(rows[0].number, source)
        else:
            self.tables.append((table, block))

    def _steps_table(self, table: Table, block: Block) -> None:
        try:
            found = read_tables("", [table], self.columns)
        except InputError:
            self.tables.append((table, block))  # to be reported with the others
            return
        self.warnings += found.warnings
        line, number = table.rows[0].number, 0
        for case in found.cases:
            block.unread += case.unread
            labels = [Label("preconditions", "", text) for text in case.preconditions]
            labels += [Label(role, "", text) for role, text in case.api.items()]
            for step in case.steps:
                number += 1
                labels += [Label("steps", "", step.action, number), Label("expected", "", step.expected)]
                labels.append(Label("data", "", step.data))
            for label in (*labels, Label("data", "", case.data)):
                block.open(label, line)
        # What follows the table is no part of its last step.
        block.open(Label("aside", "", "table", weight=Weight.IRRELEVANT), line)


def _is_part(label: Label, text: str, level: int, block: Block) -> bool:
    """Whether a heading begins a part of the block above, rather than a block of its own."""
    inside = level > block.level
    if label.role in NAMING:
        return False
    if label.role in ("steps", "expected"):
        return inside or not label.value or label.number is not None
    if label.role in ("data", "aside") and not inside:
        return not label.value and (
            level == block.part_level or (text.endswith((":", "：")) and not block.is_case)
        )
    if label.role == "aside":
        return bool(block.level)
    # "## API" under the document's title groups cases, whereas "### URL" in a case is a part of it.
    return inside and (label.role in ("data", "preconditions") or block.level > 1 or block.is_case)


def _collect(document: _Document, front: FrontMatter, stem: str) -> Cases:
    found = Cases(stem, [], document.warnings)
    name, warnings = document.name, document.warnings
    structured = bool(document.tables) or any(block.is_case for block in document.blocks)
    own = {id(block): _cases_of(block, structured, name, warnings) for block in document.blocks}
    errors = []
    for table, block in document.tables:
        try:
            tabled = read_tables("", [table], document.columns)
        except InputError as error:
            errors.append(str(error))
            if block.is_case:
                lost = Leftover(f"the table at line {table.rows[0].number}", "table")
                leave([lost], own[id(block)][0], name, warnings)
        else:
            own[id(block)] += tabled.cases
            warnings += tabled.warnings
    _account_for_sections(document, own)
    found.cases = [case for block in document.blocks for case in own[id(block)]]
    found.cases.sort(key=lambda case: int(case.where.rpartition(" ")[2]))
    if errors and not found.cases:
        raise InputError(" ".join(errors[:3]))
    warnings += [f"Skipped: {error}" for error in errors]
    if len(found.cases) == 1 and not document.tables:
        case = found.cases[0]
        case.title = front.names.get("title") or case.title
        case.id = front.names.get("id") or case.id
        case.module = front.names.get("module") or case.module
    for owner in found.cases:
        leave(front.leftovers, owner, name, warnings)
    return found


def _cases_of(block: Block, structured: bool, name: str, warnings: list[str]) -> list[Case]:
    """What the cases do not use stays loose in the block."""
    if not block.is_case and (block.has("title", "id") or (block.title and _holds_steps(block))):
        block.read_list()
    if block.is_case:
        return [block.case(name, warnings)]
    cases = []
    # Beside real cases, prose that says "should" is only prose.
    found, block.loose = list(loose_cases(block.loose, name, only_requests=structured)), []
    for case, rest in found:
        if case:
            case.module = block.title
            cases.append(case)
            leave((line_left(*line) for line in rest), case, name, warnings)
        else:
            block.loose += rest
    if len(cases) == 1 and block.level > 1:
        cases[0].id, cases[0].title = id_and_title(block.title) or ("", block.title)
        cases[0].module = block.module
        leave((line_left(*line) for line in block.loose), cases[0], name, warnings)
        block.loose = []
    return cases


def _holds_steps(block: Block) -> bool:
    """Under a heading, a list is a sequence of steps unless each entry is a case."""
    listed = [at for at, (_, line) in enumerate(block.loose) if is_listed(line)]
    if not listed:
        return False
    rows = block.loose[listed[0] :]
    if all(titled_list(entry, "") for entry in outline(rows) if is_listed(entry.head[1])):
        return False
    if sum(bool(titled_list(entry, "")) for entry in outline(block.loose)) > 1:
        return False
    steps = listed_steps(rows)
    if is_sequence(rows):
        return block.level > 1 or not all(step.action and step.expected for step in steps)
    return bool(steps and steps[0].action and not steps[0].expected and not steps[-1].action)


def _account_for_sections(document: _Document, own: Mapping[int, list[Case]]) -> None:
    """Share out, or name, what stands in the blocks that are no case."""
    below: dict[int, list[Case]] = {id(block): [] for block in document.blocks}
    for block in document.blocks:
        above = [document.blocks[0], *document.parents.get(id(block), []), block]
        for key in dict.fromkeys(map(id, above)):
            below[key] += own[id(block)]
    last: Block | None = None  # the latest case, as long as what follows may belong to it
    for block in reversed(document.blocks):
        if not block.is_case:
            shared = entries(block.value("preconditions"))
            for case in below[id(block)]:
                case.preconditions[:0] = shared
    for block in document.blocks:
        if block.is_case:
            last = block
            continue
        cases = below[id(block)]
        if cases:
            last = None
            given = Block(
                block.line, parts=[part for part in block.parts if part.role not in (*NAMING, "aside")]
            )
            for case in cases:
                leave(given.leftovers("preconditions"), case, document.name, document.warnings)
            block.parts = [part for part in block.parts if part.role in (*NAMING, "aside")]
            leave(block.leftovers("module"), None, document.name, document.warnings)
            continue
        parents = document.parents.get(id(block), [])
        within = last and (
            (block.level and any(parent is last for parent in parents))
            or (block.level and block.level == last.part_level)
            or (not block.level and block.adjoins)
        )
        last = last if within else None
        leftovers = [left for left in block.leftovers("module") if not left.is_harmless]
        # A heading with only "None" under it says nothing.
        if leftovers or not (block.loose or block.parts):
            leftovers.insert(0, line_left(block.line, join(block.title)))
        leave(leftovers, own[id(last)][0] if last else None, document.name, document.warnings)
