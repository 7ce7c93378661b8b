"""Values that are known only when a test runs.

One tree of plain values and Exprs is both evaluated, to try a request, and written as source, so the
test that is written is the request that was tried.
"""

import math
import re
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from casewright.targets.api.helpers.making import unique

Scope = Mapping[str, Any]
KeyPath = tuple[str | int, ...]
ABSENT: Any = object()


@dataclass(frozen=True)
class Expr:
    source: str
    evaluate: Callable[[Scope], Any] = field(compare=False, repr=False)
    label: str  # how a dry run shows it
    uses: tuple[str, ...] = ()  # the fixtures and variables that it reads
    parts: tuple[Any, ...] = ()  # of joined text
    path: KeyPath = ()


def subscripts(path: KeyPath) -> str:
    return "".join(f"[{key!r}]" for key in path)


def dig(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value[key]
    return value


def get(tree: Any, path: KeyPath) -> Any:
    try:
        return dig(tree, path)
    except (LookupError, TypeError):
        return ABSENT


def put(tree: Any, path: KeyPath, value: Any) -> Any:
    """A copy of the tree with the value at `path` set or, if ABSENT, removed."""
    if not path:
        return value
    key = path[0]
    child = put(get(tree, (key,)), path[1:], value)
    if isinstance(key, int):
        return [] if child is ABSENT else [child]
    copy = {**(tree if isinstance(tree, dict) else {}), key: child}
    return {name: item for name, item in copy.items() if item is not ABSENT}


def variable(name: str, path: KeyPath = ()) -> Expr:
    label = "{" + ".".join(map(str, (name, *path))) + "}"
    return Expr(name + subscripts(path), lambda scope: dig(scope[name], path), label, (name,), path=path)


def from_response(name: str, path: KeyPath, part: str = "json") -> Expr:
    """A value in the `json`, `headers` or `cookies` of the response called `name`."""

    def evaluate(scope: Scope) -> Any:
        try:
            return dig(scope[name].json() if part == "json" else getattr(scope[name], part), path)
        except RecursionError:
            raise LookupError("the reply is nested too deeply") from None

    code = f"{name}.{'json()' if part == 'json' else part}{subscripts(path)}"
    return Expr(code, evaluate, variable(name, path).label, (name,), path=path)


def fresh(prefix: str) -> Expr:
    return Expr(f"unique({prefix!r})", lambda _: unique(prefix), f"{prefix}{{random}}")


FRESH_UUID = Expr("str(uuid.uuid4())", lambda _: str(uuid.uuid4()), "{random uuid}")


def text(*pieces: Any) -> str | Expr:
    """Strings and Exprs joined."""
    parts: list[Any] = []
    for piece in pieces:
        for part in (piece.parts or [piece]) if isinstance(piece, Expr) else [str(piece)]:
            if parts and isinstance(part, str) and isinstance(parts[-1], str):
                parts[-1] += part
            elif part != "":
                parts.append(part)
    if not any(isinstance(part, Expr) for part in parts):
        return "".join(parts)
    if all(_fits_f_string(part) for part in parts):
        inner = (
            f"{{{p.source}}}" if isinstance(p, Expr) else p.replace("{", "{{").replace("}", "}}")
            for p in parts
        )
        code = f'f"{"".join(inner)}"'
    else:
        code = " + ".join(f"str({part.source})" if isinstance(part, Expr) else repr(part) for part in parts)
    return Expr(
        code,
        lambda scope: "".join(str(resolve(part, scope)) for part in parts),
        "".join(map(label, parts)),
        tuple(uses(parts)),
        tuple(parts),
    )


def _fits_f_string(part: str | Expr) -> bool:
    if isinstance(part, Expr):
        return not re.search(r'["\\#{}!:]', part.source)
    return part.isprintable() and not re.search(r'["\\]', part)


def rebuilt(value: Any, change: Callable[[KeyPath, Any], Any], path: KeyPath = ()) -> Any:
    """A copy of the tree with `change` applied to each leaf."""
    if isinstance(value, dict):
        return {key: rebuilt(item, change, (*path, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(rebuilt(item, change, (*path, index)) for index, item in enumerate(value))
    return change(path, value)


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def key_of(path: KeyPath) -> str:
    """The name that a leaf stands under."""
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def resolve(value: Any, scope: Scope) -> Any:
    return rebuilt(value, lambda _, leaf: leaf.evaluate(scope) if isinstance(leaf, Expr) else leaf)


def label(value: Any) -> Any:
    return rebuilt(value, lambda _, leaf: leaf.label if isinstance(leaf, Expr) else leaf)


def uses(value: Any) -> list[str]:
    return list(
        dict.fromkeys(name for _, leaf in leaves(value) if isinstance(leaf, Expr) for name in leaf.uses)
    )


def source(value: Any) -> str:
    if isinstance(value, Expr):
        return value.source
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {source(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(source, value))}]"
    if isinstance(value, tuple):
        return f"({source(value[0])},)" if len(value) == 1 else f"({', '.join(map(source, value))})"
    return f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else repr(value)
