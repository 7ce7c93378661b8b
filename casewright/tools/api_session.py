"""The HTTP session of API tests. Its source is copied into each generated file, so it needs only requests."""

import time
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests


class Api(requests.Session):
    """Sends paths to one server, at a bounded rate, and follows no redirect to another."""

    def __init__(self, base_url: str, per_second: float, redirects: bool = True) -> None:
        super().__init__()
        self.base_url = base_url.rstrip("/")
        self.pause = 1 / per_second
        self.redirects = redirects

    def request(self, method: Any, url: Any, *args: Any, **kwargs: Any) -> requests.Response:
        kwargs.setdefault("timeout", 30)
        time.sleep(self.pause)
        return super().request(method, self.base_url + url if url.startswith("/") else url, *args, **kwargs)

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        target = super().get_redirect_target(resp)
        same_server = urlsplit(urljoin(resp.url, target))[:2] == urlsplit(resp.url)[:2]
        return target if self.redirects and same_server else None
