"""Adding settings to `[tool.casewright]`, with every other byte of the file left as it is."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress

from casewright.errors import InputError

_HEADER = re.compile(r"(?m)^[\ufeff \t]*\[[ \t]*tool\.casewright[ \t]*\][^\n]*\n")


def lines_of(settings: Mapping[str, str]) -> list[str]:
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]


def with_settings(text: str, settings: Mapping[str, str]) -> str:
    """The text with these settings, none of which it has yet."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    lines = "".join(line + newline for line in lines_of(settings))
    attempts = [text[: header.end()] + lines + text[header.end() :] for header in _HEADER.finditer(text)]
    attempts.append(f"{text}{newline if text else ''}[tool.casewright]{newline}{lines}")
    # A header may lie inside a string, and a table may be written inline, so the parser has the last word.
    for attempt in attempts:
        with suppress(tomllib.TOMLDecodeError):
            if _adds_only(settings, text, attempt):
                return attempt
    raise InputError(
        "pyproject.toml is written in a way that [tool.casewright] cannot be added to.",
        f"Add these settings yourself: {'; '.join(lines_of(settings))}",
    )


def _adds_only(settings: Mapping[str, str], before: str, after: str) -> bool:
    # Floats stay text, since nan equals nothing.
    old, new = (tomllib.loads(text.removeprefix("\ufeff"), parse_float=str) for text in (before, after))
    old.setdefault("tool", {}).setdefault("casewright", {}).update(settings)
    return old == new
