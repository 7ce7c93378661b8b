"""Finding the file behind a dotted name, without running any of it."""

from __future__ import annotations

from importlib.util import find_spec


def top_level(name: str) -> str | None:
    """The file of a module, or the folder of a package."""
    spec = find_spec(name)
    return next(iter(spec.submodule_search_locations or ()), spec.origin) if spec else None
