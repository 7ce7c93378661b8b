"""Fetching a source from the one server that the user named."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import requests
from urllib3.util import parse_url

from casewright.errors import InputError
from casewright.sources.documents import MAX_SPEC_BYTES
from casewright.text import MEGABYTE

MAX_REDIRECTS = 5
FETCH_SECONDS = 30


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def same_origin(url: str, other: str) -> bool:
    def origin(address: str) -> tuple[object, ...]:
        # The parser that requests connects by: urlsplit finds another host in some odd URLs.
        parts = parse_url(address)
        return parts.scheme, parts.host, parts.port or (443 if parts.scheme == "https" else 80)

    try:
        return origin(url) == origin(other)
    except ValueError:
        return False


def shown(url: str) -> str:
    """Without the login and the query, which may hold secrets."""
    scheme, separator, rest = url.partition("?")[0].partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}{separator}{host.rpartition('@')[2]}{slash}{path}"


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Otherwise requests reads the whole body of a redirect, even one that it does not follow."""


@dataclass(frozen=True)
class Fetcher:
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    ca_bundle: Path | None = None
    base_url: str | None = None  # if given, the headers are for this server and no other

    def get(self, url: str) -> tuple[bytes, str]:
        """The content, and its URL after redirects."""
        try:
            return self._follow(url)
        except InputError:
            raise
        except requests.exceptions.SSLError:
            raise InputError(
                f"The certificate of {shown(url)} is not trusted.", "Give the bundle of its private CA."
            ) from None
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot fetch {shown(url)} ({type(error).__name__}).",
                "Check the address, any headers and CA bundle, and that the server is running.",
            ) from None

    def _follow(self, url: str) -> tuple[bytes, str]:
        deadline = time.monotonic() + FETCH_SECONDS
        verify = str(self.ca_bundle) if self.ca_bundle else True
        with _Session() as session:
            is_own = not self.base_url or same_origin(url, self.base_url)
            session.headers.update(self.headers if is_own else {})
            for _ in range(MAX_REDIRECTS + 1):
                with session.get(url, verify=verify, timeout=FETCH_SECONDS, stream=True) as response:
                    if not response.is_redirect:
                        return _content(response, deadline, is_own), url
                    target = urljoin(url, response.headers["location"])
                if not same_origin(url, target):
                    raise InputError(
                        f"{shown(url)} redirects to another server, {shown(target)}.",
                        "Give that URL if you trust it.",
                    )
                url = target
        raise InputError(f"{urlsplit(url).path} redirects too often.", "Give the final URL.")


def _content(response: requests.Response, deadline: float, is_own: bool) -> bytes:
    name = shown(response.url)
    if not response.ok:
        if response.status_code not in (401, 403):
            remedy = "Check the address."
        elif is_own:
            remedy = "Give its credentials with --header."
        else:
            remedy = "Headers are sent only to the base URL's server. Download it, and give the file."
        raise InputError(f"{name} answered {response.status_code}.", remedy)
    data = bytearray()
    for chunk in response.iter_content(1 << 14):
        data += chunk
        if len(data) > MAX_SPEC_BYTES or time.monotonic() > deadline:
            raise InputError(
                f"{name} is over the limit of {MAX_SPEC_BYTES // MEGABYTE} MB or {FETCH_SECONDS} seconds.",
                "Download it, and give the file.",
            )
    return bytes(data)
