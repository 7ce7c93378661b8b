import errno
import sys
from pathlib import Path

import pytest

from casewright.code import Code
from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.results import Report
from casewright.tools.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "work").mkdir()
    return Workspace(tmp_path / "work", RunOptions())


@pytest.mark.parametrize(
    "name",
    [
        "../a.py",
        "x/../../a.py",
        "..\\a.py",
        "{tmp}/a.py",
        "{tmp}/work2/a.py",
        "C:\\a.py",
        "door/a.py",
        "link.py",
    ],
)
def test_names_cannot_leave_the_workspace(workspace, tmp_path, name):
    (workspace.root / "door").symlink_to(tmp_path)
    (workspace.root / "link.py").symlink_to(tmp_path / "a.py")
    with pytest.raises(InputError, match="outside the workspace"):
        workspace.write(name.format(tmp=tmp_path), "x = 1")
    with pytest.raises(InputError, match="outside the workspace"):
        workspace.run_tests(name.format(tmp=tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["work"]


@pytest.mark.parametrize(
    "name", ["", " ", ".", "a\0.py", "a.py::test_a", "x" * 300 + ".py", "\ud800.py"], ids=range(7)
)
def test_impossible_names_are_bad_input(workspace, name):
    with pytest.raises(InputError):
        workspace.write(name, "x = 1")
    assert not list(workspace.root.iterdir())


def test_only_our_own_unedited_file_is_replaced_without_asking(workspace):
    path = workspace.write("a.py", "x = 1")
    Workspace(workspace.root, RunOptions()).write("a.py", "x = 2")
    assert path.read_text() == "x = 2"
    path.write_text("edited")
    with pytest.raises(InputError, match="--overwrite"):
        workspace.write("a.py", "x = 3")
    assert path.read_text() == "edited"
    path.chmod(0o755)
    mode = path.stat().st_mode
    Workspace(workspace.root, RunOptions(overwrite=True)).write("a.py", "x = 3")
    assert (path.read_text(), path.stat().st_mode) == ("x = 3", mode)


def test_writing_the_same_text_does_not_make_a_users_file_ours(workspace):
    (workspace.root / "a.py").write_text("mine")
    workspace.write("a.py", "mine")
    with pytest.raises(InputError, match="someone else"):
        workspace.write("a.py", "other")


def test_a_full_disk_leaves_the_old_file_whole(workspace, monkeypatch):
    path = workspace.write("a.py", "old")

    def fill(draft, data):
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(InputError, match="No space"):
        workspace.write("a.py", "new")
    assert (list(workspace.root.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize(
    ("source", "encoding"),
    [
        ("\ufeffx = '中\\n'\r\n", "utf-8"),
        ("#!/bin/python\n# coding: gbk\nx = '中'", "gbk"),
        ("\n\n# coding: gbk\n'中'", "utf-8"),
    ],
)
def test_text_is_saved_unchanged_in_the_encoding_it_declares(workspace, source, encoding):
    assert workspace.write("new/a.py", source).read_bytes() == source.encode(encoding)


@pytest.mark.parametrize("source", ["# coding: ascii\n'中'", "# coding: nonsense\n"])
def test_a_wrong_declaration_is_bad_input(workspace, source):
    with pytest.raises(InputError, match="cannot be saved"):
        workspace.write("a.py", source)


@pytest.mark.parametrize(
    ("offline", "asked", "network"),
    [(False, None, True), (True, None, False), (True, True, True), (False, False, False)],
)
def test_a_models_code_runs_offline_unless_allowed(tmp_path, monkeypatch, offline, asked, network):
    seen = []
    monkeypatch.setattr(
        "casewright.tools.workspace.run_pytest", lambda *given, **_: seen.append(given[2]) or Report()
    )
    workspace = Workspace(tmp_path, RunOptions(network=asked))
    workspace.write("a.py", Code.generated("x = 1", None, offline=offline))
    workspace.run_tests("a.py")
    assert seen[0].network is network


@pytest.mark.parametrize("name", ["notes.txt", "a[1].py", "b[1]/a.py"])
def test_a_name_that_pytest_cannot_run_is_explained(workspace, name):
    workspace.write(name, "x = 1")
    with pytest.raises(InputError, match="pytest cannot run"):
        workspace.run_tests(name)


def test_odd_folder_and_file_names_run(tmp_path):
    workspace = Workspace(tmp_path / "项目 [old]", RunOptions(python=sys.executable))
    workspace.write("-测试 一.py", "def test_it(): assert True")
    assert workspace.run_tests("-测试 一.py").outcome == "passed"
