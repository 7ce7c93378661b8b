"""Functions whose source is copied into the generated files that call them."""

import uuid
from typing import Any

import pytest
import requests


def unique(prefix: str) -> str:
    """A name that no earlier run has used."""
    return f"{prefix}{uuid.uuid4().hex[:8]}"


def needs(*responses: requests.Response) -> None:
    """Skip a request that builds on one that failed. The test of that one reports it."""
    for response in responses:
        if not response.ok:
            pytest.skip(f"an earlier request answered {response.status_code}")


def field(response: requests.Response, path: str) -> Any:
    """The least deeply nested value in the JSON reply whose dotted path ends in `path`."""
    level = [("", response.json())]
    while level:
        for found, value in level:
            if found.endswith(f".{path}"):
                return value
        level = [
            (f"{found}.{key}", child)
            for found, value in level
            if isinstance(value, (dict, list))
            for key, child in (value.items() if isinstance(value, dict) else enumerate(value))
        ]
    raise AssertionError(f"the reply has no field {path!r}")
