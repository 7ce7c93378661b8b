"""HTTP to a model server: through the right proxy, and bounded in time and size."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from casewright.errors import InputError

T = TypeVar("T")
MAX_REPLY_BYTES = 20_000_000  # Ollama wraps each token in some 150 bytes


class ReplyTooLarge(Exception):
    pass


def proxy_for(url: str) -> str | None:
    """Left to itself, httpx sets up every proxy in the environment, and fails on one that it would not use."""
    from requests.utils import get_environ_proxies, select_proxy

    url = _with_scheme(url)
    proxy = select_proxy(url, get_environ_proxies(url))
    if not proxy:
        return None
    scheme, _, address = _with_scheme(proxy).partition("://")
    if scheme.lower() == "socks":  # as GNOME and Clash write it
        scheme = "socks5"
    if scheme.lower() not in ("http", "https", "socks5", "socks5h"):
        raise InputError(
            f"A model cannot be reached through a {scheme} proxy.",
            "Use an HTTP or SOCKS5 proxy, or add the model's host to NO_PROXY.",
        )
    return f"{scheme}://{address}"


def _with_scheme(url: str) -> str:
    return url if "://" in url else f"http://{url}"


def bounding_hooks(seconds: float) -> dict[str, list[Callable[..., None]]]:
    """Event hooks for httpx or httpx2, whose own time-out starts again with every byte."""

    def bound(response: Any) -> None:
        deadline = time.monotonic() + seconds
        unbounded = response.iter_bytes

        def iter_bytes(chunk_size: int | None = None) -> Iterator[bytes]:
            size = 0
            for chunk in unbounded(chunk_size):
                size += len(chunk)
                if size > MAX_REPLY_BYTES:
                    raise ReplyTooLarge
                if time.monotonic() > deadline:
                    raise TimeoutError
                yield chunk

        # Every way to read a body goes through this method, after decompression.
        response.iter_bytes = iter_bytes

    return {"response": [bound]}


def within(seconds: float, call: Callable[[], T]) -> T:
    """Stop waiting after `seconds`, whatever the client library does."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    # An executor's thread would be waited for at exit.
    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return outcome.result(min(seconds, threading.TIMEOUT_MAX))
