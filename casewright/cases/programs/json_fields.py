"""Finding a field in the JSON that a program printed or wrote."""

import json
import re
from contextlib import suppress
from typing import Any

from casewright.cases.programs.predicates import Contradicted, Undecided, lines


def documents_in(text: str, *, whole: bool) -> list[Any]:
    """The text as one JSON value or, unless it must be `whole`, each line that is an object or a list."""
    with suppress(ValueError, RecursionError):
        return [json.loads(text)]
    documents = []
    for line in [] if whole else lines(text):
        if line.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                documents.append(json.loads(line))
    return documents


def field_in(documents: list[Any], name: str) -> Any:
    """The least deeply nested value whose dotted path ends in `name`."""
    ending = "." + ".".join(re.findall(r"[^.\[\]$]+", name))
    level = [("", document) for document in documents]
    while level:
        if found := [value for path, value in level if path.endswith(ending)]:
            if len({json.dumps(value, sort_keys=True) for value in found}) > 1:
                raise Undecided(f"{name} has several values; give its whole path")
            return found[0]
        level = [(f"{path}.{key}", child) for path, value in level for key, child in _children(value)]
    raise Contradicted(f"the JSON has no {name}")


def _children(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []
