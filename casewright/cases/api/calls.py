"""A step's request: the known one that it matches, if any, changed as the step says."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any
from urllib.parse import quote, unquote

from casewright.cases.api.memory import Memory
from casewright.cases.api.partial import is_bookkeeping
from casewright.cases.api.placeholders import ABSENT_ID
from casewright.naming import singular
from casewright.prose import NotUnderstood
from casewright.reading.api_matching import does
from casewright.reading.api_steps import GUEST, METHODS, Spoilt, is_negative, values_in
from casewright.reading.glossary import ACCOUNT_NAMES, field_names
from casewright.reading.steps import Step
from casewright.targets.api import safety
from casewright.targets.api.call import READS, Call
from casewright.targets.api.catalog import Known
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.values import ABSENT, Expr, KeyPath, fresh, get, label, leaves, put, text, uses

_PARAMETER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}|\$?\{([\w.-]*)\}|<([\w-]+)>|(?<=/):([A-Za-z_]\w*)")
_ENVELOPES = ("data", "user", "payload")


def method_of(step: Step, path: str, allowed: list[str]) -> str:
    """The method for a path, at which the catalog knows the `allowed` ones."""
    if step.operation not in (*METHODS, "send"):
        return step.operation
    if "wrong_method" in step.manner:
        # Never DELETE, which an incomplete capture may simply not have shown.
        others = [method for method in ("GET", "POST", "PATCH", "PUT") if method not in allowed]
        if not (allowed and others):
            raise NotUnderstood("which method is the wrong one. Name it")
        return others[0]
    if step.operation in METHODS:
        likely = METHODS[step.operation]
        return next((it for it in likely if it in allowed and does(step.operation, it, path)), likely[0])
    has_body = values_in(step, "body") or "form" in step.manner
    likely = ("POST", "PUT", "PATCH") if has_body else ("GET", "POST")
    return next((method for method in likely if method in allowed), likely[0])


@dataclass
class Builder:
    """Uses up the values of a step, each in its place. One that finds no place is refused."""

    step: Step
    known: Known | None
    memory: Memory

    def __post_init__(self) -> None:
        self._values = values_in(self.step, "")
        self._unnamed = [it.value for it in self.step.values if it.place == "unnamed"]
        self._body = values_in(self.step, "body").get("")

    def call(self, method: str, path: str, names: Mapping[str, str]) -> Call:
        """`names` has the ids that the step's words give, by the kind of thing."""
        step, known = self.step, self.known
        spoils = any(isinstance(value, Spoilt) for value in self._values.values())
        # A spec's made-up body is for a step that describes its request, not for one that spells it out.
        if known and known.call.method == method and (known.name or not step.object.name or spoils):
            call = known.call
            if "no_parameters" in step.manner:
                call = replace(call, query={}, body=None)
        else:
            call = Call(method, "", headers=known.call.headers if known and known.name else {})
        call = self._with_account(replace(call, url=self._url(path, names)))
        call = self._with_credentials(self._with_fields(call))
        headers = {name: text(it) for name, it in self.memory.filled(values_in(step, "header")).items()}
        kept = {name: it for name, it in call.headers.items() if name.lower() not in map(str.lower, headers)}
        return replace(call, headers=kept | headers, follow_redirects="no_redirects" not in step.manner)

    def _key(self, *names: str) -> str | None:
        wanted = {name.lower() for name in names}
        return next((key for key in self._values if {key.lower(), *field_names(key)} & wanted), None)

    def _take(self, *names: str) -> Any:
        key = self._key(*names)
        return None if key is None else self._values.pop(key)

    def _url(self, path: str, names: Mapping[str, str]) -> str | Expr:
        if {".", ".."} & set(unquote(path).split("/")):
            raise NotUnderstood("a path that leads out of the base URL")
        known = None if self.step.object.name else self.known
        parameters = list(_PARAMETER.finditer(path))
        is_absent = "absent" in self.step.manner
        ends_in_id = parameters and not path[parameters[-1].end() :].strip("/")
        if is_absent and not (ends_in_id or self.step.object.name or self._values or self._body):
            raise NotUnderstood("what it is that does not exist. Give the value to send")
        pieces: list[Any] = []
        position = 0
        for found in parameters:
            name = next(filter(None, found.groups()), "id")
            kind = singular(path[: found.start()].rstrip("/").rpartition("/")[2])
            is_last = not path[found.end() :].strip("/")  # only there does "id" mean this one
            value = self._take(name, kind, "id") if is_last else self._take(name, kind)
            if isinstance(value, Spoilt):
                raise NotUnderstood(f"which {name} to send. Write the path out")
            if value is None:
                value = names.get(kind)
            if value is None and is_last and (self._unnamed or is_absent):
                value = self._unnamed.pop(0) if self._unnamed else str(ABSENT_ID)
            if value is None and known and kind not in self.memory.made:
                if known.name and len(parameters) == 1:
                    return known.call.url
                if name not in self.memory.server.options.variables:
                    raise NotUnderstood(
                        f"which {kind} is meant in {known}. Give its {name}, or create it in a step before"
                    )
            value = self.memory.lookup(name, kind) if value is None else self.memory.filled(value)
            piece = value if isinstance(value, Expr) else quote(str(value), safe="")
            pieces += [path[position : found.start()], piece]
            position = found.end()
        return known.call.url if known and known.name and not parameters else text(*pieces, path[position:])

    def _with_account(self, call: Call) -> Call:
        """A named actor must be the one who logs in, or who gives a password."""
        step = self.step
        actor = "" if step.actor == GUEST else step.actor
        logs_in = safety.is_login(str(label(call.url))) and call.method == "POST"
        if "login" in step.manner and not logs_in and step.operation != "login":
            raise NotUnderstood(f'two requests in the one step "{step.words}". Make the login a step')
        logs_in = logs_in or "login" in step.manner
        has_account = self._key("password") and (actor or self._key("username", "user"))
        is_basic = "basic" in step.manner or (has_account and call.method in READS and not logs_in)
        if actor:
            if not (logs_in or is_basic) or self._body is not None or self._key("username", "user"):
                raise NotUnderstood(f'how to act as {actor} in "{step.words}". Make the login a step')
            self._values = {"username": actor} | self._values
        if not is_basic:
            return call
        user, password = self._take("username", "user"), self._take("password")
        password = fresh("wrong") if password is Spoilt.WRONG else password
        if any(it is None or isinstance(it, Spoilt) for it in (user, password)):
            raise NotUnderstood("the user name and password for Basic authentication")
        account = text(self.memory.filled(user)), text(self.memory.filled(password))
        return replace(call, basic_auth=account, headers=call.headers | {"Authorization": None})

    def _with_fields(self, call: Call) -> Call:
        known, fill = self.known, self.memory.filled
        places = known.places if known and known.call.method == call.method else ()
        tree = {
            "query": call.query | fill(values_in(self.step, "query")),
            "body": call.body if self._body is None else fill(self._body),
        }
        in_query = call.method in (*READS, "DELETE") or "in_query" in self.step.manner
        names = [p for p in places if safety.is_name_like(str(p[-1])) or p[-1] in ("q", "keyword", "query")]
        # A number may be a quantity, as in "create 3", so only quoted text is taken for a name.
        stated: list[KeyPath] = []
        if names and self._unnamed and isinstance(self._unnamed[0], str):
            stated.append(names[0])
            tree = put(tree, names[0], self._unnamed.pop(0))
        if self._unnamed:
            raise NotUnderstood(f"where the value {self._unnamed[0]!r} belongs. Write it as name=value")
        for key, value in self._values.items():
            if places and not key.isascii() and not _place(key, places):
                raise NotUnderstood(f"which field of {known} {key} is. Use the field's own name")
            place = _place(key, places) or _new_place(key, places, in_query)
            if place[0] == "body" and not isinstance(self._body, dict | None):
                raise NotUnderstood(f"where {key} belongs, beside a body that is no object")
            if isinstance(value, Spoilt):
                self._require_spoilable(key, value, places)
                value = {Spoilt.WRONG: fresh("wrong"), Spoilt.EMPTY: "", Spoilt.MISSING: ABSENT}[value]
            elif self._is_other_account(place, get(tree, place), value):
                raise NotUnderstood(f"the password of {value}. State it in the step")
            was_text = isinstance(get(tree, place), str | Expr) or is_credential(str(place[-1]))
            tree = put(tree, place, str(value) if was_text and type(value) in (int, float) else fill(value))
            stated.append(place)
        if call.method == "PATCH" and self._body is None and isinstance(call.body, dict):
            tree["body"] = _partial_body(tree, stated)
        query = {name: str(it).lower() if isinstance(it, bool) else it for name, it in tree["query"].items()}
        return self._with_body(replace(call, query=query), tree.get("body"))

    def _require_spoilable(self, key: str, how: Spoilt, places: tuple[KeyPath, ...]) -> None:
        """A field can be spoilt only in a request that is otherwise known to be whole."""
        others = self._body or any(not isinstance(value, Spoilt) for value in self._values.values())
        if not (_place(key, places) or (not self.known and key.isascii() and others)):
            raise NotUnderstood(f"how to send the request with {key} {how.value}. Write the values out")

    def _is_other_account(self, place: KeyPath, recorded: Any, stated: Any) -> bool:
        """The recorded password is only good for the recorded name."""
        known = self.known
        is_name = safety.is_name_like(str(place[-1])) or place[-1] == "user"
        if not (known and known.name and safety.is_login(known.path) and is_name):
            return False
        speaks_of_password = any(map(is_credential, self._values))
        return recorded not in (stated, ABSENT) and not speaks_of_password and not is_negative(self.step)

    def _with_body(self, call: Call, body: Any) -> Call:
        if body is None or "no_body" in self.step.manner:
            return replace(call, body=None, encoding=None)
        if isinstance(body, str | bytes | Expr):
            # JSON that is broken, perhaps on purpose.
            is_json = isinstance(self._body, str) and self._body.startswith(("{", "["))
            headers = call.headers | {"Content-Type": "application/json"} if is_json else call.headers
            return replace(call, body=body, encoding="raw", headers=headers)
        if "form" in self.step.manner or "urlencoded" in str(values_in(self.step, "header")):
            return replace(call, body=body, encoding="form")
        return replace(call, body=body, encoding=(self._body is None and call.encoding) or "json")

    def _with_credentials(self, call: Call) -> Call:
        step, memory = self.step, self.memory
        names = [name for name in [*memory.server.headers, *call.headers] if is_credential(name)]
        if step.actor == GUEST:
            return without_credentials(call, memory, kept=values_in(step, "query"))
        if "bad_token" in step.manner:
            wrong = {
                name: text("Bearer ", fresh("wrong")) if name.lower() == "authorization" else fresh("wrong")
                for name in names or ["Authorization"]
            }
            return replace(call, headers=call.headers | wrong)
        is_carried = any(name in call.headers for name in names)
        if "with_token" in step.manner and not is_carried and (memory.login or not names):
            bearer = text("Bearer ", memory.lookup("token"))
            return replace(call, headers=call.headers | {"Authorization": bearer})
        return call


def without_credentials(call: Call, memory: Memory, kept: Mapping[str, Any]) -> Call:
    headers = {name: value for name, value in call.headers.items() if not is_credential(name)}
    query = {name: value for name, value in call.query.items() if not is_credential(name) or name in kept}
    return replace(
        call, headers=headers | memory.server.no_credentials, query=query, cookies={}, basic_auth=None
    )


def _partial_body(tree: dict[str, Any], stated: list[KeyPath]) -> Any:
    """Only the stated fields, since one that is sent along would hide that the server loses it."""
    given = [place for place in stated if place[0] == "body" and get(tree, place) is not ABSENT]
    if not given:
        return tree["body"]
    linked = [
        at for at, value in leaves(tree) if at[0] == "body" and uses(value) and is_bookkeeping(str(at[-1]))
    ]
    partial: dict[str, Any] = {}
    for place in [*linked, *given]:
        # A list is replaced as a whole.
        place = tuple(takewhile(lambda key: isinstance(key, str), place))
        partial = put(partial, place, get(tree, place))
    return partial["body"]


def _place(key: str, places: tuple[KeyPath, ...]) -> KeyPath | None:
    for name in [key, *field_names(key), *(ACCOUNT_NAMES if key.lower() in ("username", "user") else ())]:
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
