"""Reading a URL configuration: each view, its path and the methods that it takes."""

from __future__ import annotations

import ast
import importlib
import inspect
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


def route_for(name: str, view: Any) -> str:
    """The arguments of `path` for a view that no URL leads to. Empty if it is no view."""
    if inspect.isfunction(view):
        parameters = list(inspect.signature(view).parameters.values())
        answers = re.search(
            r"render|Response|redirect", " ".join(project.names_in(project.functions_behind(view)))
        )
        if not (answers and parameters and parameters[0].name == "request"):
            return ""
        parameters, source = parameters[1:], name
    elif (
        project.is_a(view, "django", "View")
        and isinstance(view, type)
        and not hasattr(view, "get_extra_actions")
    ):
        handler = next((getattr(view, verb) for verb in _VERBS if hasattr(view, verb)), None)
        if handler is None:
            return ""
        parameters, source = list(inspect.signature(handler).parameters.values())[2:], f"{name}.as_view()"
    else:
        return ""
    needed = [it.name for it in parameters if it.default is it.empty and it.kind is it.POSITIONAL_OR_KEYWORD]
    if not needed and re.search("Detail|Update|Delete|Retrieve|Destroy", str(getattr(view, "__mro__", ""))):
        needed = ["pk"]
    parts = [f"<int:{it}>" if re.search("(^|_)(pk|id)$", it) else f"<{it}>" for it in needed]
    return f"{'/'.join([project.snake_case(name), *parts, ''])!r}, {source}"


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
