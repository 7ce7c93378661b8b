"""Cutting a document into its requirements, so that each gets cases or is named as having none."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from casewright.errors import InputError
from casewright.sources.requirements.document import Document

MAX_REQUIREMENTS = 1_000
_HEADING = re.compile(r"(#{1,6}) +(.*)")
_MARKER = re.compile(r"[-*+•·] +|(\d{1,3}(?:\.\d{1,3})+)\.? ?|\(?(\d{1,3})\\?[.、)](?!\d) ?")
_RULE = re.compile(r"[-=*_|: ]{3,}")
# Such as REQ-7, FR1.2, A-US-03 or 需求4.
_ID = r"((?:[A-Z][A-Za-z]{0,9}(?:[-_][A-Za-z\d]{1,10}){0,3}?|需求|规则|功能)[-_ ]?)(\d{1,5}(?:\.\d{1,3}){0,3})(?![A-Za-z\d])"
_LEADING_ID = re.compile(rf"[\[(【]?{_ID}")
_TRAILING_ID = re.compile(rf"[\[(【]{_ID}[\])】]$")
_NOT_IDS = re.compile(r"(?i)(?:p|v|step|table|figure|fig|page|version|chapter|section|http|utf)[-_ ]?")


@dataclass(frozen=True)
class Requirement:
    id: str
    module: str  # the heading above it
    text: str
    is_labelled: bool  # whether the document gave the id; a passage without one may be mere background


@dataclass
class _Passage:
    """A heading, an item of a list with all below it, a row of a table or a paragraph."""

    lines: list[str]
    level: int = 0  # of a heading
    number: str = ""
    header: str = ""  # of a row's table
    candidates: list[tuple[str, str]] = field(default_factory=list)  # what may be its id: prefix and number

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.header, *self.lines]))


def bare(text: str) -> str:
    """Without the marks of emphasis and the escapes of Markdown, and with full-width letters as plain ones."""
    return re.sub(r"[*`\\]", "", unicodedata.normalize("NFKC", text)).strip()


def requirements_in(document: Document) -> list[Requirement]:
    """Those that the document labels with ids or, where it has no ids, all of its passages."""
    passages = list(_passages(document.text))
    found = _labelled(passages) or _unlabelled(passages)
    if not found:
        raise InputError(f"{document.name} has only headings.", "Write the requirements below them.")
    if len(found) > MAX_REQUIREMENTS:
        raise InputError(
            f"{document.name} is over the limit of {MAX_REQUIREMENTS:,} requirements.", "Split it by chapter."
        )
    return found


def _passages(text: str) -> Iterator[_Passage]:
    passage: _Passage | None = None
    header, is_after_gap, is_fenced, list_indent = "", False, False, 0
    for line in text.split("\n"):
        words = unicodedata.normalize("NFKC", line).strip()
        indent = len(line) - len(line.lstrip())
        is_fence = words.startswith(("```", "~~~"))
        if passage and (is_fenced or is_fence or (words and indent > list_indent + 1 and not passage.level)):
            passage.lines.append(line.rstrip())
            is_fenced ^= is_fence
        elif not words or _RULE.fullmatch(words):
            pass
        elif words.startswith("|") and not header:
            header = line.strip()
        else:
            opened = _opened(line.strip(), words, header)
            is_marked = opened.level or opened.header or opened.candidates or _MARKER.match(words)
            if passage and not (is_marked or is_after_gap or passage.level or passage.header):
                passage.lines.append(line.strip())
            else:
                if passage:
                    yield passage
                passage, list_indent = opened, indent
        is_after_gap = not words
        header = header if words.startswith("|") else ""
    if passage:
        yield passage


def _opened(line: str, words: str, header: str) -> _Passage:
    if words.startswith("|"):
        cells = (re.fullmatch(_ID, bare(cell)) for cell in words.split("|"))
        return _Passage([line], header=header, candidates=_candidates(cells))
    heading = _HEADING.match(words)
    words = heading[2] if heading else words
    marker = _MARKER.match(words)
    words = bare(words[marker.end() :] if marker else words)
    ids = [_LEADING_ID.match(words), _TRAILING_ID.search(words[-60:])]
    number = (marker[1] or marker[2] or "") if marker else ""
    return _Passage([line], len(heading[1]) if heading else 0, number, candidates=_candidates(iter(ids)))


def _candidates(matches: Iterator[re.Match[str] | None]) -> list[tuple[str, str]]:
    return [(it[1], it[2]) for it in matches if it and not _NOT_IDS.fullmatch(it[1])]


def _labelled(passages: list[_Passage]) -> list[Requirement]:
    """What follows an id belongs to it, up to the next id or heading. A heading's id covers its subsections."""
    ids = _ids(passages)
    found: dict[str, Requirement] = {}
    module, current, level = "", "", 0
    for passage in passages:
        label = next((it for it in map("".join, passage.candidates) if it in ids), "")
        if label:
            current, level = label, passage.level
        elif passage.level and not 0 < level < passage.level:
            module, current, level = _title(passage), "", 0
        if current in found:
            found[current] = replace(found[current], text=f"{found[current].text}\n{passage.text}")
        elif current:
            found[current] = Requirement(current, module, passage.text, is_labelled=True)
    return list(found.values())


def _ids(passages: list[_Passage]) -> set[str]:
    """One "OAuth2" at the start of a line is a word. Ids come in a series, in which one word is shared."""
    series = defaultdict(set)
    for prefix, number in (it for passage in passages for it in passage.candidates):
        series[re.split("[-_ ]", prefix)[0]].add(prefix + number)
    return {label for labels in series.values() if len(labels) > 1 for label in labels}


def _unlabelled(passages: list[_Passage]) -> list[Requirement]:
    """Each goes by its own number where no other has that, and else by its place."""
    numbers = [passage.number for passage in passages if passage.number]
    are_distinct = len(set(numbers)) == len(numbers)
    found: list[Requirement] = []
    module = ""
    for passage in passages:
        if passage.level:
            module = _title(passage)
        else:
            label = passage.number if passage.number and are_distinct else f"R{len(found) + 1}"
            found.append(Requirement(label, module, passage.text, is_labelled=False))
    return found


def _title(heading: _Passage) -> str:
    return heading.lines[0].lstrip("# ").strip("* ")
