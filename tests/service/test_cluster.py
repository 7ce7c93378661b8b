import io
import json
import re
import subprocess
import tarfile
import time
from pathlib import Path
from zipfile import ZipFile

import pytest
import requests
from redis import Redis

from tests.chains.ui.site import shop
from tests.doubles import ModelServer, Reply, action
from tests.service.cluster import TOKEN, Cluster, until

pytestmark = pytest.mark.real_server

PASSING = "def test_sum():\n    assert 1 + 1 == 2\n"
SLOW = "import time\n\ndef test_slow():\n    time.sleep({})\n    assert time.time()\n"


@pytest.fixture(scope="module")
def site():
    with shop() as server:
        yield server


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, site):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(
        folder,
        CASEWRIGHT_ALLOW_GIT=f"file://{folder}/repos",
        CASEWRIGHT_ALLOW_PORTS=site.url.rpartition(":")[2],
        SOME_KEY="workers-own-secret",
    ) as cluster:
        cluster.start_worker("--concurrency", "2")
        until(lambda: cluster.get("/health").ok)
        yield cluster


def test_a_job_has_events_a_report_and_files(cluster):
    job = cluster.submit("run", code=PASSING, filename="test_加.py")
    events = cluster.get(f"/v1/jobs/{job}/events").content.decode()
    assert "Wrote" in events, events
    assert events.index("Wrote test_加.py") < events.index("Running test_加.py") < events.index("event: end")
    assert (cluster.report(job)["outcome"], cluster.result(job)["files"]) == ("passed", ["test_加.py"])
    assert cluster.get(f"/v1/jobs/{job}/files/test_加.py").text == PASSING
    assert 'name="test_sum"' in cluster.get(f"/v1/jobs/{job}/report?format=junit").text
    assert 'casewright_jobs_total{kind="run",outcome="passed"}' in cluster.get("/metrics").text

    body = {"from_job": job, "arguments": {"filename": "test_加.py"}}
    assert "1 passed" in cluster.send("POST", "/v1/tools/execute_test_file", json=body).json()["output"]


def test_a_package_from_git_is_split_and_merged(cluster):
    (repo := cluster.folder / "repos/shop").mkdir(parents=True)
    (repo / "shop").mkdir()
    for name in ("__init__", "a", "b"):
        (repo / f"shop/{name}.py").write_text(
            "def double(n: int) -> int:\n    return n * 2\n" * (len(name) == 1)
        )
    for command in ("init -qb main", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=repo, check=True)
    job = cluster.submit(
        "generate", git={"url": f"file://{repo}", "ref": "main"}, sources=["shop"], options={"budget": 2}
    )
    report = cluster.report(job)
    assert (report["outcome"], report["files"]) == ("passed", ["tests/test_a.py", "tests/test_b.py"]), report
    assert "double(" in cluster.get(f"/v1/jobs/{job}/files/tests/test_b.py").text


def test_a_job_reaches_neither_redis_nor_what_is_not_its_own(cluster):
    code = f"""
import os, socket, pytest

def test_redis():
    with pytest.raises(PermissionError):
        socket.create_connection(("127.0.0.1", {cluster.redis_port}))

@pytest.mark.parametrize("path", [{str(cluster.folder / "log")!r}, "/proc/{cluster.server.pid}/environ"])
def test_file(path):
    with pytest.raises(PermissionError):
        open(path).read()

def test_other_jobs():
    with pytest.raises(PermissionError):
        os.listdir("../..")

def test_environment():
    assert not {{"CASEWRIGHT_TOKEN", "CASEWRIGHT_REDIS_URL", "SOME_KEY"}} & set(os.environ)
"""
    report = cluster.report(cluster.submit("run", code=code, options={"network": True}))
    assert report["counts"]["passed"] == 5, report["pytest_output"]


@pytest.mark.parametrize("options", [{"accounts": {"ada": "env:SOME_KEY"}}, {"profile": "qa"}])
def test_an_account_cannot_read_the_workers_variables(cluster, options):
    files = {
        "a.txt": "GET /a -> 200",
        "pyproject.toml": '[tool.casewright.profiles.qa]\nvariables = {key = "env:SOME_KEY"}',
    }
    report = cluster.report(cluster.submit("generate", sources=["a.txt"], files=files, options=options))
    assert report["stop_reason"] == "bad_input"
    assert re.search("SOME_KEY, .* is not set", report["message"])


def test_a_failed_web_case_delivers_its_trace_and_its_password_is_not_kept(cluster, site):
    options = {"base_url": site.url, "kind": "web", "accounts": {"ada": "open-barley"}}
    files = {"web.txt": 'Log in as ada -> The title is "Stock room"\n'}
    job = cluster.submit("generate", sources=["web.txt"], files=files, options=options)
    [test] = cluster.report(job)["tests"]
    with ZipFile(io.BytesIO(cluster.get(f"/v1/jobs/{job}/files/{test['trace']}").content)) as trace:
        kept = [trace.read(name) for name in trace.namelist()]
    with Redis(port=cluster.redis_port) as redis:
        for key in redis.scan_iter(_type="hash"):
            kept += redis.hvals(key)
    kept += [cluster.get(f"/v1/jobs/{job}/events").content, (cluster.folder / "log").read_bytes()]
    assert b'"value": "ada"' in b"".join(kept)
    assert b"open-barley" not in b"".join(kept)


def test_an_archive_is_unpacked_for_ask(cluster):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        Path("check.py").write_text("print('all good')")
        archive.add("check.py")
    request = json.dumps({"kind": "ask", "instruction": 'run check.py and confirm it prints "all good"'})
    sent = cluster.send(
        "POST", "/v1/jobs/upload", data={"job": request}, files={"files": ("a.tgz", data.getvalue())}
    )
    assert cluster.result(sent.json()["id"])["outcome"] == "passed"


def test_cancelling_frees_the_worker_and_priority_decides_who_gets_it(cluster):
    blockers = [cluster.submit("run", code=SLOW.format(200)) for _ in range(2)]
    until(lambda: all(cluster.get(f"/v1/jobs/{it}").json()["state"] == "running" for it in blockers))
    low, high = (cluster.submit("run", code=PASSING, priority=it) for it in ("low", "high"))
    assert cluster.send("POST", f"/v1/jobs/{blockers[0]}/cancel").json()["state"] == "cancelled"
    assert cluster.result(high)["finished"] < cluster.result(low)["finished"]
    cluster.send("POST", f"/v1/jobs/{blockers[1]}/cancel")
    assert cluster.send("POST", f"/v1/jobs/{low}/cancel").status_code == 409


def test_a_job_outlives_its_worker_the_server_and_redis(tmp_path):
    with Cluster(tmp_path) as cluster:
        assert "No worker" in cluster.get("/health").json()["detail"]
        worker, job = cluster.start_worker(), cluster.submit("run", code=SLOW.format(3))
        until(lambda: cluster.get(f"/v1/jobs/{job}").json()["state"] == "running")
        cluster.kill(worker)
        cluster.kill(cluster.redis)
        for response in (requests.get(f"{cluster.url}/health"), cluster.get(f"/v1/jobs/{job}")):
            assert (response.status_code, "Redis at" in response.json()["detail"]) == (503, True)
        cluster.kill(cluster.server)
        cluster.start_redis()
        cluster.start_server()
        cluster.start_worker()
        ended = cluster.result(job)
        assert (ended["outcome"], ended["attempts"]) == ("passed", 2)
        assert 'outcome="passed"} 1.0' in cluster.get("/metrics").text


def test_model_calls_are_capped_and_results_expire(tmp_path):
    with ModelServer(Reply(hang=True), action("execute_test_file")) as model:
        env = {
            "LLM_MODEL": "openai:m",
            "LLM_BASE_URL": model.url,
            "LLM_API_KEY": TOKEN,
            "LLM_CACHE_DAYS": "0",
        }
        with Cluster(tmp_path, CASEWRIGHT_MODEL_CALLS="1", CASEWRIGHT_RESULT_SECONDS="3", **env) as cluster:
            cluster.start_worker("--concurrency", "2")
            jobs = [cluster.submit("run", code=PASSING, instruction="Is this any good?") for _ in range(2)]
            for job in jobs:
                with cluster.send("GET", f"/v1/jobs/{job}/events", stream=True) as events:
                    next(line for line in events.iter_lines(1) if b"Asking the model" in line)
            until(lambda: model.requests)
            time.sleep(5)  # the second call would have come by now
            assert len(model.requests) == 1
            model.closing.set()
            until(lambda: 'outcome="passed"} 2.0' in cluster.get("/metrics").text)
            assert "casewright_model_seconds_count 2.0" in cluster.get("/metrics").text
            until(lambda: cluster.get(f"/v1/jobs/{jobs[0]}").status_code == 404)


def test_a_schedule_runs_a_flow_and_sends_its_summary(tmp_path):
    with ModelServer("ok") as inbox, Cluster(tmp_path) as cluster:
        Path("flow.toml").write_text('[[steps]]\ncommand = "python -c pass"\n')
        notify = f"json://127.0.0.1:{inbox.server_port}/"
        Path("s.toml").write_text(
            f'[[schedules]]\nname = "often"\ncron = "* * * * *"\nflow = "flow.toml"\nnotify = "{notify}"\n'
        )
        cluster.start_worker("--schedules", "s.toml")
        assert until(lambda: inbox.requests, 120)[0].body["title"] == "often: PASSED"
