"""Accounts, set-up, clean-up and rows, with the written file run in this process against a real server."""

import json
import os
import sys
from pathlib import Path
from unittest import mock

import pytest

from casewright.chains.api.manual.chain import cases_suite
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.sources.kinds import Case, Cases
from casewright.sources.manual.data import with_data
from casewright.sources.manual.references import with_references
from casewright.sources.manual.steps import pair
from casewright.sources.read import read_sources
from casewright.targets.api.server import Server
from tests.cases.api.planning import send
from tests.cases.api.test_model_reading import clause, model
from tests.cases.office import ACCOUNTS, PASSWORDS, running_office, spec

BASIC = spec({"type": "http", "scheme": "basic"})
BEARER = spec({"type": "http", "scheme": "bearer"})


@pytest.fixture
def office():
    with running_office() as office:
        yield office


def case(given, steps, expected, data="", id=""):
    found, data = pair(steps, expected, data)
    return Case("Case", "row 2", found, id, preconditions=[given] if given else [], data=data)


def written(office, cases, reference=None, chat="none", accounts=ACCOUNTS):
    Path("reference.json").write_text(json.dumps(reference))
    references = read_sources(["reference.json"]) if reference else []
    server = Server(GenerateOptions(base_url=office.url, accounts=accounts, rate=10_000))
    sheet = Cases("cases", with_references(list(map(with_data, cases))))
    return cases_suite(sheet, references, server, Model(chat)).code("test_written.py")


def verdicts(code, env=None):
    """For each test "passed", or the message that it ended with."""
    ends = {}

    class Recorder:
        def pytest_runtest_makereport(self, item, call):
            if call.excinfo or call.when == "call":
                ends.setdefault(item.name, str(call.excinfo.value) if call.excinfo else "passed")

    Path(code.filename).write_text(code, "utf-8")
    variables = (code.env if env is None else env) | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with mock.patch.dict(os.environ, variables):
        pytest.main(
            ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", code.filename], [Recorder()]
        )
    del sys.modules["test_written"]
    return list(ends.values())


def capture():
    def entry(method, path, body, reply, headers=()):
        sent = {"postData": {"mimeType": "application/json", "text": json.dumps(body)}} if body else {}
        request = {"method": method, "url": f"http://office.invalid{path}", "headers": [*headers], **sent}
        content = {"mimeType": "application/json", "text": json.dumps(reply)}
        return {"request": request, "response": {"status": 200, "headers": [], "content": content}}

    token = "0123456789abcdef0123456789abcdef"
    login = entry("POST", "/api/login", {"username": "eve", "password": "pw-of-eve-4"}, {"token": token})
    return {
        "log": {"entries": [login, entry("GET", "/api/me", None, {}, [{"name": "X-Key", "value": token}])]}
    }


@pytest.mark.parametrize(
    ("reference", "logins"),
    [
        (None, []),
        (BASIC, []),
        (BEARER, ["ada", "bob", "root"]),
        (spec({"type": "apiKey", "in": "header", "name": "X-Key"}), ["ada", "bob", "root"]),
        (spec({"type": "oauth2", "flows": {"password": {"tokenUrl": "https://x.invalid/api/token"}}}), ["ada", "bob", "root"]),
        (capture(), ["ada", "bob", "root"]),
    ],
)  # fmt: skip
def test_each_step_is_sent_by_its_actor_who_logs_in_once(office, reference, logins):
    cases = [
        case("Logged in as ada", "1. GET /api/me\n2. Repeat as bob\n3. Repeat as a guest", "1. user is ada\n2. user is bob\n3. 401"),
        case("", "1. GET /api/me as admin\n2. GET /api/notes/1 as ada", "1. user is root\n2. 403"),
        case("", "GET /api/me as robot", "user is robot"),
        case("Logged in as dave", "GET /api/me", "200"),
    ]  # fmt: skip
    code = written(office, cases, reference, accounts=ACCOUNTS | {"robot": "token:key-of-the-robot"})
    *known, unknown = verdicts(code)
    assert (known, office.logins) == (["passed"] * 3, logins)
    assert "--account dave=PASSWORD" in unknown
    assert not any(it in code for it in (*PASSWORDS.values(), "key-of-the-robot"))


@pytest.mark.parametrize(
    "reference", [BASIC, BEARER, spec({"type": "http", "scheme": "basic"}, own_record=True)]
)
def test_a_wrong_password_blocks_and_is_no_refusal(office, reference):
    code = written(office, [case("Logged in as bob", "GET /api/notes/1", "It is refused")] * 2, reference)
    assert verdicts(code, {"BASE_URL": office.url}) == ["Set BOB_PASSWORD first."] * 2
    assert all(it.startswith("Blocked: ") for it in verdicts(code, code.env | {"BOB_PASSWORD": "not-his-1"}))
    assert len(office.logins) <= 1


def test_a_case_that_logs_out_does_not_log_the_next_one_out(office):
    cases = [case("Logged in as ada", step, "200") for step in ("POST /api/logout", "GET /api/me")]
    assert verdicts(written(office, cases, BEARER)) == ["passed"] * 2


def test_a_clean_up_runs_after_a_failure_but_spares_what_was_there(office):
    steps = '1. POST /api/notes with body {{"name": "{0}"}}\n2. Clean-up: DELETE /api/notes/{0}'
    cases = [case("Logged in as root", steps.format(it), "201, owner is bob") for it in ("mine", "theirs")]
    assert "passed" not in verdicts(written(office, cases))
    assert [it for it in office.requests if "DELETE" in it] == ["DELETE /api/notes/mine"]


def test_a_failed_set_up_blocks_and_an_unmet_one_is_named(office):
    blocked = case('POST /api/notes with body {"name": "theirs"} as ada', "GET /api/me", "200")
    code = written(office, [blocked, case("Logged in as ada, the moon is full", "GET /api/me", "200")])
    first, second = verdicts(code)
    assert first.startswith("Blocked: a precondition was not met") and second == "passed"
    assert [it.assumed for it in code.report.cases] == [[], ["the moon is full"]]


def test_what_a_set_up_and_the_steps_made_is_removed_so_that_runs_repeat(office):
    def given(name):
        making = send("POST /api/notes", "root", body={"name": name}, unless=f"GET /api/notes/{name}")
        reading = [
            clause(making),
            clause(send("GET /api/notes/{{1.id}}", "bob")),
            clause(checks=["status(2) == 403"]),
        ]
        return case(f"root has written the note {name}", "bob asks for that note", "He gets 403"), reading

    (new, making), (old, finding) = given("plan"), given("theirs")
    chat = model(
        {"note plan": making, "note theirs": finding}, {"seen_status_2": 403}, {"seen_status_2": 200}
    )
    fixed = case("Logged in as ada", 'POST /api/notes with body {"name": "fixed"}', "201")
    code = written(office, [new, old, fixed], BASIC, chat)
    assert verdicts(code) == verdicts(code) == ["passed"] * 3
    assert list(office.notes) == [1]


def test_each_row_has_its_own_verdict(office):
    table = "who | status\nroot | 200\nbob | 200"
    rows = case(
        "Logged in as ada", "GET /api/notes/{id}", "Status <status>", "id | status\n1 | 403\n7 | 404\n8 | 200"
    )
    code = written(office, [rows, case("", "GET /api/notes/1 as {who}", "Status {status}", table)])
    assert [it == "passed" for it in verdicts(code)] == [True, True, False, True, False]
    assert code.count("@pytest.mark.parametrize") == 1 and len(code.report.cases) == 3


def test_a_cited_case_is_done_by_its_own_actor(office):
    first = case("Logged in as ada", "GET /api/me", "user is ada", id="TC-1")
    second = case("TC-1 has passed. Logged in as bob", "Repeat step 1 of TC-1", "user is bob", id="TC-2")
    assert verdicts(written(office, [first, second], BASIC)) == ["passed"] * 2
    assert office.requests.count("GET /api/me") == 3
