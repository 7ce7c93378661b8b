"""Reading a URL configuration: each view, its path and the methods that it takes."""

from __future__ import annotations

import ast
import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import project

_VERBS = ("get", "post", "put", "patch", "delete")


def is_api(view: Any) -> bool:
    return project.is_a(view, "rest_framework", "APIView")


def routes_of(
    resolver: Any, start: str, space: str, converters: dict[str, Any]
) -> Iterator[tuple[Any, str, str, dict[str, Any]]]:
    """Each view with its path, its name, and the converters of the path's parts."""
    normalize = importlib.import_module("django.utils.regex_helper").normalize
    for route in resolver.url_patterns:
        pattern, known = (
            start + route.pattern.regex.pattern.lstrip("^"),
            converters | route.pattern.converters,
        )
        if hasattr(route, "url_patterns"):
            yield from routes_of(
                route, pattern, f"{space}{route.namespace}:" if route.namespace else space, known
            )
        else:
            with suppress(NotImplementedError):  # a pattern with alternatives
                path = re.sub(r"%\((\w+)\)s", r"{\1}", normalize(pattern)[0][0])
                yield route.callback, f"/{path}", route.name and space + route.name, known


def view_of(callback: Any) -> Any:
    kind = getattr(callback, "cls", None) or getattr(callback, "view_class", None)
    if kind and "WrappedAPIView" in kind.__qualname__:  # made by @api_view, around a function
        return next(getattr(kind, verb) for verb in _VERBS if hasattr(kind, verb))
    return kind or callback


def verbs_of(callback: Any, view: Any) -> list[str]:
    kind = getattr(callback, "cls", None) or getattr(callback, "view_class", None)
    if actions := getattr(callback, "actions", None):
        return [verb for verb in _VERBS if verb in actions]
    if kind:
        # Django's own views take PUT and DELETE as well, but no browser sends them.
        own = (verb for verb in _VERBS if hasattr(kind, verb))
        return [
            it for it in own if it in ("get", "post") or is_api(kind) or project.is_own(getattr(kind, it))
        ]
    text = "".join(map(ast.unparse, project.trees_of(project.functions_behind(view))))
    posts = ["post"] if re.search(r"POST|request\.(method|body|FILES)", text) else []
    return ["get", *posts, *(verb for verb in _VERBS[2:] if f"'{verb.upper()}'" in text)]
