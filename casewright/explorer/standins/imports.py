"""Names that cases need beyond the module's own. They are the same in every job."""

from __future__ import annotations

import builtins
import inspect
import sys
import typing
from collections.abc import Iterator
from typing import Any

from ..operations import Operations
from ..subject import Subject
from ..type_hints import options


def imported(subject: Subject, statement: str) -> str:
    """The name under which cases have what the statement imports. The module may use the usual one otherwise."""
    name, made = statement.split()[-1], dict[str, Any]()
    exec(statement, made)
    if subject.values.get(name, made[name]) is not made[name]:
        home = statement.split()[1].partition(".")[0]
        name = f"{home.title()}{name}" if name[0].isupper() else f"{home}_{name}"
        statement += f" as {name}"
    elif name in vars(builtins):
        name = f"{statement.split()[1].title()}{name}"
        statement += f" as {name}"
    subject.add_import(statement)
    return name


def name_annotated_classes(subject: Subject, operations: Operations) -> None:
    """Import the classes of other packages that parameters ask for, so that they can be built or mocked."""
    known = [operation for named in operations.by_name.values() for operation in named]
    for kind in [kind for it in known for parameter in it.parameters for kind in classes_in(parameter.hint)]:
        if not subject.name_of(kind) and (home := _public_home(kind)):
            imported(subject, f"from {home} import {kind.__name__}")


def classes_in(hint: Any) -> Iterator[type]:
    for option in options(hint):
        origin = typing.get_origin(option) or option
        if inspect.isclass(origin) and origin.__module__ not in ("builtins", "typing", "collections.abc"):
            yield origin
        for inner in typing.get_args(option):
            yield from classes_in(inner)


def _public_home(kind: type) -> str | None:
    parts = kind.__module__.lstrip("_").split(".")
    homes = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    public = (home for home in homes if "._" not in home and not kind.__name__.startswith("_"))
    return next(
        (home for home in public if getattr(sys.modules.get(home), kind.__name__, None) is kind), None
    )
