"""The real projects: fetched once, and copied afresh for each request."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from .model import Job, Project, remove, write

CACHE = Path.home() / ".cache" / "casewright-bench" / "agent_jobs"
TOOLS = ("pytest==8.3.4", "coverage==7.6.10", "pip==24.3.1", "setuptools==75.6.0", "wheel==0.45.1")

CACHETOOLS = Project(
    "cachetools",
    "5.5.0",
    "2cc24fb4cbe39633fb7badd9db9ca6295d766d9c2995f245725a46715d050f2a",
    ("tests",),
    (write("pytest.ini", "[pytest]\npythonpath = src\n"),),
)
COLORAMA = Project(
    "colorama", "0.4.4", "5941b2b48a20143d2267e95b1c2a7603ce057ee39fd88e7329b0c292aa16869b", ()
)
INFLECTION = Project(
    "inflection",
    "0.5.1",
    "1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417",
    ("test_inflection.py",),
)
TOOLZ = Project(
    "toolz",
    "0.12.1",
    "ecca342664893f177a13dac0e6b41cbd8ac25a358e5f215316d43e2100224f4d",
    ("toolz/tests",),
    (remove("toolz/tests/test_inspect_args.py"),),  # its results depend on the version of Python
)


def _call(*command: str | Path) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


def _archive(project: Project) -> Path:
    return CACHE / f"{project.name}-{project.version}.tar.gz"


def prepare(projects: set[Project]) -> Path:
    """Fill the cache where needed, and return the Python of its virtual environment."""
    CACHE.mkdir(parents=True, exist_ok=True)
    venv = CACHE / "venv"
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = venv / "tools.txt"
    if not (python.exists() and stamp.exists() and stamp.read_text() == " ".join(TOOLS)):
        shutil.rmtree(venv, ignore_errors=True)
        _call("uv", "venv", "--python", sys.executable, venv)
        _call("uv", "pip", "install", "--compile-bytecode", "--python", python, *TOOLS)
        stamp.write_text(" ".join(TOOLS))
    for project in projects:
        archive = _archive(project)
        if not archive.exists():
            options = ("--no-deps", "--no-binary", ":all:", "--no-build-isolation", "--dest", CACHE)
            _call(python, "-m", "pip", "download", *options, f"{project.name}=={project.version}")
        if hashlib.sha256(archive.read_bytes()).hexdigest() != project.sha256:
            raise RuntimeError(f"{archive} is not the pinned file; delete it and run again")
    return python


def _commit(root: Path, message: str) -> None:
    author = ("-c", "user.name=Developer", "-c", "user.email=developer@example.invalid")
    _call("git", "-C", root, "add", "--all")
    _call("git", "-C", root, *author, "-c", "commit.gpgsign=false", "commit", "--no-verify", "-m", message)


def make_workspace(job: Job) -> Path:
    """Unpack the job's project at the job's fixed path, as a git repository with the set-up applied."""
    root = Path(tempfile.gettempdir()).resolve() / job.id
    if root.exists():
        shutil.rmtree(root)
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(_archive(job.project)) as archive:
        archive.extractall(scratch, filter="data")
        shutil.move(next(Path(scratch).iterdir()), root)
    ignore = write(".gitignore", "__pycache__/\n.pytest_cache/\n.coverage\n")
    for edit in (ignore, *job.project.setup, *job.setup):
        edit.apply(root)
    _call("git", "-C", root, "init", "--initial-branch=main")
    _commit(root, f"Import {job.project.name} {job.project.version}")
    for edit in job.change:
        edit.apply(root)
    if job.commit:
        _commit(root, job.commit)
    return root
