"""Probes that the code takes for text: how it splits them, and what it looks for in them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from . import use_sites
from .placeholders import BYTES, TEXT
from .shapes import Shape

_KEEP = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "decode", "removeprefix", "removesuffix"}
_SPLIT = {"split", "rsplit", "splitlines", "partition", "rpartition"}
# Other objects have a `title`, a `count` or a `format` too.
UNMISTAKABLE = {*_KEEP, *_SPLIT, "startswith", "endswith", "encode", "isdigit", "rfind", "zfill"}
UNMISTAKABLE |= {"isalpha", "isalnum", "isspace", "isupper", "islower", "ljust", "rjust", "expandtabs"}


def _decoded(text: Any) -> str:
    return text.decode("utf-8", "replace") if isinstance(text, bytes) else str.__str__(text)


def like(shape: Shape, text: Any) -> Any:
    """The text as a string or as bytes, whichever the shape is."""
    return _decoded(text).encode() if shape.kind == BYTES else _decoded(text)


def method(shape: Shape, name: str) -> Any:
    # A program's output is encoded on its way to the code, and has to stay a probe.
    if name in _KEEP or name == "replace" or (name == "encode" and shape.marker):
        return lambda *_, **__: shape.value()
    if name in _SPLIT:
        return partial(_split, shape, name)
    if name in ("startswith", "endswith"):
        return partial(_has_edge, shape, "start" if name == "startswith" else "end")
    if name == "isdigit" and shape.whether("is digits", True, 0.4):
        shape.settle(like(shape, "1"))
        return shape.exact.isdigit
    return getattr(like(shape, shape.text), name)


def _split(shape: Shape, name: str, sep: Any = None, maxsplit: int = -1, **_: Any) -> Any:
    separator = "\n" if name == "splitlines" else _decoded(sep or " ")
    count = use_sites.unpacked(of_result=True)
    if name.endswith("partition"):
        first, *rest = (it.value() for it in shape.pieces(separator, shape.one_of("length", [2, 1])))
        return (first, sep, rest[0]) if rest else (first, "", "")
    if maxsplit > 0 and not count:
        count = shape.one_of("length", [maxsplit + 1, 1])
    return [piece.value() for piece in shape.pieces(separator, count)]


def _has_edge(shape: Shape, edge: str, wanted: Any, *_: Any) -> bool:
    for text in map(_decoded, wanted if isinstance(wanted, tuple) else [wanted]):
        if known := getattr(shape, edge):
            if getattr(known, f"{edge}swith")(text):
                return True
        elif not shape.is_empty and shape.whether(f"{edge}s with {text!r}", False, 0.35):
            setattr(shape, edge, text)
            return True
    return False


def contains(shape: Shape, wanted: Any) -> bool:
    text = _decoded(wanted)
    if text not in shape.middle and not shape.is_empty and shape.whether(f"holds {text!r}", False, 0.5):
        shape.middle.append(text)
    return text in shape.middle


def with_match(shape: Shape, sample: str) -> str:
    """What a pattern is to search. `sample` matches it."""
    shape.kind = TEXT
    if contains(shape, sample) and shape.items is None and len(shape.middle) == 1:
        shape.name = ""  # the sample is all of it
    return " ".join(shape.middle) or shape.text


def decoded(shape: Shape, kind: str = "") -> Shape:
    """What a parser makes of it."""
    shape.kind = shape.kind or TEXT
    shape.decoded = shape.decoded or Shape(shape.run, f"{shape.path}!", "data", kind, is_data=True)
    return shape.decoded


class File:
    """An open file whose content is a probe."""

    def __init__(self, content: Shape) -> None:
        self.content, self._is_read = content, False
        self._lines: Iterator[Any] | None = None

    def read(self, *_: Any) -> Any:
        was_read, self._is_read = self._is_read, True
        return "" if was_read else self.content.value()

    def __iter__(self) -> Iterator[Any]:
        self._lines = self._lines or iter([line.value() for line in self.content.pieces("\n", None)])
        return self._lines

    def __next__(self) -> Any:
        return next(iter(self))

    def readline(self) -> Any:
        return next(self, "")

    def readlines(self) -> list[Any]:
        return list(self)

    def __enter__(self) -> File:
        return self

    def close(self, *_: Any) -> None:
        pass

    __exit__ = write = writelines = flush = close
