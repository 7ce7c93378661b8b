"""Keeping each run independent of the runs before it."""

from __future__ import annotations

import collections
import inspect
from contextlib import suppress
from typing import Any

from .subject import Subject, is_proxy

_CONTAINERS = (
    list,
    dict,
    set,
    collections.deque,
    collections.OrderedDict,
    collections.defaultdict,
    collections.Counter,
)
_MOST_TRACKED = 2_000
_GLOBALS = "vars(module)"


class ModuleState:
    """The module's own mutable state, put back after each run. Paths start at `module`."""

    def __init__(self, subject: Subject) -> None:
        self._tracked: list[tuple[str, Any, Any]] = []
        self._caches = []
        vars(subject.module).setdefault("__warningregistry__", {})  # or a warning would count as a change
        seen: set[int] = set()
        pending: list[tuple[str, Any, int]] = [("module", subject.module, 0)]
        for path, thing, depth in pending:
            if id(thing) in seen or depth > 4 or len(self._tracked) > _MOST_TRACKED or is_proxy(thing):
                continue
            seen.add(id(thing))
            members: dict[str, Any] = {}
            if hasattr(type(thing), "cache_clear") and hasattr(type(thing), "cache_info"):
                self._caches.append(thing)
            elif type(thing) in _CONTAINERS:
                self._tracked.append((path, thing, thing.copy()))
                keys = [key for key in thing if type(key) in (str, int)] if isinstance(thing, dict) else []
                members = {f"{path}[{key!r}]": thing[key] for key in keys[:50]}
            elif inspect.isclass(thing) and thing.__module__ == subject.module.__name__:
                self._tracked.append((path, thing, dict(vars(thing))))
                members = {
                    f"{path}.{name}": it
                    for name, it in vars(thing).items()
                    if not name.startswith(("__", "_abc"))
                }
            elif (
                (thing is subject.module or subject.owns(type(thing)))
                and hasattr(thing, "__dict__")
                and not inspect.isclass(thing)
            ):
                self._tracked.append((f"vars({path})", vars(thing), dict(vars(thing))))
                members = {
                    f"{path}.{name}": it for name, it in vars(thing).items() if not name.startswith("__")
                }
            pending += [(name, member, depth + 1) for name, member in members.items()]

    def restore(self) -> set[str]:
        """Returns the path of each container, and `path=name` for each class attribute, that had changed."""
        changed = set()
        for cache in self._caches:
            cache.cache_clear()
        for path, thing, saved in self._tracked:
            if inspect.isclass(thing):
                members = vars(thing)
                for name in (
                    [name for name, old in saved.items() if members.get(name) is not old]
                    if _differs(members, saved)
                    else ()
                ):
                    setattr(thing, name, saved[name])
                    changed.add(f"{path}={name}")
            elif _differs(thing, saved):
                changed |= _changed_globals(thing, saved) if path == _GLOBALS else {path}
                thing.clear()
                (thing.extend if hasattr(thing, "extend") else thing.update)(saved)
        return changed


def _changed_globals(now: dict[str, Any], saved: dict[str, Any]) -> set[str]:
    """By name where that will do, which makes for a shorter fixture. A submodule imported late is no change."""
    saved.update({name: it for name, it in now.items() if name not in saved and inspect.ismodule(it)})
    if now.keys() != saved.keys():
        return {_GLOBALS}
    return {f"module={name}" for name, old in saved.items() if now[name] is not old}


def _differs(one: Any, other: Any) -> bool:
    with suppress(Exception):
        return bool(one != other)
    return True
