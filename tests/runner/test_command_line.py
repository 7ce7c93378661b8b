"""What a run asks of pytest and of the sandbox, and what it makes of their answers. No process is started."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.runner import assertions, project, pytest_run, sandbox
from casewright.runner.process import Finished
from casewright.runner.sandbox import Sandbox
from tests.runner.test_judge import ended, ran


@pytest.fixture(autouse=True)
def recent_kernel(monkeypatch):
    monkeypatch.setattr(sandbox, "landlock_abi", lambda: 4)
    monkeypatch.setattr(sandbox, "can_confine_metadata", lambda: True)


@pytest.fixture
def run(monkeypatch):
    def run(source="def test_a(): assert 1", records=None, output="", code=0, options=None, **how):
        seen = SimpleNamespace()

        def confine(box, command):
            seen.box = box
            return command

        def run_process(command, cwd, env, timeout):
            lines = map(json.dumps, ran() + ended(0) if records is None else records)
            Path(env["CASEWRIGHT_RECORDS"]).write_text("\n".join(lines))
            seen.command = command
            seen.plugins = [it for flag, it in zip(command, command[1:], strict=False) if flag == "-p"]  # noqa: RUF007
            seen.only = Path(env["CASEWRIGHT_ONLY"]).read_text() if "CASEWRIGHT_ONLY" in env else None
            return Finished(code, output, None)

        monkeypatch.setattr(Sandbox, "confine", confine)
        monkeypatch.setattr(pytest_run, "run_process", run_process)
        monkeypatch.setattr(pytest_run, "require_module", lambda _: "")
        (path := Path.cwd() / "test_a.py").write_text(source)
        seen.report = pytest_run.run_pytest(path, Path.cwd(), RunOptions.of(options or {}), **how)
        return seen

    return run


CASES = "x = 1\n# casewright: {}\n"


@pytest.mark.parametrize(
    ("given", "plugins", "may_write"),
    [
        ({}, ["no:langsmith_plugin"], True),
        ({"source": "import langsmith", "may_write": False}, [], False),
        ({"options": {"network": False}}, ["no:langsmith_plugin", "casewright_guest.serial"], True),
        ({"source": CASES}, ["no:langsmith_plugin", "casewright_guest.evidence"], True),
        ({"source": CASES, "read_only": True}, ["no:langsmith_plugin", "casewright_guest.trial"], False),
    ],
)
def test_each_kind_of_run_gets_its_plugins_and_its_rights(run, given, plugins, may_write):
    seen = run(**given)
    assert seen.command[:4] == [sys.executable, "-m", "pytest", "./test_a.py"]
    assert seen.plugins == ["casewright_guest.recorder", "casewright_guest.stdin", *plugins]
    assert (seen.box.writable, seen.report.outcome) == ([Path.cwd()] if may_write else [], "passed")


def test_the_users_arguments_come_last_and_chosen_tests_go_by_a_file(run):
    seen = run(options={"pytest_args": ["--tb=long"], "env": {"CASEWRIGHT_ONLY": "test_a test_b"}})
    assert (seen.command[-1], seen.only) == ("--tb=long", "test_a test_b")


def test_tests_that_check_nothing_or_hide_each_other_are_named(run):
    assert run("def test_a(): assert 1\ndef test_a(): assert 2\ndef test_b(): pass").report.warnings == [
        "test_b asserts nothing.",
        "test_a is defined more than once, and only the last ran. Rename the others.",
    ]
    assert assertions.hidden_tests("def help(): ...\ndef help(): ...") == assertions.hidden_tests("(") == []
    assert assertions.tests_without_assertions("def test_a(): checks[0]()") == ["test_a"]


def test_an_unknown_option_is_bad_input(run):
    with pytest.raises(InputError, match=r"pytest has unrecognized arguments: --cov\."):
        run(records=[], output="pytest: error: unrecognized arguments: --cov\n", code=4)


REMEDY = "Check conftest.py, the plugins and pytest's options."
EARLY = "pytest ended with exit code 3 before the tests were done."


@pytest.mark.parametrize(
    ("records", "output", "message"),
    [
        ([], "", f"pytest could not start. {REMEDY}\n"),
        (
            [{"kind": "warning", "text": ""}],
            "KeyError: 1.\n",
            f"pytest could not start: KeyError: 1. {REMEDY}\nKeyError: 1.",
        ),
        (ran(), "KeyError: 1.", f"{EARLY} The last error was KeyError: 1. {REMEDY}"),
        (ran("failed"), "KeyError: 1", EARLY),
    ],
)
def test_a_crash_has_its_cause_on_the_first_line(run, records, output, message):
    assert run(records=records, output=output, code=3).report.message == message


def test_a_failure_that_the_sandbox_may_have_caused_says_so_once(run):
    denied = {"message": "[Errno 13] Permission denied: '/etc/x'"}
    report = run(
        records=ran("failed", **denied)
        + ran("failed", "u", **denied)
        + ran("skipped", "v", **denied)
        + ended(1),
        code=1,
    ).report
    hint = "The sandbox may have stopped a write to '/etc/x'. Allow it with --allow-write PATH (allow_write=[PATH] in Python)."
    assert report.warnings == [hint]
    assert [it.message.partition("\n")[2] for it in report.tests] == [hint, hint, ""]


@pytest.mark.parametrize(
    ("message", "network", "hint"),
    [
        ("[Errno 13] Permission denied", False, "The sandbox closed the network. Open it with --network"),
        ("Name or service not known", False, "The sandbox closed the network."),
        ("attempt to write a readonly database", True, "If the sandbox stopped a write, allow it"),
    ],
)
def test_a_hint_names_the_option_that_lifts_the_rule(message, network, hint):
    assert Sandbox(Path(), [], network).hint(message).startswith(hint)


@pytest.mark.skipif(sys.platform != "linux", reason="needs py_landlock")
def test_a_job_that_may_read_only_some_paths_shares_no_device_and_has_no_supervisor():
    here = Path.cwd()
    confined = Sandbox(here, [], False, readable=[Path("/usr")], ports=[6379]).confine(["job"])
    rules = json.loads(confined[-2])
    assert (confined[1:3], confined[-1]) == (["-I", "-S"], "job")
    assert {it: rules[it] for it in ("metadata", "readable", "ports", "network")} == {
        "metadata": [],
        "readable": ["/usr"],
        "ports": [6379],
        "network": False,
    }
    assert rules["writable"] == [str(here), "/dev/null", "/dev/zero", "/dev/full"]


def test_a_child_gets_its_own_temporary_folder_and_the_users_import_path_first(monkeypatch):
    monkeypatch.setenv("PYTEST_XDIST_WORKER", "gw0")
    env = Sandbox(Path("/scratch"), [], True).environment({"PYTHONPATH": "/users"}, [Path("/project")])
    assert env["PYTHONPATH"].split(os.pathsep) == ["/users", "/project", str(sandbox.GUEST_PATH)]
    assert [env[it] for it in ("TMPDIR", "TEMP", "TMP")] == ["/scratch"] * 3
    assert [env[f"PYTHON{it}"] for it in ("UTF8", "UNBUFFERED", "DONTWRITEBYTECODE")] == ["1"] * 3
    assert "PYTEST_XDIST_WORKER" not in env


def test_the_search_for_a_project_stops_at_the_home_folder(monkeypatch):
    home = Path.cwd() / "home"
    (home / "shop/src").mkdir(parents=True)
    (home / "shop/tests").mkdir()
    (home / ".git").mkdir()
    monkeypatch.setenv("HOME", str(home))
    assert project.project_root(home / "shop/tests") == home / "shop/tests"
    (home / "shop/setup.py").touch()
    assert project.import_paths(home / "shop/tests") == [home / "shop/src", home / "shop"]


def test_an_interpreter_is_tried_before_it_is_blamed():
    version = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    assert project.require_module(sys.executable, "json") == f"{version}, json {json.__version__}"
    for program, cause in (("./absent", "Cannot start"), ("true", "is not a Python interpreter")):
        with pytest.raises(InputError, match=cause):
            project.require_module(program)
