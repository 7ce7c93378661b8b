"""Tools that run programs: in the foreground, or as tasks that go on beside the agent."""

import re
import sys
import time
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from casewright import events
from casewright.errors import InputError
from casewright.results import Report
from casewright.runner.commands import PYTHON_NAMES, Command
from casewright.text import clip
from casewright.tools.conditions import Conditions, GivenConditions
from casewright.tools.files import OUTPUT_CHARACTERS, WorkspaceTool
from casewright.tools.observation import Observation, refusing

ALLOWED_PROGRAMS = (
    *PYTHON_NAMES,
    "pytest",
    "git",
    "ruff",
    "mypy",
    "ls",
    "cat",
    "echo",
    "grep",
    "head",
    "tail",
    "wc",
)
MOST_TASKS = 8
_START_SECONDS, _READY_SECONDS = 2, 30


class ScriptInput(BaseModel):
    path: str = Field(description="A Python file inside the workspace")
    args: list[str] = Field(default=[], description="Its arguments")
    timeout: float | None = Field(default=None, gt=0, description="Seconds")
    conditions: GivenConditions = None


class CodeInput(BaseModel):
    code: str = Field(max_length=100_000, description="Python source")
    timeout: float | None = Field(default=None, gt=0, description="Seconds")


class CommandInput(BaseModel):
    command: list[str] = Field(
        min_length=1, description="The program, then its arguments. There is no shell."
    )
    cwd: str = Field(default=".", description="A folder inside the workspace")
    timeout: float | None = Field(default=None, gt=0, description="Seconds")
    conditions: GivenConditions = None


class StartInput(CommandInput):
    wait_for: str = Field(default="", description="Text that it prints once it is ready")


class TaskInput(BaseModel):
    task_id: str = Field(description="What start_task returned")


class StatusInput(TaskInput):
    conditions: GivenConditions = None


def observed(command: Command, start: str = "") -> Observation:
    streams = (
        f"\n{name}:\n{command.hide(clip(text, 10 * OUTPUT_CHARACTERS))}"
        for name, text in (("stdout", command.stdout), ("stderr", command.stderr))
        if text
    )
    text = "".join(
        [
            start,
            command.ending,
            *(clip(it, OUTPUT_CHARACTERS) for it in streams),
            f"\n{command.hint}".rstrip(),
        ]
    )
    observation = Observation.of(text, Report(protection=command.protection))
    observation.command = command
    return observation


class ProgramTool(WorkspaceTool):
    def _command(
        self,
        arguments: Sequence[str],
        cwd: str = ".",
        timeout: float | None = None,
        conditions: Conditions | None = None,
        **changes: Any,
    ) -> Command:
        workspace, options = self.workspace, self.workspace.options
        self._require_consent(arguments[0])
        limit = min(timeout or options.timeout, options.timeout)
        given = conditions or Conditions()
        command = Command(
            arguments,
            workspace.root,
            workspace.folder(cwd),
            options.model_copy(update={"timeout": limit, "env": {**options.env, **given.env}, **changes}),
            input=given.input,
            unset=given.unset,
        )
        workspace.commands.add(command)
        events.emit(events.Step(f"Running {clip(str(command).splitlines()[0], 200)}"))
        return command

    def _require_consent(self, program: str) -> None:
        if program in (*ALLOWED_PROGRAMS, *self.workspace.options.allow_programs):
            return
        if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
            print(
                f"casewright: allow the program {program!r} to run? [y/N] ",
                end="",
                file=sys.stderr,
                flush=True,
            )
            if re.fullmatch(r"y(es)?|是", sys.stdin.readline().strip(), re.IGNORECASE):
                return
        raise InputError(
            f"{program} is not an allowed program.",
            f"Allow it with --allow-program {program} (allow_programs= in Python).",
        )

    def _finished(self, command: Command) -> Observation:
        command.run()
        return observed(command)


class RunPythonScript(ProgramTool):
    name: str = "run_python_script"
    description: str = "Run a Python file of the workspace, and return its exit code and output."
    args_schema: type[BaseModel] = ScriptInput

    @refusing
    def _run(
        self,
        path: str,
        args: Sequence[str] = (),
        timeout: float | None = None,
        conditions: Conditions | None = None,
    ) -> Observation:
        script = self.workspace.existing(path).relative_to(self.workspace.root).as_posix()
        if script.startswith("-"):  # or Python would take it for an option
            script = f"./{script}"
        return self._finished(self._command(["python", script, *args], ".", timeout, conditions))


class RunPythonCode(ProgramTool):
    name: str = "run_python_code"
    description: str = "Run Python source in the workspace, and return its exit code and output."
    args_schema: type[BaseModel] = CodeInput

    @refusing
    def _run(self, code: str, timeout: float | None = None) -> Observation:
        network = bool(self.workspace.options.network)  # it is as a rule a model's code
        return self._finished(self._command(["python", "-c", code], timeout=timeout, network=network))


class ExecuteShellCommand(ProgramTool):
    name: str = "execute_shell_command"
    description: str = "Run a program with a list of arguments, and return its exit code and output."
    args_schema: type[BaseModel] = CommandInput

    @refusing
    def _run(
        self,
        command: Sequence[str],
        cwd: str = ".",
        timeout: float | None = None,
        conditions: Conditions | None = None,
    ) -> Observation:
        return self._finished(self._command(command, cwd, timeout, conditions))


class StartTask(ProgramTool):
    name: str = "start_task"
    description: str = "Start a long job or a server, and return its task id without waiting for its end."
    args_schema: type[BaseModel] = StartInput

    @refusing
    def _run(
        self,
        command: Sequence[str],
        cwd: str = ".",
        timeout: float | None = None,
        wait_for: str = "",
        conditions: Conditions | None = None,
    ) -> Observation:
        if sum(not task.ended.is_set() for task in self.workspace.tasks.values()) >= MOST_TASKS:
            raise InputError(f"{MOST_TASKS} tasks are running already.", "Stop one first.")
        task = self._command(command, cwd, timeout, conditions)
        task_id = self.workspace.add_task(task)
        task.start()
        pause = 0 if conditions and conditions.to_its_end else _START_SECONDS
        deadline = time.monotonic() + (_READY_SECONDS if wait_for else pause)
        while not task.ended.wait(0.05) and time.monotonic() < deadline:
            if wait_for and wait_for in task.stdout + task.stderr:
                break
        return observed(task, f"{task_id}: ")


class GetProcessStatus(WorkspaceTool):
    name: str = "get_process_status"
    description: str = "Say whether a task is still running, and return its output so far."
    args_schema: type[BaseModel] = StatusInput

    @refusing
    def _run(self, task_id: str, conditions: Conditions | None = None) -> Observation:
        task = self.workspace.task(task_id)
        if conditions and conditions.to_its_end:
            task.ended.wait()  # it has a time limit of its own
        return observed(task, f"{task_id}: ")


class StopTask(WorkspaceTool):
    name: str = "stop_task"
    description: str = "End a task with all that it started."
    args_schema: type[BaseModel] = TaskInput

    @refusing
    def _run(self, task_id: str) -> Observation:
        (task := self.workspace.task(task_id)).stop()
        return observed(task, f"{task_id}: ")
