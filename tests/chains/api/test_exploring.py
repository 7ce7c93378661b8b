"""What exploring a spec sends, and what the written file sends, with no pytest run of its own."""

import inspect
import itertools
import json
import re
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import requests

from casewright.chains.api.spec.chain import Exploration
from casewright.chains.api.spec.inputs import to_call
from casewright.options import GenerateOptions
from casewright.targets.api.server import Server
from casewright.targets.api.values import fresh, resolve
from tests.chains.api.shop import running_shop
from tests.sources.openapi.specs import TEXT, WHOLE, having, read, taking


@pytest.fixture
def shop():
    with running_shop() as running:
        running.answer = lambda *_: (200, {})
        yield running


def explore(shop, paths, **options):
    server = Server(GenerateOptions(base_url=shop.url, rate=10_000, **options))
    with server.session:
        exploration = Exploration(read(paths), server, SimpleNamespace(available=False))
    suite = exploration.suite(exploration.scenarios)
    suite.report = exploration.report(exploration.scenarios)
    assert suite.report.findings == []
    return suite


def run_written(suite, monkeypatch):
    code, written = suite.code("test_it.py"), {}
    for name, value in code.env.items():
        monkeypatch.setenv(name, value)
    exec(re.sub(r"@pytest.fixture.*", "", code), written)

    def call(name, values, stack):
        wanted = inspect.signature(written[name]).parameters
        for other in (other for other in wanted if other not in values):
            values[other] = call(other, values, stack)
        result = written[name](*map(values.get, wanted))
        if inspect.isgenerator(result):
            stack.callback(next, result, None)
            return next(result)
        return result

    for name in suite.tests:
        with ExitStack() as stack:
            call(name, {"request": SimpleNamespace(addfinalizer=stack.callback)}, stack)
    return str(code)


def parameter(name, location, schema, required=True, **more):
    return {"name": name, "in": location, "schema": schema, "required": required, **more}


def notes(shop, upsert_on=None, status=200, ids=None):
    """A store with one note that is somebody else's."""
    store, ids = {"1": {"id": "1", "name": "theirs", "code": "sample"}}, ids or map(str, itertools.count(2))

    def answer(method, path, query, body, headers):
        if path == "/notes" and method == "GET":
            return 200, list(store.values())
        if path == "/notes":
            found = [
                key for key, it in store.items() if upsert_on in body and it.get(upsert_on) == body[upsert_on]
            ]
            key = found[0] if found else next(ids)
            store[key] = body | {"id": key}
            return status, store[key]
        if (key := unquote(path.split("/")[2])) not in store:
            return 404, {}
        return 200, store.pop(key) if method == "DELETE" and path.count("/") == 2 else store[key]

    shop.answer = answer
    return store


def note_paths(body):
    return {"/notes": {"post": taking(body), "get": {}}, "/notes/{id}": {"get": {}, "put": {}, "delete": {}}}


def changes(shop):
    return [line for line in shop.requests if line.startswith(("PUT", "DELETE"))]


@pytest.mark.parametrize("status", [200, 201])
def test_an_upsert_gives_no_right_to_its_record(shop, status):
    store = notes(shop, "code", status)
    suite = explore(shop, note_paths(having(name=TEXT, code=TEXT)), probe=True)
    assert (list(store), changes(shop)) == (["1"], [])
    assert shop.requests.count("POST /notes") == 2
    assert set(suite.tests) == {"test_get_notes", "test_get_note"}
    assert any("POST /notes was not seen to make a new record" in it for it in suite.report.warnings)


def test_nor_does_one_that_an_optional_field_brings_about(shop, monkeypatch):
    store = notes(shop, "code")
    suite = explore(shop, note_paths(having(name=TEXT, code=TEXT) | {"required": ["name"]}))
    assert "sample" not in run_written(suite, monkeypatch)
    assert "test_delete_note_then_it_is_gone" in suite.tests
    assert list(store) == ["1"]


def test_an_id_that_may_be_in_use_is_not_posted(shop):
    notes(shop, "id")
    explore(shop, note_paths(having(name=TEXT, id={"enum": ["1"]})))
    assert "POST /notes" not in shop.requests


def test_every_id_in_a_path_must_be_ours(shop):
    notes(shop)
    paths = note_paths(having(name=TEXT)) | {
        "/notes/{id}/issues/{number}": {"delete": {"parameters": [parameter("number", "path", WHOLE)]}},
        "/notes/{id}/state/{state}": {
            "put": {"parameters": [parameter("state", "path", {"enum": ["open"]})]}
        },
    }
    explore(shop, paths)
    assert not any("/issues/" in line for line in shop.requests)
    assert any(line.endswith("/state/open") for line in changes(shop))


def test_a_given_id_is_read_and_not_changed(shop, monkeypatch):
    store = notes(shop)
    run_written(explore(shop, note_paths(having(name=TEXT)), variables={"id": "1"}), monkeypatch)
    assert "GET /notes/1" in shop.requests
    assert changes(shop) and not any(line.endswith("/1") for line in changes(shop))
    assert list(store) == ["1"]


def test_an_id_from_the_server_stays_in_its_segment(shop, monkeypatch):
    store = notes(shop, ids=(f"1?n={n}" for n in itertools.count()))
    run_written(explore(shop, note_paths(having(name=TEXT))), monkeypatch)
    assert list(store) == ["1"]


def test_the_file_sends_what_was_tried(shop, monkeypatch):
    parameters = [
        parameter("at", "path", {"items": WHOLE, "example": [3, 4], "type": "array"}, style="matrix"),
        parameter("by", "query", {"properties": {"size": WHOLE}}, style="deepObject"),
        parameter("ids", "query", {"type": "array"}, required=False, style="pipeDelimited"),
        parameter("api_key", "query", TEXT),
    ]
    paths = {
        "/map/{at}": {"get": {"parameters": parameters, "servers": [{"url": "https://geo.invalid/geo"}]}}
    }
    code = run_written(explore(shop, paths, variables={"ids": "7,8", "api_key": "k-83hd72"}), monkeypatch)
    assert shop.requests == ["GET /geo/map/;at=3,4?by%5Bsize%5D=1&ids=7%7C8&api_key=k-83hd72"] * 2
    assert "k-83hd72" not in code


def test_new_names_are_made_inside_json_parts_and_parameters():
    where = {"name": "q", "in": "query", "content": {"application/json": {}}}
    (operation,) = read(
        {"/a": {"post": taking({}, "multipart/form-data") | {"parameters": [where]}}}
    ).operations
    named = {"name": fresh("n")}
    call = to_call(operation, {"query": {"q": named}, "body": {"about": named, "tags": [1, 2]}}, "")
    scope = {"api": SimpleNamespace(post=lambda _, **given: given), "json": json, "unique": lambda _: "new"}
    sent = eval(call.source, scope)
    assert sent["params"] == {"q": '{"name":"new"}'}
    body = requests.Request("POST", "http://test.invalid", files=sent["files"]).prepare().body
    assert b'application/json\r\n\r\n{"name":"new"}' in body
    assert body.count(b'name="tags"') == 2
    assert "random" not in resolve(call.query, {})["q"]


def test_a_long_chain_of_resources_is_cut(shop):
    ids = itertools.count()
    shop.answer = lambda *_: (400, {"id": next(ids)})
    names = ["".join(letters) + "t" for letters in itertools.product("abcdefg", repeat=3)][:200]
    paths = {f"/{a}s": {"post": taking(having(**{f"{b}_id": WHOLE}))} for a, b in itertools.pairwise(names)}
    assert explore(shop, paths).report.notes == ["0 of 199 operations answered 2xx."]


@pytest.mark.parametrize("name_in", ["path", "body"])
def test_a_finding_about_a_creation_removes_what_it_made(shop, monkeypatch, name_in):
    store = {}

    def answer(method, path, query, body, headers):
        name = body["name"] if path == "/users" else path.split("/")[2]
        if method == "POST":
            store[name] = {"name": name}
            return 201, {"ready": "soon"}
        if name not in store:
            return 404, {}
        return 200, store.pop(name) if method == "DELETE" else store[name]

    shop.answer = answer
    reply = {"content": {"application/json": {"schema": having(ready={"type": "boolean"})}}}
    creation = {"responses": {"201": reply}}
    paths = {"/users/{name}": {"get": {}, "delete": {}}}
    if name_in == "path":
        paths["/users/{name}"]["post"] = creation
    else:
        paths["/users"] = {"post": taking(having(name=TEXT) | {"required": ["name"]}) | creation}
    server = Server(GenerateOptions(base_url=shop.url, rate=10_000))
    with server.session:
        exploration = Exploration(read(paths), server, SimpleNamespace(available=False))
    (finding,) = [it for it in exploration.scenarios if it.fault]
    with pytest.raises(AssertionError):
        run_written(exploration.suite([finding]), monkeypatch)
    assert shop.requests[-2].startswith("POST /users")
    assert store == {}
