"""A small real HTTP API, with planted faults and one record that belongs to somebody else."""

import itertools
import json
import re
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

PASSWORD, STATIC_TOKEN = "correct-horse-9", "static-token-77"
THEIRS = {"id": 1, "name": "theirs", "colour": "red"}


def _reply(schema):
    return {"200": {"description": "", "content": {"application/json": {"schema": schema}}}}


def _body(*required, **properties):
    schema = {"type": "object", "required": list(required), "properties": properties}
    return {"required": True, "content": {"application/json": {"schema": schema}}}


_TEXT, _SECURED = {"type": "string"}, [{"bearer": []}]
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "integer", "example": 1}}
_ITEM = {
    "type": "object",
    "required": ["id", "name"],
    "properties": {"id": {"type": "integer"}, "name": _TEXT},
}
SPEC = {
    "openapi": "3.0.0",
    "info": {"title": "shop", "version": "1"},
    "servers": [{"url": "https://shop.invalid/v1"}],
    "security": _SECURED,
    "paths": {
        "/items": {
            "get": {"parameters": [{"name": "limit", "in": "query", "schema": {"type": "integer"}}], "responses": _reply({})},
            "post": {"requestBody": _body("name", name=_TEXT, colour=_TEXT), "responses": _reply(_ITEM)},
            "delete": {"responses": _reply({})},
        },
        "/items/{id}": {
            "parameters": [_ID],
            "get": {"responses": _reply(_ITEM)},
            "patch": {"requestBody": _body(name=_TEXT), "responses": _reply(_ITEM)},
            "delete": {"responses": _reply({})},
        },
        "/orders": {"post": {"requestBody": _body("item_id", item_id={"type": "integer"}), "responses": _reply({})}},
        "/stats": {"get": {"security": _SECURED, "responses": _reply({"type": "object", "properties": {"total": {"type": "integer"}}})}},
        "/admin/reset": {"post": {"responses": _reply({})}},
        "/away": {"get": {"responses": _reply({}), "security": []}},
    },
}  # fmt: skip


class Shop:
    def __init__(self, first_id):
        self.items, self.ids = {1: dict(THEIRS)}, itertools.count(first_id)
        self.tokens, self.requests = {STATIC_TOKEN}, []
        self.url, self.away, self.greeting = "", "/v1/stats", "welcome"

    def answer(self, method, path, query, body, headers):
        if path == "/login":
            if body.get("password") != PASSWORD:
                return 401, {"error": "wrong password"}
            self.tokens.add(token := secrets.token_hex(16))
            return 200, {"token": token, "message": self.greeting}, {"Set-Cookie": f"sid=c{token}; Path=/"}
        if path == "/away":
            return 302, {}, {"Location": self.away}
        if path == "/stats":
            return 200, {"total": "many"}  # open to all, and not an integer
        if path == "/me":
            return (200, {"user": "ada"}) if headers.get("Cookie", "")[5:] in self.tokens else (401, {})
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return 401, {"error": "log in"}
        if (method, path) in (("DELETE", "/items"), ("POST", "/admin/reset")):
            self.items.clear()
            return 200, {}
        if (method, path) == ("GET", "/items"):
            return 200, list(self.items.values())[: int(query.get("limit", [9])[0])]  # raises on "x"
        if not isinstance(body, dict):
            return 400, {"error": "send an object"}
        if path == "/orders":
            return (201, {"item_id": body["item_id"]}) if body.get("item_id") in [*self.items] else (422, {})
        return self.create(body) if path == "/items" else self.item(method, path, body)

    def create(self, body):
        if body.get("colour") not in ("red", "blue"):  # which the spec does not say
            return 422, {"error": "colour must be one of: red, blue"}
        if any(item["name"] == body.get("name") for item in self.items.values()):
            return 409, {"error": "taken"}
        item = body | {"id": next(self.ids)}
        self.items[item["id"]] = item
        return 201, item

    def item(self, method, path, body):
        number = re.fullmatch(r"/items/(\d+)", path)
        if not number or (key := int(number[1])) not in self.items:
            return 404, {}
        if method == "DELETE":
            return 200, self.items.pop(key)
        self.items[key] |= body if method == "PATCH" else {}
        return 200, self.items[key]


@contextmanager
def running_shop(first_id=2, tls=None):
    shop = Shop(first_id)

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            address = urlsplit(self.path)
            shop.requests.append(f"{self.command} {self.path}")
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                body = json.loads(data or "{}")
            except ValueError:
                body = None
            try:
                path = address.path.removeprefix("/v1")
                status, reply, *more = shop.answer(
                    self.command, path, parse_qs(address.query), body, self.headers
                )
            except (ValueError, KeyError):
                status, reply, more = 500, {}, []
            self.send_response_only(status)
            for name, value in {"Content-Type": "application/json", **(more[0] if more else {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = handle_any

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        shop.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        yield shop
        server.shutdown()
