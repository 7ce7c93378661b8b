"""Other values of the same type as one that worked: everyday ones, and those at an edge."""

from __future__ import annotations

import ast
import datetime as dt
import io
import re
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import Any

from .. import samples

EMPTY, ZERO, NEGATIVE, ONE, ROUNDING, EQUAL_ENDS = (
    "empty",
    "zero",
    "negative",
    "one",
    "rounding",
    "equal ends",
)
_AWKWARD_TEXT = [
    *" \"'\\%&+,;:=/#?.-_0\n\t<>[{",
    "é",
    "ß",
    "中",
    "😀",
    "  ",
    "%20",
    "&amp;",
    "\\n",
    "\r\n",
    "00",
]
TINY_TEXTS = ["", " ", ".", "-", "/", "_", "0", "\n", "é", "²", "a.", "..", "-1", "A"]
_AWKWARD_INTEGERS = [0, 0, 1, -1, 9, 10, 11, 59, 60, 99, 100, 101, 255, 256, 999, 1000, 1023, 1024, 999_999]
_AWKWARD_FLOATS = [0.0, 0.5, -0.5, 0.1, 0.05, 0.999999, 9.9999, 59.9999, 999.999, 1e-5, 1e-7, 1e16, 100.0]
_AWKWARD = {
    dt.timedelta: [
        *(f"dt.timedelta({unit}={n})" for unit in ("microseconds", "seconds", "days") for n in (1, -1, 10)),
        *("dt.timedelta(0)", "dt.timedelta(seconds=59.999999)", "dt.timedelta(days=365)", "dt.timedelta(hours=-1.5)"),
    ],
    dt.datetime: [
        *("dt.datetime(2024, 2, 29)", "dt.datetime(2023, 12, 31, 23, 59, 59, 999999)", "dt.datetime(2021, 1, 1, 12)"),
        *("dt.datetime(2024, 1, 31, 0, 0, 0, 1000)", "dt.datetime(1969, 12, 31, 23, 59, 59)", "dt.datetime(999, 1, 1)"),
        "dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(minutes=-30)))",
        "dt.datetime(2024, 1, 1, tzinfo=dt.timezone(dt.timedelta(hours=-3.5)))",
    ],
    dt.date: [f"dt.date({it})" for it in ("2024, 2, 29", "2023, 12, 31", "2021, 1, 1", "2024, 1, 31", "2024, 12, 30", "999, 1, 1")],
    dt.time: ["dt.time(0, 0)", "dt.time(12, 0)", "dt.time(23, 59, 59, 999999)", "dt.time(0, 0, 0, 1000)"],
    Decimal: [f"Decimal('{it}')" for it in ("0", "-0.5", "0.005", "0.999", "100", "1.10", "1E+3", "1E-7")],
}  # fmt: skip


def edges_of(value: Any) -> Iterator[tuple[str, str]]:
    """The name of each edge, and source for a value there."""
    kind = type(value)
    if kind in (int, float):
        yield from ((name, repr(kind(it))) for name, it in ((ZERO, 0), (NEGATIVE, -1), (ONE, 1)))
        for power in (*range(1, 7), *range(9, 37, 3)):
            yield ROUNDING, repr(10**power - 1 if kind is int else 10**power * (1 - 1e-7))
        yield from ((ROUNDING, repr(it)) for it in (0.9999999, 0.5, 0.001, 1e-7) if kind is float)
    elif kind in (str, bytes, list, tuple):
        yield EMPTY, repr(kind())
        if len(value) > 1 and re.fullmatch(r"[^<>]*", source := repr(value[:1])):
            yield ONE, source
    elif kind in (dict, set):
        yield EMPTY, repr(kind())
    elif kind in (io.StringIO, io.BytesIO):
        yield EMPTY, f"io.{kind.__name__}()"
        yield ONE, f"io.{kind.__name__}({value.getvalue().strip()[-3:]!r})"  # a line with no line break
    elif kind is range:
        yield from ((EMPTY, "range(0)"), (ONE, "range(1)"))
    elif kind in (Decimal, dt.timedelta):
        yield ZERO, "Decimal(0)" if kind is Decimal else "dt.timedelta(0)"


class Values:
    def __init__(self, random: Random, words: list[str]) -> None:
        self.random, self.words = random, words  # the module's own short strings

    def like(self, source: str, value: Any, *, awkward: bool) -> str:
        if awkward and type(value) in _AWKWARD and self.random.random() < 0.7:
            return self.random.choice(_AWKWARD[type(value)])
        return self.changed(source, awkward=awkward)

    def changed(self, source: str, *, awkward: bool) -> str:
        """The source with one of its literals changed."""
        tree = ast.parse(source)
        nodes = [
            node
            for node in ast.walk(tree)
            if (isinstance(node, ast.Constant) and type(node.value) in (int, float, str, bytes))
            or (awkward and isinstance(node, (ast.List, ast.Dict)))
        ]
        if not nodes:
            return source
        node = self.random.choice(nodes)
        if isinstance(node, ast.Constant):
            value = (self._awkward if awkward else self._everyday)(node.value)
            if isinstance(value, (int, float)) and value < 0:  # as source, it has an operator
                vars(node).update(op=ast.USub(), operand=ast.Constant(-value))
                node.__class__ = ast.UnaryOp  # type: ignore[assignment]
            else:
                node.value = value
        else:
            rows: list[list[Any]] = [node.elts] if isinstance(node, ast.List) else [node.keys, node.values]
            way = self.random.randrange(4)
            for row in rows:
                with_repeat = row + row[:1] if isinstance(node, ast.List) else row
                row[:] = (row[::-1], row[:1], [], with_repeat)[way]
        return ast.unparse(tree)

    def _everyday(self, value: Any) -> Any:
        if isinstance(value, bytes):
            return self._everyday(value.decode("latin-1")).encode("latin-1")
        if isinstance(value, int):
            return value + self.random.choice([1, 2, 3, 5, 7])
        if isinstance(value, float):
            return value + self.random.choice([0.25, 0.5, 1.0, 2.0])
        places = [at for at, char in enumerate(value) if char.isascii() and char.isalnum()]
        if not places:
            return value
        at = self.random.choice(places)
        others = "123456789" if value[at].isdigit() else "abcdef" if value[at].islower() else "ABCDEF"
        return value[:at] + self.random.choice(others) + value[at + 1 :]

    def _awkward(self, value: Any) -> Any:
        choice = self.random.choice
        if isinstance(value, bytes):
            return choice([b"", b"\0" + value, value + b"\0", value[:1], value[:-1], value + b"\xff", b"\0"])
        if isinstance(value, int):
            return choice([choice(_AWKWARD_INTEGERS), choice([0, 1, -1, -value, value - 1, value * 10])])
        if isinstance(value, float):
            return choice([*_AWKWARD_FLOATS, -value])
        way, at = self.random.random(), choice([0, len(value), self.random.randint(0, len(value))])
        numbers = list(re.finditer(r"\d+", value))
        if way < 0.25 and numbers:
            found = choice(numbers)
            other = choice(["0", "0" * len(found[0]), f"0{found[0]}", f"{found[0]}0", f"{found[0]}.0", "10"])
            return value[: found.start()] + other + value[found.end() :]
        if way < 0.6:
            return value[:at] + choice(_AWKWARD_TEXT) + value[at:]
        if way < 0.75:
            return choice(["", value[:1], value[:at], value[at:], value.upper(), value.lower(), value * 2])
        return samples.changed_string(value, self.random, lambda: choice(self.words or samples.WORDS))
