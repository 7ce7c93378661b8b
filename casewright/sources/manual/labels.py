"""The label that begins a line: "Steps:", "**Expected**", "【前置条件】"."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from casewright.sources.manual.header_words import meaning
from casewright.sources.manual.steps import unmarked
from casewright.sources.manual.unused_text import Weight, weight_of

_LABEL = re.compile(
    r"(?:\*\*|__)(?P<bold>[^*\n]{1,40}?)[:：]?(?:\*\*|__) ?[:：]?|【(?P<bracketed>[^】\n]{1,40})】[:：]?"
    r"|(?P<plain>[^\W\d][\w /#-]{0,40})(?:[:：](?!//)|$)"
)


class Label(NamedTuple):
    role: str  # "aside" for what is no part of the test
    name: str
    value: str
    number: int | None = None  # of "Step 2"
    marked: bool = False  # bold, bracketed or a heading
    weight: Weight | None = None  # of an aside
    lead: str = ""  # the indentation and bullet before it


def read_label(line: str, columns: Mapping[str, str], *, heading: bool = False) -> Label | None:
    text = line.strip()
    if not text[:1].isalpha():  # "Step 2:" is a label here, not a list's mark
        text = unmarked(text)
    if not (found := _LABEL.match(text)):
        return None
    name = (found["bold"] or found["bracketed"] or found["plain"]).strip()
    bare = name.rstrip("0123456789 ")
    number = name[len(bare) :].strip()
    bare = bare.rstrip("# ")
    known = meaning(bare, columns)
    weight = weight_of(bare, columns)
    # In a document, "Result" is what a step gives, while "Description" is no title.
    if known and (known[1] == 0 or not weight or bare.lower() in ("result", "results")):
        role, weight = known[0], None
    elif weight:
        role = "aside"
    else:
        return None
    marked = heading or not found["plain"]
    # "Clean-up:" begins a step, which keeps its place and its result.
    if role in ("number", "step_number", "kind") or (role == "clean-up" and known != (role, 0)):
        return None
    # A word alone on a line is a label only if it could hardly be anything else.
    alone = not marked and found[0] == found["plain"]
    if alone and role not in ("preconditions", "steps", "expected") and not (role == "title" and number):
        return None
    lead = line[: len(line.rstrip()) - len(text)]
    return Label(
        role, bare, text[found.end() :].strip(), int(number) if number else None, marked, weight, lead
    )
