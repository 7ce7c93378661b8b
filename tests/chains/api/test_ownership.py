"""Only a record that the run is seen to have made is changed."""

import itertools

import pytest

from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import variable
from tests.chains.api.test_traffic import capture, entry
from tests.chains.api.wire import collection, item, perform, saved, serving, written

THEIRS = {"70": "555-0100"}
BODY = '{"phone": "555-0100"}'


class Contacts:
    """`on_match` is the status for a phone number that it has. With None, it makes another record."""

    def __init__(self, on_match, on_create=200, records=THEIRS):
        self.on_match, self.on_create, self.records = on_match, on_create, dict(records)
        self.ids = map(str, itertools.count(100))

    def __call__(self, request):
        if request.method == "POST":
            known = [key for key, phone in self.records.items() if phone == request.json["phone"]]
            if known and self.on_match:
                return self.on_match, {"id": known[0]} if self.on_match < 400 else {}
            self.records[key := next(self.ids)] = request.json["phone"]
            return self.on_create, {"id": key}
        if request.method == "DELETE":
            return 200 if self.records.pop(request.path.rpartition("/")[2], None) else 404, {}
        return 200, {}


def as_capture(status=200, path="/contacts"):
    made = entry("POST", f"http://a.invalid{path}", status, {"id": "8"}, {"phone": "555-0100"})
    return capture([made, entry("DELETE", "http://a.invalid/contacts/8", 200)])


def as_collection(_=None, body=BODY):
    keep = 'pm.environment.set("id", pm.response.json().id)'
    return collection(item("POST", "/contacts", body, after=keep), item("DELETE", "/contacts/{{id}}"))


def as_case(_=None):
    steps = f"1. POST /contacts {BODY}\n2. DELETE /contacts/{{id}}".replace('"', '""')
    return saved("cases.csv", f'Title,Steps,Expected\nRemove,"{steps}",200\n')


SOURCES = [as_capture, as_collection, as_case]


@pytest.mark.parametrize(("source", "status"), [*((it, 200) for it in SOURCES), (as_capture, 201)])
def test_a_record_that_a_post_only_found_is_spared(source, status):
    with serving(contacts := Contacts(status, status)) as server:
        code = written(source(status), server)
        outcomes = perform(code, server)
    assert contacts.records == THEIRS
    assert outcomes == ["skipped"] or "may have been there before" in code.report.warnings[0]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("on_match", "records"), [(None, THEIRS), (409, {})])
def test_what_a_200_made_is_deleted_and_nothing_is_left(source, on_match, records):
    with serving(contacts := Contacts(on_match, records=records)) as server:
        code = written(source(), server)
        assert set(perform(code, server)) == {"passed"}
    assert (contacts.records, code.report.warnings) == (records, [])
    assert server.received[-1].method == "DELETE"


@pytest.mark.parametrize("source", SOURCES)
def test_changes_can_be_allowed(source):
    with serving(contacts := Contacts(200)) as server:
        perform(written(source(), server, allow_changes=True), server)
    assert contacts.records == {}


@pytest.mark.parametrize("source", [as_collection, as_case])
def test_the_written_file_spares_a_record_that_another_server_has(source):
    with serving(Contacts(200, 201, {})) as server:
        code = written(source(), server)
        assert set(perform(code, server)) == {"passed"}
    with serving(contacts := Contacts(200, 201)) as server:
        assert perform(code, server)[-1] == "skipped"
    assert contacts.records == THEIRS


def test_an_upsert_under_a_made_up_key_is_a_creation():
    with serving(contacts := Contacts(200)) as server:
        code = written(as_collection(body='{"phone": "{{$guid}}"}'), server)
        assert perform(code, server) == ["passed", "passed"]
    assert contacts.records == THEIRS


def test_a_request_that_says_it_overwrites_is_not_sent():
    with serving() as server:
        written(as_capture(path="/contacts/upsert"), server)
    assert server.received == []


OURS = variable("ours")


@pytest.mark.parametrize(
    ("method", "segments", "fields", "permitted"),
    [
        ("DELETE", ["boards", OURS], {}, True),
        ("DELETE", ["boards", OURS, "cards", "5"], {}, False),
        ("DELETE", ["boards", "5", "cards", OURS], {}, False),
        ("PATCH", ["boards", OURS, "cards", variable("listed")], {}, False),
        ("DELETE", ["boards", OURS, "members", "ada"], {}, False),
        ("DELETE", ["boards", OURS, "tags", "urgent"], {}, True),
        ("DELETE", ["boards", OURS, "star"], {}, True),
        ("DELETE", ["boards", OURS, "cards"], {"card_id": 5}, False),
        ("DELETE", ["boards"], {"ids": [OURS]}, True),
        ("DELETE", ["boards"], {"ids": [OURS, 5]}, False),
        ("PUT", ["cards"], {"id": OURS, "owner_id": 5}, True),
        ("PUT", ["cards"], {"id": 5, "board_id": OURS}, False),
        ("POST", ["cards", "save"], {"id": 5}, False),
        ("POST", ["cards", "save"], {"id": None}, True),
        ("DELETE", ["boards"], {}, False),
    ],
)
def test_every_id_that_is_aimed_at_must_be_ours(method, segments, fields, permitted):
    found = safety.targets(Call(method, "", body=fields), segments, {OURS}, {"urgent"})
    assert (found is not None) == permitted
