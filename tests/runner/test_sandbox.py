import socket

import pytest

from casewright import redaction
from casewright.errors import InputError
from casewright.results import Protection
from casewright.runner import sandbox

ABI = sandbox.landlock_abi()


@pytest.mark.skipif(not ABI, reason="needs Landlock")
def test_writes_are_confined(run, tmp_path, workspace):
    (tmp_path / "allowed").mkdir()
    (tmp_path / "log").touch()
    (tmp_path / "precious").write_text("mine")
    (workspace / "link").symlink_to(tmp_path / "precious")
    report = run(
        """
        import multiprocessing, os, pathlib, pytest

        @pytest.mark.parametrize("name", ["here", "../allowed/new", "../log", os.devnull])
        def test_allowed(name): assert pathlib.Path(name).write_text("x")
        def test_allowed_temporary(tmp_path):
            (tmp_path / "file").touch()
            assert multiprocessing.Lock()
        @pytest.mark.parametrize("name", ["../new", "../precious", "link"])
        def test_stopped(name): assert pathlib.Path(name).write_text("x")
        def test_stopped_removal(): os.remove("../precious")
        """,
        allow_write=[tmp_path / "allowed", tmp_path / "log"],
    )
    assert [test.outcome for test in report.tests] == ["passed"] * 5 + ["failed"] * 4
    assert all("--allow-write" in test.message for test in report.problems)
    assert (tmp_path / "precious").read_text() == "mine"
    assert report.protection == Protection(writes_confined=True, network_closed=False)


@pytest.mark.skipif(not (ABI and sandbox.can_confine_metadata()), reason="needs Landlock and seccomp")
def test_mode_owner_times_and_attributes_change_only_where_writes_may_go(run, tmp_path, workspace):
    (precious := tmp_path / "precious").touch(0o600)
    (workspace / "link").symlink_to(precious)
    (workspace / "own").touch()
    before = precious.stat()
    report = run(
        """
        import os, shutil, subprocess, pytest

        CHANGES = [
            lambda it: os.chmod(it, 0o666),
            lambda it: os.chmod(os.open(it, os.O_RDONLY), 0o666),
            lambda it: os.chmod(os.path.basename(it), 0o666, dir_fd=os.open(os.path.dirname(it), os.O_RDONLY)),
            lambda it: os.chown(it, os.getuid(), -1),
            lambda it: os.utime(it, (1, 1)),
            lambda it: os.utime(os.open(it, os.O_RDONLY), (1, 1)),
            lambda it: subprocess.check_call(["chmod", "666", it]),
        ]

        @pytest.mark.parametrize("change", CHANGES)
        def test_inside(change): assert not change("./own")

        @pytest.mark.parametrize("name", ["../precious", "./link"])
        @pytest.mark.parametrize("change", [*CHANGES, lambda it: os.setxattr(it, "user.a", b"1")])
        def test_outside(change, name):
            with pytest.raises((PermissionError, subprocess.CalledProcessError)):
                change(name)

        def test_everyday_work(tmp_path):
            os.utime("link", follow_symlinks=False)
            os.replace(shutil.copy2("../precious", tmp_path), "moved")
            assert os.path.exists("moved")
        """
    )
    assert (report.outcome, report.counts.passed) == ("passed", 24)
    assert precious.stat().st_ctime_ns == before.st_ctime_ns


def test_writes_do_not_count_as_confined_while_modes_can_change(tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox, "can_confine_metadata", lambda: False)
    assert not sandbox.Sandbox(tmp_path, [], network=False).protection.writes_confined


@pytest.mark.skipif(ABI < 4, reason="needs Landlock's TCP rules")
@pytest.mark.parametrize(("network", "outcome"), [(None, "passed"), (False, "failed")])
def test_the_network_is_open_unless_closed(run, network, outcome):
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = f"import socket\ndef test_it(): socket.create_connection({server.getsockname()}).close()"
        report = run(source, network=network)
    assert report.outcome == outcome
    assert report.protection.network_closed == ("--network" in report.tests[0].message) == (network is False)


def test_without_landlock_tests_run_and_the_report_says_so(run, monkeypatch):
    monkeypatch.setattr(sandbox, "landlock_abi", lambda: 0)
    report = run(
        "def test_it():\n    print('你好')\n    assert open('../beside', 'w').write('x')", network=False
    )
    assert report.outcome == "passed"
    assert "你好" in report.pytest_output
    assert report.protection == Protection(writes_confined=False, network_closed=False)


@pytest.mark.parametrize(
    ("abi", "message"),
    [(0, "[Errno 13] Permission denied: 'x'"), (3, "Name or service not known"), (6, "assert 1 == 2")],
)
def test_the_sandbox_is_not_blamed_for_what_it_did_not_do(tmp_path, monkeypatch, abi, message):
    monkeypatch.setattr(sandbox, "landlock_abi", lambda: abi)
    assert sandbox.Sandbox(tmp_path, [], network=False).hint(message) == ""


def test_a_missing_allow_write_path_is_named(run):
    with pytest.raises(InputError, match="nowhere does not exist"):
        run("", allow_write="nowhere")


def test_model_credentials_stay_out_and_other_secrets_are_hidden(run, monkeypatch):
    redaction.protect_model_key("made-up-model-key")
    for name in ("LLM_API_KEY", "OPENAI_API_KEY", "HF_TOKEN"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("ALIAS", "made-up-model-key")
    monkeypatch.setenv("SHOP_TOKEN", "shop-12345")
    report = run(
        """
        import os, pytest
        PASSWORD = "hunter2-hunter2"
        def test_environment():
            assert not {"LLM_API_KEY", "OPENAI_API_KEY", "HF_TOKEN", "ALIAS"} & set(os.environ)
            assert os.environ["SHOP_TOKEN"] and os.environ["DB_PASSWORD"]
        @pytest.mark.parametrize("word", [PASSWORD])
        def test_leak(word):
            print(os.environ["SHOP_TOKEN"])
            raise ValueError(word + os.environ["DB_PASSWORD"])
        """,
        env={"DB_PASSWORD": "db-67890"},
    )
    assert [test.outcome for test in report.tests] == ["passed", "failed"]
    assert [word for word in ("hunter2", "shop-12345", "db-67890") if word in report.to_json()] == []
