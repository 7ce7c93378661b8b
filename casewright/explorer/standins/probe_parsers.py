"""Following a probe through what is written in C or would copy it: parsers, patterns and files."""

from __future__ import annotations

import builtins
import csv
import io
import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import pytest

from ..regex_strings import matching
from . import probes, text_probes
from .placeholders import DICT, LIST, TEXT
from .shape_source import ROWS
from .shapes import Run, Shape


@cache
def _sample(pattern: str) -> str:
    return matching(pattern, Random(0), 0) or ""


def _behind(text: Any, run: Run) -> Shape | None:
    """The shape that a text or an open file stands for."""
    if isinstance(text, text_probes.File):
        return text.content
    if type(text) is probes.Probe:
        return None if probes.shape_of(text).source else probes.shape_of(text)
    return run.marked.get(text) if type(text) is str else None


def see_through_parsers(patch: pytest.MonkeyPatch, run: Run) -> None:
    def parser(real: Callable[..., Any], at: int) -> Callable[..., Any]:
        def parse(*arguments: Any, **keywords: Any) -> Any:
            if shape := _behind(arguments[at], run) if len(arguments) > at else None:
                return text_probes.decoded(shape).value()
            result = real(*arguments, **keywords)
            return shape.value() if (shape := _behind(result, run)) else result

        return parse

    def rows(lines: Any, *arguments: Any, real: Any = csv.DictReader, **keywords: Any) -> Any:
        if arguments or keywords or not isinstance(lines, text_probes.File):
            return real(lines, *arguments, **keywords)
        table = text_probes.decoded(lines.content, LIST)
        table.name = ROWS
        count = table.one_of("length", [2, 1, 0, 3])
        table.items = table.items or [table.part(f"[{at}]", "row", DICT) for at in range(count)]
        for row in table.items:
            row.cell_kind = TEXT
        return iter([row.value() for row in table.items])

    def searcher(real: Callable[..., Any]) -> Callable[..., Any]:
        def search(pattern: Any, string: Any, *arguments: Any, **keywords: Any) -> Any:
            is_watched = type(string) is probes.Probe and type(pattern) is str and probes.is_watching()
            if is_watched and (shape := _behind(string, run)) and shape.kind in ("", TEXT):
                string = text_probes.with_match(shape, _sample(pattern))
            return real(pattern, string, *arguments, **keywords)

        return search

    for name in ("match", "fullmatch", "search", "findall", "finditer"):
        patch.setattr(re, name, searcher(getattr(re, name)))
    patch.setattr(json, "loads", parser(json.loads, 0))
    patch.setattr(json.JSONDecoder, "decode", parser(json.JSONDecoder.decode, 1))
    patch.setattr(csv, "DictReader", rows)
    with suppress(KeyError, AttributeError):  # JSON is YAML too
        patch.setattr(sys.modules["yaml"], "load", parser(sys.modules["yaml"].load, 0))


def see_through_files(patch: pytest.MonkeyPatch, run: Run) -> None:
    def opener(real: Callable[..., Any]) -> Callable[..., Any]:
        def opened(*arguments: Any, **keywords: Any) -> Any:
            file = real(*arguments, **keywords)
            if type(file) is io.TextIOWrapper and file.mode in ("r", "rt") and file.seekable():
                start = file.buffer.peek(20)[:20].decode("ascii", "replace")
                if start in run.marked:
                    file.close()
                    return text_probes.File(run.marked[start])
            return file

        return opened

    patch.setattr(builtins, "open", opener(builtins.open))
    patch.setattr(Path, "open", opener(Path.open))
