from pathlib import Path

import pytest

from casewright import tools
from casewright.runner.sandbox import landlock_abi


def named(name, **options):
    return next(tool for tool in tools.all_tools(**options) if tool.name == name)


def test_arguments_stay_text_and_the_folder_stays_inside():
    Path("sub").mkdir()
    assert "$(touch x); *" in tools.execute_shell_command.invoke(
        {"command": ["echo", "$(touch x); *"], "cwd": "sub"}
    )
    assert not list(Path("sub").iterdir())
    assert "outside the workspace" in tools.execute_shell_command.invoke({"command": ["ls"], "cwd": ".."})


def test_another_program_needs_consent():
    call = {"command": ["touch", "made"]}
    assert "--allow-program touch" in tools.execute_shell_command.invoke(call)
    assert not Path("made").exists()
    assert named("execute_shell_command", allow_programs="touch").invoke(call) == "exit code 0"
    assert Path("made").exists()


@pytest.mark.skipif(not landlock_abi(), reason="needs Landlock")
def test_code_cannot_write_outside(tmp_path_factory):
    target = tmp_path_factory.mktemp("outside") / "file"
    assert "--allow-write" in tools.run_python_code.invoke({"code": f"open({str(target)!r}, 'w')"})
    assert not target.exists()


def test_a_task_is_watched_and_stopped():
    start, status, stop = tools.all_tools()[-3:]
    command = ["python", "-c", "import time; print('up'); time.sleep(60)"]
    assert start.invoke({"command": command, "wait_for": "up"}).startswith("task-1: still running")
    assert "up" in status.invoke({"task_id": "task-1"})
    assert stop.invoke({"task_id": "task-1"}).startswith("task-1: stopped")
    assert "Known are: task-1" in status.invoke({"task_id": "task-9"})


def test_files_are_read_by_the_window_listed_and_searched():
    Path("a.txt").write_bytes("第一行的内容\n第二行的内容\nDB_PASSWORD=hunter-22\n".encode("gbk"))
    assert (
        tools.read_file.invoke({"path": "a.txt", "start": 2, "lines": 1})
        == "a.txt, lines 2 to 2 of 3:\n第二行的内容"
    )
    assert "hunter" not in tools.read_file.invoke({"path": "a.txt"})
    assert tools.list_files.invoke({"pattern": "*.txt"}) == "a.txt"
    assert tools.check_file_contains.invoke({"path": "a.txt", "text": "第二"}).startswith("Yes: line 2")
    assert tools.check_file_contains.invoke({"path": "a.txt", "text": "第四"}).startswith("No")
    assert "outside the workspace" in tools.read_file.invoke({"path": "../a.txt"})
