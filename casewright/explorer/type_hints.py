"""Type annotations: reading them, and checking a value against one."""

from __future__ import annotations

import ast
import builtins
import collections.abc as abc
import inspect
import typing
from contextlib import suppress
from itertools import islice
from typing import Any

from .subject import Subject

UNKNOWN: Any = object()


class _Lenient(dict):  # type: ignore[type-arg]
    def __missing__(self, name: str) -> Any:
        return getattr(builtins, name, getattr(typing, name, Any))


class Hints:
    def __init__(self, subject: Subject) -> None:
        self._for_checkers = dict(vars(subject.module))
        for node in subject.patcher.tree.body:
            guarded = isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test)
            for statement in node.body if guarded and isinstance(node, ast.If) else ():
                with suppress(Exception):
                    exec(ast.unparse(statement), self._for_checkers)

    def resolve(self, annotation: Any, function: Any) -> Any:
        names = _Lenient({**self._for_checkers, **getattr(function, "__globals__", {})})
        try:
            for _ in range(
                2
            ):  # a quoted annotation is quoted again under `from __future__ import annotations`
                annotation = eval(annotation, {}, names) if isinstance(annotation, str) else annotation
            holder = type("Holder", (), {"__annotations__": {"it": annotation}})
            return typing.get_type_hints(holder, dict(names), {})["it"]
        except Exception:
            return UNKNOWN


def options(hint: Any) -> list[Any]:
    """The alternatives of a union, or the hint alone, with aliases unwrapped."""
    while hasattr(hint, "__supertype__") or type(hint).__name__ == "TypeAliasType":
        hint = getattr(hint, "__supertype__", None) or hint.__value__
    if isinstance(hint, typing.TypeVar):
        return list(hint.__constraints__) or options(hint.__bound__ or Any)
    origin = typing.get_origin(hint)
    if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
        return [option for part in typing.get_args(hint) for option in options(part)]
    return [type(None) if hint is None else hint]


def is_vague(hint: Any) -> bool:
    return hint is UNKNOWN or any(option in (Any, object) for option in options(hint))


def conforms(value: Any, hint: Any) -> bool:
    """False only where the annotation is understood and the value is certainly not of that type."""
    return is_vague(hint) or any(_is(value, option) for option in options(hint))


def _is(value: Any, hint: Any) -> bool:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Literal:
        return value in arguments
    if origin in (float, complex) and isinstance(value, (int, float)):
        return True
    if not isinstance(origin, type) or origin.__module__ == "typing":
        return True
    if getattr(origin, "_is_protocol", False):
        methods = (name for name, it in vars(origin).items() if inspect.isfunction(it) and name != "__init__")
        return all(hasattr(value, name) for name in methods if name == "__call__" or name[0] != "_")
    with suppress(TypeError):  # typed dicts cannot be checked
        if not isinstance(value, origin):
            return False
    if origin is type and arguments and type(arguments[0]) is type and arguments[0] is not Any:
        return issubclass(value, arguments[0])
    if type(value) is dict and len(arguments) == 2:
        return all(
            conforms(k, arguments[0]) and conforms(v, arguments[1]) for k, v in islice(value.items(), 20)
        )
    if type(value) is tuple and origin is tuple and arguments and ... not in arguments and arguments != ((),):
        return len(value) == len(arguments) and all(map(conforms, value, arguments))
    if type(value) in (list, set, frozenset, tuple) and arguments and issubclass(origin, abc.Iterable):
        return all(conforms(item, arguments[0]) for item in islice(value, 20))
    return True
