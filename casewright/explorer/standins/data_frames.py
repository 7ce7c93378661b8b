"""Arrays and data frames as arguments, with the columns that the code reads."""

from __future__ import annotations

import ast
import re
import sys
import traceback
from random import Random
from typing import Any

from ..subject import Subject
from .shapes import plain_text

_OF_FRAMES = {"columns", "iterrows", "itertuples", "dtypes", "assign", "pivot_table", "sort_values", "dropna"}
_OF_FRAMES |= {"loc", "iloc", "groupby", "fillna", "set_index", "reset_index", "drop_duplicates", "isna"}
_OF_ARRAYS = {"shape", "ndim", "reshape", "dtype", "astype", "T", "ravel", "flatten", "mean", "std"}
_TAKE_COLUMNS = {"groupby", "sort_values", "set_index", "merge", "dropna", "drop", "drop_duplicates", "agg"}
_TAKE_COLUMNS |= {"pivot", "pivot_table", "melt", "nlargest", "nsmallest"}
_NAMED_LIKE_A_FRAME = re.compile(r"(^|_)(df\d?|frame|dataframe)(_|$)")
_TEXTUAL = re.compile(
    r"name|type|kind|categ|label|status|group|region|city|country|key|text|title|customer|product"
)
_DATED = re.compile(r"date|time|_at$|day$")
_ARRAYS = [
    "[1, 2, 3]",
    "[1.0, 2.5, 4.0]",
    "[3, 1, 2, 2]",
    "[0.0, -1.5, 2.0]",
    "[[1.0, 2.0], [3.0, 4.0]]",
    "[]",
]
_ARRAYS += ["[[1, 2, 3], [4, 5, 6]]", "[1.0, float('nan'), 3.0]"]
_MOST_COLUMNS = 8


class Frames:
    def __init__(self, subject: Subject, random: Random) -> None:
        self._subject, self._random = subject, random
        self._pd, self._np = (subject.name_of(sys.modules.get(it, ...)) for it in ("pandas", "numpy"))
        self._wanted: dict[str, None] = {}  # columns whose lack has caused an error
        self._read = _columns_in(subject.patcher.tree) if self._pd else []

    @property
    def kinds(self) -> list[type]:
        pandas = [sys.modules["pandas"].DataFrame, sys.modules["pandas"].Series] if self._pd else []
        return [*pandas, *([sys.modules["numpy"].ndarray] if self._np else [])]

    def kind_with(self, attribute: str) -> type | None:
        if self._pd and attribute in _OF_FRAMES | _OF_ARRAYS:
            fitting = [kind for kind in self.kinds if hasattr(kind, attribute)]
            return self._random.choice([fitting[0], *fitting]) if fitting else None
        return self.kinds[-1] if self._np and attribute in _OF_ARRAYS else None

    def kind_named(self, name: str) -> type | None:
        return self.kinds[0] if self._pd and _NAMED_LIKE_A_FRAME.search(name) else None

    def source(self, kind: type, mentioned: list[str]) -> str:
        """`mentioned` are the strings of the function that is to get it."""
        choice = self._random.choice
        if kind.__name__ == "ndarray":
            return f"{self._np}.array({choice(_ARRAYS)})"
        rows = choice([1, 2, 2, 3, 3, 4])
        if kind.__name__ == "Series":
            index = f", index={list('abcd'[:rows])}" if self._random.random() < 0.4 else ""
            return f"{self._pd}.Series({self._column('', rows)}{index})"
        names = [name for name in self._read if name in mentioned and self._random.random() < 0.7]
        names = [*dict.fromkeys([*self._wanted, *names])][:_MOST_COLUMNS] or ["a", "b"]
        return f"{self._pd}.DataFrame({{{', '.join(f'{it!r}: {self._column(it, rows)}' for it in names)}}})"

    def _column(self, name: str, rows: int) -> str:
        choice, name = self._random.choice, name.lower()
        usual = "date" if _DATED.search(name) else "text" if _TEXTUAL.search(name) else "int"
        kind = usual if self._random.random() < 0.65 else choice(["text", "text", "int", "float"])
        if kind == "date":
            dates = [f"2024-0{1 + row}-15" for row in range(rows)]
            return choice([f"{self._pd}.to_datetime({dates})", repr(dates)])
        if kind == "text":
            cells: list[Any] = list(choice(["abcd", "abab", "aabb"])[:rows])
            cells = [plain_text(name)] * rows if re.search("mail|url", name) else cells
        else:
            first, step = choice([0, 1, 1, 10, 100]), choice([1, 2, 10, -1])
            cells = [first + step * row + (0.5 if kind == "float" else 0) for row in range(rows)]
        if self._random.random() < 0.08:
            cells[-1] = None
        return repr(cells)

    def with_missing_columns(self, steps: list[str], error: BaseException) -> list[str] | None:
        """The steps with the columns that the error names, if the code that raised it was holding those names."""
        if not any(f"{self._pd}.DataFrame(" in step for step in steps):
            return None
        held = set(self._read)
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if str(frame.f_globals.get("__name__")).partition(".")[0] == self._subject.package:
                for value in frame.f_locals.values():
                    items = value if type(value) in (list, tuple, set) else [value]
                    held.update(item for item in items if type(item) is str)
        words = re.findall(r"\w+", str(error)[:500]) + re.findall(r"'([^']+)'", str(error)[:500])
        if isinstance(error, AttributeError) and "DataFrame" in words:
            held.add(words[-1])
        missing = [
            it for it in sorted(held.intersection(words)) if not any(repr(it) in step for step in steps)
        ]
        if not missing:
            return None
        self._wanted.update(dict.fromkeys(missing))
        return [self._extended(step, missing) for step in steps]

    def _extended(self, step: str, names: list[str]) -> str:
        tree = ast.parse(step)
        for node in ast.walk(tree):
            is_frame = isinstance(node, ast.Call) and ast.unparse(node.func) == f"{self._pd}.DataFrame"
            if is_frame and isinstance(table := next(iter(node.args), None), ast.Dict):  # type: ignore[attr-defined]
                lists = (it for it in ast.walk(table) if isinstance(it, ast.List))
                rows = min(next((len(it.elts) for it in lists), 2), 4)
                table.keys += map(ast.Constant, names)
                table.values += [ast.parse(self._column(name, rows), mode="eval").body for name in names]
        return ast.unparse(tree)


def _columns_in(tree: ast.Module) -> list[str]:
    places: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            places.append(node.slice)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _TAKE_COLUMNS:
            places += [*node.args, *(it.value for it in node.keywords if it.arg in ("by", "on", "subset"))]
    constants = (part for place in places for part in ast.walk(place) if isinstance(part, ast.Constant))
    return list(dict.fromkeys(it.value for it in constants if isinstance(it.value, str)))
