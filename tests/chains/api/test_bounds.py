import gzip
import time

import pytest
import requests

from casewright import jobs
from casewright.errors import InputError
from casewright.options import GenerateOptions
from casewright.prose import NotUnderstood, Prose
from casewright.targets.api.call import Call
from casewright.targets.api.curl import Curl
from casewright.targets.api.helpers.comparing import holds
from casewright.targets.api.helpers.verdicts import refused
from casewright.targets.api.server import Server, Unanswered, json_of
from casewright.tools.api_session import Api
from tests.chains.api.wire import serving

OK = b"HTTP/1.0 200 OK\r\n"
EVENTS = OK + b"Content-Type: text/event-stream\r\n\r\ndata: first\n\n"


def replying(start, piece=None, pause=0.02):
    def answer(_):
        yield start
        while piece is not None:
            time.sleep(pause)
            yield piece

    return serving(answer)


def impatient(server):
    api = Api(server.url, 1000)
    api.seconds, api.stream_seconds, api.megabytes = 0.4, 0.2, 1
    return api


@pytest.mark.parametrize(
    ("method", "start"),
    [
        ("GET", OK + b"X-Slow: "),
        ("GET", OK + b"Content-Length: 99999\r\n\r\n"),
        ("GET", b"HTTP/1.0 302 Found\r\nLocation: /next\r\n\r\n"),
        ("POST", EVENTS),
    ],
    ids=["header", "body", "redirect", "streamed answer"],
)
def test_a_reply_that_trickles_is_given_up(method, start):
    with replying(start, b"x") as server, pytest.raises(requests.Timeout, match="did not end"):
        impatient(server).request(method, "/")


@pytest.mark.parametrize("piece", [b"", b": ping\n\n"], ids=["quiet", "busy"])
def test_an_event_stream_gives_what_it_sent_at_first(piece):
    with replying(EVENTS, piece) as server, impatient(server) as api:
        api.seconds = 5
        assert [api.get("/").text[:11] for _ in range(2)] == ["data: first"] * 2


@pytest.mark.parametrize(
    "reply",
    [
        (OK + b"\r\n", b"x" * 65536, 0),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(3 << 20)),),
    ],
    ids=["flood", "gzip"],
)
def test_a_huge_reply_is_refused_with_the_reason(reply):
    with replying(*reply) as running:
        server = Server(GenerateOptions(base_url=running.url))
        server.session.megabytes = 1
        with pytest.raises(Unanswered, match="over 1 MB"):
            server.send(Call("GET", "/"), {})


def test_a_redirect_loop_ends():
    with (
        replying(b"HTTP/1.0 302 Found\r\nLocation: /\r\n\r\n") as server,
        pytest.raises(requests.TooManyRedirects),
    ):
        Api(server.url, 1000).get("/")


@pytest.mark.parametrize("depth", [600, 200_000])
def test_a_deep_reply_is_not_walked(depth):
    with replying(OK + b"\r\n" + b"[" * depth + b"]" * depth) as server:
        response = Api(server.url, 1000).get("/")
    assert (json_of(response), refused(response)) == (None, False)


def test_a_deep_value_can_be_searched():
    value = ["needle"]
    for _ in range(5000):
        value = {"a": value}
    assert (holds(value, "needle"), holds(value, "need")) == (True, False)


def test_deep_json_in_a_step_is_not_understood():
    assert Prose('send {"a": "' + "[" * 200 + '"}').text == "send \ue000"
    with pytest.raises(NotUnderstood, match="over 100 levels"):
        Prose("send " + "[" * 101 + "]" * 101)


def test_another_host_needs_leave_and_gets_no_credentials():
    headers = {"Authorization": "Bearer only-for-home", "X-Tenant": "north"}
    with serving() as home, serving() as other:
        with pytest.raises(requests.exceptions.InvalidURL, match="not an allowed host"):
            Server(GenerateOptions(base_url=home.url, headers=headers)).session.get(other.url)
        api = Server(GenerateOptions(base_url=home.url, headers=headers, allow_hosts=[other.url])).session
        api.get(f"{other.url}/a")
        api.get(f"{home.url}/a")
    (abroad,), (at_home,) = other.received, home.received
    assert (abroad.headers["Authorization"], abroad.headers["X-Tenant"]) == (None, "north")
    assert at_home.headers["Authorization"] == headers["Authorization"]


def test_a_curl_line_for_another_host_has_no_credentials():
    server = Server(
        GenerateOptions(base_url="http://home.invalid", headers={"Authorization": "Bearer abc-123"})
    )
    assert "Authorization" in Curl(server, {}).line(Call("GET", "/a"))
    assert "Authorization" not in Curl(server, {}).line(Call("GET", "http://other.invalid/a"))


def test_a_spec_on_another_host_is_fetched_without_credentials():
    with serving(lambda _: (401, {})) as home, serving(lambda _: (401, {})) as other:
        options = GenerateOptions(base_url=home.url, headers={"Authorization": "Bearer only-for-home"})
        with pytest.raises(InputError, match="only to the base URL"):
            jobs.read([f"{other.url}/spec.json"], options)
        with pytest.raises(InputError, match="with --header"):
            jobs.read([f"{home.url}/spec.json"], options)
    assert other.received[0].headers["Authorization"] is None
    assert home.received[0].headers["Authorization"] == "Bearer only-for-home"


def test_a_curl_line_gives_a_part_its_type():
    call = Call("POST", "/a", encoding="multipart", body={"about": (None, '{"a":1}', "application/json")})
    line = Curl(Server(GenerateOptions(base_url="http://home.invalid")), {}).line(call)
    assert line.endswith(r"""-F 'about="{\"a\":1}";type=application/json'""")
