import threading
from pathlib import Path

import pytest

import casewright as cw
from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.results import Report
from casewright.tools import workspace as workspaces
from casewright.tools.workspace import Workspace

TRUE, FALSE = "def test_it():\n    assert 1\n", "def test_it():\n    assert 0\n"


@pytest.fixture(autouse=True)
def while_running(monkeypatch):
    """In place of pytest: do what the list holds, and then judge the file as it is."""
    actions = []

    def judge(path, *_, **__):
        while actions:
            actions.pop()()
        return Report(outcome="passed" if path.read_text() == TRUE else "failed")

    monkeypatch.setattr(workspaces, "run_pytest", judge)
    return actions


def test_each_run_of_a_batch_gets_the_verdict_of_its_own_code(monkeypatch):
    both_written, write = threading.Barrier(2), Workspace.write
    monkeypatch.setattr(Workspace, "write", lambda *it: (write(*it), both_written.wait(10))[0])
    jobs = [{"code": code, "filename": "test_it.py"} for code in (FALSE, TRUE)]
    results = cw.create_executor("none").batch(jobs, {"max_concurrency": 2})
    assert [result["report"].outcome for result in results] == ["failed", "passed"]


def test_another_writer_waits_until_the_run_is_over(while_running):
    mine, theirs = Workspace(".", RunOptions()), Workspace(".", RunOptions())
    writer = threading.Thread(target=theirs.write, args=["test_it.py", TRUE])
    while_running.append(lambda: (writer.start(), writer.join(0.2)))
    mine.write("test_it.py", FALSE)
    assert mine.run_tests("test_it.py").outcome == "failed"
    writer.join()


def test_a_file_edited_before_its_run_is_kept_and_runs_only_when_asked_again():
    write, execute = cw.default_tools()
    write.invoke({"filename": "test_it.py", "source_code": FALSE})
    Path("test_it.py").write_text(TRUE)
    assert "changed after it was written" in execute.invoke("test_it.py")
    assert execute.invoke("test_it.py").report.outcome == "passed"


def test_a_file_edited_during_its_run_gets_no_verdict(while_running):
    while_running.append(lambda: Path("test_it.py").write_text(TRUE))
    with pytest.raises(InputError, match="changed while it ran"):
        cw.run(FALSE, filename="test_it.py")
    assert Path("test_it.py").read_text() == TRUE
