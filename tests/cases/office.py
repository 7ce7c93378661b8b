"""A small real server with several users, an API for their notes, and pages behind a login form."""

import base64
import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

PASSWORDS = {"ada": "pw-of-ada-1", "bob": "pw-of-bob-2", "root": "pässword-3"}
ACCOUNTS = {"ada": PASSWORDS["ada"], "bob": PASSWORDS["bob"], "admin:root": PASSWORDS["root"]}
_FORM = "<form method=post action=/enter><label>Username <input name=user></label><label>Password <input name=password type=password></label><button>Log in</button></form>"


def spec(scheme, *, own_record=False):
    def body(*names):
        schema = {"type": "object", "properties": {it: {"type": "string"} for it in names}}
        return {"requestBody": {"content": {"application/json": {"schema": schema}}}}

    paths = {
        "/api/login": {"post": body("username", "password")},
        "/api/notes": {"get": {}, "post": body("name")},
        "/api/notes/{id}": {"get": {}, "delete": {}},
    }
    return {
        "openapi": "3.0.0",
        "info": {"title": "office", "version": "1"},
        "components": {"securitySchemes": {"it": scheme}},
        "security": [{"it": []}],
        "paths": paths | ({"/api/me": {"get": {}}} if own_record else {}),
    }


class Office:
    def __init__(self):
        self.url, self.logins, self.requests = "", [], []
        self.tokens = {"key-of-the-robot": "robot"}
        self.notes = {1: {"id": 1, "name": "theirs", "owner": "root"}}
        self._last_id = 1

    def user(self, headers):
        kind, _, value = headers.get("Authorization", "").partition(" ")
        if kind == "Basic":
            name, _, password = base64.b64decode(value).decode().partition(":")
            return name if PASSWORDS.get(name) == password else None
        return self.tokens.get(
            value or headers.get("X-Key") or headers.get("Cookie", "").removeprefix("sid=")
        )

    def log_in(self, name, password):
        self.logins.append(name)
        if PASSWORDS.get(name) != password:
            return ""
        self.tokens[token := secrets.token_hex(16)] = name
        return token

    def api(self, method, path, body, user):
        if path in ("/login", "/token"):
            token = self.log_in(body.get("username"), body.get("password"))
            return (200, {"token": token}) if token else (401, {"error": "refused"})
        if not user:
            return 401, {"error": "who are you"}
        if path == "/me":
            return 200, {"user": user}
        if path == "/logout":
            self.tokens = {token: it for token, it in self.tokens.items() if it != user}
            return 200, {}
        if (method, path) == ("POST", "/notes"):
            if not body.get("name") or any(it["name"] == body["name"] for it in self.notes.values()):
                return 409 if body.get("name") else 422, {"error": "bad name"}
            self._last_id += 1
            self.notes[self._last_id] = {"id": self._last_id, "name": body["name"], "owner": user}
            return 201, self.notes[self._last_id]
        if path == "/notes":
            return 200, [it for it in self.notes.values() if user in (it["owner"], "root")]
        key = path.removeprefix("/notes/")
        note = next((it for it in self.notes.values() if key in (str(it["id"]), it["name"])), None)
        if not note or user not in (note["owner"], "root"):
            return 403 if note else 404, {"error": "no"}
        return 200, self.notes.pop(note["id"]) if method == "DELETE" else note

    def page(self, path, body, user):
        if path == "/enter" and (token := self.log_in(body.get("user"), body.get("password"))):
            return 303, "", {"Location": "/", "Set-Cookie": f"sid={token}"}
        if path == "/leave":
            self.api("POST", "/logout", {}, user)
            return 303, "", {"Location": "/"}
        if not user:
            return 200, _FORM, {}
        notes = "".join(f"<li>{it['name']}" for it in self.api("GET", "/notes", {}, user)[1])
        return 200, f"<h1>Hello {user}</h1><a href=/leave>Log out</a><ul>{notes}</ul>", {}


@contextmanager
def running_office():
    office = Office()

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            office.requests.append(f"{self.command} {self.path}")
            data = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            body = json.loads(data) if data.startswith("{") else dict(parse_qsl(data))
            user = office.user(self.headers)
            if self.path.startswith("/api/"):
                status, reply = office.api(self.command, self.path.removeprefix("/api"), body, user)
                text, headers = json.dumps(reply), {"Content-Type": "application/json"}
            else:
                status, text, headers = office.page(self.path, body, user)
                headers["Content-Type"] = "text/html; charset=utf-8"
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

        do_GET = do_POST = do_DELETE = do_HEAD = handle_any

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        office.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield office
        finally:
            server.shutdown()
