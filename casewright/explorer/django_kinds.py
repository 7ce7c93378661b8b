"""What Django's models and forms take, which their signatures do not show."""

from __future__ import annotations

import datetime
import decimal
from typing import Any

_TYPES = {"Integer": int, "Boolean": bool, "Float": float, "Decimal": decimal.Decimal}
_TYPES.update({"DateTime": datetime.datetime, "Date": datetime.date, "": str})


def _type_of(field_kind: str) -> Any:
    return next(kind for word, kind in _TYPES.items() if word in field_kind)


def model_fields(kind: Any) -> list[tuple[str, Any, bool]]:
    """Each field's name and type, and whether it is required."""
    return [
        (it.name, it.related_model or _type_of(it.get_internal_type()), not (it.has_default() or it.null))
        for it in getattr(getattr(kind, "_meta", None), "concrete_fields", ())
        if not it.auto_created
    ]


def form_fields(kind: Any) -> list[tuple[str, Any, bool]]:
    fields = getattr(kind, "base_fields", {}) if hasattr(kind, "is_valid") else {}
    return [(name, _type_of(type(it).__name__), it.required) for name, it in fields.items()]
