"""From recorded requests to calls that work on another day, against another server."""

import re
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from casewright.chains.api import safety
from casewright.chains.api.call import Call
from casewright.chains.api.suite import Suite
from casewright.chains.api.traffic.links import Links, makes_something, names_the_new_thing
from casewright.chains.api.values import (
    FRESH_UUID,
    Expr,
    KeyPath,
    fresh,
    from_response,
    key_of,
    rebuilt,
    text,
)
from casewright.chains.naming import identifier
from casewright.sources.kinds import Exchange, Traffic
from casewright.text import plural

MOST_REQUESTS = 300
_BROWSER_HEADER = re.compile(
    r"host|connection|content-length|accept-(encoding|language)|user-agent|origin|referer|cookie|cache-control"
    r"|pragma|priority|dnt|te|upgrade.*|if-(none-match|modified-since)|sec-.*|proxy-.*|postman-token|traceparent"
    r"|transfer-encoding|keep-alive"
)
_TRACKING_COOKIE = re.compile(r"_(ga|gid|gat|gcl|fbp|hj|pk_|uet|clck|clsk)|__utm|Hm_|ajs_|mp_|amp_")
_VARIABLE = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")
_ACTION_FIELDS = ("action", "act", "op", "operation", "cmd", "method", "_method")
_NOW = Expr("int(time.time())", lambda _: int(time.time()), "{now}")


class Undefined(Exception):
    """A collection's variable has no value."""


@dataclass(frozen=True)
class Planned:
    name: str  # of the response
    exchange: Exchange
    call: Call
    ours: bool  # whether all that it may change was made by an earlier request

    @property
    def path(self) -> str:
        return urlsplit(self.exchange.request.url).path


def plan(traffic: Traffic, suite: Suite, renamed: Mapping[str, Expr] | None = None) -> list[Planned]:
    """`renamed` gives a new value for each recorded name that the server takes only once."""
    planner = _Planner(traffic, suite, renamed or {})
    planned = []
    for exchange in _api_calls(traffic, suite, planner.own_host):
        try:
            planned.append(planner.next(exchange))
        except Undefined as missing:
            suite.warn(
                f"{exchange.where}: skipped, since {missing} has no value. Give one with --var {missing}=VALUE."
            )
    return planned


def _api_calls(traffic: Traffic, suite: Suite, own_host: str) -> list[Exchange]:
    kept: list[Exchange] = []
    foreign: Counter[str] = Counter()
    reads: set[str] = set()
    for exchange in traffic.exchanges:
        request, address = exchange.request, urlsplit(exchange.request.url)
        paths = (address.path, suite.server.relative(address.path))
        if exchange.noise or any(map(suite.server.options.excludes, paths)):
            continue
        if address.netloc not in ("", own_host) and not suite.server.allows(request.url):
            foreign[address.netloc.rpartition("@")[2]] += 1
        elif request.method != "GET":
            reads.clear()
            kept.append(exchange)
        elif (polled := repr((request, exchange.name))) not in reads:
            reads.add(polled)
            kept.append(exchange)
    if not kept and not foreign:
        suite.warn(f"{traffic.name} has no API request to replay; casewright inspect shows why.")
    for host, count in foreign.most_common(10):
        suite.warn(f"Left out {plural(count, 'request')} to {host}; --allow-host {host} sends them there.")
    if len(kept) > MOST_REQUESTS:
        suite.warn(
            f"Only the first {MOST_REQUESTS} of {len(kept)} requests are replayed; narrow them with --exclude."
        )
    return kept[:MOST_REQUESTS]


class _Planner:
    def __init__(self, traffic: Traffic, suite: Suite, renamed: Mapping[str, Expr]) -> None:
        self.suite, self.server, self.renamed = suite, suite.server, renamed
        self.links = Links()
        self.server_cookies: set[str] = set()
        self.variables: dict[str, Any] = dict(traffic.variables)
        self.made: set[Any] = set(renamed.values())  # the ids of what earlier requests created
        urls = [exchange.request.url for exchange in traffic.exchanges if not exchange.noise]
        hosts = Counter(urlsplit(url).netloc for url in urls if not self.server.allows(url))
        # The host that was recorded most is the one that the base URL stands in for.
        self.own_host = next(
            (urlsplit(url).netloc for url in urls if self.server.is_base_host(url)),
            max(hosts, key=hosts.__getitem__, default=""),
        )

    def next(self, exchange: Exchange) -> Planned:
        request, address = exchange.request, urlsplit(exchange.request.url)
        foreign = address.netloc not in ("", self.own_host)
        segments = self._segments(address.path if foreign else self.server.relative(address.path))
        query: dict[str, Any] = {}
        for key, value in request.query:
            query.setdefault(key, []).append(value)
        call = Call(
            request.method,
            text(
                f"{address.scheme}://{address.netloc}" * foreign,
                *(part for s in segments for part in ("/", s)),
            ),
            self._tree({key: values[0] if len(values) == 1 else values for key, values in query.items()}),
            self._headers(exchange) | (self.server.no_credentials if foreign else {}),
            self._cookies(exchange),
            request.encoding,
            self._tree(request.body),
            self._tree(request.basic_auth),
        )
        name = self.suite.names.claim(identifier(self._title(exchange)))
        ours = self._is_ours(call, segments, address.path)
        self._learn(name, exchange)
        return Planned(name, exchange, self.server.credentials.shield(call), ours)

    def _title(self, exchange: Exchange) -> str:
        method, path = exchange.request.method, self.server.relative(urlsplit(exchange.request.url).path)
        if not exchange.name.startswith(f"{method} "):
            return self.server.credentials.hide(exchange.name).removeprefix("test")
        return " ".join([method, *(part for part in path.split("/") if not safety.looks_like_id(part))])

    def _learn(self, name: str, exchange: Exchange) -> None:
        self.links.learn(name, exchange)
        for variable, keys in exchange.saves.items():
            self.variables[variable] = from_response(name, keys)
            if makes_something(exchange) and names_the_new_thing(keys, urlsplit(exchange.request.url).path):
                self.made.add(self.variables[variable])
        self.server_cookies.update(exchange.response.cookies if exchange.response else ())

    def _is_ours(self, call: Call, segments: list[Any], path: str) -> bool:
        fields = [*call.query.items(), *(call.body.items() if isinstance(call.body, dict) else ())]
        # Some APIs name the action in a field, as in ?action=delete, or update whatever id is posted to /save.
        action = " ".join(str(value) for key, value in fields if key.lower() in _ACTION_FIELDS)
        saves = "save" in safety.nouns(path) and any(key == "id" and value for key, value in fields)
        if not (saves or safety.changes_things(call.method, f"{path}/{action}")):
            # A POST below somebody else's record, such as /orders/7/pay, changes that record.
            foreign_ids = [
                s for s in segments if s not in self.made and (isinstance(s, Expr) or safety.looks_like_id(s))
            ]
            return safety.is_query(call.method, path) or not foreign_ids
        named = [value for key, value in fields if safety.is_id_name(key) and isinstance(value, Expr)]
        ids_in_path = any(isinstance(s, Expr) or safety.looks_like_id(s) for s in segments)
        return any(value in self.made for value in (segments if ids_in_path else named))

    def _segments(self, path: str) -> list[Any]:
        parts = path.split("/")[1:]
        found = [
            self._value(unquote(part), f"{before} id")
            for before, part in zip(["", *parts], parts, strict=False)
        ]
        return [part if new == unquote(part) else new for part, new in zip(parts, found, strict=True)]

    def _tree(self, value: Any) -> Any:
        def change(path: KeyPath, leaf: Any) -> Any:
            return self._value(leaf, key_of(path))

        return rebuilt(value, change)

    def _value(self, value: Any, context: str) -> Any:
        if isinstance(value, str) and "{{" in value:
            pieces = [self._variable(p) if odd % 2 else p for odd, p in enumerate(_VARIABLE.split(value))]
            return pieces[1] if len(pieces) == 3 and not (pieces[0] or pieces[2]) else text(*pieces)
        if isinstance(value, str) and value in self.renamed:
            return self.renamed[value]
        if link := self.links.find(value, context):
            if link.created:
                self.made.add(link.value)
            return link.value
        linked = self.links.within(value, context) if isinstance(value, str) and len(value) < 5_000 else value
        if not isinstance(linked, Expr):
            self.links.sent(value)
        return linked

    def _variable(self, name: str) -> Any:
        if name in self.variables:
            return self.variables[name]
        if name in ("$guid", "$randomUUID"):
            return FRESH_UUID
        if name in ("$timestamp", "$randomInt"):
            return _NOW
        if name.startswith("$random"):
            return text(fresh("test"), "@example.com") if "Email" in name else fresh("test")
        if provided := self.server.credentials.provided(name):
            return provided
        raise Undefined(name)

    def _headers(self, exchange: Exchange) -> dict[str, Any]:
        request = exchange.request
        given = {name.lower() for name in self.server.headers}
        kept = {}
        for name, value in request.headers.items():
            lower = name.lower()
            implied = (
                lower == "content-type"
                and request.encoding != "raw"
                and not re.search(r"\+json|text/", value)
            )
            if not (
                lower in given
                or implied
                or _BROWSER_HEADER.fullmatch(lower)
                or (lower == "accept" and "*/*" in value)
            ):
                linked = self._value(value, name)
                kept[name] = (
                    text(linked)
                    if isinstance(linked, Expr) and safety.is_id_name(key_of(linked.path))
                    else linked
                )
        return kept

    def _cookies(self, exchange: Exchange) -> dict[str, Any]:
        """Those from before the recording began. The session carries the ones that the server sets."""
        header = next(
            (value for name, value in exchange.request.headers.items() if name.lower() == "cookie"), ""
        )
        pairs = (part.strip().partition("=") for part in header.split(";") if "=" in part)
        return {
            name: self._value(value, f"cookie {name}")
            for name, _, value in pairs
            if name not in self.server_cookies and not _TRACKING_COOKIE.match(name)
        }
