"""Markdown as blocks. The parser finds the structure, and the text is taken from the source, as typed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from casewright.errors import InputError
from casewright.prose import masked
from casewright.sources.manual.header_words import match
from casewright.sources.manual.headers import holds_cases
from casewright.sources.manual.labelled import BODY, NAMING, Block, feed
from casewright.sources.manual.labels import Label, read_label
from casewright.sources.manual.markdown_tables import as_fields, rows_of, with_fitting_rules
from casewright.sources.manual.rows import Row, Table
from casewright.sources.manual.steps import lines, unmarked
from casewright.sources.manual.table import read_tables
from casewright.sources.manual.unused_text import Weight


@dataclass
class Document:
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
            line = _without_comment(line)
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
        if label and label.role == "preconditions" and level <= (block.level or 6):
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


def _without_comment(line: str) -> str:
    """Without a comment at its end. One in quotes, code or JSON is a value."""
    hidden = masked(line).rstrip()
    start = hidden.rfind("<!--")
    ends_line = start >= 0 and hidden.find("-->", start) == len(hidden) - len("-->")
    return line[:start].rstrip() if ends_line else line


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
