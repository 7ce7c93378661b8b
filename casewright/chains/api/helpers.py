"""Functions whose source is copied into the generated files that call them."""

import json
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


def field(response: requests.Response, *paths: str) -> Any:
    """The least deeply nested value in the JSON reply whose dotted path ends in one of `paths`."""
    level = [("", response.json())]
    while level:
        for path in paths:
            for found, value in level:
                if found.endswith(f".{path}"):
                    return value
        level = [
            (f"{found}.{key}", child)
            for found, value in level
            if isinstance(value, (dict, list))
            for key, child in (value.items() if isinstance(value, dict) else enumerate(value))
        ]
    raise AssertionError(f"the reply has no field {paths[0]!r}: {response.text[:300]}")


def readable(response: requests.Response) -> str:
    """The reply's text, with JSON's escapes undone."""
    try:
        return json.dumps(response.json(), ensure_ascii=False).replace('\\"', '"')
    except ValueError:
        return response.text


def includes(actual: Any, expected: Any) -> bool:
    """Whether `actual` has all of `expected`. Objects may have more keys."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and includes(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(includes, actual, expected))
    return bool(actual == expected) and isinstance(actual, bool) == isinstance(expected, bool)


def succeeded(response: requests.Response) -> bool:
    """A 2xx status, and a body that does not say otherwise, as {"code": 500} does."""
    body = response.json() if response.text.lstrip().startswith("{") else {}
    code = str(body.get("errcode", body.get("code", 0)))
    bad_code = code.lstrip("-").isdigit() and int(code) not in (0, 200, 201, 20000)
    return response.status_code < 300 and body.get("success") is not False and not bad_code


def refused(response: requests.Response) -> bool:
    """A 4xx status, or a 2xx whose body reports a failure. A crash is no refusal."""
    if response.status_code >= 300 or succeeded(response):
        return 400 <= response.status_code < 500
    # To some servers a code of 1 is success, and to others failure.
    return response.json().get("success") is False or str(response.json().get("code")) != "1"
