"""What is refused before Redis is asked."""

import io
import tarfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from casewright.errors import InputError
from casewright.results import Report
from casewright.service import isolation, schedules
from casewright.service.inputs import gathered
from casewright.service.server import create_app
from casewright.service.settings import MAX_REQUEST_BYTES, ServiceSettings
from tests.doubles import ModelServer
from tests.servers import free_port

RUN = {"kind": "run", "code": "x"}


@pytest.fixture
def client():
    url = f"redis://:redis-password@127.0.0.1:{free_port()}"
    settings = ServiceSettings(redis_url=url, token="t0ken", allow_git="https://git.example/team")
    return TestClient(create_app(settings), headers={"Authorization": "Bearer t0ken"})


def test_every_route_but_health_needs_the_token(client):
    paths = {*client.get("/openapi.json").json()["paths"], "/docs", "/openapi.json"} - {"/health"}
    client.headers["Authorization"] = "Bearer other"
    assert {client.request(method, path).status_code for path in paths for method in ("GET", "POST")} == {401}
    assert client.get("/docs", auth=("", "t0ken")).status_code == 200
    health = client.get("/health")
    assert (health.status_code, "redis-password" in health.text) == (503, False)
    with pytest.raises(InputError, match="CASEWRIGHT_TOKEN"):
        create_app(ServiceSettings())


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (RUN, 503, "Redis at"),
        ({"kind": "ask"}, 422, "needs instruction"),
        (RUN | {"options": {"timeot": 1}}, 422, "no option named 'timeot'"),
        (RUN | {"files": {"../a.py": ""}}, 422, "no path inside"),
        (RUN | {"files": {"a": "", "a/b": ""}}, 422, "also a file"),
        (RUN | {"git": {"url": "https://git.example/team-b/x"}}, 422, "allow-list"),
        (RUN | {"git": {"url": "https://git.example/team/../b/x"}}, 422, "allow-list"),
        (RUN | {"git": {"url": "https://git.example/team/x", "ref": "--upload-pack=x"}}, 422, "ref"),
    ],
)
def test_bad_requests_are_explained(client, body, status, said):
    response = client.post("/v1/jobs", json=body)
    assert (response.status_code, said in response.json()["detail"]) == (status, True)


def test_a_large_request_is_refused_with_or_without_a_length(client):
    body = b" " * (MAX_REQUEST_BYTES + 1)
    assert [client.post("/v1/jobs", content=it).status_code for it in (body, iter([body]))] == [413, 413]


def zipped(name, content):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return [("a.zip", data.getvalue())]


def test_archives_stay_small_and_inside():
    assert gathered(zipped("./src/a.py", "x")) == {"src/a.py": b"x"}
    with tarfile.open(fileobj=(linked := io.BytesIO()), mode="w") as archive:
        Path("link").symlink_to("..")
        archive.add("link")
    for uploads, said in (
        (zipped("../a.py", "x"), "no path inside"),
        (zipped("big", b"0" * 105_000_000), "over the limit"),
        ([("a.tar", linked.getvalue())], "is a link"),
        ([("a.zip", b"nonsense")], "cannot be unpacked"),
    ):
        with pytest.raises(InputError, match=said):
            gathered(uploads)


def test_a_worker_that_cannot_isolate_refuses(monkeypatch, tmp_path):
    monkeypatch.setattr(isolation, "landlock_abi", lambda: 6)
    for settings, said in (({"allow_ports": "80,6379"}, "Redis's port"), ({"allow_read": "/"}, "could read")):
        with pytest.raises(InputError, match=said):
            isolation.check_enforceable(ServiceSettings(**settings), tmp_path)
    monkeypatch.setattr(isolation, "landlock_abi", lambda: 0)
    with pytest.raises(InputError, match="--no-isolation"):
        isolation.check_enforceable(ServiceSettings(), tmp_path)


def test_only_a_change_is_sent_when_that_is_asked_for():
    kept = {}
    store = SimpleNamespace(
        redis=SimpleNamespace(get=kept.get, set=lambda key, it: kept.update({key: it.encode()}))
    )
    with ModelServer("ok") as inbox:
        schedule = {"name": "n", "notify": [f"json://127.0.0.1:{inbox.server_port}/"], "when": "change"}
        for outcome in ("passed", "passed", "failed"):
            schedules.notify(store, schedule, "job", Report(outcome=outcome))
    assert [request.body["title"] for request in inbox.requests] == ["n: PASSED", "n: FAILED"]


def test_a_bad_schedule_is_named():
    Path("s.toml").write_text('[[schedules]]\nname = "n"\ncron = "61 * * * *"\nflow = "f.toml"\n')
    with pytest.raises(InputError, match="cron of n"):
        schedules.beat_entries(Path("s.toml"), ServiceSettings())
