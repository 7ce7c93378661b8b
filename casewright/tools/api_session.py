"""The HTTP session of API tests. Its source is copied into each generated file, so it needs only requests."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests


class Api(requests.Session):
    """Sends paths to one server at a bounded rate, and gives up on a reply that does not end."""

    seconds = 30.0  # for a whole reply; the timeout of requests is only for a silence
    stream_seconds = 2.0  # for listening to an event stream
    megabytes = 50

    def __init__(
        self,
        base_url: str,
        per_second: float,
        redirects: bool = True,
        other_hosts: Sequence[str] = (),
        shared_headers: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self.base_url = base_url.rstrip("/")
        self.pause = 1 / per_second
        self.redirects = redirects
        self.other_hosts = set(other_hosts)
        self.shared_headers = {*self.headers, *shared_headers}
        self.hooks["response"].append(self._read)

    def request(self, method: Any, url: Any, *args: Any, **kwargs: Any) -> requests.Response:
        url = self.base_url + url if url.startswith("/") else url
        address = urlsplit(url.lower())
        if address[:2] != urlsplit(self.base_url.lower())[:2]:
            if "\\" in address.netloc or not self.other_hosts & {address.netloc, address.hostname}:
                raise requests.exceptions.InvalidURL(f"{address.hostname} is not an allowed host")
            private = {name: None for name in self.headers if name not in self.shared_headers}
            kwargs["headers"] = {**private, **(kwargs.get("headers") or {})}
        kwargs.setdefault("timeout", self.seconds)
        time.sleep(self.pause)
        return super().request(method, url, *args, **kwargs)

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        target = super().get_redirect_target(resp)
        same_server = urlsplit(urljoin(resp.url, target))[:2] == urlsplit(resp.url)[:2]
        return target if self.redirects and same_server else None

    def send(self, request: Any, **kwargs: Any) -> requests.Response:
        reply = self._start(lambda: requests.Session.send(self, request, **kwargs))
        if not futures.wait([reply], self.seconds).done:
            raise requests.Timeout(f"the reply did not end within {self.seconds:.0f} s")
        response: requests.Response = reply.result()
        return response

    def _read(self, response: requests.Response, **_: Any) -> None:
        kind = response.headers.get("Content-Type", "").lower()
        endless = response.request.method == "GET" and kind.startswith("text/event-stream")
        deadline = time.monotonic() + (self.stream_seconds if endless else self.seconds)
        body = bytearray()

        def receive() -> None:
            with response.raw:
                for chunk in response.iter_content(1 if endless else 1024):
                    body.extend(chunk)
                    if len(body) > self.megabytes << 20:
                        raise requests.RequestException(f"the reply is over {self.megabytes} MB")
                    if time.monotonic() > deadline:
                        raise requests.Timeout(f"the reply did not end within {self.seconds:.0f} s")

        if endless:
            futures.wait([self._start(receive)], self.stream_seconds)
            self.close()  # so that its connection is not used again
        else:
            receive()
        vars(response).update(_content=bytes(body), _content_consumed=True)

    @staticmethod
    def _start(work: Callable[[], Any]) -> futures.Future[Any]:
        """Unlike an executor's thread, this one does not keep Python from exiting."""
        future: futures.Future[Any] = futures.Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return future
