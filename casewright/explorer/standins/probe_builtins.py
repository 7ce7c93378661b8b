"""Stand-ins for the built-in functions by which code asks what a value is. A probe may become that."""

from __future__ import annotations

import collections.abc as abc
import inspect
from typing import Any

from .placeholders import BYTES, OBJECT, TEXT, TUPLE
from .probes import TYPES, Probe, shape_of
from .shapes import Shape

_DEEPEST = 3  # or a function that calls itself for each item would nest them without end


def is_instance(value: Any, kinds: Any) -> bool:
    if type(value) is not Probe:
        return isinstance(value, kinds)
    shape = shape_of(value)
    if shape.source:
        return isinstance(shape.exact, kinds)
    if shape.kind:
        known = shape.spec if inspect.isclass(shape.spec) else TYPES.get(shape.kind, object)
        return issubclass(known, kinds)
    kinds = kinds if isinstance(kinds, tuple) else getattr(kinds, "__args__", (kinds,))
    return any(
        is_instance(value, kind) if isinstance(kind, tuple) else _may_be(shape, kind) for kind in kinds
    )


def _may_be(shape: Shape, kind: Any) -> bool:
    if shape.path.count("[") > _DEEPEST or not shape.whether(
        f"is a {getattr(kind, '__name__', kind)}", False, 0.5
    ):
        return False
    for name, builtin in sorted(TYPES.items(), key=lambda it: it[0] in (TEXT, BYTES)):
        is_fit = kind is builtin or (kind.__module__ == abc.__name__ and issubclass(builtin, kind))
        if is_fit and not (shape.is_data and name in (BYTES, TUPLE)):
            shape.kind = name
            return True
    if kind in (int, float, bool):
        shape.settle(kind(1))
        return True
    if not shape.is_data:
        shape.start_again_as(kind)
    return False


def has_attribute(value: Any, name: str) -> bool:
    if type(value) is Probe and shape_of(value).kind in ("", OBJECT):
        shape = shape_of(value)
        is_known = name in shape.attributes or name in shape.written or shape.source or shape.spec
        if not (is_known or shape.whether(f"has {name}", True, 0.5)):
            return False
    return hasattr(value, name)


def get_attribute(value: Any, name: str, *default: Any) -> Any:
    is_absent = type(value) is Probe and default and not has_attribute(value, name)
    return default[0] if is_absent else getattr(value, name, *default)


BUILTINS = {"isinstance": is_instance, "hasattr": has_attribute, "getattr": get_attribute}
