import io
import json
from pathlib import Path
from zipfile import ZipFile

import pytest

import casewright as cw
from casewright.redaction import Redactor
from casewright.runner.evidence import without_secrets
from tests.chains.ui.site import shop


def contents(trace):
    with ZipFile(io.BytesIO(trace)) as archive:
        return {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}


def test_a_trace_loses_what_was_typed_as_a_password_posted_or_set_as_a_cookie():
    events = [
        {"type": "before", "params": {"value": "abc"}},
        {"type": "before", "params": {"value": "ada"}},
        {"type": "log", "message": '  fill("abc")'},
        {"snapshot": ["INPUT", {"type": "password", "__playwright_value_": "abc"}, "session-of-the-day"]},
    ]
    request = {"headers": [{"name": "Authorization", "value": "Basic eDp5"}], "postData": {"_sha1": "posted"}}
    contents_ = [
        {"mimeType": "application/json", "_sha1": "reply"},
        {"mimeType": "text/css", "_sha1": "style"},
    ]
    with ZipFile(trace := io.BytesIO(), "w") as archive:
        archive.writestr("trace.trace", "\n".join(map(json.dumps, events)))
        archive.writestr("trace.network", json.dumps({"request": request, "responses": contents_}))
        for name in ("posted", "reply", "style"):
            archive.writestr(f"resources/{name}", name)
    kept = contents(without_secrets(trace.getvalue(), ["session-of-the-day"], Redactor()))
    assert list(kept) == ["trace.trace", "trace.network", "resources/style"]
    assert [it for it in ("abc", "ada", "session-of", "eDp5") if it in str(kept)] == ["ada"]


@pytest.mark.real_server
def test_a_failed_web_case_has_its_requests_and_a_trace_without_the_password():
    Path("web.txt").write_text('Log in as ada with password open-barley -> The title is "Stock room"\n')
    with shop() as server:
        [test] = cw.generate("web.txt", base_url=server.url, kind="web").tests
    assert (test.outcome, str(test.requests[0])) == ("failed", "GET / -> 200")
    assert "The screen showed: " in test.message
    trace = str(contents(Path(test.trace).read_bytes()))
    assert '"value": "ada"' in trace
    assert "open-barley" not in trace
