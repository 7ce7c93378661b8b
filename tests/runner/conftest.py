import textwrap

import pytest

from casewright.options import RunOptions
from casewright.runner.pytest_run import run_pytest


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def run(workspace):
    """Save source in the workspace and run it with a real pytest."""

    def run(source, name="test_sample.py", plugins=False, env=None, **options):
        path = workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source), "utf-8")
        autoload = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": ""} if plugins else {}
        return run_pytest(path, workspace, RunOptions.of({"env": autoload | (env or {}), **options}))

    return run
