"""Sending a toolkit's requests, and keeping track of what they created."""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

import requests

from casewright.errors import InputError
from casewright.sources.fetch import same_origin
from casewright.sources.kinds import Operation
from casewright.sources.masking import Masker
from casewright.text import MEGABYTE, clip, decode
from casewright.tools.api_session import Api

MAX_REPLY_BYTES = 4 * MEGABYTE
REPLY_CHARACTERS = 4_000
_CHANGING = ("PUT", "PATCH", "DELETE")
_BINARY = re.compile(r"(image|audio|video|font)/|application/(octet-stream|pdf|g?zip)")


class Client:
    def __init__(
        self,
        base_url: str,
        headers: Mapping[str, str],
        allow_changes: bool,
        rate: float,
        ca_bundle: Path | None,
    ) -> None:
        self._api = Api(base_url, rate)
        self._api.headers.update(headers)
        self._verify = str(ca_bundle) if ca_bundle else True
        self._allow_changes = allow_changes
        self._created: set[str] = set()
        self._masker = Masker()
        self._masker.mask(dict(headers))
        self._lock = threading.Lock()  # agents call tools in parallel, and the rate is for them all

    def send(self, operation: Operation, path: str, options: Mapping[str, Any]) -> str:
        with self._lock:
            try:
                text = self._send(operation, path, options)
            except InputError as error:
                text = f"Error: {error}"
            except (OSError, ValueError, RecursionError) as error:  # their messages can quote a header
                text = f"Error: {operation} got no usable answer ({type(error).__name__})."
            return clip(self._masker.hide(text), REPLY_CHARACTERS)

    def _send(self, operation: Operation, path: str, options: Mapping[str, Any]) -> str:
        if not path.startswith("/") or {".", ".."} & set(unquote(path).split("/")):
            raise InputError(f"{path} leaves the base URL.", "Correct the spec.")
        place = urlsplit(self._api.base_url + path).path.rstrip("/")
        if operation.method in _CHANGING and not self._allow_changes and not self._owns(operation, place):
            raise InputError(
                f"{operation.method} {path} was not sent: no reply of 201 shows that these tools created it.",
                "Create an item with POST and use that, or ask the user to set allow_changes.",
            )
        # A redirected change would land on something that was not checked.
        follow = operation.method in ("GET", "HEAD")
        with self._api.request(
            operation.method, path, verify=self._verify, stream=True, allow_redirects=follow, **options
        ) as response:
            body = _body(response)
        if operation.method == "POST":
            self._created.update(_created(place, response, body))
        elif operation.method == "DELETE" and response.status_code < 300:
            self._created.discard(place)
        for cookie in response.cookies:
            self._masker.mask({cookie.name: cookie.value})
        location = f"\nLocation: {response.headers['location']}" if "location" in response.headers else ""
        body = self._masker.hide(self._masker.mask(body))  # before JSON escapes change how a secret looks
        text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)
        return f"HTTP {response.status_code}{self._masker.mask(location)}\n{text}".rstrip()

    def _owns(self, operation: Operation, place: str) -> bool:
        """Below a record of ours, a further id may be that of somebody else's."""
        choices = {f"{{{p.name}}}" for p in operation.parameters if "enum" in p.schema}
        for segment in reversed(operation.path.strip("/").split("/")):
            if place in self._created:
                return True
            if "{" in segment and segment not in choices:
                return False
            place = place.rpartition("/")[0]
        return place in self._created


def _body(response: requests.Response) -> Any:
    if _BINARY.match(content_type := response.headers.get("content-type", "")):
        return f"({content_type}, not shown)"
    data = bytearray()
    for chunk in response.iter_content(1 << 16):
        if len(data := data + chunk) > MAX_REPLY_BYTES:
            return f"(over {MAX_REPLY_BYTES // MEGABYTE} MB, not shown)"
    try:
        text = decode(bytes(data), "The reply")
    except InputError:
        return f"({len(data):,} bytes, not text)"
    try:
        return json.loads(text)
    except ValueError:
        return text


def _created(place: str, response: requests.Response, body: Any) -> Iterator[str]:
    """The paths of what a POST made. With a 200, it may have found or overwritten what was there before."""
    if response.status_code != 201:
        return
    location = urljoin(response.url, response.headers.get("location", ""))
    if same_origin(location, response.url):
        path = urlsplit(location).path.rstrip("/")
        if not f"{place}/".startswith(f"{path}/"):  # not the collection itself, nor a parent of it
            yield path
    noun = re.sub(r"[^a-z]", "", place.rpartition("/")[2].lower()).removesuffix("s")
    if isinstance(body, dict):
        envelopes = [value for key, value in body.items() if key.lower() in ("data", "result", "item", noun)]
        for identifier in _identifier(noun, [body, *envelopes]):
            yield f"{place}/{quote(identifier, safe='')}"


def _identifier(noun: str, objects: list[Any]) -> Iterator[str]:
    for fields in objects:
        for key, value in fields.items() if isinstance(fields, dict) else ():
            named = key.lower().replace("_", "") in ("id", "uuid", "slug", f"{noun}id")
            if named and type(value) in (str, int) and value != "":
                yield str(value)
