import pytest
import requests

from casewright.tools import api_session
from casewright.tools.api_session import Api


@pytest.fixture
def api(canned):
    with Api(f"{canned.url}/v1/", 1_000) as api:
        yield api


def test_a_path_is_sent_below_the_base_url_at_the_stated_rate(canned, monkeypatch):
    pauses = []
    monkeypatch.setattr(api_session.time, "sleep", pauses.append)
    canned.reply(200, {"id": 7})
    with Api(f"{canned.url}/v1/", 4) as api:
        assert api.get("/pets").json() == {"id": 7}
        api.get(f"{canned.url}/other")
    assert (canned.lines, pauses) == (["GET /v1/pets", "GET /other"], [0.25, 0.25])


def test_another_host_needs_leave_and_gets_no_credentials(canned):
    other = canned.url.replace("127.0.0.1", "localhost")
    with (
        Api(canned.url, 1_000) as api,
        pytest.raises(requests.exceptions.InvalidURL, match="localhost is not"),
    ):
        api.get(other)
    assert canned.seen == []
    with Api(canned.url, 1_000, other_hosts=["localhost"], shared_headers=["X-Team"]) as api:
        api.headers.update({"Authorization": "Bearer ours", "X-Team": "qa"})
        api.get(other, headers={"X-Own": "1"})
        api.get("/")
    there, here = (it.headers for it in canned.seen)
    assert (there["Authorization"], there["X-Team"], there["X-Own"]) == (None, "qa", "1")
    assert here["Authorization"] == "Bearer ours"


@pytest.mark.parametrize(
    ("host", "redirects", "status"),
    [("127.0.0.1", True, 200), ("127.0.0.1", False, 302), ("localhost", True, 302)],
)
def test_a_redirect_is_followed_only_on_the_same_server(canned, host, redirects, status):
    canned.reply(302, Location=f"http://{host}:{canned.server_port}/moved")
    with Api(canned.url, 1_000, redirects) as api:
        assert api.get("/").status_code == status


def test_a_reply_may_be_only_so_large(api, canned):
    api.megabytes = 1
    canned.reply(200, b"x" * (1 << 20))
    canned.reply(200, b"x" * ((1 << 20) + 1))
    assert len(api.get("/").content) == 1 << 20
    with pytest.raises(requests.RequestException, match="over 1 MB"):
        api.get("/")


def test_a_reply_that_does_not_end_is_given_up(api, canned):
    api.seconds = 0.1
    canned.reply(200, b"part", hangs=True)
    with pytest.raises(requests.Timeout, match="did not end within"):
        api.get("/", timeout=60)


def test_an_event_stream_is_heard_for_a_while(api, canned):
    api.stream_seconds = 0.5
    canned.reply(200, b"data: 1\n\n", hangs=True, Content_Type="Text/Event-Stream")
    assert api.get("/").text == "data: 1\n\n"
