"""Finding the values that one response gave and a later request sent back."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from casewright.sources.documents import too_deep
from casewright.sources.kinds import Exchange, Response
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.operations import method_of
from casewright.targets.api.values import Expr, from_response, key_of, leaves, text

_OPAQUE = re.compile(r"(?=.*\d)[^\s]{8,}")
_MOST_VALUES = 2_000


@dataclass(frozen=True)
class Link:
    value: Expr
    topics: set[str]  # the nouns of the URL and the keys that it came from
    created: bool  # whether it names something that its request made


def recorded_json(response: Response | None) -> Any:
    with suppress(ValueError, RecursionError):
        body = json.loads(response.text) if response else None
        return None if too_deep(body) else body
    return None


class Links:
    def __init__(self) -> None:
        self._offered: dict[str, list[Link]] = {}
        self._chosen_by_client: set[str] = set()

    def sent(self, value: Any) -> None:
        self._chosen_by_client.add(str(value))

    def learn(self, name: str, exchange: Exchange) -> None:
        if not (response := exchange.response):
            return
        path = subject(exchange)
        made = makes_something(exchange)
        # An order that repeats the `item_id` that it was given did not make that item.
        sent = ((key_of(keys), value) for keys, value in leaves(exchange.request.body))
        referred = {(key, str(value)) for key, value in sent if self.find(value, key)}

        def offer(value: Any, expr: Expr, key: str, created: bool = False) -> None:
            telling = safety.is_id_name(key) or is_credential(key) or _OPAQUE.fullmatch(str(value))
            echoed = str(value) in self._chosen_by_client and not str(value).isdecimal()
            if type(value) in (str, int) and value != "" and telling and not echoed:
                topics = safety.nouns(f"{path} {' '.join(map(str, expr.path))}")
                self._offered.setdefault(str(value), []).append(Link(expr, topics, created))

        for cookie, value in response.cookies.items():
            offer(value, from_response(name, (cookie,), "cookies"), f"cookie {cookie}")
        for header, value in response.headers.items():
            if header == "etag" or (is_credential(header) and "cookie" not in header):
                offer(value, from_response(name, (header,), "headers"), header)
        if location := response.headers.get("location"):
            offer(
                location.rstrip("/").rpartition("/")[2],
                _end_of_location(name),
                "id",
                made and response.status == 201,
            )
        for tag, (field, value) in _hidden_fields(response).items():
            offer(value, _from_page(name, tag), field)
        for keys, value in islice(leaves(recorded_json(response)), _MOST_VALUES):
            is_new = made and names_the_new_thing(keys, path) and (key_of(keys), str(value)) not in referred
            offer(value, from_response(name, keys), key_of(keys), is_new)

    def find(self, value: Any, context: str) -> Link | None:
        """`context` is the field's name or, in a path, the segment before it followed by "id"."""
        offers = self._offered.get(str(value), []) if type(value) in (str, int) else []
        if not _OPAQUE.fullmatch(str(value)) and not is_credential(context):
            # A small number is the same id only if both sides speak of the same thing.
            topic = safety.nouns(context) - {"id"}
            offers = [
                link for link in offers if safety.is_id_name(context) and (topic & link.topics or not topic)
            ]
        return max(reversed(offers), key=lambda link: link.created, default=None)

    def within(self, value: str, context: str) -> str | Expr:
        """For text such as "Bearer TOKEN"."""
        pieces = re.split(r"([\s=;,]+)", value, maxsplit=20)
        found = [
            self.find(piece, context) if is_credential(context) or _OPAQUE.fullmatch(piece) else None
            for piece in pieces
        ]
        return text(*(link.value if link else piece for piece, link in zip(pieces, found, strict=True)))


def subject(exchange: Exchange) -> str:
    return safety.subject(Call.of(exchange.request, ""), urlsplit(exchange.request.url).path)


def makes_something(exchange: Exchange) -> bool:
    method, path = method_of(Call.of(exchange.request, "")), subject(exchange)
    plain_post = method == "POST" and not (
        safety.is_query(method, path) or safety.changes_things(method, path)
    )
    return plain_post and not safety.is_login(path)


def names_the_new_thing(keys: tuple[str | int, ...], path: str) -> bool:
    """True for `id` or `data.order_id` in the reply to POST /orders; false for `owner.id`."""
    envelopes = {
        "data",
        "result",
        "item",
        "attribute",
        "id",
        "uuid",
        "uid",
        "pk",
        "slug",
        "key",
        "name",
        "no",
        "number",
    }
    return all(isinstance(key, str) and safety.nouns(key) <= envelopes | safety.nouns(path) for key in keys)


def _end_of_location(name: str) -> Expr:
    return Expr(
        f"{name}.headers['location'].rstrip('/').split('/')[-1]",
        lambda scope: scope[name].headers["location"].rstrip("/").split("/")[-1],
        f"{{{name}.location}}",
        (name,),
    )


def _hidden_fields(response: Response) -> dict[str, tuple[str, str]]:
    """A pattern for each hidden input and meta tag of a page, with its name and value."""
    found = {}

    class Page(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            attributes = dict(attrs)
            holder = "content" if tag == "meta" else "value"
            name, value = attributes.get("name"), attributes.get(holder)
            if name and value and (tag == "meta" or attributes.get("type") == "hidden"):
                pattern = rf"""<(?=[^>]*name=["']{re.escape(name)}["'])[^>]*{holder}=["']([^"']*)"""
                found[pattern] = (name, value)

    if "html" in response.headers.get("content-type", ""):
        Page().feed(response.text)
    return found


def _from_page(name: str, pattern: str) -> Expr:
    return Expr(
        f"re.findall({pattern!r}, {name}.text)[0]",
        lambda scope: re.findall(pattern, scope[name].text)[0],
        f"{{{name}.form}}",
        (name,),
    )
