"""The YAML at the top of a Markdown file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import yaml

from casewright.sources.manual.header_words import match
from casewright.sources.manual.labelled import BODY, NAMING
from casewright.sources.manual.labels import Label
from casewright.sources.manual.steps import join
from casewright.sources.manual.unused_text import Leftover, Weight, named_left, weight_of

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)


@dataclass
class FrontMatter:
    names: dict[str, str] = field(default_factory=dict)  # the id, title and module
    parts: list[Label] = field(default_factory=list)
    leftovers: list[Leftover] = field(default_factory=list)


def take_front_matter(text: str, columns: Mapping[str, str]) -> tuple[FrontMatter, str]:
    """The front matter, and the text with its lines blank. What is no YAML mapping stays in the text."""
    front = FrontMatter()
    if not (found := _FRONT_MATTER.match(text)):
        return front, text
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)  # which gives only strings, lists and dicts
    except (yaml.YAMLError, RecursionError):
        return front, text
    if not isinstance(fields, dict):
        return front, text
    # An id beside a key is the database's own.
    names = [name for name in fields if name != "id" or "key" not in fields]
    roles = match(names, columns)
    best = {names[at]: role for role, (at, *_) in roles.items()}
    for name in names:
        role, value = best.get(name, ""), fields[name]
        if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
            value = join(*(f"{number}. {entry}" for number, entry in enumerate(value, 1)))
        if value == "null":
            continue
        if isinstance(value, str) and role in NAMING:
            front.names[role] = value
        elif isinstance(value, str) and role in (*BODY, "preconditions"):
            front.parts.append(Label(role, name, value))
        else:
            # Sites and tools keep their own keys here, so an unknown one is only a note.
            is_note = isinstance(value, str) and role in ("", *NAMING)
            weight = weight_of(name, columns) or (Weight.NOTE if is_note else None)
            front.leftovers.append(named_left("key", name, value if isinstance(value, str) else name, weight))
    return front, "\n" * found[0].count("\n") + text[found.end() :]
