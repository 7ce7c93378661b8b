"""Functions whose source is copied into the generated files that call them."""

import json
import random
import re
import string
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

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
        values = [row.get(paths[0], ...) if isinstance(row, dict) else ... for row in rows(response)]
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


def rows(response: requests.Response) -> Any:
    found = lists(response)
    assert found, f"the reply has no list: {response.text[:300]}"
    return found[0]


def ungrouped(text: str) -> str:
    """The text with 1,500 written as 1500."""
    grouped = r"(?<!\d)(?<!\d[.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)"
    return re.sub(grouped, lambda found: found[0].replace(",", ""), text)


def as_number(value: Any) -> Any:
    """A number, which may have come as text. Python would take true for 1."""
    if isinstance(value, str) and re.fullmatch(r"-?\d+(?:\.\d+)?", ungrouped(value)):
        return float(ungrouped(value)) if "." in value else int(ungrouped(value))
    assert type(value) in (int, float), f"{json.dumps(value, ensure_ascii=False)[:300]} is no number"
    return value


def same_number(value: Any, stated: str, exact_text: bool = False) -> bool:
    """The text "19.90" is 19.9, but "007" is a code and not 7."""
    if isinstance(value, str):
        is_amount = not exact_text and re.fullmatch(r"-?(?:0|[1-9]\d*)(?:\.\d+)?", ungrouped(value))
        return value == stated or bool(is_amount and as_number(value) == as_number(stated))
    return isinstance(value, (int, float)) and bool(as_number(value) == as_number(stated))


def holds(value: Any, wanted: str) -> bool:
    """Text holds a part of itself, but no part of a number; a list or an object only whole keys and values."""
    assert value is not None, f"null can neither hold nor lack {wanted!r}"
    if not isinstance(value, (dict, list)):
        before = r"(?<!\d)(?<!\d\.)(?<!(?<!\w)-)" if wanted[:1].isdigit() else ""
        after = r"(?!\.?\d)" if wanted[-1:].isdigit() else ""
        return bool(re.search(before + re.escape(ungrouped(wanted)) + after, ungrouped(str(value))))
    pending = [value]
    for item in pending:
        if isinstance(item, (dict, list)):
            pending += [*item, *item.values()] if isinstance(item, dict) else item
        elif str(item) == wanted:
            return True
    return False


def needs_token(login: requests.Response, response: requests.Response) -> None:
    """Skip if a request was turned away that was sent without the token that its login gave."""
    gave_only_a_token = re.search(r'(?i)(token|jwt|"access)"\s*:\s*"[^"]', login.text) and not login.cookies
    if gave_only_a_token and (response.status_code in (401, 403) or (response.ok and refused(response))):
        pytest.skip(
            'Not understood: the token of the login was not sent; say "with the token" or "without credentials"'
        )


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


def payload_of(body: dict[str, Any]) -> list[Any]:
    """What a reply holds besides its verdict on the request."""
    verdict = r"(?i)ok|success|status(_?code)?|code|msg|message|detail|reason|err.*|path|time(stamp)?|(request|trace)_?id"
    return [it for name, it in body.items() if it and not re.fullmatch(verdict, name)]


def body_verdict(response: requests.Response) -> str:
    """Whether the body reports "success", as it does by saying nothing, or "failure", or leaves "doubt"."""
    body = json_object(response)
    flags = {str(body.get(name)).lower() for name in ("success", "ok")}
    # A code is a verdict only in an envelope. Elsewhere it may be a record's own.
    is_envelope = body.keys() & {"msg", "message", "errmsg", "data", "result"} or len(body) == 1
    code = str(body.get("errcode", body.get("code", 0))).lower() if is_envelope else "0"
    if body.get("success") is False:
        return "failure"
    if not re.fullmatch(r"0+|20[01]|20000|ok|success", code):
        # To some servers a code of 1 is success, and to others failure.
        return "doubt" if str(body.get("code")) == "1" else "failure"

    failed = r"(?i)err(or)?|fail(ed|ure)?|denied|forbidden|unauthori[sz]ed|失败|错误"
    states = [str(body.get(name)) for name in ("status", "result", "state")]
    words = [it for it in states if re.fullmatch(failed, it)]
    if is_envelope and re.fullmatch(r"[45]\d\d", states[0]):
        words.append(states[0])
    errors = [body.get(name) for name in ("error", "errors", "errno", "error_code", "errorCode")]
    errors[1] = None if isinstance(errors[1], int) else errors[1]  # a count of errors is data
    errors = [it.get("code", it) if isinstance(it, dict) else it for it in errors]
    errors = [it for it in errors if it and not re.fullmatch(r"(?i)0+|ok|success|none|false", str(it))]
    if not (words or errors or "false" in flags):
        return "success"
    if "id" in body and "jsonrpc" not in body:
        # A record may have failed, as a job does, although the request to read or to mark it has not.
        is_marked = words and all(it in str(response.request.body) for it in words)
        return "success" if response.request.method == "GET" or is_marked else "doubt"
    rest = {name: it for name, it in body.items() if name not in ("id", "jsonrpc") and it not in words}
    is_stated = "false" in flags or states[0].lower() == "error"
    return "failure" if "true" not in flags and (is_stated or not payload_of(rest)) else "doubt"


def succeeded(response: requests.Response) -> bool:
    """A 2xx status, and a body that does not say otherwise, as {"code": 500} does."""
    return response.status_code < 300 and body_verdict(response) == "success"


def refused(response: requests.Response) -> bool:
    """A 4xx status, or a 2xx whose body reports a failure. A crash is no refusal."""
    if response.status_code >= 300:
        return 400 <= response.status_code < 500
    return body_verdict(response) == "failure"


def needs_verdict(response: requests.Response) -> None:
    """Skip if the reply is neither a success nor a refusal, since denying either would hold."""
    if response.status_code < 300 and body_verdict(response) == "doubt":
        pytest.skip(f"Not understood: this may be a success or a refusal. Name a field. {observed(response)}")


def is_gone(reading: requests.Response, deletion: requests.Response) -> bool:
    """Whether a GET no longer gives the record. Where GET is not offered, the deletion's word stands."""
    is_empty = reading.ok and reading.text.strip() in ("", "null", "[]")
    if is_empty or reading.status_code == 501 or (refused(reading) and reading.status_code not in (408, 429)):
        return True
    if not (reading.ok and reading.text.lstrip().startswith("{")):
        pytest.skip(f"Not understood: this does not show whether the record is gone: {observed(reading)}")
    own = record(reading)
    marks = [it for name, it in own.items() if re.fullmatch(r"(?i)(is_?)?deleted(_?at)?|del_?flag", name)]
    is_marked = any(it and str(it).lower() not in ("0", "false", "n") for it in marks)
    if is_marked or str(own.get("status")).lower() == "deleted" or not payload_of(reading.json()):
        return True
    if deletion.status_code == 202:
        pytest.skip("Not understood: the deletion was accepted for later, and the record is still there.")
    return False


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


def visitor(api: Any, *secret_headers: str) -> Any:
    """A session with the same server that has no credentials and no cookies."""
    session = type(api)(api.base_url, 1 / api.pause, api.redirects, api.other_hosts)
    session.headers.update({name: api.headers[name] for name in api.headers if name not in secret_headers})
    return session


def keep_token(session: requests.Session, login: requests.Response) -> None:
    """Send the token of a login with later requests. Its cookies are kept anyway."""
    names = ("access_token", "accessToken", "token", "auth_token", "authToken", "jwt", "access")
    tokens = fields(login, *names) if login.text.lstrip()[:1] == "{" else []
    if tokens and tokens[0] and isinstance(tokens[0], str):
        session.headers["Authorization"] = f"Bearer {tokens[0].removeprefix('Bearer ')}"


def needs_login(response: requests.Response, actor: str) -> None:
    """Skip if a request was refused that carried nothing of its sender's login."""
    if refused(response) and not any(
        name in response.request.headers for name in ("Authorization", "Cookie")
    ):
        pytest.skip(f"Not understood: the login of {actor} gave no token or cookie. Say what to send.")


def needs_recognition(response: requests.Response, actor: str) -> None:
    """Skip if the server did not know who was asking, since its refusal would be of a stranger."""
    said = fields(response, "code") if response.ok and refused(response) else []
    if response.status_code == 401 or said in ([401], ["401"]):
        pytest.skip(f"Not understood: the server did not recognise {actor}. Say which header to send.")


def needs_set_up(response: requests.Response) -> None:
    if not response.ok or refused(response):
        pytest.skip(f"Not understood: the precondition was not met: {observed(response)}")


def observed(response: requests.Response) -> str:
    path = urlsplit(response.url).path
    return f"{response.request.method} {path} gave {response.status_code} {readable(response)[:600]}"


@contextmanager
def showing(*responses: requests.Response) -> Iterator[None]:
    """Makes a failed check show the replies. A missing key, or a value of another type, fails it too."""
    __tracebackhide__ = True
    try:
        yield
    except (AssertionError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = str(error) if isinstance(error, AssertionError) else repr(error)
        raise AssertionError(f"{'; '.join(observed(it) for it in responses)}\n{cause}") from None
