"""Who sends a request, and whether the server knew them."""

import base64
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import pytest
import requests

from casewright.targets.api.helpers.replies import fields
from casewright.targets.api.helpers.verdicts import refused


def visitor(api: Any, *secret_headers: str) -> Any:
    """A session with the same server that has no credentials and no cookies."""
    session = type(api)(api.base_url, 1 / api.pause, api.redirects, api.other_hosts)
    session.headers.update({name: api.headers[name] for name in api.headers if name not in secret_headers})
    return session


def carry(
    session: Any, token: str, place: str = "header", name: str = "Authorization", prefix: str = "Bearer "
) -> None:
    """Send the token with each later request."""
    holder = {"header": session.headers, "query": session.params, "cookie": session.cookies}[place]
    holder[name] = prefix + token.removeprefix(prefix)


def keep_token(session: requests.Session, login: requests.Response, *where: str) -> bool:
    """Send the token of a login, if it gave one, with later requests. Its cookies are kept anyway."""
    names = ("access_token", "accessToken", "token", "auth_token", "authToken", "jwt", "access")
    tokens = fields(login, *names) if login.text.lstrip()[:1] == "{" else []
    if tokens and tokens[0] and isinstance(tokens[0], str):
        carry(session, tokens[0], *where)
        return True
    return False


def require_login(login: requests.Response) -> None:
    """It does not show the reply, which may repeat the password."""
    assert login.ok and not refused(login), f"{urlsplit(login.url).path} refused it ({login.status_code})"
    assert not re.search(r"<input[^>]+type=.?password", login.text), "the login form came back"


def keep_login(session: requests.Session, login: requests.Response, *where: str) -> None:
    require_login(login)
    assert keep_token(session, login, *where) or session.cookies, "the login gave no token or cookie"


def use_basic(session: requests.Session, name: str, variable: str) -> None:
    pair = f"{name}:{os.environ[variable]}".encode()
    session.headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"


def prove_login(session: Any, path: str, refusals: list[int]) -> None:
    reply = session.get(path)
    assert reply.status_code not in refusals, f"GET {path} gave {reply.status_code}"
    session.is_recognised = reply.ok and not refused(reply)


def signed_in(
    logins: dict[str, Any], session: Any, name: str, variable: str, way: Callable[..., None]
) -> Any:
    """The account's one session. A refused login is not tried again, since that could lock the account."""
    if name not in logins:
        try:
            way(session, name, variable)
            logins[name] = session
        except AssertionError as error:
            logins[name] = str(error).partition("\n")[0]
        except (OSError, LookupError, ValueError) as error:  # its message may hold the password
            logins[name] = type(error).__name__
    if isinstance(logins[name], str):
        pytest.fail(f"Blocked: {name} could not log in with {variable}: {logins[name]}.", pytrace=False)
    return logins[name]


def is_stranger(response: requests.Response) -> bool:
    said = fields(response, "code") if response.ok and refused(response) else []
    return response.status_code == 401 or said in ([401], ["401"])


def needs_account(session: Any, response: requests.Response, name: str) -> None:
    """If the server did not know the account, its refusal is of a stranger."""
    if is_stranger(response) and not getattr(session, "is_recognised", False):
        pytest.fail(f"Blocked: the server did not accept the credentials of {name}.", pytrace=False)


def needs_basic(session: Any, response: requests.Response, name: str) -> None:
    """Nothing says that the server reads Basic authentication. One that does turns an unknown name away."""
    if response.status_code in (403, 404) and not is_stranger(
        session.get(response.url, auth=("no-such-user", "x"))
    ):
        pytest.skip(
            f"Not understood: the server may not have known {name}. Give a spec, or a capture of a login."
        )


def needs_sender(response: requests.Response) -> None:
    if is_stranger(response):
        pytest.skip("Not understood: the server wants a login, and the case does not say whose.")


def needs_token(login: requests.Response, response: requests.Response) -> None:
    """Skip if a request was turned away that was sent without the token that its login gave."""
    gave_only_a_token = re.search(r'(?i)(token|jwt|"access)"\s*:\s*"[^"]', login.text) and not login.cookies
    if gave_only_a_token and (response.status_code in (401, 403) or (response.ok and refused(response))):
        pytest.skip(
            'Not understood: the token of the login was not sent; say "with the token" or "without credentials"'
        )


def needs_login(response: requests.Response, actor: str) -> None:
    """Skip if a request was refused that carried nothing of its sender's login."""
    if refused(response) and not any(
        name in response.request.headers for name in ("Authorization", "Cookie")
    ):
        pytest.skip(f"Not understood: the login of {actor} gave no token or cookie. Say what to send.")


def needs_recognition(response: requests.Response, actor: str) -> None:
    """Skip if the server did not know who was asking, since its refusal would be of a stranger."""
    if is_stranger(response):
        pytest.skip(f"Not understood: the server did not recognise {actor}. Say which header to send.")
