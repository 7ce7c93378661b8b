"""Writing a value as source, if a reader could take it in at a glance."""

from __future__ import annotations

import collections
import datetime as dt
import enum
import inspect
import math
import re
import sys
import tempfile
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any
from uuid import UUID

from .subject import Subject

_LONGEST = 700
_MOST_ITEMS = 40
# Of a larger dict, each entry gets an assertion, so that one unsteady entry does not cost the rest.
_MOST_KEYS = 12
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}|Mock (name|id|spec)=")
_INSTALLATION = (sys.executable, sys.version, *(path for path in sys.path if path.endswith("-packages")))
_DICTS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)


class NotPlain(Exception):
    pass


def is_local(text: str, subject: Subject) -> bool:
    """Whether it holds something true only of this process or machine."""
    places = (tempfile.gettempdir(), str(Path(subject.filename).parent), str(Path.cwd()), *_INSTALLATION)
    return bool(_ADDRESS.search(text)) or any(place in text for place in places if len(place) > 1)


def is_mock(value: Any) -> bool:
    return type(value).__module__ == "unittest.mock"


def is_of(value: Any, library: str) -> bool:
    return any(str(kind.__module__).partition(".")[0] == library for kind in type(value).__mro__)


def literal(value: Any, subject: Subject, approximate: bool = True) -> str | None:
    try:
        source = _write(value, subject, approximate, 0)
    except (NotPlain, ValueError):  # an int can be too long to print
        return None
    return source if len(source) <= _LONGEST else None


def _write(value: Any, subject: Subject, approximate: bool, depth: int) -> str:
    if is_mock(value):  # it claims to be of the class that it resembles
        raise NotPlain
    if type(value).__module__ == "numpy" and type(value).__name__.startswith(
        ("int", "uint", "float", "bool")
    ):
        value = value.item()
    kind = type(value)
    if kind is float:
        source = (
            repr(float(f"{value:.12g}") if approximate else value)
            if math.isfinite(value)
            else f"float('{value}')"
        )
        options = ", nan_ok=True" if math.isnan(value) else ""
        if 0 < abs(value) < 1e-9:  # approx alone takes all numbers below 1e-12 for equal
            options = ", abs=0"
        return f"pytest.approx({source}{options})" if approximate else source
    if value is None or kind in (bool, int, bytes, complex, Decimal, Fraction, UUID, range):
        return repr(value)
    if isinstance(value, enum.Enum) and (owner := subject.name_of(kind)) and str(value.name).isidentifier():
        return f"{owner}.{value.name}"
    if isinstance(value, str):
        return _text(value, subject)
    if kind in (dt.date, dt.timedelta) or (
        kind in (dt.datetime, dt.time) and type(value.tzinfo) in (type(None), dt.timezone)
    ):
        return re.sub(r"\bdatetime\.(?=[a-z])", "dt.", repr(value))
    if isinstance(value, Path):
        return _path(value, subject)
    if inspect.isclass(value) and (name := subject.name_of(value)):
        return name
    return _container(value, subject, approximate, depth + 1)


def _text(text: str, subject: Subject) -> str:
    if not is_local(text, subject):
        return str.__repr__(text)
    pieces = text.split(str(subject.tmp_path)) if subject.tmp_path else [text]
    if any(is_local(piece, subject) for piece in pieces):
        raise NotPlain
    if pieces == ["", ""]:
        return "str(tmp_path)"
    return "f" + repr("{tmp_path}".join(piece.replace("{", "{{").replace("}", "}}") for piece in pieces))


def _path(path: Path, subject: Subject) -> str:
    if not path.is_absolute():
        return f"Path({path.as_posix()!r})"
    if path == subject.tmp_path:
        return "tmp_path"
    if subject.tmp_path not in path.parents:
        raise NotPlain
    return f"tmp_path / {path.relative_to(str(subject.tmp_path)).as_posix()!r}"


def _container(value: Any, subject: Subject, approximate: bool, depth: int) -> str:
    kind: Any = type(value)
    plain_tuple = (
        isinstance(value, tuple) and kind.__eq__ is tuple.__eq__ and (kind is tuple or not _has_methods(kind))
    )
    if not (kind in (list, set, frozenset, *_DICTS) or plain_tuple) or depth > 6 or len(value) > _MOST_ITEMS:
        raise NotPlain
    if kind in _DICTS:
        if approximate and len(value) > _MOST_KEYS:
            raise NotPlain
        pairs = (
            f"{_write(k, subject, False, depth)}: {_write(v, subject, approximate, depth)}"
            for k, v in value.items()
        )
        return "{" + ", ".join(pairs) + "}"
    if kind in (set, frozenset):
        return (
            "{" + ", ".join(sorted(_write(item, subject, False, depth) for item in value)) + "}"
            if value
            else "set()"
        )
    items = ", ".join(_write(item, subject, approximate, depth) for item in value)
    if kind is list:
        return f"[{items}]"
    return f"({items},)" if len(value) == 1 else f"({items})"


def _has_methods(kind: type) -> bool:
    members = vars(kind).items()
    return any(
        isinstance(it, property) or (inspect.isfunction(it) and not name.startswith("_"))
        for name, it in members
    )
