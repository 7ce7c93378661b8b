"""The built wheel holds all that casewright needs, and works outside the checkout with no extra."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from ruff import find_ruff_bin

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")]

ROOT = Path(__file__).parents[1]


def needed_by(requirements):
    """The installed distributions that these requirements lead to."""
    found, seen = {}, set()
    waiting = [(Requirement(text), "") for text in requirements]
    while waiting:
        requirement, extra = waiting.pop()
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        installed = distribution(requirement.name)
        found[installed.name] = installed
        for wanted in {"", *requirement.extras}:
            if (installed.name, wanted) not in seen:
                seen.add((installed.name, wanted))
                waiting += [(Requirement(text), wanted) for text in installed.requires or ()]
    return found.values()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    [path] = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(path) as archive:
        yield archive


@pytest.fixture(scope="module")
def casewright(wheel, tmp_path_factory):
    """The command, in an environment of the wheel and links to the dependencies that it declares."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    wheel.extractall(packages)
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    for installed in needed_by(declared):
        for name in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(installed.locate_file(name))
    (folder / "bin/ruff").symlink_to(find_ruff_bin())

    def casewright(*arguments):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [folder / "bin/python", "-m", "casewright", *arguments]
        return subprocess.run(command, env=env, capture_output=True, encoding="utf-8")

    return casewright


def test_the_wheel_holds_every_prompt_template_and_phrase_table(wheel):
    files = [
        path for path in ROOT.glob("casewright/**/*") if path.is_file() and "__pycache__" not in path.parts
    ]
    packaged = {name for name in wheel.namelist() if name.startswith("casewright/")}
    assert packaged == {path.relative_to(ROOT).as_posix() for path in files}


def test_it_generates_and_runs_unit_tests_and_writes_the_page(casewright):
    Path("sizes.py").write_text("def label(count: int) -> str:\n    return 'few' if count < 10 else 'many'\n")
    done = casewright("generate", "sizes.py", "--budget", "10", "--html", "report.html", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["scores"][0]["coverage_after"] == 100
    assert "test_label" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(("command", "extra"), [("mcp", "mcp"), ("worker", "service")])
def test_a_missing_extra_is_named(casewright, command, extra):
    done = casewright(command)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f"casewright[{extra}]" in done.stderr
