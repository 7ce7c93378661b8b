"""Links that are learnt from replies, state that is built, and what is found in a deep API."""

import json
from types import SimpleNamespace

import pytest

from casewright.chains.api.spec.chain import Exploration
from casewright.chains.api.spec.field_matching import keys_in
from casewright.chains.api.spec.files import SpecFiles
from casewright.chains.api.spec.routes import keys_of
from casewright.errors import InputError
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.targets.api.server import Server
from tests.chains.api.library import PASSWORDS, PATHS, SECURITY, SHELF, Library
from tests.chains.api.shop import running_shop
from tests.chains.api.test_exploring import run_written
from tests.doubles import scripted
from tests.sources.openapi.specs import TEXT, having, read, taking

NO_MODEL = SimpleNamespace(available=False)


def explore(shop, paths=PATHS, model=NO_MODEL, accounts=PASSWORDS):
    server = Server(GenerateOptions(base_url=shop.url, rate=100_000, accounts=accounts))
    with server.session:
        exploration = Exploration(read(paths, **SECURITY), server, model)
    return exploration.suite(exploration.scenarios), exploration.report(exploration.scenarios)


@pytest.fixture
def shop():
    with running_shop() as running:
        running.answer = Library()
        yield running


def test_every_operation_is_reached_and_nothing_stays(shop, monkeypatch):
    before = repr(shop.answer.shelves)
    suite, report = explore(shop)
    assert [it.operation for it in report.operations if not it.is_reached] == []
    assert (report.findings, report.warnings) == ([], [])
    assert "a guest may read GET /shelves/{owner}/{shelf}," in report.notes[0]
    assert repr(shop.answer.shelves) == before

    shop.answer = Library()
    code = run_written(suite, monkeypatch)
    assert repr(shop.answer.shelves) == before
    assert "test_delete_shelve_is_refused_to_another_account" in code
    assert not any(password in code for password in PASSWORDS.values())


def test_faults_are_found_and_grouped_by_cause(shop):
    shop.answer = Library("leaks books", "lists deleted", "forgets copies")
    found = {it.expected: (it.where, it.actual) for it in explore(shop)[1].findings}
    book = f"{SHELF}/books/{{index}}"
    assert found == {
        "another account cannot read a private shelve": (
            f"GET {SHELF}/books",
            f"ben gets status 200; likewise GET {book}",
        ),
        "a deleted resource leaves its list": (f"DELETE {book}", "it is still listed"),
        "the value that was sent for copies is read back": (
            f"PATCH {book}",
            "reading it gives another value",
        ),
    }


def test_what_cannot_be_deleted_is_listed(shop):
    report = explore(shop, {"/me/shelves": PATHS["/me/shelves"]})[1]
    made = [str(it["id"]) for it in shop.answer.shelves.values()][1:]
    assert report.warnings[0].startswith(f"{len(made)} records made by POST /me/shelves could not be deleted")
    assert all(it in report.warnings[0] for it in made)


def test_a_wrong_password_is_named_before_anything_is_made(shop):
    with pytest.raises(InputError, match="ada could not log in"):
        explore(shop, accounts={"ada": "fake-wrong-pass"})
    assert not any(it.startswith("POST") for it in shop.requests)


def sequence(*requests):
    steps = [{"operation": it, "inputs": json.dumps(inputs), "save_as": "it"} for it, inputs in requests]
    return {"requests": steps}


def test_a_models_sequence_is_vetted_and_becomes_a_test(shop, monkeypatch):
    library = shop.answer

    def answer(method, path, query, body, headers):
        status, reply = library(method, path, query, body, headers)
        is_refused = path.endswith("/width") and "poems" not in repr(
            library.shelves[tuple(path.split("/")[2:4])]
        )
        return (409, {"error": "no poems"}) if is_refused else (status, reply)

    shop.answer, width = answer, (f"GET {SHELF}/width", {})
    theirs = {"path": {"owner": "ada", "shelf": "classics"}, "body": {"new_name": "{{new}}"}}
    sequences = [
        sequence((f"POST {SHELF}/rename", theirs), width),
        sequence((f"POST {SHELF}/books", {"body": {"title": "poems at http://example.com"}}), width),
        sequence((f"POST {SHELF}/books", {"body": {"title": "poems"}}), width),
    ]
    model = Model(scripted(json.dumps({"sequences": sequences})))
    suite, report = explore(shop, model=model, accounts={"ada": PASSWORDS["ada"]})
    assert all(it.is_reached for it in report.operations)
    code = run_written(suite, monkeypatch)
    assert '"title": "poems"' in code and "example.com" not in code
    assert list(library.shelves) == [("ada", "classics")]


def test_a_list_below_ours_that_holds_everybodys_records_gives_no_right_to_them(shop):
    ids = iter(range(50, 99))
    shop.answer = lambda method, *_: (201, {"id": next(ids)}) if method == "POST" else (200, [{"id": 7}])
    paths = {
        "/boards": {"post": taking(having(name=TEXT))},
        "/boards/{board_id}/cards": {"get": {}},
        "/boards/{board_id}/cards/{id}": {"delete": {}},
    }
    explore(shop, paths, accounts={})
    assert not any(it.startswith("DELETE") and it.endswith("/7") for it in shop.requests)


def test_an_openapi_link_names_the_field(shop):
    link = {"operationId": "show", "parameters": {"token": "$response.body#/stub/serial"}}
    paths = {
        "/tickets": {"post": taking(having(name=TEXT)) | {"responses": {"201": {"links": {"it": link}}}}},
        "/gate/{token}": {"get": {"operationId": "show"}},
    }
    ids = iter(range(50, 99))
    shop.answer = lambda method, path, *_: (
        (201, {"id": next(ids), "stub": {"serial": "s1"}})
        if method == "POST"
        else (200 if path == "/gate/s1" else 404, {})
    )
    assert all(it.is_reached for it in explore(shop, paths, accounts={})[1].operations)


def test_a_records_url_shows_its_key():
    spec = read({"/pages/{ref}": {"get": {}}})
    (key,) = keys_of(spec.operations[0], spec)
    record = {"id": 4, "name": "Home", "handle": "home-4", "self": "https://wiki.invalid/pages/home-4"}
    assert next(keys_in(record, ("page",), key, {"ref": TEXT})) == (("handle",),)


@pytest.mark.parametrize(("count", "topics"), [(100, [""]), (101, ["even", "odd"])])
def test_a_large_spec_gets_a_file_for_each_tag(count, topics, tmp_path):
    spec = read({f"/p{at}": {"get": {"tags": [("even", "odd")[at % 2]]}} for at in range(count)})
    assert SpecFiles(spec, tmp_path, NO_MODEL, GenerateOptions()).topics == topics
