"""Numbers and texts, compared as a tester means them."""

import json
import re
from typing import Any


def ungrouped(text: str) -> str:
    """The text with 1,500 written as 1500."""
    grouped = r"(?<!\d)(?<!\d[.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)"
    return re.sub(grouped, lambda found: found[0].replace(",", ""), text)


def as_number(value: Any) -> Any:
    """A number, which may have come as text. Python would take true for 1."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(?:\.\d+)?", ungrouped(value)):
        return float(ungrouped(value)) if "." in value else int(ungrouped(value))
    assert type(value) in (int, float), f"{json.dumps(value, ensure_ascii=False)[:300]} is no number"
    return value


def same_number(value: Any, stated: str, exact_text: bool = False) -> bool:
    """The text "19.90" is 19.9, but "007" is a code and not 7."""
    if isinstance(value, str):
        is_amount = not exact_text and re.fullmatch(r"-?(?:0|[1-9]\d*)(?:\.\d+)?", ungrouped(value))
        return value == stated or bool(is_amount and as_number(value) == as_number(stated))
    return isinstance(value, (int, float)) and bool(as_number(value) == as_number(stated))


def holds(value: Any, wanted: str) -> bool:
    """Text holds a part of itself, but no part of a number; a list or an object only whole keys and values."""
    assert value is not None, f"null can neither hold nor lack {wanted!r}"
    if not isinstance(value, (dict, list)):
        before = r"(?<!\d)(?<!\d\.)(?<!(?<!\w)-)" if wanted[:1].isdigit() else ""
        after = r"(?!\.?\d)" if wanted[-1:].isdigit() else ""
        return bool(re.search(before + re.escape(ungrouped(wanted)) + after, ungrouped(str(value))))
    pending = [value]
    for item in pending:
        if isinstance(item, (dict, list)):
            pending += [*item, *item.values()] if isinstance(item, dict) else item
        elif str(item) == wanted:
            return True
    return False
