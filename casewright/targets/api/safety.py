"""What a request may do to data that was there before the run, and the evidence that a record is ours.

A reply that names a record does not show that its request made it: an upsert, or a get-or-create,
answers with one that was there. Specs, captures and cases share two rules: `aimed_at` says which records
a request may change, and `is_new` whether a request made one. The source of `is_new` and `require_new`
is copied into generated files.
"""

import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pytest
import requests

from casewright.naming import singular, words
from casewright.targets.api.call import Call
from casewright.targets.api.helpers.verdicts import refused, succeeded
from casewright.targets.api.operations import (
    ACTION_FIELD,
    Fields,
    Named,
    method_of,
    named_operations,
    top_fields,
)
from casewright.targets.api.values import Expr, key_of, label, leaves, text

_QUERIES = {"search", "filter", "query", "count", "list", "find", "paginate", "history", "lookup", "validate"}
_CHANGES = set(
    words(
        "delete del remove clear drop purge flush reset truncate destroy wipe prune "
        "update edit modify change set replace rename merge restore migrate install "
        "cancel revoke disable deactivate ban archive rotate shutdown restart stop kill"
    )
)
_SESSIONS = {"login", "signin", "logon", "token", "session", "auth", "authenticate", "oauth"}
_UNIQUE = set(words("name username nickname login account email slug key title tag sku"))
_ID_WORDS = {"id", "uuid", "guid", "uid", "pk", "slug"}
_ID = re.compile(r"\d+|[0-9a-fA-F-]{16,}|(?=.*\d)[\w-]{12,}")
NOT_OURS = "may change data that this run did not create; --allow-changes permits that"
UNPROVEN = "would change a record that may have been there before; --allow-changes permits that"
# An operation's name is a verb more surely than a path is, and may be written with no break, as `deleteitem`.
_CHANGING_NAME = re.compile(
    r"put|patch|upsert|erase|discard|trash|terminate|(?:delete|remove|update|destroy)(?!d$|d?at$|s$).*"
)
_DELETES = {"delete", "del", "remove"}
_READS_OR_ADDS = _QUERIES | set(words("get read fetch describe create add insert new register login signin"))


def nouns(text: str) -> set[str]:
    return {singular(word) for word in words(text)}


def _last_words(path: str) -> set[str]:
    named = [segment for segment in path.split("/") if segment and "{" not in segment]
    return nouns(named[-1]) if named else set()


def is_query(method: str, path: str) -> bool:
    """Whether it only reads, as a POST to /search does."""
    return method in ("GET", "HEAD", "OPTIONS") or (method == "POST" and bool(_last_words(path) & _QUERIES))


def is_login(path: str) -> bool:
    return bool(_last_words(path) & _SESSIONS)


def changes_things(method: str, path: str) -> bool:
    """Whether it alters what exists, as opposed to reading or adding."""
    return method in ("PUT", "PATCH", "DELETE") or bool(
        {word for segment in path.split("/") if "{" not in segment for word in words(segment)} & _CHANGES
    )


def looks_like_id(segment: str) -> bool:
    return bool(_ID.fullmatch(segment))


def is_id_name(name: str) -> bool:
    return bool(nouns(name) & _ID_WORDS)


def is_name_like(name: str) -> bool:
    """Whether servers tend to demand that this field be unique."""
    return bool(set(words(name)[-1:]) & _UNIQUE)


def targets(
    call: Call, segments: Sequence[Any], made: Container[Any], chosen: Container[str]
) -> list[Any] | None:
    """The ids of what a recorded call may change, or None unless all of them are among those `made`.

    `chosen` has the names that earlier requests of this run have sent, such as that of a tag.
    """
    path = "/" + "/".join("{}" if isinstance(it, Expr) else str(it) for it in segments)
    in_path = [_unwrapped(it) for it in segments if isinstance(it, Expr) or looks_like_id(str(it))]
    method = method_of(call)
    if in_path and method == "DELETE":
        in_path += [name for name in _names_in(segments) if name not in chosen]
    aims = [_aimed_at(method, path, in_path, top_fields([call.query, call.body]), made.__contains__)]
    aims += [_aim_of(it, path, in_path, made.__contains__) for it in named_operations(call)]
    found = [value for aim in aims for value in aim or ()]
    return found if None not in aims and all(value in made for value in found) else None


def _is_a_change(name: str) -> bool:
    return any(word in _CHANGES or _CHANGING_NAME.fullmatch(word) for word in words(name))


def _reads_or_adds(name: str) -> bool:
    """By its verb, as in `item.get`, `getItem` or `itemCreate`. The "read" of `markRead` is none."""
    said = words(name.rpartition(".")[2]) or [""]
    return said[0] in _READS_OR_ADDS or said[-1] in ("create", "get")


def _aim_of(
    operation: Named, path: str, in_path: list[Any], is_ours: Callable[[Any], bool]
) -> list[Any] | None:
    name = " ".join(words(operation.name))
    if _is_a_change(name):
        return _aimed_at(
            "PUT", f"{path}/{name}", [] if operation.is_call else in_path, operation.fields, is_ours
        )
    if operation.is_call and not _reads_or_adds(operation.name):
        # As with POST /orders/7/pay, payOrder(id: 7) changes that record.
        return [value for _, value in _ids(operation.fields)]
    return [value for key, value in _ids(operation.fields) if key == "id" and "save" in nouns(name)]


def subject(call: Call, path: str) -> str:
    """The path with the operations that the request calls, as in /graphql/createItem."""
    return "/".join([path, *(it.name for it in named_operations(call) if it.is_call)])


def aimed_at(
    method: str, path: str, in_path: list[Any], inputs: Sequence[Any], is_ours: Callable[[Any], bool]
) -> list[Any] | None:
    """The ids of the records that a request may change, or None if it may change any.

    `in_path` has the ids in its path, and `inputs` its query and its body.
    """
    fields = top_fields(inputs)
    # Some APIs name the action in a field, as in ?action=delete.
    action = " ".join(str(label(value)) for key, value in fields if ACTION_FIELD.fullmatch(key))
    is_about_a_change = _is_a_change(action) or "save" in nouns(action)
    return _aimed_at(method, f"{path}/{action}" if is_about_a_change else path, in_path, fields, is_ours)


def _ids(fields: Fields) -> Fields:
    return [
        (key, _unwrapped(value)) for key, value in fields if is_id_name(key) and value not in (None, "", 0)
    ]


def _aimed_at(
    method: str, path: str, in_path: list[Any], fields: Fields, is_ours: Callable[[Any], bool]
) -> list[Any] | None:
    ids = _ids(fields)
    # In PUT /items, `id` and `item_id` say which item; `owner_id` only refers to something.
    subjects = [value for key, value in ids if nouns(key) <= nouns(path) | _ID_WORDS]
    # Some APIs update whatever id is posted to /save.
    saves = "save" in nouns(path) and any(key == "id" for key, _ in ids)
    if not (saves or changes_things(method, path)):
        # A POST below somebody else's record, such as /orders/7/pay, changes that record.
        return [] if is_query(method, path) else in_path
    if in_path:
        return [*in_path, *subjects] if method == "DELETE" else in_path
    return subjects or [value for _, value in ids if is_ours(value)] or None


def _unwrapped(value: Any) -> Any:
    """str(id) is that id."""
    return value.parts[0] if isinstance(value, Expr) and len(value.parts) == 1 else value


def _names_in(segments: Sequence[Any]) -> list[str]:
    """Such as `ada` in /teams/{id}/members/ada, which is an id that does not look like one."""
    *_, before, last = ["", "", *segments]
    if isinstance(before, str) and isinstance(last, str) and singular(before) != before:
        return [last] if last and singular(last) == last else []
    return []


def is_upsert(method: str, path: str) -> bool:
    return method == "POST" and "upsert" in nouns(path)


def is_new(first: requests.Response, again: requests.Response, id_of: Callable[..., Any]) -> bool:
    """Whether a request makes a record: sent again, it makes another or is refused as a duplicate."""
    if again.status_code in (401, 403, 408, 429, 502, 503, 504):  # it was not considered
        return first.status_code == 201
    try:
        return bool(id_of(again) != id_of(first)) if again.status_code < 400 else True
    except (AssertionError, LookupError, TypeError, ValueError):
        return not succeeded(again)


def is_new_by_status(first: requests.Response, again: requests.Response) -> bool:
    """A server that tells 201 from 200 has said that the first request made the record."""
    return (first.status_code, again.status_code) == (201, 200)


def require_new(
    api: requests.Session,
    response: requests.Response,
    id_of: Callable[..., Any],
    remove: Callable[..., Any] | None = None,
) -> None:
    """Skip unless the request made the record that it answered with, so that no other is changed."""
    if response.status_code == 201:
        return
    id_of(response)
    sent = (response.history or [response])[0].request
    again = api.request(str(sent.method), str(sent.url), data=sent.body, headers=sent.headers)
    if not is_new(response, again, id_of):
        pytest.skip("the record may have been there before, so it is not changed (see --allow-changes)")
    if remove and again.ok and not refused(again):
        with suppress(AssertionError, LookupError, TypeError, ValueError):  # it made none
            remove(again)


def removal(creator: Call, change: Call, record: Expr) -> Call | None:
    """The call that deletes what `creator` made and nothing else, as far as `change` shows it."""
    parts = change.url.parts if isinstance(change.url, Expr) else ()
    deletes = method_of(change) == "DELETE"
    if record in parts and (deletes or change.method in ("PUT", "PATCH")):
        start = parts[: parts.index(record)]
        if deletes and parts[len(start) + 1 :] in ((), ("/",)):
            return change
        if str(label(text(*start))).rstrip("/") == str(label(creator.url)).rstrip("/"):
            return replace(
                change, method="DELETE", url=text(*start, record), query={}, encoding=None, body=None
            )
        return None
    names = [nouns(it.name) for it in named_operations(change)]
    is_named = _last_words(str(label(change.url))) & _DELETES or (
        names and all(it & _DELETES for it in names)
    )
    return change if deletes or is_named else None


def guard(record: Expr, remove: Call | None, session: str = "api") -> str:
    """The statement that stands before the first change to a record that a reply named."""
    response = record.uses[0]
    removing = f", remove=lambda {response}: {remove.sent_by(session)}" if remove else ""
    return f"require_new({session}, {response}, id_of=lambda {response}: {record.source}{removing})"


@dataclass
class Guards:
    """For requests that are written one after another, and first sent by their test."""

    _posts: dict[str, Call] = field(default_factory=dict)
    _sessions: dict[str, str] = field(default_factory=dict)  # that sent each POST
    _guarded: set[Expr] = field(default_factory=set)

    def before(self, response: str, call: Call, session: str = "api") -> list[str]:
        """The statements that go before this call, whose reply is called `response`."""
        path, lines = str(label(call.url)), []
        if changes_things(call.method, path):
            in_path = call.url.parts if isinstance(call.url, Expr) else ()
            named = (
                []
                if in_path
                else [it for at, it in leaves([call.query, call.body]) if is_id_name(key_of(at))]
            )
            for record in (*in_path, *map(_unwrapped, named)):
                creator = (
                    self._posts.get(record.uses[0]) if isinstance(record, Expr) and record.uses else None
                )
                if creator and record not in self._guarded:
                    self._guarded.add(record)
                    maker = self._sessions[record.uses[0]]
                    lines.append(guard(record, removal(creator, call, record), maker))
        elif call.method == "POST" and not is_query("POST", path) and not is_login(path):
            self._posts[response], self._sessions[response] = call, session
        return lines
