"""What a report keeps of a failed case: its requests, trace, screen and sentence."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from casewright import results
from casewright.redaction import Redactor
from casewright.runner import evidence
from casewright.runner.evidence import keep_evidence, name_sentences, quote_screens
from casewright.runner.screenshots import keep_screens
from casewright.settings import home


def report_of(outcome="failed", **fields):
    return results.Report(tests=[results.TestResult(id="t", outcome=outcome, **fields)])


def request(path="/a", phase="call", **more):
    usual = {"method": "GET", "status": 200, "sent": "", "received": ""}
    return {"url": f"http://localhost:1{path}", "phase": phase, **usual, **more}


def kept(*phases, outcome="failed", **more):
    """The test, after one record for each list of requests."""
    records = [{"id": "t", "evidence": json.dumps({"requests": it, **more})} for it in phases]
    keep_evidence(
        report := report_of(outcome), [{"kind": "started", "id": "t"}, *records], Path(), Redactor()
    )
    return report.tests[0]


@pytest.mark.parametrize(("outcome", "bodies"), [("failed", ("in", "out")), ("passed", ("", ""))])
def test_a_request_is_kept_without_its_host_and_its_bodies_only_for_a_failure(outcome, bodies):
    [it] = kept([request("/a?page=2#top", sent="in", received="out")], outcome=outcome).requests
    assert (str(it), it.sent, it.received) == ("GET /a?page=2 -> 200", *bodies)


@pytest.mark.parametrize(
    "giving",
    [
        {"received": '{"data": [{"token": ["s3cr3t-v4lue"]}], "size": 1}'},
        {"sent": "user=ada&password=s3cr3t-v4lue"},
        {"path": "/b?csrfmiddleware=s3cr3t-v4lue"},
        {"headers": {"Authorization": "Bearer s3cr3t-v4lue", "Accept": "english"}},
        {"headers": {"Cookie": "lang=english; sid=s3cr3t-v4lue"}},
    ],
)
def test_a_secret_of_any_request_is_hidden_in_all_of_them(giving):
    first = request(received="english s3cr3t-v4lue")
    assert kept([first], [request(**giving)]).requests[0].received == "english <secret-1>"


def test_a_message_about_a_secret_is_not_one():
    requests = [request(received="is too short"), request(received='{"password": "is too short"}')]
    assert kept(requests).requests[0].received == "is too short"


def test_a_teardown_is_shown_only_for_a_test_that_sent_something():
    teardown = [request("/gone", "teardown")]
    assert [it.url for it in kept([request()], teardown).requests] == ["/a", "/gone"]
    assert [it.url for it in kept([request(phase="setup")], teardown).requests] == ["/a"]


@pytest.fixture
def trace():
    with ZipFile("trace1.zip", "w") as archive:
        archive.writestr(
            "t.trace", json.dumps({"text": "cookie-of-the-day", "storageState": {"a": 1}, "cookies": [1]})
        )
    return {"trace": "elsewhere/trace1.zip", "cookies": ["cookie-of-the-day", "text"]}


def test_the_trace_of_a_failure_is_kept_where_only_the_user_reads_it(trace):
    path = Path(kept([], **trace).trace)
    assert (path.parent, path.suffix, path.stat().st_mode & 0o777) == (home() / "screenshots", ".zip", 0o600)
    with ZipFile(path) as archive:
        assert json.loads(archive.read("t.trace")) == {
            "text": "<secret-1>",
            "storageState": None,
            "cookies": [],
        }
    assert kept([], outcome="passed", **trace).trace == ""


def test_a_trace_that_is_a_link_damaged_or_too_large_is_left_out(trace, monkeypatch):
    Path("link.zip").symlink_to("trace1.zip")
    Path("damaged.zip").write_text("no archive")
    assert [kept([], trace=it, cookies=[]).trace for it in ("link.zip", "damaged.zip")] == ["", ""]
    monkeypatch.setattr(evidence, "TRACE_LIMIT", 10)
    with pytest.raises(ValueError, match="too large"):
        evidence.without_secrets(Path("trace1.zip").read_bytes(), [], Redactor())


SOURCE = """\
def helper():
    # Not a sentence
    assert False
def test_a():
    begin()
    # Click Save
    click()
    # Shows "Saved"
    expect(page).to_show(
        "Saved")
"""


@pytest.mark.parametrize(
    ("outcome", "line", "sentence"),
    [
        ("failed", 7, "Click Save"),
        ("failed", 9, 'Shows "Saved"'),
        ("failed", 5, ""),
        ("failed", 3, ""),
        ("error", 7, ""),
    ],
)
def test_a_failure_is_given_the_sentence_above_its_line(outcome, line, sentence):
    name_sentences(report := report_of(outcome, line=line), SOURCE)
    assert report.tests[0].sentence == sentence


SCREEN = [
    {"role": "navigation", "children": ["Menu"]},
    {"role": "heading", "name": "Orders"},
    {"role": "button", "name": "Save"},
    {"role": "status", "name": "Saved"},
    {"role": "alert", "name": "Too late"},
    "Orders",
]


@pytest.mark.parametrize(
    ("message", "screen", "added"),
    [
        ("Missing", SCREEN, "\nThe screen showed: Saved | Too late | Orders | Menu"),
        ("Missing. Observed: x", SCREEN, ""),
        ("Missing", SCREEN[2:3], ""),
        ("Missing", [{}], ""),
    ],
)
def test_a_failure_says_what_the_screen_showed_instead(message, screen, added):
    quote_screens(report := report_of(message=message, screen=screen), Redactor())
    assert report.tests[0].message == message + added


@pytest.fixture
def captured():
    Path("screen1.png").write_bytes(b"picture")
    Path("screen1.json").write_text('["Orders"]')


@pytest.mark.parametrize("line", [9, 10])
def test_a_screenshot_is_kept_and_stands_in_for_playwrights_log(captured, line):
    report = report_of(screenshot="../screen1", line=line, message="Not visible \nCall log:\n typed-text")
    keep_screens(report, Path(), SOURCE, pictures=True)
    [test] = report.tests
    assert (test.message, test.screen) == ("expect(page).to_show('Saved')\nNot visible", ["Orders"])
    path = Path(test.screenshot)
    assert (path.parent, path.suffix, path.read_bytes()) == (home() / "screenshots", ".png", b"picture")


def test_a_trial_keeps_the_screen_but_no_picture(captured):
    keep_screens(
        report := report_of(screenshot="screen1", message="Missing", line=9), Path(), SOURCE, pictures=False
    )
    assert [(it.screenshot, it.screen, it.message) for it in report.tests] == [("", ["Orders"], "Missing")]


def test_a_screenshot_that_links_to_another_file_is_not_read(captured):
    Path("screen1.png").rename("private.png")
    Path("screen1.png").symlink_to("private.png")
    keep_screens(report := report_of(screenshot="screen1"), Path(), SOURCE, pictures=True)
    assert [(it.screenshot, bool(it.screen)) for it in report.tests] == [("", False)]
