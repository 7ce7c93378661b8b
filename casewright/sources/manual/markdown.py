"""Markdown. The parser finds the structure, and the text is taken from the source, as typed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases, Step
from casewright.sources.manual.assembly import finish
from casewright.sources.manual.columns import match
from casewright.sources.manual.files import load_text
from casewright.sources.manual.labelled import BODY, NAMING, Block, Part, feed, read_label
from casewright.sources.manual.markdown_tables import as_labels, rows_of
from casewright.sources.manual.sentences import REQUEST, one_line_case, split
from casewright.sources.manual.steps import entries, items, join, lines, tidy, unmarked
from casewright.sources.manual.table import Row, Table, read_tables

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_TABLE_RULE = re.compile(r"\|(?: *:?-+:? *\|)+")
_ID_AND_TITLE = re.compile(r"([A-Z][A-Za-z_-]*\d[\w-]*)[:：.]?\s+(.+)|([A-Z][A-Za-z_-]*\d[\w-]*)：(.+)", re.A)


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    text = load_text(path).replace("\u200b", "").replace("\xa0", " ")
    document = _Document(path, columns)
    if front := _FRONT_MATTER.match(text):
        document.front_matter(front[1])
        text = "\n" * front[0].count("\n") + text[front.end() :]
    document.body(text)
    return document.cases()


class _Document:
    def __init__(self, path: Path, columns: Mapping[str, str]) -> None:
        self.path, self.columns = path, columns
        self.blocks = [Block(1)]
        self.headings: list[Block] = []  # those above the current line
        self.parents: dict[int, list[Block]] = {}  # by the line of a heading
        self.front: dict[str, str] = {}
        self.tables: list[Table] = []
        self.warnings: list[str] = []

    def front_matter(self, text: str) -> None:
        try:
            fields = yaml.load(text, yaml.BaseLoader)  # which gives only strings, lists and dicts
        except (yaml.YAMLError, RecursionError):
            self.warnings.append(f"Skipped the front matter of {self.path.name}: it is not valid YAML.")
            return
        if not isinstance(fields, dict):
            return
        # An id beside a key is the database's own.
        names = [name for name in fields if name != "id" or "key" not in fields]
        for role, (at, *_) in match(names, self.columns).items():
            value = fields[names[at]]
            if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
                value = join(*(f"{number}. {entry}" for number, entry in enumerate(value, 1)))
            if isinstance(value, str) and role in NAMING:
                self.front[role] = "" if value == "null" else value
            elif role in ("preconditions", "steps", "expected"):
                if isinstance(value, str):
                    self.blocks[0].parts.append(Part(role, [value]))
                else:
                    self.warnings.append(
                        f"Skipped {names[at]} in the front matter: it is not a list of texts."
                    )

    def body(self, text: str) -> None:
        source = text.split("\n")
        tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(text)
        done = 0
        for at, token in enumerate(tokens):
            comment = token.type == "html_block" and token.content.strip().endswith("-->")
            if not token.map or not (comment or token.type in ("heading_open", "table_open", "hr")):
                continue
            start, end = token.map
            # Text with a rule right under it is a heading to the parser, but seldom to its writer.
            if (
                token.type == "heading_open"
                and token.markup == "-"
                and (end - start > 2 or (start and source[start - 1].strip()))
            ):
                start = end - 1
                self._text(source, done, start)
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
            if _TABLE_RULE.fullmatch(line.strip()):
                where = f"{self.path.name}, line {start + number}"
                self.warnings.append(
                    f"{where} is not read as a table: the header has another number of cells."
                )
            if line.strip():
                line = re.sub(r"(?<=[^\s\\])\\$", "", re.sub(r"^(\s*\d+)\\\.", r"\1.", line))
                feed(self.blocks, start + number, line, self.columns, after_gap=gap)
            gap = not line.strip()

    def _heading(self, number: int, level: int, text: str) -> None:
        block = self.blocks[-1]
        label = read_label(text, self.columns, heading=True)
        # "## API" under the document's title groups cases, whereas "### URL" in a case is a part of it.
        grouping = label and label.role not in (*BODY, "preconditions", "aside") and block.level < 2
        if label and label.role not in NAMING and not (grouping and not block.is_case):
            inside = level > block.level
            if label.role in ("steps", "expected") or (inside and (block.level or label.role != "aside")):
                if inside or not label.value or label.number:
                    block.open(label)
                    return
            elif label.role == "preconditions":
                # Beside the cases, it is for all of them, unless the parts of this case are headings too.
                shared = block.is_case or not block.level
                self.headings = [above for above in self.headings if above.level < level or not shared]
                if shared:
                    self.blocks.append(block := Block(number))
                    self.headings.append(block)
                    block.level = level - 1
                block.open(label)
                return
        self.headings = [above for above in self.headings if above.level < level]
        title = label.value if label and label.role in NAMING and label.value else text
        if bold := re.fullmatch(r"\*\*([^*]+)\*\*", title):
            title = bold[1]
        module = next((above.title for above in reversed(self.headings) if above.title), "")
        self.parents[number] = list(self.headings)
        self.blocks.append(block := Block(number, unmarked(title), module, level))
        self.headings.append(block)

    def _table(self, rows: list[Row], source: str) -> None:
        block = self.blocks[-1]
        roles = match(rows[0].cells, self.columns)
        table = Table(self.path.name, rows, block.title, "line")
        numbered = "number" in roles or "step_number" in roles or block.level > 1 or block.parts
        if labels := as_labels(rows, self.columns):
            for number, line in labels:
                feed(self.blocks, number, line, self.columns, after_gap=True)
        elif "steps" in roles and block.title and numbered and not {"title", "id", "url"} & roles.keys():
            self._steps_table(table, block)
        elif block.open_role in ("steps", "data", "expected", "preconditions") and not (
            "steps" in roles and len(roles) > 1
        ):
            block.add(rows[0].number, source)
        else:
            self.tables.append(table)

    def _steps_table(self, table: Table, block: Block) -> None:
        try:
            found = read_tables("", [table], self.columns)
        except InputError:
            self.tables.append(table)  # to be reported with the others
            return
        self.warnings += found.warnings
        for case in found.cases:
            case.steps[-1:] = [replace(step, data=join(step.data, case.data)) for step in case.steps[-1:]]
        for number, step in enumerate((step for case in found.cases for step in case.steps), 1):
            block.parts += [Part("steps", [step.action], number), Part("expected", [step.expected])]
            block.parts.append(Part("data", [step.data]))

    def cases(self) -> Cases:
        found = Cases(self.path.stem, [], self.warnings)
        structured = bool(self.tables) or any(block.is_case for block in self.blocks)
        for block in self.blocks:
            for case in self._cases_of(block, structured):
                above = [*self.parents.get(block.line, []), block]
                shared = join(*(one.value("preconditions") for one in above if not one.is_case))
                case.preconditions[:0] = entries(shared)
                found.cases.append(case)
        if len(found.cases) == 1 and not self.tables:
            case = found.cases[0]
            case.title = self.front.get("title") or case.title
            case.id = self.front.get("id") or case.id
            case.module = self.front.get("module") or case.module
        try:
            tabled = read_tables("", self.tables, self.columns)
        except InputError as error:
            if not found.cases:
                raise
            tabled = Cases("", [], [f"Skipped: {error}"])
        found.cases = sorted(found.cases + tabled.cases, key=lambda case: int(case.where.rpartition(" ")[2]))
        found.warnings += tabled.warnings
        return found

    def _cases_of(self, block: Block, structured: bool) -> Iterator[Case]:
        where = f"{self.path.name}, line {block.line}"
        if block.is_case:
            yield _with_id(block.case(where, self.warnings))
            return
        listed = items(join(*(line for _, line in block.loose)))
        numbered = [item.text for item in listed if item.number is not None]
        results = [split(text) for text in numbered]
        # Under a heading, a numbered list is a sequence of steps and any other list is of cases.
        if block.title and any(results) and (block.level > 1 or not all(results)):
            steps = [step or Step(text) for step, text in zip(results, numbered, strict=True)]
            yield _with_id(finish(Case(block.title, where, steps, module=block.module)))
            return
        cases = []
        for number, line in block.loose:
            bare = unmarked(line := tidy(line))
            request = REQUEST.match(bare)
            # Beside real cases, prose that says "should" is only prose.
            if request or not structured:
                if case := one_line_case(line, f"{self.path.name}, line {number}"):
                    case.module = block.title
                    cases.append(case)
                elif request or bare != line:
                    self.warnings.append(
                        f"Skipped {self.path.name}, line {number}: it states no expected result."
                    )
        if len(cases) == 1 and block.level > 1:
            cases[0].title, cases[0].module = block.title, block.module
        elif not cases and structured and block.level and self._is_beside_cases(block):
            self.warnings.append(f"Skipped {where}: {block.title!r} has no part labelled as its steps.")
        yield from cases

    def _is_beside_cases(self, block: Block) -> bool:
        return bool(block.title and block.loose) and any(
            other.level == block.level and other.is_case for other in self.blocks
        )


def _with_id(case: Case) -> Case:
    if not case.id and (both := _ID_AND_TITLE.fullmatch(case.title)):
        name, title = filter(None, both.groups())
        # "OAuth2 login" and "S3 upload" begin with no id.
        if re.search(r"[-_]|^(?:TC|C|T)\d", name):
            case.id, case.title = name, title
    return case
