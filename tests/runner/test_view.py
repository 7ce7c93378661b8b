"""The parts of the throwaway view, in this process. test_throwaway.py has them in place of Python's own."""

import errno
import json
import os
import pickle
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from casewright.options import RunOptions
from casewright.runner.guest.casewright_guest.view import VARIABLE
from casewright.runner.guest.casewright_guest.view.copies import Copies
from casewright.runner.guest.casewright_guest.view.redirection import View
from casewright.runner.guest.casewright_guest.view.witness import database_file, is_project_code
from casewright.runner.throwaway import Effect, Throwaway


@pytest.fixture(autouse=True)
def untouched():
    Path("data").mkdir()
    Path("data/a.txt").write_text("original")
    Path("data/link").symlink_to("a.txt")
    Path("free").mkdir()
    yield
    assert sorted(os.listdir("data")) == ["a.txt", "link"]  # noqa: PTH208
    assert (Path("data/a.txt").read_text(), Path("data/a.txt").stat().st_mode & 0o100) == ("original", 0)


@pytest.fixture
def throwaway():
    with Throwaway(
        RunOptions.of({"allow_write": ["free"], "pytest_args": ["--junitxml=out/r.xml", "data"]})
    ) as it:
        yield it


@pytest.fixture
def view(throwaway):
    return View(json.loads(throwaway.options.env[VARIABLE]) | {"programs": ["git"]})


@pytest.fixture
def viewed(view):
    """Some of `os`, as code in the view has it."""
    redirects = {
        view.reading: "stat lstat readlink",
        view.listing: "listdir scandir",
        view.changing: "mkdir chmod truncate",
        view.removing: "remove rmdir",
        view.renaming: "rename",
        view.linking: "link symlink",
        view.opening: "open",
    }
    functions = {
        it: view.stand_in(getattr(os, it), how) for how, names in redirects.items() for it in names.split()
    }
    file = view.file_opener(open, functions["open"])

    def read(name):
        with file(name) as stream:
            return stream.read()

    def write(name, text, mode="w"):
        with file(name, mode) as stream:
            stream.write(text)

    connect = view.stand_in(sqlite3.connect, view.connecting)
    return SimpleNamespace(**functions, file=file, read=read, write=write, connect=connect)


def effects(throwaway):
    return [(it.kind, os.path.relpath(it.target)) for it in throwaway.effects()]


def test_a_write_is_read_back_through_any_name(viewed, throwaway):
    viewed.write("data/link", " and more", "a")
    assert (viewed.read("data/a.txt"), viewed.stat(path="data/link").st_size) == ("original and more", 17)
    assert (viewed.readlink("data/link"), viewed.lstat("data/link").st_size) == ("a.txt", 5)
    viewed.truncate("data/a.txt", 4)
    assert viewed.read("data/a.txt") == "orig"
    assert effects(throwaway) == [("writes", "data/a.txt"), ("overwrites", "data/a.txt")]


def test_an_allowed_folder_is_really_written(viewed, throwaway):
    viewed.write("free/b.txt", "real")
    assert (Path("free/b.txt").read_text(), effects(throwaway)) == ("real", [])


def test_only_harm_to_the_users_own_files_is_noted_as_such(viewed, throwaway):
    Path("app.log").touch()
    viewed.write("new.txt", "x")
    viewed.remove("new.txt")
    viewed.write("app.log", "x")
    viewed.rename("data/a.txt", "moved.txt")
    with pytest.raises(FileNotFoundError, match="'absent'"):
        viewed.stat("absent")
    assert effects(throwaway) == [
        *(("writes", "new.txt"), ("writes", "app.log"), ("removes", "data/a.txt"), ("writes", "moved.txt")),
        ("searches", "absent"),
    ]
    assert (viewed.read("moved.txt"), viewed.listdir("data")) == ("original", ["link"])
    throwaway.reset()
    assert throwaway.effects() == []


def test_a_changed_folder_is_listed_as_the_code_left_it(viewed):
    viewed.mkdir("data/sub")
    viewed.symlink("sub", "data/way")
    viewed.link("data/a.txt", "data/twin")
    viewed.remove("data/link")
    with viewed.scandir("data") as entries:
        kinds = {
            os.fspath(it): (it.is_file(), it.is_dir(), it.is_dir(follow_symlinks=False)) for it in entries
        }
    assert kinds == {
        "data/a.txt": (True, False, False),
        "data/sub": (False, True, True),
        "data/twin": (True, False, False),
        "data/way": (False, True, False),
    }
    first = next(viewed.scandir(b"data"))
    assert (first.name, first.stat().st_size, first.is_junction()) == (b"a.txt", 8, False)
    assert viewed.listdir() == ["data", "free"]


def test_a_descriptor_leads_into_the_view_too(viewed):
    folder, file, unknown = (
        viewed.open("data", os.O_RDONLY),
        viewed.open("data/a.txt", os.O_RDONLY),
        os.open("data", os.O_RDONLY),
    )
    viewed.chmod(file, 0o700)
    viewed.remove("link", dir_fd=folder)
    assert (viewed.stat("data/a.txt").st_mode & 0o777, viewed.listdir(folder)) == (0o700, ["a.txt"])
    assert sorted(viewed.listdir(unknown)) == ["a.txt", "link"]
    with pytest.raises(PermissionError):
        viewed.remove("a.txt", dir_fd=unknown)
    for descriptor in (folder, file, unknown):
        os.close(descriptor)


@pytest.mark.parametrize(
    ("action", "path", "code"),
    [("stat", "", errno.ENOENT), ("rmdir", "data", errno.ENOTEMPTY), ("mkdir", "absent/sub", errno.ENOENT)],
)
def test_a_failure_is_the_one_that_the_real_files_would_give(viewed, action, path, code):
    with pytest.raises(OSError, match=os.strerror(code)) as raised:
        getattr(viewed, action)(path)
    assert raised.value.filename == path


def test_a_database_is_copied_with_its_log_and_a_deletion_is_noted(viewed, throwaway):
    with closing(sqlite3.connect("shop.db", isolation_level=None)) as real:
        real.executescript("pragma journal_mode=wal; create table orders (id); insert into orders values (1)")
        with closing(viewed.connect(database="shop.db", isolation_level=None)) as copy:
            assert copy.execute("delete from orders").rowcount == 1
        assert real.execute("select id from orders").fetchall() == [(1,)]
    viewed.connect(":memory:").close()
    assert effects(throwaway) == [("writes", "shop.db"), ("overwrites", "shop.db")]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("a.db", "a.db"),
        ("file:a%20b.db?mode=rw", "a b.db"),
        ("file:a.db?mode=ro", None),
        ("file::memory:", None),
        ("", None),
    ],
)
def test_the_file_behind_a_database_name(name, file):
    assert database_file(name) == file


def test_a_file_left_open_for_writing_is_known_unless_it_is_a_log(view, viewed):
    with viewed.file("out.csv", "w") as kept, viewed.file("app.log", "w"), viewed.file("data/a.txt"):
        assert (list(view.held), kept.name) == ([kept], "out.csv")
    assert str(Path("data/a.txt").resolve()) in view.witness.read


def test_a_stand_in_is_pickled_as_the_real_function(viewed):
    assert pickle.loads(pickle.dumps(viewed.stat)) is os.stat


def test_the_search_may_hear_of_each_path_in_place_of_the_journal(view, viewed, throwaway):
    heard = []
    view.witness.on_path = lambda kind, path: heard.append((kind, Path(path).name))
    viewed.write("data/a.txt", viewed.read("data/a.txt"))
    assert (heard, effects(throwaway)) == ([("reads", "a.txt"), ("overwrites", "a.txt")], [])


@pytest.mark.parametrize(
    ("event", "arguments", "is_refused"),
    [
        ("open", ("data/a.txt", "w", os.O_WRONLY), True),
        ("open", ("data/a.txt", "r", os.O_RDONLY), False),
        ("open", ("free/b.txt", "w", os.O_WRONLY), False),
        ("open", (3, "w", os.O_WRONLY), False),
        ("os.rename", ("free/b.txt", "data/b.txt"), True),
        ("os.symlink", ("data/a.txt", "free/b.txt"), False),
        ("os.remove", ("free/way",), False),
        ("os.chmod", ("free/way",), True),
        ("sqlite3.connect", ("shop.db",), True),
        ("sqlite3.connect", (":memory:",), False),
    ],
)
def test_a_change_that_went_round_the_view_is_refused(view, throwaway, event, arguments, is_refused):
    Path("free/way").symlink_to("../data/a.txt")
    if is_refused:
        with pytest.raises(PermissionError):
            view.witness.check(event, arguments)
    else:
        view.witness.check(event, arguments)
    assert [it.kind for it in throwaway.effects()] == (["writes"] if is_refused else [])


def test_without_the_kernels_help_a_program_needs_leave(view, throwaway):
    view.witness.check("subprocess.Popen", (None, [sys.executable, "-c", "pass"]))
    assert view.copies.in_use
    view.witness.check("subprocess.Popen", (None, ["/usr/bin/git", "status"]))
    with pytest.raises(PermissionError, match="--allow-program make"):
        view.witness.check("os.system", (b"make clean",))
    assert throwaway.effects() == [Effect("starts", "git"), Effect("starts", "make")]


def test_libraries_are_not_the_project():
    files = ["/shop/cart.py", "/env/site-packages/flask/app.py", "<frozen os>", json.__file__]
    assert list(map(is_project_code, files)) == [True, False, False, False]


def test_only_the_reports_that_pytest_was_asked_for_are_kept(view, viewed, throwaway):
    viewed.write("data/a.txt", "by the project")
    copies = Copies(view.copies.folder, [])
    for name in ("out/r.xml", "other.xml"):  # as pytest writes them, unnoted
        copy = Path(copies.copy_of(str(Path.cwd() / name)))
        copy.parent.mkdir(exist_ok=True)
        copy.write_text("report")
    throwaway.keep_reports(Path.cwd())
    assert (Path("out/r.xml").read_text(), Path("other.xml").exists()) == ("report", False)


def test_the_users_own_folders_and_temporary_folder_are_not_passed_on(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/users/cache")
    monkeypatch.delenv("APPDATA", raising=False)
    with Throwaway(RunOptions(env={"TMPDIR": "/users/tmp", "PYTHONPATH": "/users/lib"})) as view:
        env = view.options.env
        assert (
            Path(env["XDG_CACHE_HOME"]) == Path(env["HOME"], ".cache") == Path(env["USERPROFILE"], ".cache")
        )
        assert Path(env["XDG_CACHE_HOME"]).is_dir()
        assert (env.keys() & {"TMPDIR", "APPDATA"}, env["PYTHONPATH"].split(os.pathsep)[1:]) == (
            set(),
            ["/users/lib"],
        )
    assert not Path(env["HOME"]).exists()
