"""A lending library's API, to try casewright on. It keeps its books in memory.

Run it with `python server.py [PORT]`. It has one bug, which docs/tester.md finds.
"""

import json
import sys
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

LOGINS = {
    "Basic " + b64encode(b"alice:alice-demo-1").decode(): "alice",
    "Basic " + b64encode(b"root:root-demo-2").decode(): "root",
}
HOME = b"<!doctype html><title>Library</title><h1>Library</h1><a href='/about'>About</a>"
ABOUT = b"<!doctype html><title>About</title><h1>About</h1><p>Open on weekdays</p>"
PAGES = {"/": HOME, "/about": ABOUT}

books = {"1": {"id": 1, "title": "Dune", "copies": 2}}
ids = count(2)


def add_book(body):
    if not isinstance(body, dict) or not body.get("title"):
        return 422, {"error": "title is required"}
    book = {"id": next(ids), "title": body["title"], "copies": body.get("copies", 1)}
    books[str(book["id"])] = book
    return 201, book


def answer(method, path, user, body):
    folder, _, book_id = path.rpartition("/")
    if (method, path) == ("GET", "/books"):
        return 200, list(books.values())
    if method == "GET" and folder == "/books":
        return (200, books[book_id]) if book_id in books else (404, {"error": "no such book"})
    if user is None:
        return 401, {"error": "log in first"}
    if (method, path) == ("GET", "/members"):
        return (200, list(LOGINS.values())) if user == "root" else (403, {"error": "admins only"})
    if (method, path) == ("POST", "/books"):
        return add_book(body)
    if method == "DELETE" and folder == "/books" and book_id in books:
        return 200, books.pop(book_id)
    return 404, {"error": "not found"}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        path = self.path.partition("?")[0]
        if self.command == "GET" and path in PAGES:
            return self.send(200, "text/html", PAGES[path])
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)))
        except ValueError:
            body = None
        status, reply = answer(self.command, path, LOGINS.get(self.headers["Authorization"]), body)
        return self.send(status, "application/json", json.dumps(reply).encode())

    do_GET = do_POST = do_DELETE = respond

    def send(self, status, content_type, content):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        """Stay quiet, since the server shares a terminal with casewright."""


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8765
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    print(f"The library is at http://127.0.0.1:{port}", flush=True)
    server.serve_forever()
