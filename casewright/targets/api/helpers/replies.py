"""Values out of a reply."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import pytest
import requests


def places(response: requests.Response, *paths: str) -> list[list[Any]]:
    """The keys that lead to the least deeply nested fields whose dotted path ends in one of `paths`."""
    level: list[tuple[list[Any], Any]] = [([], response.json())]
    while level:
        for path in paths:
            names_a_row = any(key.isdecimal() for key in path.split("."))
            found = {}
            for keys, _ in level:
                spelt = "".join(f".{key}" for key in keys if names_a_row or isinstance(key, str))
                if spelt.endswith(f".{path}"):
                    # None stands for every row of a list.
                    found[spelt] = [key if names_a_row or isinstance(key, str) else None for key in keys]
            if found:
                return list(found.values())
        level = [
            ([*keys, key], child)
            for keys, value in level
            if isinstance(value, (dict, list))
            for key, child in (value.items() if isinstance(value, dict) else enumerate(value))
        ]
    return []


def values_at(response: requests.Response, keys: list[Any]) -> list[Any]:
    """One value for each row on the way, and `...` for a row that lacks it."""
    values = [response.json()]
    for key in keys:
        if key is None:
            values = [row for it in values for row in (it if it and isinstance(it, list) else [...])]
        elif isinstance(key, int):
            values = [it[key] for it in values]
        else:
            values = [it.get(key, ...) if isinstance(it, dict) else ... for it in values]
    return values


def fields(response: requests.Response, *paths: str) -> list[Any]:
    return [value for keys in places(response, *paths) for value in values_at(response, keys)]


def has_field(response: requests.Response, *paths: str) -> bool:
    found = fields(response, *paths)
    return bool(found) and ... not in found


def has_value(response: requests.Response, *paths: str) -> bool:
    """Whether the field is there, and is not null, blank or an empty object."""
    found = fields(response, *paths)
    return bool(found) and all(it not in (None, ..., {}) and str(it).strip() for it in found)


def lacks_field(response: requests.Response, *paths: str) -> bool:
    """Whether the field is nowhere, although what would hold it is there."""
    parent = paths[0].rpartition(".")[0]
    holder = fields(response, parent) if parent else [response.json()]
    assert holder and None not in holder, f"the reply has no {parent or 'content'}: {response.text[:300]}"
    if [] in holder or lists(response)[:1] == [[]]:
        pytest.skip(
            f"Not understood: the list is empty, so it cannot show whether its rows have {paths[0]!r}"
        )
    return not places(response, *paths)


def field(response: requests.Response, *paths: str, in_rows: bool = False) -> Any:
    """The field's value, which in a list every row must have."""
    found = places(response, *paths)
    assert found, f"the reply has no field {paths[0]!r}: {response.text[:300]}"
    values = fields(response, *paths)
    if in_rows and None not in found[0]:
        values = [row.get(paths[0], ...) if isinstance(row, dict) else ... for row in rows_of(response)]
    assert values and ... not in values, f"not every row has {paths[0]!r}: {response.text[:300]}"
    agree = all(includes(value, values[0]) and includes(values[0], value) for value in values[1:])
    if len(found) > 1 and not agree:
        pytest.skip(f"Not understood: the reply has {paths[0]!r} in several places; give its whole path")
    assert agree, f"the rows differ in {paths[0]!r}: {values}"
    # Of {"id": 1, "owner": {"id": 2, "name": "ada"}}, "name" is only the owner's.
    unstated = found[0][: -len(paths[0].split("."))]
    holders = [values_at(response, unstated[:depth])[0] for depth in range(len(unstated) + 1)]
    if sum(isinstance(holder, dict) and "id" in holder for holder in holders) > 1:
        pytest.skip(f"Not understood: the reply has {paths[0]!r} only in another record; give its whole path")
    return values[0]


def lists(response: requests.Response) -> list[Any]:
    """What may be the reply's list: itself, one in an envelope, or the only one that it has."""
    body = response.json()
    names = ("data", "list", "rows", "records", "items", "results")
    found = [body, *(value for name in names for value in fields(response, name))]
    if isinstance(body, dict) and "id" not in body:
        others = [value for value in body.values() if isinstance(value, list)]
        found += others if len(others) == 1 and not body.keys() & {"errors", "warnings"} else []
    return [value for value in found if isinstance(value, list)]


def rows_of(response: requests.Response) -> Any:
    found = lists(response)
    assert found, f"the reply has no list: {response.text[:300]}"
    return found[0]


def message(response: requests.Response) -> str:
    """What the reply says to its user: its message fields or, with none, all of it."""
    names = ("message", "msg", "errmsg", "detail", "error", "errors")
    said = [it for name in names for it in fields(response, name)] if response.text[:1] == "{" else []
    return " ".join(str(it) for it in said if it is not ...) if said else readable(response)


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


def json_object(response: requests.Response) -> dict[str, Any]:
    """The reply's JSON object, or an empty one if it is anything else."""
    try:
        return {**response.json()}
    except (ValueError, TypeError, RecursionError):
        return {}


def any_lists(response: requests.Response) -> list[Any]:
    """The reply's list or, where that is not plain, each list that it has outside others."""
    found = [response.json()]
    for item in found:
        if isinstance(item, dict):
            found += [value for name, value in item.items() if name not in ("errors", "warnings")]
    return lists(response)[:1] or [it for it in found if isinstance(it, list)]


def main_list(response: requests.Response) -> Any:
    found = any_lists(response)
    assert found, "the reply has no list"
    if len(found) > 1:
        pytest.skip("Not understood: the reply has several lists. Name the one that is meant.")
    return found[0]


def column(response: requests.Response, *paths: str) -> list[Any]:
    """The field's value in each row of the reply's list."""
    candidates = any_lists(response)
    for path in paths:
        values = candidates[0] if len(candidates) == 1 else []
        for key in path.split("."):
            values = [it.get(key, ...) if isinstance(it, dict) else ... for it in values]
        if any(it is not ... for it in values):
            break
    else:  # the path may begin with the name of its list
        found = [keys for keys in places(response, *paths) if None in keys]
        values = values_at(response, found[0]) if len(found) == 1 else [... for _ in main_list(response)]
    assert ... not in values, f"not every row has {paths[0]!r}"
    return list(values)


def contents(value: Any) -> list[Any]:
    """The value and all that is nested in it."""
    found = [value]
    for item in found:
        if isinstance(item, (dict, list)):
            found += item.values() if isinstance(item, dict) else item
    return found


def listed(response: requests.Response) -> list[Any]:
    """The plain values in the reply's list, whether its rows are objects or not."""
    return [it for it in contents(main_list(response)) if not isinstance(it, (dict, list))]


def all_keys(response: requests.Response) -> list[str]:
    names = [name for it in contents(response.json()) if isinstance(it, dict) for name in it]
    assert names, "the reply has no fields at all"
    return names


def record(response: requests.Response) -> dict[str, Any]:
    """The reply's object, out of its envelope."""
    body = response.json()
    assert isinstance(body, dict), "the reply is no object"
    inner = next(iter(body.values())) if len(body) == 1 else body.get("data", body.get("result"))
    return inner if isinstance(inner, dict) and "id" not in body else body


def picked(response: requests.Response, path: str, key: str, value: str) -> Any:
    """The field of the one row whose `key` has that value."""
    found = [at for at, it in enumerate(column(response, key)) if value in (it, json.dumps(it))]
    assert len(found) == 1, f"{len(found)} rows have {key} {value!r}: {response.text[:300]}"
    return column(response, path)[found[0]]


def needs_field(response: requests.Response, *paths: str) -> None:
    """Skip if a field whose name was a guess is not there."""
    if not places(response, *paths) and any_lists(response) != [[]]:
        pytest.skip(f"Not understood: the reply has no field {' or '.join(paths)}. Name the field.")


def segment(value: Any) -> str:
    """A value from a reply as one part of a path, out of which it cannot lead."""
    is_plain = isinstance(value, (str, int)) and not {"", ".", ".."} & set(str(value).split("/"))
    assert is_plain, f"{value!r} cannot stand in a path"
    return quote(str(value), safe="")


def link(response: requests.Response, address: Any) -> str:
    """An address that a reply gave, if it is on the same server."""
    assert address and isinstance(address, str), f"{address!r} is no address"
    url = urljoin(response.url, address)
    if urlsplit(url)[:2] != urlsplit(response.url)[:2]:
        pytest.skip("Not understood: the reply links to another host, which is not followed.")
    return url


def observed(response: requests.Response) -> str:
    path = urlsplit(response.url).path
    return f"{response.request.method} {path} gave {response.status_code} {readable(response)[:600]}"


@contextmanager
def showing(*responses: requests.Response) -> Iterator[None]:
    """A failed check shows the replies, latest first. A missing key or a value of another type fails it too."""
    __tracebackhide__ = True
    try:
        yield
    except (AssertionError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = str(error) if isinstance(error, AssertionError) else repr(error)
        raise AssertionError(f"{'; '.join(observed(it) for it in responses[::-1])}\n{cause}") from None
