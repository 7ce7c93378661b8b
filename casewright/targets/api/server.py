"""The user's server: the only place to which requests go while tests are being made."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

import requests

from casewright.accounts import Accounts
from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.redaction.names import holds_secret
from casewright.sources.documents import too_deep
from casewright.targets.api.call import Call
from casewright.targets.api.credentials import Credentials, is_credential
from casewright.targets.api.values import Scope, resolve
from casewright.tools.api_session import Api

DEFAULT_BUDGET_SECONDS = 300
_LONGEST_WAIT_SECONDS = 30
_LAST_REPLY_SECONDS = 5  # once the budget is spent, as when cleaning up


class Unanswered(Exception):
    """A request got no response."""


class Server:
    def __init__(self, options: GenerateOptions) -> None:
        self.options = options
        self.credentials = Credentials(options.env)
        self.accounts = Accounts(options, for_api=True)
        self.sent = 0
        self._deadline = time.monotonic() + (options.budget or DEFAULT_BUDGET_SECONDS)
        self.base_url = (options.base_url or "").rstrip("/")
        self._address = urlsplit(self.base_url)
        if self._address.query:
            raise InputError("The base URL has a query.", "Leave out the ? and what follows it.")
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise InputError(
                "API tests need the address of your server; hosts named in a file are never used.",
                "Pass it as in --base-url http://localhost:8000 (base_url= in Python).",
            )
        if "@" in self._address.netloc:
            raise InputError(
                "The base URL holds a password.", "Pass it with --header 'Authorization: ...' instead."
            )
        if not all(
            (name + value).isascii() and (name + value).isprintable()
            for name, value in options.headers.items()
        ):
            raise InputError("A header holds a line break or text that is not ASCII.", "Encode its value.")
        self.headers: dict[str, Any] = {
            name: self.credentials.variable(name, value, replaceable=False) if is_credential(name) else value
            for name, value in options.headers.items()
        }
        variables = {
            Credentials.name_for(name): it for name, it in options.variables.items() if holds_secret(name)
        }
        # Every secret that the options give, under the name by which a test would read it.
        self.environment = variables | self.credentials.values | self.accounts.environment

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    @property
    def no_credentials(self) -> dict[str, None]:
        """The headers of a request that leaves out the user's credentials."""
        return {name: None for name in self.headers if is_credential(name)}

    @property
    def base_path(self) -> str:
        return self._address.path

    def is_base_host(self, url: str) -> bool:
        return urlsplit(url).netloc.lower() == self._address.netloc.lower()

    @property
    def other_hosts(self) -> list[str]:
        hosts = self.options.allow_hosts
        return [urlsplit(host if "//" in host else f"//{host}").netloc.lower() for host in hosts]

    def allows(self, url: str) -> bool:
        """Whether --allow-host admits the host of this whole URL."""
        address = urlsplit(url)
        return bool({address.netloc.lower(), address.hostname} & set(self.other_hosts))

    @property
    def reach(self) -> dict[str, Any]:
        """The keywords that let an Api reach the allowed hosts, with the headers that are no secret."""
        if not self.other_hosts:
            return {}
        shared = [name for name in self.headers if name not in self.no_credentials]
        return {"other_hosts": self.other_hosts, "shared_headers": shared}

    def relative(self, path: str) -> str:
        """A path under the base URL, which may already end in the path's start, such as /v1."""
        path = path if path.startswith("/") else f"/{path}"
        overlaps = self.base_path and f"{path}/".startswith(f"{self.base_path}/")
        return path.removeprefix(self.base_path) or "/" if overlaps else path

    @cached_property
    def session(self) -> Api:
        api = Api(self.base_url, self.options.rate, redirects=False, **self.reach)
        api.headers.update(self.options.headers)
        return api

    def check_reachable(self) -> None:
        try:
            self.send(Call("HEAD", "/"), {})
        except Unanswered as error:
            if isinstance(error.__cause__, requests.exceptions.SSLError):
                raise InputError(
                    f"The certificate of {self.base_url} is not trusted.",
                    "Pass your CA's file with --ca-bundle.",
                ) from None
            raise InputError(
                f"{self.base_url} does not answer ({error}).", "Start it, or correct --base-url."
            ) from None

    @contextmanager
    def budget_paused(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._deadline += time.monotonic() - started

    def send(self, call: Call, scope: Scope, session: Api | None = None) -> requests.Response:
        url, arguments = resolve(call.address, scope), resolve(call.arguments, scope)
        if not url.startswith("/") and not self.allows(url):
            raise Unanswered(f"{urlsplit(url).netloc} is not an allowed host")
        if {".", ".."} & set(unquote(url).split("/")):
            raise Unanswered("the path leads out of its resource")
        return self._request(call.method, url, arguments, session)

    def repeat(self, response: requests.Response) -> requests.Response:
        """Send the very bytes that got this response."""
        sent = response.request
        return self._request(str(sent.method), str(sent.url), {"data": sent.body, "headers": sent.headers})

    def _request(
        self, method: str, url: str, arguments: dict[str, Any], session: Api | None = None
    ) -> requests.Response:
        session = session or self.session
        if self.options.ca_bundle:
            arguments["verify"] = str(self.options.ca_bundle)
        try:
            for _ in range(3):
                self.sent += 1
                left = max(self._deadline - time.monotonic(), _LAST_REPLY_SECONDS)
                session.seconds = min(left, Api.seconds)
                response = session.request(method, url, **arguments)
                wait = response.headers.get("Retry-After", "")
                if response.status_code != 429 or not wait.isdecimal() or self.out_of_time:
                    break
                time.sleep(min(int(wait), _LONGEST_WAIT_SECONDS, left))
        except (OSError, ValueError) as error:  # requests' own errors are OSErrors
            # Only Api raises these two as they are. The messages of others can quote a secret.
            is_limit = type(error) in (requests.Timeout, requests.RequestException)
            raise Unanswered(str(error) if is_limit else type(error).__name__) from error
        return response


def json_of(response: requests.Response | None) -> Any:
    """The reply's JSON, or None if it has none or is too deep to walk."""
    try:
        body = None if response is None else response.json()
    except (ValueError, RecursionError):
        return None
    return None if too_deep(body) else body
