"""What `inspect` read, for people. Users' text goes in as Text, so that it is never read as markup."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from casewright.sources.manual.data import NO_STEP, SEVERAL_ROWS
from casewright.text import plural

LISTED_ITEMS = 200
_KINDS = {
    "python": ("Python", "function"),
    "openapi": ("OpenAPI", "operation"),
    "har": ("HAR", "request"),
    "postman": ("Postman", "request"),
    "curl": ("curl", "request"),
    "cases": ("manual cases", "case"),
}
Item = dict[str, Any]


def render_inspection(description: Mapping[str, Any]) -> RenderableType:
    parts: list[RenderableType] = []
    for (name, kind), items in groupby(description["items"], lambda item: (item["source"], item["kind"])):
        parts += [Text()] if parts else []
        parts += _source(name, kind, list(items))
    parts = parts or [Text("Nothing to test was found.")]
    parts += [Text.assemble(("Warning ", "yellow"), _text(warning)) for warning in description["warnings"]]
    return Group(*parts)


def _text(text: str, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", "", " ".join(text.split())), style)


def _source(name: str, kind: str, items: list[Item]) -> Iterator[RenderableType]:
    title, noun = _KINDS[kind]
    yield Text.assemble(_text(name, "bold"), f"  {title}, {plural(len(items), noun)}")
    listed = [item for item in items if not item.get("noise")]
    table = Table.grid(padding=(0, 2))
    table.add_column(style="cyan", no_wrap=True, max_width=20)
    table.add_column(overflow="fold")
    table.add_column(style="dim", overflow="fold")
    for item in listed[:LISTED_ITEMS]:
        table.add_row(*map(_text, _row(item)))
        if item.get("proposed"):
            for step in item["steps"]:
                table.add_row("", _text(f"- {step['action']}"), _text(step["expected"]))
    if listed:
        yield Padding(table, (0, 0, 0, 2), expand=False)
    if len(listed) > LISTED_ITEMS:
        yield Text(f"  ... and {len(listed) - LISTED_ITEMS:,} more; --json lists them all")
    if reasons := Counter(item["noise"] for item in items if item.get("noise")):
        counted = ", ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common())
        yield Text.assemble("  ", _text(f"Left out as noise: {counted}", "dim"))


def _row(item: Item) -> tuple[str, str, str]:
    if item["kind"] == "python":
        return f"line {item['line']}", item["signature"], item["summary"]
    if item["kind"] == "openapi":
        return item["method"], item["path"], item["summary"][:80] or item["operation_id"]
    if item["kind"] == "cases":
        notes = [plural(len(item["steps"]), "step")]
        if item["disabled"]:
            notes.append("disabled")
        if not (item["api"].get("status") or any(step["expected"] for step in item["steps"])):
            notes.append("expects nothing")
        if item["unread"] in ([SEVERAL_ROWS], [NO_STEP]):
            notes.append("with test data")
        elif item["unread"]:
            notes.append("not all read")
        return item["id"], item["title"], ", ".join(filter(None, notes))
    notes = [item["name"] if item["kind"] == "postman" else "", str(item["status"] or "")]
    if item["expected_statuses"]:
        notes.append(f"expects {' or '.join(map(str, item['expected_statuses']))}")
    notes += [f"saves {name}" for name in item["saves"]]
    return item["method"], item["url"][:200], ", ".join(filter(None, notes))
