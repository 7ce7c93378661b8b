"""What a step has given: finishing a value that is lazy, and naming one that the test must hold."""

from __future__ import annotations

import asyncio
import collections.abc as abc
import contextlib
import inspect
import io
import keyword
import re
import types
from functools import partial
from itertools import islice
from typing import Any

from .operations import Operations
from .subject import FIXTURES

_MOST_YIELDED = 40


def settled(value: Any, steps: list[str], operations: Operations) -> Any:
    """Run what is lazy, and rewrite the last step to do the same."""
    step = steps[-1]
    if inspect.iscoroutine(value):
        steps[-1] = f"asyncio.run({step})"
        return settled(asyncio.run(value), steps, operations)
    if inspect.isasyncgen(value) or isinstance(value, contextlib._AsyncGeneratorContextManager):
        helper = "collect" if inspect.isasyncgen(value) else "entered"
        steps[-1] = f"asyncio.run({helper}({step}))"
        return asyncio.run(operations.subject.values[helper](value))
    if isinstance(value, (abc.Iterator, abc.KeysView, abc.ValuesView, abc.ItemsView)) and not (
        operations.on(value) or isinstance(value, io.IOBase)
    ):
        steps[-1] = f"list({step})"
        items = list(islice(value, _MOST_YIELDED + 1))
        if len(items) > _MOST_YIELDED:
            steps[-1], items = f"list(itertools.islice({step}, 5))", items[:5]
        return items
    return value


def variable_name(kind: type, scope: dict[str, Any]) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", kind.__name__)
    stem = "result" if kind.__module__ == "builtins" else (words or ["result"])[-1].lower()
    stem = "response" if hasattr(kind, "status_code") else stem
    functions = (types.FunctionType, types.MethodType, types.BuiltinFunctionType, partial)
    stem = "function" if kind in functions else stem
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in range(1, 99))
    taken = {*scope, *scope.get("__builtins__", ()), *FIXTURES, "request"}
    return next(
        name
        for name in candidates
        if name not in taken and not keyword.iskeyword(name) and name.isidentifier()
    )
