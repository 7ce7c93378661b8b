"""The benchmark's own view of a workspace: its files, its test results and its coverage."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from .model import Edit, Results, Run

PYTEST = ("-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", "--continue-on-collection-errors")


def is_test_file(path: str) -> bool:
    name = PurePosixPath(path).name
    return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))


def snapshot(root: Path) -> dict[str, bytes]:
    files = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__", ".pytest_cache")]
        for file in (Path(folder, name) for name in names):
            if file.is_file():
                files[file.relative_to(root).as_posix()] = file.read_bytes()
    return files


def _python(python: Path, root: Path, *arguments: str) -> None:
    # Stale bytecode could hide a planted bug that leaves a file's size and second unchanged.
    for stale in list(root.rglob("*.pyc")):
        stale.unlink()
    env = {key: value for key, value in os.environ.items() if not key.startswith(("PYTEST_", "COVERAGE_"))}
    try:
        subprocess.run(
            [python, "-B", *arguments],
            cwd=root,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=180,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return  # the caller finds no results


def run_tests(python: Path, root: Path, paths: Sequence[str]) -> Results:
    if not paths:
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        xml = Path(scratch, "results.xml")
        _python(python, root, *PYTEST, f"--rootdir={root}", f"--junitxml={xml}", *paths)
        if not xml.exists():
            return {"pytest itself": "failed"}
        results = {}
        for case in ElementTree.parse(xml).iter("testcase"):
            tags = {child.tag for child in case}
            result = "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"
            results[f"{case.get('classname')}::{case.get('name')}"] = result
        return results


def run_edited(run: Run, edit: Edit, paths: Sequence[str]) -> Results:
    """Run tests with one edit of the source in place, then undo the edit."""
    file = run.root / edit.path
    original = file.read_bytes()
    try:
        edit.apply(run.root)
        return run_tests(run.python, run.root, paths)
    finally:
        file.write_bytes(original)


def line_coverage(run: Run, path: str) -> float:
    """The percentage of a file's lines that the suite and the written tests reach, under plain settings."""
    with tempfile.TemporaryDirectory() as scratch:
        settings, result = Path(scratch, "settings.ini"), Path(scratch, "result.json")
        settings.write_text(f"[run]\ndata_file = {Path(scratch, 'data')}\ninclude = {path}\n")
        rcfile = f"--rcfile={settings}"
        for paths in (run.job.project.suite, run.written):
            if paths:
                _python(run.python, run.root, "-m", "coverage", "run", rcfile, "--append", *PYTEST, *paths)
        _python(run.python, run.root, "-m", "coverage", "json", rcfile, "-o", str(result))
        return float(json.loads(result.read_text())["totals"]["percent_covered"]) if result.exists() else 0.0
