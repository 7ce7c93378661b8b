"""The cases in a Markdown file's blocks, and an account of the blocks that hold none."""

from collections.abc import Mapping
from pathlib import Path

from casewright.errors import InputError
from casewright.sources.kinds import Case, Cases
from casewright.sources.manual.files import load_text, unfenced
from casewright.sources.manual.front_matter import FrontMatter, take_front_matter
from casewright.sources.manual.labelled import NAMING, Block, id_and_title
from casewright.sources.manual.markdown_blocks import Document
from casewright.sources.manual.outlines import (
    is_listed,
    is_sequence,
    listed_steps,
    loose_cases,
    outline,
    titled_list,
)
from casewright.sources.manual.steps import entries, join
from casewright.sources.manual.table import read_tables
from casewright.sources.manual.unused_text import Leftover, leave, line_left


def read(path: Path, columns: Mapping[str, str]) -> Cases:
    text = unfenced(load_text(path))
    front, text = take_front_matter(text, columns)
    document = Document(path.name, columns)
    for label in front.parts:
        document.blocks[0].open(label, 1)
    document.read(text)
    return _collect(document, front, path.stem)


def _collect(document: Document, front: FrontMatter, stem: str) -> Cases:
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
    _keep_unread_cases(document, own)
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


def _keep_unread_cases(document: Document, own: Mapping[int, list[Case]]) -> None:
    """A heading that is numbered like the cases beside it is a case, even if none of it can be read."""
    series = {_series(case.id) for cases in own.values() for case in cases} - {""}
    filled = {
        id(parent)
        for block in document.blocks
        if own[id(block)]
        for parent in [block, *document.parents.get(id(block), [])]
    }
    for block in document.blocks:
        both = id_and_title(block.title)
        if both and _series(both[0]) in series and id(block) not in filled:
            case = Case(both[1], f"{document.name}, line {block.line}", [], both[0], block.module)
            leave(block.leftovers("module"), case, document.name, document.warnings)
            block.loose, block.parts = [], []
            own[id(block)].append(case)


def _series(case_id: str) -> str:
    return case_id.rstrip("0123456789")


def _account_for_sections(document: Document, own: Mapping[int, list[Case]]) -> None:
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
