"""A small API whose spec hides its links: shelves are named by {owner}/{shelf}, and books by a number."""

import base64
import itertools
import re

from tests.sources.openapi.specs import TEXT, WHOLE, having, taking

PASSWORDS = {"ada": "fake-ada-pass", "ben": "fake-ben-pass"}
SWITCH = {"type": "boolean"}
SHELF = "/shelves/{owner}/{shelf}"
_NUMBER = {"parameters": [{"name": "index", "in": "path", "required": True, "schema": WHOLE}]}
_NEW_SHELF = having(name=TEXT, private=SWITCH, stocked=SWITCH) | {"required": ["name"]}
_CHANGE = having(title=TEXT, copies=WHOLE) | {"required": ["title"]}
PATHS = {
    "/me": {"get": {}},
    "/me/shelves": {"post": taking(_NEW_SHELF)},
    SHELF: {"get": {}, "delete": {}},
    f"{SHELF}/rename": {"post": taking(having(new_name=TEXT))},
    f"{SHELF}/books": {"get": {}, "post": taking(having(title=TEXT))},
    f"{SHELF}/books/{{index}}": {**_NUMBER, "get": {}, "patch": taking(_CHANGE), "delete": {}},
    f"{SHELF}/books/{{index}}/loan/start": {**_NUMBER, "post": {}},
    f"{SHELF}/books/{{index}}/loan/end": {**_NUMBER, "post": {}},
    f"{SHELF}/readers/{{username}}": {"put": {}, "get": {}, "delete": {}},
    **{f"{SHELF}/{part}": {"get": {}} for part in ("weight", "width", "catalogue")},
}
SECURITY = {
    "security": [{"basic": []}],
    "components": {"securitySchemes": {"basic": {"type": "http", "scheme": "basic"}}},
}


class Library:
    def __init__(self, *faults):
        self.faults, self.ids = faults, itertools.count(100)
        self.shelves = {("ada", "classics"): self._shelf("ada", {"name": "classics"})}

    def _shelf(self, user, body):
        return {
            "id": next(self.ids),
            "owner": {"id": 1, "login": user},
            **body,
            "books": {},
            "readers": set(),
        }

    def __call__(self, method, path, query, body, headers):
        user, _, password = base64.b64decode(headers.get("Authorization", "")[6:]).decode().partition(":")
        if (user and PASSWORDS.get(user) != password) or (not user and (method != "GET" or path == "/me")):
            return 401, {}
        if path == "/me":
            return 200, {"id": 1, "login": user}
        if path == "/me/shelves":
            self.shelves[user, body["name"]] = self._shelf(user, body)
            return 201, _shown(self.shelves[user, body["name"]])
        _, _, *key, rest = [*path.split("/", 4), "", "", ""][:5]
        shelf, is_owner = self.shelves.get(tuple(key)), user == key[0]
        leaks = "leaks books" in self.faults and rest.startswith("books") and method == "GET"
        if not shelf or (shelf.get("private") and not is_owner and not leaks):
            return 404, {}
        if method != "GET" and not is_owner:
            return 403, {}
        return self._below(method, tuple(key), shelf, rest, body)

    def _below(self, method, key, shelf, rest, body):
        if not rest:
            return 200, _shown(self.shelves.pop(key) if method == "DELETE" else shelf)
        if rest == "rename":
            self.shelves[key[0], body["new_name"]] = self.shelves.pop(key)
            return 200, {}
        if rest == "catalogue" and not shelf.get("stocked"):
            return 409, {"error": "it is empty"}
        if rest.startswith("readers/"):
            was_there = rest in shelf["readers"]
            shelf["readers"] = {"PUT": {rest}, "DELETE": set()}.get(method, shelf["readers"])
            return (200, {}) if rest[8:] in PASSWORDS and (was_there or method == "PUT") else (404, {})
        return (
            self._books(method, shelf["books"], rest, body)
            if rest.startswith("books")
            else (200, {"value": 1})
        )

    def _books(self, method, books, rest, body):
        if rest == "books" and method == "GET":
            return 200, [it for it in books.values() if not it["gone"] or "lists deleted" in self.faults]
        if rest == "books":
            number = len(books) + 1
            books[number] = {
                "id": next(self.ids),
                "number": number,
                "title": body["title"],
                "copies": 1,
                "gone": False,
            }
            return 201, books[number]
        number, action = re.fullmatch(r"books/(\d+)/?(.*)", rest).groups()
        if not (book := books.get(int(number))) or book["gone"]:
            return 404, {}
        if action:
            was_lent, book["lent"] = book.get("lent", False), action == "loan/start"
            return (409, {}) if was_lent == book["lent"] else (200, {})
        book["gone"] = method == "DELETE"
        book |= {name: value for name, value in body.items() if f"forgets {name}" not in self.faults}
        return 200, book | body


def _shown(shelf):
    return {name: value for name, value in shelf.items() if name not in ("books", "readers")}
