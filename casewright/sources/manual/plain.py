"""Plain text: labelled blocks, one-line cases, or a table pasted from a spreadsheet."""

from collections.abc import Mapping
from pathlib import Path

from casewright.sources.kinds import Cases
from casewright.sources.manual.columns import match
from casewright.sources.manual.delimited import read_delimited
from casewright.sources.manual.files import load_text
from casewright.sources.manual.labelled import Block, feed, read_label
from casewright.sources.manual.sentences import REQUEST, one_line_case
from casewright.sources.manual.steps import lines, tidy
from casewright.sources.manual.table import HEADER_SEARCH_ROWS


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    text = load_text(path)
    for line in text.split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]:
        if len(roles := match(line.split("\t"), columns)) > 1 and {"steps", "url"} & roles.keys():
            return read_delimited(text, path, columns)
    rows = [(number, line.replace("\u200b", "").replace("\xa0", " ")) for number, line in lines(text)]
    blocks = [Block(1)]
    gap = True
    for at, (number, line) in enumerate(rows):
        if not tidy(line).strip("-=*_"):
            gap = True
            continue
        if line.startswith(("#", "//")):
            continue
        if gap and blocks[-1].open_role in ("expected", "aside") and blocks[-1].parts[-1].text:
            after = read_label(rows[at + 1][1], columns) if at + 1 < len(rows) else None
            if not read_label(line, columns) and (after or one_line_case(line, "")):
                # An unlabelled title, or a case of one line.
                blocks.append(Block(number, module=blocks[-1].value("module") or blocks[-1].module))
        feed(blocks, number, line, columns, after_gap=gap)
        gap = False
    found = Cases(path.stem, [])
    for block in blocks:
        _collect(block, path, found)
    return found


def _collect(block: Block, path: Path, found: Cases) -> None:
    loose = block.loose
    if block.is_case and not block.has("steps", "url"):
        loose = []  # They are its steps.
    elif block.is_case and loose and not block.has("title") and not REQUEST.match(loose[-1][1]):
        *loose, (block.line, block.title) = loose
    for number, line in loose:
        where = f"{path.name}, line {number}"
        if case := one_line_case(line, where):
            case.module = block.value("module") or block.module
            found.cases.append(case)
        else:
            found.warnings.append(f"Skipped {where}: {line.strip()[:60]!r} states no expected result.")
    where = f"{path.name}, line {block.line}"
    if block.is_case:
        found.cases.append(block.case(where, found.warnings))
    elif block.has("title", "id", "preconditions"):
        found.warnings.append(f"Skipped {where}: it has neither steps nor an expected result.")
