"""Asking a large model what the unknown columns of a sheet hold, unless its test file remembers that."""

import json
from contextlib import suppress
from pathlib import Path

from casewright import events
from casewright.chains.manual.record import take_record
from casewright.errors import InputError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.naming import identifier
from casewright.prompts import render
from casewright.redaction import Redactor, is_secret_name
from casewright.sources.manual.header_words import ROLES
from casewright.sources.manual.proposed_columns import Column
from casewright.text import clip, read_bytes
from casewright.tools.workspace import MAX_READ_BYTES

_ROLES = [it for it in ROLES if it not in ("extract", "run", "skip")]
_ANSWER = {
    "type": "object",
    "properties": {"number": {"type": "integer"}, "role": {"type": "string", "enum": [*_ROLES, "unknown"]}},
    "required": ["number", "role"],
    "additionalProperties": False,
}
_SCHEMA = {
    "type": "object",
    "properties": {"columns": {"type": "array", "items": _ANSWER, "maxItems": 40}},
    "required": ["columns"],
    "additionalProperties": False,
}
_SHOWN_CELLS = 3


def name_columns(model: Model, tests: Path | None, sheet: Path, columns: list[Column]) -> dict[str, str]:
    """`tests` is the folder of an earlier run's files, whose choices then stand."""
    kept = _remembered(tests / f"{identifier(f'test {sheet.stem}')}.py") if tests else {}
    if all(it.role or it.header in kept for it in columns) or not model.available or model.is_small:
        return kept
    events.emit(events.Step(f"Asking the model what the columns of {sheet.name} hold"))
    lines = [f"{at}. {_shown(it, kept)}" for at, it in enumerate(columns, 1)]
    try:
        answer = ask_json(model, render("case_columns", columns="\n".join(lines)), _SCHEMA)
    except UnusableReply:
        return kept
    roles = {it["number"]: it["role"] for it in answer["columns"] if it["role"] in _ROLES}
    return {it.header: roles[at] for at, it in enumerate(columns, 1) if at in roles} | kept


def _remembered(file: Path) -> dict[str, str]:
    with suppress(InputError, OSError):
        _, record = take_record(read_bytes(file, MAX_READ_BYTES).decode("utf-8-sig", "replace"))
        if record:
            return {header: role for header, role in record.columns.items() if role in _ROLES}
    return {}


def _shown(column: Column, kept: dict[str, str]) -> str:
    """Only the cells of an unknown column are shown, and none that its header calls a secret."""
    name = json.dumps(column.header, ensure_ascii=False)
    if role := column.role or kept.get(column.header):
        return f"{name}: {role}"
    cells = [] if is_secret_name(column.header) else list(dict.fromkeys(column.cells))[:_SHOWN_CELLS]
    secrets = Redactor()
    for cell in cells:
        secrets.add_words(f"Log in\n{cell}")  # "ada / X" holds a password only in a login
    return f"{name}: ? {json.dumps([clip(secrets.hide(it), 200) for it in cells], ensure_ascii=False)}"
