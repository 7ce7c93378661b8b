"""A step's request: the known one that it matches, if any, changed as the step says."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote

from casewright.chains.api.manual.catalog import Catalog, Known
from casewright.chains.api.manual.glossary import concepts, field_names, methods, unknown_words
from casewright.chains.api.manual.intent import Intent
from casewright.chains.api.manual.memory import Memory
from casewright.chains.api.spec.inputs import ABSENT, get, put
from casewright.naming import singular
from casewright.prose import NotUnderstood
from casewright.targets.api import safety
from casewright.targets.api.call import READS, Call
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import Expr, KeyPath, fresh, label, text

_PARAMETER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}|\$?\{([\w.-]*)\}|<([\w-]+)>|(?<=/):([A-Za-z_]\w*)")
_ENVELOPES = ("data", "user", "payload")
_ABSENT_ID = "987654321"


def build_call(intent: Intent, known: Known | None, catalog: Catalog, memory: Memory) -> Call:
    method = _method(intent, known, catalog)
    # A spec's made-up body is for a step that describes its request, not for one that spells it out.
    inherits = known and known.call.method == method and (known.name or not intent.url or intent.spoilt)
    call = (
        known.call
        if known and inherits
        else Call(method, "", headers=known.call.headers if known and known.name else {})
    )
    values, loose = dict(intent.values), list(intent.loose)
    call = replace(call, url=_url(intent, known, catalog, memory, values, loose))
    if curl := intent.curl:
        call = replace(Call.of(curl, call.url), method=method)
    if "basic" in intent.flags or (
        method in READS and _has_account(values) and not safety.is_login(str(label(call.url)))
    ):
        intent.flags.add("basic")
        user, password = _pop(values, "username", "user", "用户名", "账号"), _pop(values, "password", "密码")
        if password is None and _pop(intent.spoilt, "password", "密码") == "wrong":
            password = fresh("wrong")
        if user is None or password is None:
            raise NotUnderstood("the user name and password for Basic authentication")
        call = replace(
            call, basic_auth=(text(user), text(password)), headers=call.headers | {"Authorization": None}
        )
    call = _with_fields(call, intent, known, memory, values, loose)
    call = _with_credentials(call, intent, memory)
    headers = {name: text(value) for name, value in memory.filled(intent.headers).items()}
    kept = {
        name: value for name, value in call.headers.items() if name.lower() not in map(str.lower, headers)
    }
    return replace(call, headers=kept | headers, follow_redirects="no_redirects" not in intent.flags)


def _has_account(values: dict[str, Any]) -> bool:
    names = {name for key in values for name in field_names(key)}
    return "password" in names and bool(names & {"user", "username"})


def _pop(values: dict[str, Any], *names: str) -> Any:
    key = next(
        (key for key in values if {key.lower(), *field_names(key)} & {name.lower() for name in names}), None
    )
    return None if key is None else values.pop(key)


def _method(intent: Intent, known: Known | None, catalog: Catalog) -> str:
    if intent.method:
        return intent.method
    allowed = {other.call.method for other in catalog.at(known.path)} if known else set()
    if "wrong_method" in intent.flags:
        # Never DELETE, which an incomplete capture may simply not have shown.
        if allowed and (
            method := next((m for m in ("GET", "POST", "PATCH", "PUT") if m not in allowed), None)
        ):
            return method
        raise NotUnderstood("which method is the wrong one. Name it")
    if known and not intent.url:
        return known.call.method
    likely = methods(intent.wording) or (
        ("POST",) if intent.body is not None or "form" in intent.flags else ("GET",)
    )
    return next((method for method in (*likely, *sorted(allowed)) if method in allowed), likely[0])


def _url(
    intent: Intent,
    known: Known | None,
    catalog: Catalog,
    memory: Memory,
    values: dict[str, Any],
    loose: list[Any],
) -> str | Expr:
    path = intent.url or (known.path if known else f"{catalog.prefix}/no-such-path")
    if {".", ".."} & set(unquote(path).split("/")):
        raise NotUnderstood("a path that leads out of the base URL")
    parameters = list(_PARAMETER.finditer(path))
    pieces: list[Any] = []
    position = 0
    for found in parameters:
        name = next(filter(None, found.groups()), "id")
        kind = path[: found.start()].rstrip("/").rpartition("/")[2]
        last = not path[found.end() :].strip("/")  # only there does "id" mean this one
        value = _pop(values, name, singular(kind), *["id"] * last)
        if value is None and not intent.url:
            value = _named_in(intent.wording, kind)
        if value is None and last and (loose or "absent" in intent.flags):
            value = loose.pop(0) if loose else _ABSENT_ID
        if value is None and known and known.name and not intent.url and singular(kind) not in memory.made:
            return known.call.url
        if (
            value is None
            and not intent.url
            and singular(kind) not in memory.made
            and name not in memory.server.options.variables
        ):
            raise NotUnderstood(
                f"which {singular(kind)} is meant in {known}. Give its {name}, or create it in a step before"
            )
        value = memory.lookup(name, kind) if value is None else memory.filled(value)
        pieces += [
            path[position : found.start()],
            value if isinstance(value, Expr) else quote(str(value), safe=""),
        ]
        position = found.end()
    if "absent" in intent.flags and not (
        parameters or intent.url or values or intent.body or "unknown_path" in intent.flags
    ):
        raise NotUnderstood("what it is that does not exist. Give the value to send")
    return (
        known.call.url
        if known and known.name and not (intent.url or parameters)
        else text(*pieces, path[position:])
    )


def _named_in(wording: str, kind: str) -> str | None:
    """The name beside the word for its kind, as in "the library bucket" or "集合 books"."""
    tokens = re.findall(
        r"[A-Za-z0-9][\w.@-]*|[^\x00-\x7f]+", re.sub("这个|那个|名为|叫", " ", wording), re.ASCII
    )
    for at, token in enumerate(tokens):
        is_plural = token.isascii() and token.lower() != singular(token.lower())
        if singular(kind) in concepts(token) and not is_plural:
            neighbours = [*tokens[max(at - 1, 0) : at], *tokens[at + 1 : at + 2]]
            names = (
                it for it in neighbours if it.isascii() and (unknown_words(it, set()) or not token.isascii())
            )
            return next(
                (name for name in names if singular(kind) not in concepts(name) or not token.isascii()), None
            )
    return None


def _with_fields(
    call: Call, intent: Intent, known: Known | None, memory: Memory, values: dict[str, Any], loose: list[Any]
) -> Call:
    places = known.places if known and known.call.method == call.method else ()
    tree = {
        "query": call.query | memory.filled(intent.query),
        "body": call.body if intent.body is None else memory.filled(intent.body),
    }
    in_query = call.method in (*READS, "DELETE") or "in_query" in intent.flags
    if loose and (
        names := [p for p in places if safety.is_name_like(str(p[-1])) or p[-1] in ("q", "keyword", "query")]
    ):
        tree = put(tree, names[0], loose.pop(0))
    if loose:
        raise NotUnderstood(f"where the value {loose[0]!r} belongs. Write it as name=value")
    for key, value in values.items():
        if places and not key.isascii() and not _place(key, places):
            raise NotUnderstood(f"which field of {known} {key} is. Use the field's own name")
        place = _place(key, places) or _new_place(key, places, in_query)
        if _is_other_account(place, get(tree, place), value, intent, known):
            raise NotUnderstood(f"the password of {value}. State it in the step")
        was_text = isinstance(get(tree, place), str | Expr) or is_credential(str(place[-1]))
        tree = put(
            tree, place, str(value) if was_text and type(value) in (int, float) else memory.filled(value)
        )
    for key, how in intent.spoilt.items():
        spoilt = _place(key, places) or (
            None if known or not key.isascii() else _new_place(key, (), in_query)
        )
        if not spoilt or (how != "missing" and not known and not (values or intent.body)):
            raise NotUnderstood(f"how to send the request with {key} {how}. Write the values out")
        tree = put(tree, spoilt, {"wrong": fresh("wrong"), "empty": "", "missing": ABSENT}[how])
    body = None if "no_body" in intent.flags else tree.get("body")
    query = {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in tree["query"].items()
    }
    stated_form = "form" in intent.flags or "urlencoded" in str(intent.headers)
    encoding = (
        "raw"
        if isinstance(body, str | bytes | Expr)
        else "form"
        if stated_form
        else call.encoding
        if intent.body is None
        else None
    )
    headers = call.headers
    if isinstance(intent.body, str) and intent.body.startswith(
        ("{", "[")
    ):  # JSON that is broken, perhaps on purpose
        headers = headers | {"Content-Type": "application/json"}
    return replace(
        call, query=query, headers=headers, body=body, encoding=None if body is None else encoding or "json"
    )


def _is_other_account(
    place: KeyPath, recorded: Any, stated: Any, intent: Intent, known: Known | None
) -> bool:
    """The recorded password is only good for the recorded name."""
    speaks_of_password = any(is_credential(key) for key in [*intent.values, *intent.spoilt])
    logs_in = (
        known
        and known.name
        and safety.is_login(known.path)
        and (safety.is_name_like(str(place[-1])) or place[-1] == "user")
    )
    return bool(
        logs_in and recorded not in (stated, ABSENT) and not speaks_of_password and not intent.is_negative
    )


def _place(key: str, places: tuple[KeyPath, ...]) -> KeyPath | None:
    for name in [key, *field_names(key), *field_names("用户名") * (key.lower() in ("username", "user"))]:
        fitting = [p for p in places if f".{'.'.join(map(str, p[1:]))}".lower().endswith(f".{name.lower()}")]
        if fitting:
            return min(fitting, key=len)
    return None


def _new_place(key: str, places: tuple[KeyPath, ...], in_query: bool) -> KeyPath:
    name = field_names(key)[0]
    if in_query:
        return "query", name
    tops = {place[1] for place in places if place[0] == "body"}
    envelope = [
        word for word in _ENVELOPES if word in tops and (word == "data" or len(tops) == 1) and "." not in name
    ]
    return "body", *envelope[:1], *name.split(".")


def _with_credentials(call: Call, intent: Intent, memory: Memory) -> Call:
    names = [name for name in [*memory.server.headers, *call.headers] if is_credential(name)]
    if "anonymous" in intent.flags:
        plain = {name: value for name, value in call.headers.items() if name not in names}
        query = {
            name: value
            for name, value in call.query.items()
            if not is_credential(name) or name in intent.query
        }
        return replace(
            call, headers=plain | memory.server.no_credentials, query=query, cookies={}, basic_auth=None
        )
    if "bad_token" in intent.flags:
        wrong = {
            name: text("Bearer " * (name.lower() == "authorization"), fresh("wrong"))
            for name in names or ["Authorization"]
        }
        return replace(call, headers=call.headers | wrong)
    if (
        "with_token" in intent.flags
        and not any(name in call.headers for name in names)
        and (memory.login or not names)
    ):
        return replace(
            call, headers=call.headers | {"Authorization": text("Bearer ", memory.lookup("token"))}
        )
    return call
