import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from casewright.errors import InputError
from casewright.runner.project import find_python, python_files


def touch(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return str(path)


def test_the_projects_environment_configuration_and_layout_are_used(run, workspace):
    venv.create(workspace / ".venv", symlinks=sys.platform != "win32")
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(workspace / ".venv")}))
    touch(packages / "lend_pytest.pth", str(Path(pytest.__file__).parents[1]))
    touch(packages / "only_here.py")
    touch(workspace / "src/shop/__init__.py", "PRICE = 3")
    touch(workspace / "pyproject.toml", '[tool.pytest.ini_options]\npython_functions = "check_*"')
    touch(workspace / "tests/conftest.py", "import pytest\n@pytest.fixture\ndef price(): return 3")
    report = run(
        "import only_here, shop\ndef check_it(price): assert shop.PRICE == price", "tests/test_it.py"
    )
    assert [(test.id, test.outcome) for test in report.tests] == [("tests/test_it.py::check_it", "passed")]
    assert not [*workspace.rglob("__pycache__"), *workspace.rglob(".pytest_cache")]


def test_xdist_results_are_counted_once_and_a_dead_worker_fails(run, workspace):
    touch(workspace / "pytest.ini", "[pytest]\naddopts = -p xdist.plugin -n 1 --max-worker-restart 0")
    report = run(
        "import os\ndef test_a(): return True\ndef test_b(): return False\ndef test_c(): os._exit(0)"
    )
    assert [test.outcome for test in report.tests] == ["passed", "failed", "error"]
    assert report.outcome == "error"


def test_a_project_may_turn_the_cache_off_and_be_strict(run, workspace):
    touch(workspace / "pytest.ini", "[pytest]\naddopts = -p no:cacheprovider --strict-config")
    assert run("def test_it(): assert True").outcome == "passed"


def test_a_broken_conftest_is_shown(run, workspace):
    touch(workspace / "conftest.py", "import no_such_module")
    report = run("def test_it(): assert True")
    assert report.outcome == "error"
    assert "no_such_module" in report.message


def test_an_interpreter_without_pytest_gets_a_remedy(run, tmp_path):
    venv.create(tmp_path / "bare", symlinks=sys.platform != "win32")
    with pytest.raises(InputError, match="-m pip install pytest"):
        run("def test_it(): assert True", python=tmp_path / "bare")


def test_the_order_in_which_interpreters_are_chosen(workspace, tmp_path, monkeypatch):
    assert find_python(workspace) == sys.executable
    conda = touch(tmp_path / "conda/python.exe")
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    assert find_python(workspace) == sys.executable
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "shop")
    assert find_python(workspace) == conda
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert touch(tmp_path / "active/bin/python") == find_python(workspace)
    assert touch(workspace / ".venv/Scripts/python.exe") == find_python(workspace / "tests")
    assert find_python(workspace, sys.executable) == sys.executable
    with pytest.raises(InputError, match="no interpreter"):
        find_python(workspace, "./missing")


def test_only_the_projects_own_files_are_listed(workspace):
    for name in ("a.py", "pkg/b.py", ".git/c.py", "env/pyvenv.cfg", "env/d.py", "build/e.py"):
        touch(workspace / name)
    assert [path.name for path in python_files(workspace)] == ["a.py", "b.py"]
