"""Writing over a file that is there, and running what was written."""

import os
from pathlib import Path

import pytest

from casewright.code import Code
from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.results import Report
from casewright.tools import ledger
from casewright.tools import workspace as module
from casewright.tools.workspace import Workspace, write_atomically


def code(text, **known):
    made = Code(text)
    vars(made).update(known)
    return made


@pytest.fixture
def workspace():
    return Workspace(".", RunOptions(timeout=10, env={"A": "user"}))


@pytest.fixture
def runs(monkeypatch):
    runs = []

    def run_pytest(path, root, options, **how):
        runs.append((options, how))
        return Report()

    monkeypatch.setattr(module, "run_pytest", run_pytest)
    return runs


def test_an_update_replaces_only_the_text_that_it_was_made_from(workspace):
    Path("a.py").write_text("edited")
    with pytest.raises(InputError, match="changed meanwhile"):
        workspace.write("a.py", code("new", replaces=b"old"))
    with pytest.raises(InputError, match="changed meanwhile"):
        workspace.write("gone.py", code("new", replaces=b"old"))
    path = workspace.write("a.py", code("new", replaces=b"edited"))
    assert (path.read_text(), ledger.is_ours(path)) == ("new", False)


def test_a_spared_file_counts_as_the_users_for_a_while(workspace):
    path = workspace.write("a.py", "x = 1")
    with ledger.sparing([path]):
        assert not workspace.may_replace(path)
    assert workspace.may_replace(path)


def test_a_replaced_file_keeps_its_mode_and_loses_its_bytecode(workspace):
    Path("__pycache__").mkdir()
    for name in ("a.py", "__pycache__/a.cpython-311.pyc", "__pycache__/ab.cpython-311.pyc"):
        Path(name).touch(0o700)
    assert workspace.replace("a.py", "x = 1").stat().st_mode & 0o777 == 0o700
    assert os.listdir("__pycache__") == ["ab.cpython-311.pyc"]  # noqa: PTH208


def test_only_the_drafts_of_dead_writers_are_swept_away():
    dead, alive = (Path(f".casewright-a.{pid}.0f.tmp") for pid in (2**22 + 1, os.getpid()))
    dead.touch()
    alive.touch()
    write_atomically(Path("a.py"), b"x = 1")
    assert sorted(Path().iterdir()) == [alive, Path("a.py")]


def test_code_brings_its_variables_and_time_but_the_users_come_first(workspace, runs):
    workspace.write("test_a.py", code("x = 1", env={"A": "code", "B": "code"}, timeout=99, report=Report()))
    workspace.run_tests("test_a.py")
    [(options, how)] = runs
    assert (options.env, options.timeout, how) == ({"A": "user", "B": "code"}, 99, {"generated": True})


def test_a_file_that_replaced_ours_runs_as_the_users(workspace, runs):
    workspace.write("test_a.py", code("x = 1", timeout=99, report=Report()))
    workspace.replace("test_a.py", "x = 2")
    workspace.run_tests("test_a.py")
    assert [(options.timeout, how) for options, how in runs] == [(10, {"generated": False})]


def test_updated_unit_tests_run_in_the_throwaway_view(workspace, runs):
    Path("test_a.py").write_text("old")
    workspace.write("test_a.py", code("x = 1", replaces=b"old"))
    workspace.run_tests("test_a.py")
    [(options, how)] = runs
    assert ("CASEWRIGHT_VIEW" in options.env, how) == (True, {"generated": True, "may_write": False})
