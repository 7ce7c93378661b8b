"""Removing what a test made, and nothing else."""

import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import pytest
import requests

from casewright.targets.api.helpers.replies import json_object, observed, record
from casewright.targets.api.helpers.verdicts import refused, succeeded


def undoing(made: requests.Response) -> None:
    """After a failure, a record that this request was refused for may be somebody else's."""
    has_failed = sys.exc_info()[0] is not None
    assert not (has_failed and refused(made)), f"there is nothing to undo, since {observed(made)}"


def is_same_record(made: requests.Response, found: requests.Response) -> bool:
    if not (succeeded(found) and json_object(found)):
        return False
    old, new = record(made) if json_object(made) else {}, record(found)
    names = [name for name in ("id", "uuid", "_id", "pk") if name in old] or old.keys() & new.keys()
    return bool(names) and all(old[name] == new.get(name) for name in names)


def leftovers() -> Iterator[Callable[..., None]]:
    """Yields a function that notes a new record. Afterwards each is deleted, if its address still leads to it."""
    noted: list[tuple[Any, requests.Response, Callable[[requests.Response], str]]] = []

    def note(session: Any, made: requests.Response, address: Any, is_ours: bool = False) -> None:
        # A 200 may answer with a record that was there before.
        if made.status_code == 201 or (is_ours and made.request.method != "GET" and succeeded(made)):
            noted.append((session, made, address))

    yield note
    for session, made, address in reversed(noted):
        try:
            path = address(made)
            if is_same_record(made, session.get(path)):
                deletion = session.delete(path)
                assert succeeded(deletion), observed(deletion)
        except (AssertionError, LookupError, ValueError, OSError, pytest.skip.Exception) as error:
            warnings.warn(f"A record that a test made is left behind: {str(error)[:300]}", stacklevel=1)
