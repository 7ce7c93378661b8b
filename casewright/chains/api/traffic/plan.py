"""From recorded requests to calls that work on another day, against another server."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote, urlsplit

from casewright.chains.api.suite import Suite
from casewright.chains.api.traffic.links import Links, makes_something, names_the_new_thing, subject
from casewright.chains.api.traffic.variables import Undefined, Variables, needed
from casewright.naming import identifier
from casewright.sources.kinds import Exchange, Traffic
from casewright.sources.urlencoded import declared_charset
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import Expr, KeyPath, from_response, key_of, leaves, rebuilt, text
from casewright.text import plural

MOST_REQUESTS = 300
_BROWSER_HEADER = re.compile(
    r"host|connection|content-length|accept-(encoding|language)|user-agent|origin|referer|cookie|cache-control"
    r"|pragma|priority|dnt|te|upgrade.*|if-(none-match|modified-since)|sec-.*|proxy-.*|postman-token|traceparent"
    r"|transfer-encoding|keep-alive"
)
_TRACKING_COOKIE = re.compile(r"_(ga|gid|gat|gcl|fbp|hj|pk_|uet|clck|clsk)|__utm|Hm_|ajs_|mp_|amp_")


@dataclass(frozen=True)
class Planned:
    name: str  # of the response
    exchange: Exchange
    call: Call
    ours: bool  # whether all that it may change was named by the reply to a request that creates
    records: tuple[Expr, ...]  # the ids of those; that they are new is yet to be shown
    constants: dict[str, Any]  # what it reads of the values that scripts drew
    makes_up_a_value: bool  # one that no record has

    @property
    def needs(self) -> list[str]:
        return [name for name in self.call.uses if name not in self.constants]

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
        elif (polled := repr((request, exchange.name, exchange.sets_before))) not in reads:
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
        self.variables = Variables(traffic.variables, suite)
        self.has_variables = traffic.kind != "har"
        self.chosen: set[str] = set()  # the names that requests have written
        self.answered: set[Expr] = set()  # the ids with which requests that create were answered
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
        for assignment in exchange.sets_before:
            self.variables.assign(assignment)
        segments = self._segments(address.path if foreign else self.server.relative(address.path))
        origin = f"{address.scheme}://{address.netloc}" if foreign else ""
        recorded = Call.of(request, text(origin, *(part for it in segments for part in ("/", it))))
        call = replace(
            recorded,
            query=self._tree(recorded.query),
            headers=self._headers(exchange) | (self.server.no_credentials if foreign else {}),
            cookies=self._cookies(exchange),
            body=self._tree(request.body, request.encoding == "json"),
            basic_auth=self._tree(request.basic_auth),
        )
        name = self.suite.names.claim(identifier(self._title(exchange)))
        sent = [value for _, value in leaves([segments, call.query, call.body])]
        made_up = {it for it in sent if self.variables.is_unique(it)}
        targets = self._targets(exchange, call, segments, made_up)
        if targets is not None and call.method in ("POST", "PUT", "PATCH"):
            self.chosen.update(value for value in sent if isinstance(value, str))
        records = tuple(it for it in dict.fromkeys(targets or ()) if it in self.answered)
        self._learn(name, exchange)
        constants = needed(self.variables.constants, call.uses)
        return Planned(
            name,
            exchange,
            self.server.credentials.shield(call),
            targets is not None,
            records,
            constants,
            bool(made_up),
        )

    def _title(self, exchange: Exchange) -> str:
        method, path = exchange.request.method, self.server.relative(urlsplit(exchange.request.url).path)
        if not exchange.name.startswith(f"{method} "):
            return self.server.credentials.hide(exchange.name).removeprefix("test")
        parts = [part.partition(";")[0] for part in path.split("/")]  # ;jsessionid=... is a credential
        return " ".join([method, *(part for part in parts if not safety.looks_like_id(part))])

    def _learn(self, name: str, exchange: Exchange) -> None:
        self.links.learn(name, exchange)
        for variable, keys in exchange.saves.items():
            self.variables.values[variable] = from_response(name, keys)
            if makes_something(exchange) and names_the_new_thing(keys, subject(exchange)):
                self.answered.add(from_response(name, keys))
        for assignment in exchange.sets_after:
            self.variables.assign(assignment)
        self.server_cookies.update(exchange.response.cookies if exchange.response else ())

    def _targets(
        self, exchange: Exchange, call: Call, segments: list[Any], made_up: set[Expr]
    ) -> list[Any] | None:
        created = 201 in (*exchange.expected_statuses, exchange.response and exchange.response.status)
        if safety.is_upsert(call.method, urlsplit(exchange.request.url).path) and not (made_up or created):
            return None
        return safety.targets(call, segments, {*self.answered, *self.renamed.values(), *made_up}, self.chosen)

    def _segments(self, path: str) -> list[Any]:
        parts = path.split("/")[1:]
        found = [
            self._value(unquote(part), f"{before} id")
            for before, part in zip(["", *parts], parts, strict=False)
        ]
        found = [new if isinstance(new, Expr) else self.variables.as_text(new) for new in found]
        return [part if new == unquote(part) else new for part, new in zip(parts, found, strict=True)]

    def _tree(self, value: Any, is_json: bool = False) -> Any:
        def change(path: KeyPath, leaf: Any) -> Any:
            if not self._is_template(leaf):
                return self._value(leaf, key_of(path))
            return self.variables.fill_json(leaf) if is_json else self._text(leaf, key_of(path))

        return rebuilt(value, change)

    def _is_template(self, value: Any) -> bool:
        return self.has_variables and isinstance(value, str) and "{{" in value

    def _text(self, value: str, context: str) -> Any:
        return self.variables.as_text(self._value(value, context))

    def _value(self, value: Any, context: str) -> Any:
        if self._is_template(value):
            return self.variables.fill(value)
        if isinstance(value, str) and value in self.renamed:
            return self.renamed[value]
        if link := self.links.find(value, context):
            if link.created:
                self.answered.add(link.value)
            return link.value
        linked = self.links.within(value, context) if isinstance(value, str) and len(value) < 5_000 else value
        if not isinstance(linked, Expr):
            self.links.sent(value)
        return linked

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
                and not (request.encoding == "form" and declared_charset(value) != "utf-8")
            )
            if not (
                lower in given
                or implied
                or _BROWSER_HEADER.fullmatch(lower)
                or (lower == "accept" and "*/*" in value)
            ):
                kept[name] = self._header(value, name)
        return kept

    def _header(self, value: str, name: str) -> Any:
        linked = self._value(value, name)
        is_text = (
            isinstance(linked, Expr)
            and not self._is_template(value)
            and not safety.is_id_name(key_of(linked.path))
        )
        return linked if is_text else self.variables.as_text(linked)

    def _cookies(self, exchange: Exchange) -> dict[str, Any]:
        """Those from before the recording began. The session carries the ones that the server sets."""
        header = next(
            (value for name, value in exchange.request.headers.items() if name.lower() == "cookie"), ""
        )
        pairs = (part.strip().partition("=") for part in header.split(";") if "=" in part)
        return {
            name: self._header(value, f"cookie {name}")
            for name, _, value in pairs
            if name not in self.server_cookies and not _TRACKING_COOKIE.match(name)
        }
