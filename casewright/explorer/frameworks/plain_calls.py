"""The plainest call of a function or method that works on rows. Chance would take too long to find it."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..operations import Parameter
from . import field_values, project

if TYPE_CHECKING:
    from ..execution import Runner

_KINDS = {int: "integer", float: "number", bool: "boolean", str: "string"}


def arguments_for(runner: Runner, function: Any, *, skip: int = 0) -> str:
    hints = {}
    with suppress(Exception):  # a name that only type checkers know
        hints = typing.get_type_hints(function)
    found = []
    for it in list(inspect.signature(function).parameters.values())[skip:]:
        if it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
            source = _value(runner, it.name, hints.get(it.name))
            found.append(f"{it.name}={source}" if it.kind is it.KEYWORD_ONLY else source)
    return ", ".join(found)


def _value(runner: Runner, name: str, hint: Any) -> str:
    if supplied := runner.operations.supplied(Parameter(name, hint) if hint else Parameter(name)):
        return supplied[0]
    if hasattr(hint, "model_json_schema"):
        return instance_of(runner, hint)
    return repr(field_values.plain(name, _KINDS.get(hint, "") if isinstance(hint, type) else "")[0])


def instance_of(runner: Runner, model: Any) -> str:
    """Of a pydantic model."""
    schema = model.model_json_schema()
    given = field_values.of_schema(model.__name__, schema, schema)[0]
    arguments = ", ".join(f"{key}={it!r}" for key, it in given.items())
    return f"{project.name_of(runner.subject, model)}({arguments})"


def of_methods(runner: Runner, owner: str, kind: type) -> Iterator[str]:
    """A step for each public method and property that the class has from the module."""
    home = runner.subject.module.__name__
    members = {
        name: it for base in kind.__mro__[::-1] if base.__module__ == home for name, it in vars(base).items()
    }
    for name, member in members.items():
        function = getattr(member, "__func__", None) or getattr(member, "fget", None) or member
        if not (inspect.isfunction(function) and project.is_own(function)):
            continue
        if name in ("__str__", "__repr__"):
            yield f"{name.strip('_')}({owner})"
        elif hasattr(member, "fget"):
            yield f"{owner}.{name}"
        elif not name.startswith("_"):
            with suppress(Exception):
                skip = 0 if isinstance(member, staticmethod) else 1
                yield f"{owner}.{name}({arguments_for(runner, function, skip=skip)})"
