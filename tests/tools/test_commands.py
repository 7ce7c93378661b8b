"""What the program tools ask of a command, and what they say of it. No process is started."""

import io
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from casewright import events, tools
from casewright.results import Report, StopReason
from casewright.runner import commands
from casewright.runner.process import Finished
from casewright.runner.sandbox import Sandbox
from casewright.tools import programs, workspace
from casewright.tools.conditions import Conditions


@pytest.fixture
def process(monkeypatch):
    """Stands for every child. It ends at once, unless `waits` has it go on until it is stopped."""
    fake = SimpleNamespace(stdout="", stderr="", code=0, limit=None, waits=False)

    def confine(sandbox, command):
        fake.sandbox = sandbox
        return command

    def run_process(command, cwd, env, timeout, capture, stdin):
        fake.command, fake.cwd, fake.env, fake.timeout = command, cwd, env, timeout
        fake.input = Path(f"/dev/fd/{stdin}").read_text() if stdin >= 0 else None
        capture.output += fake.stdout.encode()
        capture.errors += fake.stderr.encode()
        is_stopped = fake.waits and capture.stop.wait(20)
        return Finished(fake.code, "", StopReason.INTERRUPTED if is_stopped else fake.limit)

    monkeypatch.setattr(Sandbox, "confine", confine)
    monkeypatch.setattr(commands, "run_process", run_process)
    return fake


def kit(**options):
    return SimpleNamespace(**{tool.name: tool for tool in tools.all_tools(**options)})


@pytest.mark.parametrize(("name", "argument"), [("job.py", "job.py"), ("-c.py", "./-c.py")])
def test_a_script_runs_in_the_workspace_with_its_arguments(process, name, argument):
    Path(name).touch()
    assert kit().run_python_script.invoke({"path": name, "args": ["--fast"]}) == "exit code 0"
    assert (process.command, process.cwd) == ([sys.executable, argument, "--fast"], Path.cwd())
    assert (process.sandbox.writable, process.input) == ([Path.cwd()], None)


def test_a_missing_script_or_program_is_named(process):
    assert "There is no file job.py" in kit().run_python_script.invoke({"path": "job.py"})
    shell = kit(allow_programs="no-such-tool").execute_shell_command
    assert "There is no program no-such-tool" in shell.invoke({"command": ["no-such-tool"]})


def test_pytest_is_that_of_the_projects_interpreter(process):
    Path("sub").mkdir()
    kit().execute_shell_command.invoke({"command": ["pytest", "-x"], "cwd": "sub"})
    assert (process.command, process.cwd) == ([sys.executable, "-m", "pytest", "-x"], Path.cwd() / "sub")


def test_both_streams_are_shown_by_name_and_without_secrets(process):
    process.stdout, process.stderr, process.code = "sum: 3", "API_TOKEN=abcdef-123456", 4
    seen = kit().run_python_code.invoke({"code": "pass"})
    assert seen == "exit code 4\nstdout:\nsum: 3\nstderr:\nAPI_TOKEN=<secret-1>"
    assert (seen.command.exit_code, seen.report.protection) == (4, process.sandbox.protection)
    assert process.command == [sys.executable, "-c", "pass"]


def test_long_output_keeps_its_start_and_its_end(process):
    process.stdout = f"first {'.' * 50_000} last"
    seen = kit().run_python_code.invoke({"code": "pass"})
    assert seen.startswith("exit code 0\nstdout:\nfirst")
    assert seen.endswith("last")
    assert 2_900 < len(seen) < 3_100


@pytest.mark.parametrize(
    ("limit", "ending"),
    [
        (StopReason.TIME_LIMIT, "stopped at the time limit of 7 s"),
        (StopReason.MEMORY_LIMIT, "stopped at the memory limit"),
        (StopReason.INTERRUPTED, "stopped"),
    ],
)
def test_a_program_that_was_stopped_has_no_exit_code(process, limit, ending):
    process.limit = limit
    seen = kit(timeout=7).run_python_code.invoke({"code": "pass"})
    assert (seen, seen.command.exit_code) == (ending, None)


@pytest.mark.parametrize(("asked", "given"), [(None, 7), (2, 2), (100, 7)])
def test_a_model_may_shorten_the_time_limit_but_not_raise_it(process, asked, given):
    kit(timeout=7).execute_shell_command.invoke({"command": ["python"], "timeout": asked})
    assert process.timeout == given


@pytest.mark.parametrize(
    ("network", "for_code", "for_a_command"), [(None, False, True), (True, True, True), (False, False, False)]
)
def test_a_models_code_has_no_network_unless_it_is_given(process, network, for_code, for_a_command):
    kit(network=network).run_python_code.invoke({"code": "pass"})
    assert process.sandbox.network is for_code
    kit(network=network).execute_shell_command.invoke({"command": ["python"]})
    assert process.sandbox.network is for_a_command


def test_conditions_set_and_unset_variables_and_give_input(process, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    conditions = Conditions(env={"MODE": "fast"}, unset=("REGION",), input="是\n")
    shell = kit(env={"MODE": "slow", "SIZE": "2"}).execute_shell_command
    shell.invoke({"command": ["python"], "conditions": conditions})
    assert [process.env.get(it) for it in ("MODE", "SIZE", "REGION")] == ["fast", "2", None]
    assert process.input == "是\n"


def test_conditions_add_to_the_options_of_one_test_run(monkeypatch):
    runs = []
    monkeypatch.setattr(workspace, "run_pytest", lambda *given, **_: runs.append(given[2]) or Report())
    Path("tests").mkdir()
    run = kit(env={"A": "1"}, pytest_args=["-x"]).execute_test_file
    run.invoke({"filename": "tests", "conditions": Conditions(env={"B": "2"}, pytest_args=("-q",))})
    run.invoke({"filename": "tests"})
    assert [(it.env, it.pytest_args) for it in runs] == [
        ({"A": "1", "B": "2"}, ("-x", "-q")),
        ({"A": "1"}, ("-x",)),
    ]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("typed", "runs"), [("y\n", True), ("YES\n", True), ("\n", False), ("yes, but\n", False)]
)
def test_at_a_terminal_the_user_is_asked_about_another_program(process, monkeypatch, typed, runs):
    monkeypatch.setattr(sys, "stdin", Terminal(typed))
    monkeypatch.setattr(sys, "stderr", Terminal())
    seen = kit().execute_shell_command.invoke({"command": ["true"]})
    assert sys.stderr.getvalue().startswith("casewright: allow the program 'true' to run? [y/N] ")
    assert (seen == "exit code 0") is runs


def test_piped_input_is_no_consent(process, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    monkeypatch.setattr(sys, "stderr", Terminal())
    assert "not an allowed program" in kit().execute_shell_command.invoke({"command": ["true"]})


def test_only_so_many_tasks_run_at_once(process, monkeypatch):
    monkeypatch.setattr(programs, "MOST_TASKS", 2)
    process.waits, process.stderr, own = True, "ready", kit()
    start = {"command": ["python"], "wait_for": "ready"}
    assert [own.start_task.invoke(start) for _ in range(2)] == [
        f"task-{number}: still running\nstderr:\nready" for number in (1, 2)
    ]
    assert "2 tasks are running already" in own.start_task.invoke(start)
    assert own.stop_task.invoke({"task_id": "task-1"}).startswith("task-1: stopped\n")
    assert own.start_task.invoke(start).startswith("task-3: still running")
    own.start_task.workspace.stop_commands()
    assert own.get_process_status.invoke({"task_id": "task-3"}).startswith("task-3: stopped\n")


def test_a_task_that_is_to_end_is_waited_for_when_it_is_looked_at(process):
    process.code, own, to_its_end = 3, kit(), Conditions(to_its_end=True)
    own.start_task.invoke({"command": ["python"], "conditions": to_its_end})
    assert (
        own.get_process_status.invoke({"task_id": "task-1", "conditions": to_its_end})
        == "task-1: exit code 3"
    )


def test_each_tool_says_what_it_is_doing(process, monkeypatch):
    said = []
    monkeypatch.setattr(events, "emit", lambda event: said.append(event.text))
    own, file = kit(), {"filename": "a.py", "source_code": "x = 1\n"}
    assert [own.write_file.invoke(file) for _ in range(2)] == [
        "Wrote a.py (1 line).",
        "a.py is already up to date.",
    ]
    own.run_python_code.invoke({"code": "one\ntwo"})
    own.execute_test_file.invoke({"filename": "absent.py"})
    assert said[2:] == ["Running python -c 'one", "Running absent.py with pytest"]
    assert said[:2] == ["Wrote a.py (1 line)", "a.py is already up to date"]
