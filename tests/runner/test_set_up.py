"""The project's own pytest set-up. Small plugins here do what the popular ones do."""

import sys
from pathlib import Path

import pytest

import casewright as cw
from casewright.chains.gate import trial_run
from casewright.chains.unit.measuring import measure
from casewright.options import RunOptions
from casewright.runner.diagnosis import last_error
from casewright.runner.process import Finished
from casewright.runner.sandbox import landlock_abi
from casewright.runner.verdict import judge
from casewright.runner.warm import Warm

PASSING = "def test_it(): assert True\n"
REPORTER = """
def pytest_addoption(parser):
    parser.addoption("--results")
def pytest_configure(config):
    if config.option.results:
        open(config.option.results, "w").close()
"""
LISTENER = """
import socket
def pytest_configure(config):
    if config.pluginmanager.hasplugin("xdist"):
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
"""
SILENT_RERUNS = """
from _pytest.runner import runtestprotocol
def pytest_runtest_protocol(item, nextitem):
    runtestprotocol(item, log=False, nextitem=nextitem)
"""
UNSTEADY = "tries = []\ndef test_it():\n    tries.append(1)\n    assert len(tries) > 1, 'too early'\n"
sandboxed = pytest.mark.skipif(not landlock_abi(), reason="needs the sandbox")


def configure(workspace, settings, **modules):
    (workspace / "pytest.ini").write_text(f"[pytest]\n{settings}\n")
    for name, source in modules.items():
        (workspace / f"{name}.py").write_text(source)


def phases(*outcomes):
    phase = {"kind": "phase", "id": "t", "subtest": False, "seconds": 0, "earlier_failure": None}
    calls = [phase | {"when": "call", "outcome": it, "message": f"was {it}"} for it in outcomes]
    return [*calls, phase | {"when": "teardown", "outcome": "passed", "message": ""}]


def ending(status, **more):
    return [{"kind": "finished", "status": status}, {"kind": "ended", "status": status, **more}]


def test_a_trial_writes_no_report_and_runs_just_its_own_tests(workspace):
    configure(
        workspace,
        "addopts = -p reporter --results=r.txt --junitxml=j.xml -m smoke --stage test --strict-config old\n"
        "log_file = logs/pytest.log\nstage_name = test",
        reporter=REPORTER,
        conftest="def pytest_addoption(parser): parser.addoption('--stage'); parser.addini('stage_name', '')",
    )
    before = sorted(workspace.iterdir())
    report = trial_run(PASSING, workspace, RunOptions())
    assert (report.outcome, report.counts.passed, report.warnings) == ("passed", 1, [])
    assert sorted(workspace.iterdir()) == before


def test_a_trial_keeps_the_projects_warning_filters(workspace):
    configure(workspace, "addopts = -W error")
    source = "import warnings\ndef test_it(): assert not warnings.warn('old')"
    assert trial_run(source, workspace, RunOptions()).outcome == "failed"


def test_existing_tests_are_measured_though_a_plugin_cannot_write(workspace):
    configure(
        workspace,
        "addopts = -p reporter --results=no/such/folder.txt --stage=test\nlog_file = pytest.log",
        reporter=REPORTER,
        conftest="def pytest_addoption(parser): parser.addoption('--stage')",
        shop="def fee():\n    return 3\n",
        test_shop="import shop\ndef test_fee(pytestconfig): assert (shop.fee(), pytestconfig.option.stage) == (3, 'test')",
    )
    with Warm(sys.executable, RunOptions(), [workspace], cwd=workspace) as warm:
        found = measure(warm, [workspace / "test_shop.py"], workspace / "shop.py", 10, [])
    assert (found.report.outcome, bool(found.arcs)) == ("passed", True)


def test_existing_tests_are_all_measured_though_testmon_would_leave_some_out(workspace):
    configure(
        workspace,
        "addopts = -p chooser",
        chooser="def pytest_addoption(parser): parser.addoption('--no-testmon', dest='no-testmon', action='store_true')\n"
        "def pytest_collection_modifyitems(config, items):\n    if not config.getoption('no-testmon'): items.clear()",
        shop="def fee():\n    return 3\n",
        test_shop="import shop\ndef test_fee(): assert shop.fee() == 3",
    )
    with Warm(sys.executable, RunOptions(), [workspace], cwd=workspace) as warm:
        found = measure(warm, [workspace / "test_shop.py"], workspace / "shop.py", 10, [])
    assert (found.report.outcome, bool(found.arcs)) == ("passed", True)


@sandboxed
def test_with_the_network_closed_no_plugin_waits_for_workers(run, workspace):
    configure(workspace, "addopts = -p xdist -p listener -n 2", listener=LISTENER)
    report = run("def test_it(worker_id): assert worker_id == 'master'", network=False)
    assert report.outcome == "passed"


@sandboxed
def test_a_report_outside_the_workspace_names_cause_and_remedy(run, workspace):
    configure(workspace, f"log_file = {workspace.parent / 'pytest.log'}")
    report = run(PASSING)
    first_line = report.message.splitlines()[0]
    assert report.outcome == "error"
    assert "pytest.log" in first_line and "--allow-write" in first_line


@pytest.mark.slow
def test_generation_says_why_pytest_cannot_start():
    configure(Path(), "addopts = -p no_such_plugin", shop="def double(n: int) -> int:\n    return n * 2\n")
    report = cw.generate("shop.py", budget=1)
    assert report.outcome == "error"
    assert "no_such_plugin" in report.message.splitlines()[0]


def test_warnings_are_reported_once_and_without_secrets(run):
    source = """
        import os, warnings
        def old(): warnings.warn("do not send " + os.environ["SHOP_TOKEN"], DeprecationWarning)
        def test_a(): assert not old()
        def test_b(): assert not old()
    """
    (warning,) = run(source, env={"SHOP_TOKEN": "made-up-4711"}).warnings
    assert warning.startswith("test_sample.py:3: DeprecationWarning: do not send <secret-")


def test_a_pass_after_a_rerun_that_no_plugin_reports_is_said(run, workspace):
    configure(workspace, "", conftest=SILENT_RERUNS)
    report = run(UNSTEADY)
    assert (report.outcome, report.warnings) == (
        "passed",
        ["test_sample.py::test_it passed only on a rerun."],
    )
    assert "too early" in report.tests[0].message


@pytest.mark.parametrize("word", ["rerun", "retried"])
def test_a_reported_rerun_is_said_and_fails_a_trial(word):
    records, process = phases(word, "passed") + ending(0), Finished(0, "", None)
    report = judge(records, process, 1)
    assert (report.outcome, report.warnings) == ("passed", ["t passed only on a rerun."])
    assert judge(records, process, 1, trial=True).outcome == "failed"


def test_missed_coverage_fails_a_run_but_not_a_generated_file():
    records = phases("passed") + ending(1, coverage={"total": 62.5, "least": 80})
    report = judge(records, Finished(1, "", None), 1)
    assert (report.outcome, report.stop_reason) == ("failed", "completed")
    assert "62.5%" in report.message and 'failures="1"' in report.to_junit()
    generated = judge(records, Finished(1, "", None), 1, generated=True)
    assert generated.outcome == "passed" and "80%" in generated.warnings[0]


def test_a_gate_in_conftest_fails_the_run(run, workspace):
    gate = "def pytest_sessionfinish(session): print('2 snapshots unused'); session.exitstatus = 1"
    configure(workspace, "", conftest=gate)
    report = run(PASSING)
    assert report.outcome == "failed" and "2 snapshots unused" in report.message


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("addopts = -m smoke", "1 test did not run, deselected by -m 'smoke'"),
        ("python_functions = check_*", "takes only check_*"),
        ("addopts = --collect-only", "--collect-only"),
    ],
)
def test_no_tests_names_the_setting(run, workspace, settings, said):
    configure(workspace, settings)
    report = run(PASSING)
    assert report.outcome == "no_tests" and said in report.message


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("INTERNALERROR>   File 'a'\nINTERNALERROR> OSError: full\n\n== no tests ran ==", "OSError: full"),
        ("ImportError while loading conftest\nE   KeyError: 'DB'\n", "KeyError: 'DB'"),
        ("ERROR: usage: pytest\n__main__.py: error: argument -n: bad\n  rootdir: /a", "argument -n: bad"),
        ("ERROR: Missing required plugins: pytest-cov\n", "Missing required plugins: pytest-cov"),
        ("!!!! _pytest.outcomes.Exit: no database !!!!", "_pytest.outcomes.Exit: no database"),
        ("5 passed", ""),
    ],
)
def test_the_last_error_in_pytests_output(output, cause):
    assert last_error(output) == cause
