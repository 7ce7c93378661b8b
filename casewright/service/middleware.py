"""The token and the size limit, applied before any of a request is read."""

import base64
import hmac
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casewright.service.settings import MAX_REQUEST_BYTES
from casewright.text import MEGABYTE

# A browser cannot send a bearer token by itself, so these take the token as a password too.
_PAGES = ("/docs", "/openapi.json")
_TOO_LARGE = (
    f"The request is over the limit of {MAX_REQUEST_BYTES // MEGABYTE} MB. Use git for large projects."
)


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    def _admits(self, authorization: str, path: str) -> bool:
        scheme, _, given = authorization.encode("latin-1").partition(b" ")
        if scheme.lower() == b"basic" and path in _PAGES:
            with suppress(ValueError):
                return hmac.compare_digest(base64.b64decode(given).partition(b":")[2], self._token)
        return scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), self._token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, path, received = Headers(scope=scope), scope["path"], 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        app = self._app
        if path != "/health" and not self._admits(headers.get("authorization", ""), path):
            challenge = {"WWW-Authenticate": 'Basic realm="casewright"' if path in _PAGES else "Bearer"}
            app = JSONResponse(
                {"detail": "Send the header Authorization: Bearer, with CASEWRIGHT_TOKEN."}, 401, challenge
            )
        elif int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            app = JSONResponse({"detail": _TOO_LARGE}, 413)
        return await app(scope, counted, send)
