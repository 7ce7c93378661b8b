import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

import casewright as cw
from casewright import events
from casewright.cli import main
from casewright.history import journal
from casewright.settings import home


def command(capsys, *arguments):
    capsys.readouterr()
    code = main([*arguments, "--json"])
    return code, json.loads(capsys.readouterr().out)


def interrupt_at(text):
    def listener(event):
        if text in getattr(event, "text", ""):
            raise KeyboardInterrupt

    return events.listening(listener)


def test_runs_are_listed_shown_compared_and_pruned(capsys):
    source = "def test_a():\n    assert {}\n\ndef test_b():\n    assert {}\n"
    first, second = (
        cw.run(source.format(*values), filename="test_x.py").run_id for values in ((1, 0), (0, 1))
    )
    assert [run["id"] for run in command(capsys, "runs")[1]["runs"]] == [second, first]
    shown = command(capsys, "runs", first[:6])[1]
    assert (shown["state"], shown["report"]["counts"]["failed"], len(shown["steps"])) == ("failed", 1, 2)
    code, changes = command(capsys, "compare", first, second)
    assert (code, changes["new_failures"], changes["fixed"]) == (
        1,
        ["test_x.py::test_a"],
        ["test_x.py::test_b"],
    )
    assert [command(capsys, "runs", "--prune", days)[1]["pruned"] for days in ("1", "0")] == [0, 2]
    assert command(capsys, "resume", first)[0] == 2


@pytest.mark.slow
def test_a_killed_generate_goes_on_without_exploring_a_module_again(capsys):
    Path("shop").mkdir()
    for name in ("__init__", "one", "two"):
        Path(f"shop/{name}.py").write_text(
            "def double(n: int) -> int:\n    return n * 2\n" * (name != "__init__")
        )
    arguments = [sys.executable, "-m", "casewright", "generate", "shop", "--budget", "1"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Running tests/test_one.py" in line)
        run = journal.latest(1)[0]
        with pytest.raises(cw.CasewrightError, match="still going"):
            cw.resume(run.id)
        process.kill()
    assert run.state == "unfinished"
    code, report = command(capsys, "resume", run.id)
    assert (code, sorted(path.name for path in Path("tests").iterdir())) == (
        0,
        ["test_one.py", "test_two.py"],
    )
    assert len(report["scores"]) == 2
    assert [text for _, text in journal.steps_of(run)].count("Exploring shop.one") == 1


def test_an_interrupted_instruction_goes_on_once_its_secret_is_given_again():
    Path("a.py").write_text("open('count', 'a').write('x')\n")
    Path("b.py").write_text("import os\nprint(os.environ['API_TOKEN'])\n")
    secret = {"API_TOKEN": "hunter-22"}
    with interrupt_at("b.py"), pytest.raises(KeyboardInterrupt):
        cw.ask("Run a.py and confirm it exits 0, then run b.py and confirm it prints 1 lines", env=secret)
    run = journal.latest(1)[0]
    with pytest.raises(cw.CasewrightError, match="API_TOKEN"):
        cw.resume(run.id)
    report = cw.resume(run.id, env=secret)
    assert (report.outcome, len(report.rules), Path("count").read_text()) == ("passed", 2, "x")
    assert b"hunter" not in (home() / "journal.sqlite").read_bytes()


def test_processes_share_the_journal():
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        ids = list(pool.map(journal.begin, *zip(*[("run", "", {}, ".")] * 60, strict=True)))
    assert {run.id for run in journal.latest(100)} == set(ids)


def test_a_journal_that_cannot_be_used_does_not_stop_a_run(capsys):
    connection = sqlite3.connect(home() / "journal.sqlite")
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    assert cw.run("def test_a():\n    assert 1\n").outcome == "passed"
    assert capsys.readouterr().err.count("newer casewright") == 1


def test_resume_writes_the_reports_that_the_run_was_asked_for(capsys, monkeypatch):
    Path("test_it.py").write_text("def test_it():\n    assert 1 == 2\n")
    with interrupt_at("Running"):
        main(["run", "test_it.py", "--html", "report.html", "--junit", "first.xml"])
    capsys.readouterr()
    folder = Path.cwd()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert command(capsys, "resume", journal.latest(1)[0].id, "--junit", "second.xml")[0] == 1
    assert "assert 1 == 2" in (folder / "report.html").read_text("utf-8")
    assert "assert 1 == 2" in Path("second.xml").read_text("utf-8")
