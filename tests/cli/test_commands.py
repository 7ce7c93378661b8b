import io
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from casewright.cli import main

PASSING = "def test_greeting():\n    assert len('登录成功') == 4\n"


@pytest.fixture(autouse=True)
def signal_handler_restored():
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def run(capsys):
    def run(data, *flags, name="given.py"):
        Path(name).write_bytes(data)
        code = main(["run", name, "--json", *flags])
        return code, json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("source", "flags", "code", "outcome"),
    [
        ("def test_a(): return False", [], 1, "failed"),
        ("def test_a(:", [], 3, "error"),
        ("x = 1", [], 3, "no_tests"),
        ("import time; time.sleep(60)", ["--timeout", "0.1"], 3, "timeout"),
        (PASSING, ["--instruction", "请根据以上源码生成文件"], 0, "not_run"),
        ("", [], 2, "error"),
        (PASSING, ["--filename", "../test_a.py"], 2, "error"),
        (PASSING, ["--timeout", "-1"], 2, "error"),
        (PASSING, ["--python", "./missing"], 2, "error"),
        (PASSING, ["--llm", "temprature=1"], 2, "error"),
    ],
)
def test_exit_codes_and_json(run, source, flags, code, outcome):
    status, report = run(source.encode(), *flags)
    assert (status, report["outcome"]) == (code, outcome)


@pytest.mark.parametrize(("encoding", "in_place"), [("utf-8-sig", True), ("utf-16", False), ("gbk", False)])
def test_files_saved_on_windows_run_and_stay_untouched(run, encoding, in_place):
    data = PASSING.replace("\n", "\r\n").encode(encoding)
    code, report = run(data)
    assert (code, report["counts"]["passed"], report["usage"]["model_calls"]) == (0, 1, 0)
    assert Path("given.py").read_bytes() == data
    assert (Path(report["files"][0]).name == "given.py") is in_place


def test_a_reply_on_stdin_is_run_with_the_flags(monkeypatch, capsys):
    source = "import os\ndef test_a(): assert os.environ['A'] == 'b=c'\ndef test_b(): assert False\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"Here:\n```python\n{source}```".encode())))
    flags = [
        "--workspace",
        "new",
        "--filename",
        "test_x.py",
        "--env",
        "A=b=c",
        "--pytest-args=-k 'not test_b'",
    ]
    assert main(["run", "-", *flags]) == 0
    assert capsys.readouterr().out.startswith("PASSED  1 passed")
    assert Path("new/test_x.py").read_text() == source


def test_bad_input_is_one_line_on_stderr(capsys):
    assert main(["run", "missing.py"]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert "Cannot read missing.py" in err


@pytest.mark.parametrize("argv", [[], ["run"], ["run", "a.py", "--env", "A"]])
def test_bad_usage_exits_with_2(argv):
    with pytest.raises(SystemExit, match="2"):
        main(argv)


def test_doctor_fails_on_a_problem(capsys):
    assert main(["doctor", "--json", "--python", "./missing"]) == 1
    assert json.loads(capsys.readouterr().out)["checks"][1]["status"] == "problem"


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "casewright", "--help"], capture_output=True, text=True
    )
    assert "exit codes" in done.stdout
    assert [name for name in ("langchain", "pydantic", "rich") if name in done.stderr] == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("number", "on_ctrl_c"),
    # A shell starts a background job with Ctrl-C ignored.
    [(signal.SIGINT, signal.SIG_DFL), (signal.SIGTERM, signal.SIG_IGN)],
)
def test_a_signal_ends_the_whole_tree(number, on_ctrl_c):
    Path("test_wait.py").write_text(
        "import subprocess\n"
        "def test_wait():\n"
        "    daemon = subprocess.Popen(['sleep', '60'], start_new_session=True)\n"
        "    open('ready', 'w').close()\n"
        "    daemon.wait()\n"
    )
    command = [sys.executable, "-m", "casewright", "run", "test_wait.py", "--timeout", "20"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, on_ctrl_c)) as cli:
        while not Path("ready").exists() and cli.poll() is None:
            time.sleep(0.05)
        family = psutil.Process(cli.pid).children(recursive=True)
        names = [process.name() for process in family]
        cli.send_signal(number)
    assert cli.returncode == 130
    assert "sleep" in names  # beside pytest and, on Linux, the sandbox's supervisor
    _, left = psutil.wait_procs(family, 1)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_the_interpreter_that_init_saves_runs_the_tests_unless_a_flag_names_another(run, capsys):
    wrapper = Path("python-of-the-project")
    wrapper.write_text(f'#!/bin/sh\nCHOSEN=yes exec "{sys.executable}" "$@"\n')
    wrapper.chmod(0o755)
    assert main(["init", "--python", str(wrapper.absolute()), "--model", "none"]) == 0
    assert 'python = "python-of-the-project"' in capsys.readouterr().out
    source = b"import os\ndef test_a(): assert os.environ.get('CHOSEN') == 'yes'\n"
    assert run(source)[0] == 0
    assert run(source, "--python", sys.executable)[0] == 1
