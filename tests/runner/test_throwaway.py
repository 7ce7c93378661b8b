import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from casewright.options import RunOptions
from casewright.runner import sandbox
from casewright.runner.throwaway import Throwaway

PYTHONS = [sys.executable, *filter(None, [os.environ.get("OLDEST_PYTHON")])]
CHORES = """
    import glob, logging, os, pathlib, shutil, sqlite3, tempfile

    def show():
        files = sorted(str(it) for it in pathlib.Path().rglob("*.txt"))
        print([(it, open(it).read()) for it in files], sorted(os.listdir()), sorted(glob.glob("*/*")))

    def attempt(action, *arguments):
        try:
            action(*arguments)
        except OSError as error:
            print(type(error).__name__, error.filename)

    with open("data/orders.txt", "a") as file:
        print(file.name, file.write("more"))
    os.makedirs("logs/old")
    logging.basicConfig(filename="logs/app.log")
    pathlib.Path("new.txt").write_text("new")
    os.chmod("notes.txt", 0o400)
    show()
    attempt(os.rmdir, "data")
    attempt(os.mkdir, "data")
    attempt(os.remove, "absent")
    attempt(open, "notes.txt", "x")
    attempt(open, "absent/file", "w")
    shutil.copytree("data", "backup")
    os.rename("data", "moved")
    show()
    shutil.rmtree("moved")
    os.mkdir("data")
    with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as draft:
        draft.write("replaced")
    os.replace(draft.name, "notes.txt")
    shutil.rmtree("archive")
    with sqlite3.connect("shop.db") as database:
        database.execute("create table orders (id)")
    print(os.path.getsize("shop.db") > 0, os.path.exists("archive/2020/a.txt"))
    show()
"""


def contents(folder):
    return {it: (it.stat().st_ctime_ns, it.is_file() and it.read_bytes()) for it in folder.rglob("*")}


@pytest.fixture
def project(workspace):
    for name in ("data/orders.txt", "data/deep/items.txt", "archive/2020/a.txt", "notes.txt"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text(name)
    (workspace / "job.py").touch()
    return workspace


@pytest.fixture(params=["with Landlock", "without"])
def viewed(request, project, tmp_path, monkeypatch):
    """Run a script in the view, check that the project is untouched, and give its output and effects."""
    if request.param == "without":
        monkeypatch.setattr(sandbox, "landlock_abi", lambda: 0)
    (scratch := tmp_path / "scratch").mkdir()

    def viewed(source, python=sys.executable, **options):
        (project / "job.py").write_text(textwrap.dedent(source))
        before = contents(project)
        with Throwaway(RunOptions.of(options)) as view:
            box = sandbox.Sandbox(scratch, view.options.allow_write, network=False)
            command, env = box.confine([python, "job.py"]), box.environment(view.options.env)
            done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
            assert contents(project) == before
            return done.stdout + done.stderr, {(it.kind, Path(it.target).name) for it in view.effects()}

    return viewed


@pytest.mark.parametrize("python", PYTHONS)
def test_code_sees_what_it_would_on_the_real_files(viewed, project, python):
    output, effects = viewed(CHORES, python)
    assert output == subprocess.check_output([python, "job.py"], cwd=project, text=True)
    assert {("removes", "a.txt"), ("overwrites", "notes.txt"), ("writes", "app.log")} <= effects
    assert ("overwrites", "new.txt") not in effects


@pytest.mark.parametrize(
    "way",
    [
        "io.FileIO('notes.txt', 'w')",
        "importlib.import_module(os.name).unlink('notes.txt')",
        "os.symlink(os.path.abspath('notes.txt'), 'link'); open('link', 'w').write('x')",
        "os.link('notes.txt', it := tempfile.mktemp()); open(it, 'w').write('x')",
        "os.chmod(os.open('notes.txt', os.O_RDONLY), 0o777)",
        "os.system('rm -r data')",
        "subprocess.run([sys.executable, '-c', 'import shutil; shutil.rmtree(\"data\")'])",
    ],
)
def test_no_way_round_the_view_changes_a_file(viewed, way):
    output, _ = viewed(f"import importlib, io, os, subprocess, sys, tempfile\nprint('began')\n{way}")
    assert output.startswith("began")


def test_the_home_folder_is_private(viewed, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "diary").touch()
    monkeypatch.setenv("HOME", str(home))
    source = (
        "from pathlib import Path\n(Path.home() / '.shop').mkdir()\nprint((Path.home() / 'diary').exists())"
    )
    output, effects = viewed(source)
    assert (output, [path.name for path in home.iterdir()]) == ("False\n", ["diary"])
    assert ("writes", ".shop") in effects


def test_the_environments_own_sitecustomize_still_runs(viewed, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customized')")
    assert viewed("", env={"PYTHONPATH": str(tmp_path)})[0] == "customized\n"
