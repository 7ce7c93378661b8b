"""Functions whose source is copied into the generated files that call them."""

import json
import random
import re
import string
import time
import uuid
from typing import Any

import pytest
import requests


def unique(prefix: str) -> str:
    """A name that no earlier run has used."""
    return f"{prefix}{uuid.uuid4().hex[:8]}"


def letters() -> str:
    """A word that no earlier run has used."""
    return "".join(random.SystemRandom().choices(string.ascii_lowercase, k=8))


def iso_time() -> str:
    seconds, milliseconds = divmod(int(time.time() * 1000), 1000)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}Z", time.gmtime(seconds))


def javascript_date(days: float) -> str:
    """The time so many days from now, as Postman writes a date."""
    moment = time.gmtime(time.time() + days * 86400)
    return time.strftime("%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)", moment)


def needs(*responses: requests.Response) -> None:
    """Skip a request that builds on one that failed. The test of that one reports it."""
    for response in responses:
        if not response.ok or refused(response):
            pytest.skip(f"an earlier request was refused, with status {response.status_code}")


def fields(response: requests.Response, *paths: str) -> list[Any]:
    """The least deeply nested value whose dotted path ends in one of `paths`; in a list, one for each row."""
    level = [("", response.json())]
    while level:
        for path in paths:
            if found := [(re.sub(r"\.\d+", "", at), value) for at, value in level if at.endswith(f".{path}")]:
                return [value for place, value in found if place == found[0][0]]
        level = [
            (f"{at}.{key}", child)
            for at, value in level
            if isinstance(value, (dict, list))
            for key, child in (value.items() if isinstance(value, dict) else enumerate(value))
        ]
    return []


def has_field(response: requests.Response, *paths: str) -> bool:
    return any(value is not None for value in fields(response, *paths))


def field(response: requests.Response, *paths: str) -> Any:
    found = fields(response, *paths)
    assert found, f"the reply has no field {paths[0]!r}: {response.text[:300]}"
    assert found.count(found[0]) == len(found), f"the rows differ in {paths[0]!r}: {found}"
    return found[0]


def rows(response: requests.Response) -> Any:
    """The reply's list, which may be in an envelope."""
    names = ("data", "list", "rows", "records", "items", "results")
    places = [response.json(), *(value for name in names for value in fields(response, name))]
    lists = [value for value in places if isinstance(value, list)]
    assert lists, f"the reply has no list: {response.text[:300]}"
    return lists[0]


def holds(value: Any, wanted: str) -> bool:
    """Text holds a part of itself; a list or an object holds only whole keys and values."""
    if not isinstance(value, (dict, list)):
        return wanted in str(value)
    pending = [value]
    for item in pending:
        if isinstance(item, (dict, list)):
            pending += [*item, *item.values()] if isinstance(item, dict) else item
        elif str(item) == wanted:
            return True
    return False


def message(response: requests.Response) -> str:
    """What the reply says to its user: its message fields or, with none, all of it."""
    names = ("message", "msg", "errmsg", "detail", "error", "errors")
    said = [it for name in names for it in fields(response, name)] if response.text[:1] == "{" else []
    return " ".join(map(str, said)) if said else readable(response)


def readable(response: requests.Response) -> str:
    """The reply's text, with JSON's escapes undone."""
    try:
        return json.dumps(response.json(), ensure_ascii=False).replace('\\"', '"')
    except (ValueError, RecursionError):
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
    try:
        body = {**response.json()}
    except (ValueError, TypeError, RecursionError):
        body = {}
    # A code is a verdict only in an envelope. Elsewhere it may be a record's own.
    is_envelope = body.keys() & {"msg", "message", "errmsg", "data", "result"} or len(body) == 1
    code = str(body.get("errcode", body.get("code", 0))).lower() if is_envelope else "0"
    bad_code = not re.fullmatch(r"0+|20[01]|20000|ok|success", code)
    return response.status_code < 300 and body.get("success") is not False and not bad_code


def refused(response: requests.Response) -> bool:
    """A 4xx status, or a 2xx whose body reports a failure. A crash is no refusal."""
    if response.status_code >= 300 or succeeded(response):
        return 400 <= response.status_code < 500
    # To some servers a code of 1 is success, and to others failure.
    return response.json().get("success") is False or str(response.json().get("code")) != "1"
