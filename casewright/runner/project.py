"""Finding the user's project and its interpreter."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from casewright.errors import InputError, installer

_NOT_SOURCE = {"__pycache__", "node_modules", "site-packages", "build", "dist"}
_PACKAGES = {"appium": "Appium-Python-Client"}
_ROOT_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "manage.py", ".git", ".venv")


def project_root(folder: Path) -> Path:
    for candidate in (folder, *folder.parents):
        if candidate == Path.home():
            break
        if any((candidate / marker).exists() for marker in _ROOT_MARKERS):
            return candidate
    return folder


def import_paths(folder: Path) -> list[Path]:
    root = project_root(folder)
    return [path for path in dict.fromkeys((folder / "src", root / "src", root)) if path.is_dir()]


def find_python(folder: Path, named: str | None = None) -> str:
    """The named interpreter, else the project's environment, else the active one, else ours."""
    if named:
        path = Path(named).expanduser()
        if found := _python_in(path) if path.is_dir() else shutil.which(path):
            # Not resolved: a virtual environment is recognised by the place of its symlink.
            return str(Path(found).absolute())
        raise InputError(f"There is no interpreter at {named}.", "Give --python a Python or its environment.")
    places = [base / name for base in (folder, project_root(folder)) for name in (".venv", "venv")]
    active = os.environ.get("VIRTUAL_ENV")
    if (
        not active and os.environ.get("CONDA_DEFAULT_ENV") != "base"
    ):  # base is active by default, not by choice
        active = os.environ.get("CONDA_PREFIX")
    places += [Path(active)] if active else []
    return next(filter(None, map(_python_in, places)), sys.executable)


def _python_in(environment: Path) -> str | None:
    candidates = (environment / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(path) for path in candidates if path.is_file()), None)


def require_module(python: str, module: str = "pytest") -> str:
    """The versions of Python and of the module in that interpreter."""
    probe = f"import sys; print('Python %d.%d,' % sys.version_info[:2], end=' '); import {module} as m; print(m.__name__, getattr(m, '__version__', ''))"
    try:
        done = subprocess.run([python, "-E", "-c", probe], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"Cannot start {python}: {error}.", "Name a working one with --python.") from None
    if not done.stdout.startswith("Python "):
        raise InputError(f"{python} is not a Python interpreter.", "Name one with --python.")
    if done.returncode:
        raise InputError(
            f"{module} is not installed for {python}.",
            f"Run {installer(python)} {_PACKAGES.get(module, module)}, or name another interpreter with --python.",
        )
    return done.stdout.strip()


def is_source_folder(folder: Path) -> bool:
    return not (folder.name.startswith(".") or folder.name in _NOT_SOURCE or (folder / "pyvenv.cfg").exists())


def python_files(folder: Path) -> Iterator[Path]:
    """The project's own Python files, without environments, builds and hidden folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if is_source_folder(Path(parent, name)))
        paths = (Path(parent, name) for name in sorted(names) if name.endswith(".py"))
        yield from filter(Path.is_file, paths)
