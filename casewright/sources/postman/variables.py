"""Postman's {{variables}}."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from casewright.text import MEGABYTE

MAX_ROUNDS = 10  # of variables that name other variables
MAX_GROWTH = MEGABYTE
VARIABLE = re.compile(r"\{\{([^{}]+)\}\}")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def enabled(entries: Any) -> list[dict[str, Any]]:
    listed = entries if isinstance(entries, list) else []
    return [
        e for e in listed if isinstance(e, dict) and not e.get("disabled") and e.get("enabled") is not False
    ]


def values_of(entries: Any) -> dict[str, str]:
    return {
        str(key): as_text(e.get("value")) for e in enabled(entries) if (key := e.get("key") or e.get("id"))
    }


class Variables:
    def __init__(self, values: Mapping[str, str], scripted: Collection[str] = ()) -> None:
        self.values = values
        self.scripted = scripted
        self.undefined: dict[str, None] = {}

    def fill(self, value: Any) -> str:
        text = as_text(value)
        room = MAX_GROWTH

        def replace(match: re.Match[str]) -> str:
            nonlocal room
            name = match[1].strip()
            if name in self.scripted or name.startswith("$"):
                return f"{{{{{name}}}}}"
            if name not in self.values:
                self.undefined[name] = None
                return match[0]
            if (room := room - len(self.values[name])) < 0:
                raise ValueError(f"its variables expand to over {MAX_GROWTH // MEGABYTE} MB")
            return self.values[name]

        for _ in range(MAX_ROUNDS):
            if text == (text := VARIABLE.sub(replace, text)):
                return text
        raise ValueError("its variables refer to one another without end")
