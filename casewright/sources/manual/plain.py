"""Plain text: labelled blocks, titled lists, one-line cases, or a table pasted from a spreadsheet."""

from collections.abc import Mapping
from pathlib import Path

from casewright.sources.kinds import Case, Cases
from casewright.sources.manual.delimited import read_delimited
from casewright.sources.manual.files import load_text, unfenced
from casewright.sources.manual.header_words import match
from casewright.sources.manual.headers import HEADER_SEARCH_ROWS
from casewright.sources.manual.labelled import Block, feed
from casewright.sources.manual.labels import read_label
from casewright.sources.manual.outlines import is_listed, loose_cases
from casewright.sources.manual.sentences import REQUEST, one_line_case
from casewright.sources.manual.steps import lines, tidy
from casewright.sources.manual.unused_text import leave, line_left


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    text = unfenced(load_text(path))
    for line in text.split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]:
        if len(roles := match(line.split("\t"), columns)) > 1 and {"steps", "url"} & roles.keys():
            return read_delimited(text, path, columns)
    found = Cases(path.stem, [])
    before = None
    for block in _blocks(text, columns):
        before = _collect(block, before, path.name, found)
    return found


def _blocks(text: str, columns: Mapping[str, str]) -> list[Block]:
    rows = list(lines(text))
    blocks = [Block(1)]
    gap = True
    for at, (number, line) in enumerate(rows):
        if not tidy(line).strip("-=*_"):
            gap = True
            continue
        if line.startswith(("#", "//")):
            continue
        block = blocks[-1]
        if gap and block.is_case and block.open_role in ("expected", "aside") and block.parts[-1].is_filled:
            after = read_label(rows[at + 1][1], columns) if at + 1 < len(rows) else None
            stands_alone = not is_listed(line) and not line[0].isspace() and REQUEST.search(line)
            if not read_label(line, columns) and (after or (stands_alone and one_line_case(line, ""))):
                # An unlabelled title, or a case of one line.
                blocks.append(Block(number, module=block.value("module") or block.module))
        feed(blocks, number, line, columns, after_gap=gap)
        gap = False
    return blocks


def _collect(block: Block, before: Case | None, name: str, found: Cases) -> Case | None:
    """Add the block's cases, and give the one that it is, if it is one."""
    if block.has("title", "id"):
        block.read_list()
    first = block.parts[0].line if block.parts else 0
    above = [line for line in block.loose if line[0] < first or not block.parts]
    if block.is_case and not block.has("steps", "url"):
        above = []  # They are its steps.
    elif not block.is_case and not block.adjoins:
        above = block.loose
    block.loose = block.loose[len(above) :]
    if block.is_case and above and not block.has("title") and not REQUEST.match(above[-1][1]):
        *above, (block.line, block.title) = above
    outside = []
    for case, rest in loose_cases(above, name):
        if case:
            case.module = block.value("module") or block.module
            found.cases.append(case)
            leave((line_left(*line) for line in rest), case, name, found.warnings)
        else:
            outside += rest
    for number, line in outside:
        leave([line_left(number, line)], None, name, found.warnings)
    if block.is_case:
        found.cases.append(case := block.case(name, found.warnings))
        return case
    leave(block.leftovers("module"), before if block.adjoins and block.loose else None, name, found.warnings)
    return None
