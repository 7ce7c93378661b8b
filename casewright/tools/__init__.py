"""LangChain tools for any agent. The ready-made ones work in the current directory."""

from typing import Unpack

from langchain_core.tools import BaseTool

from casewright.options import PathLike, RunArguments, RunOptions
from casewright.tools.files import ExecuteTestFile, WriteFile
from casewright.tools.programs import (
    ExecuteShellCommand,
    GetProcessStatus,
    RunPythonCode,
    RunPythonScript,
    StartTask,
    StopTask,
)
from casewright.tools.reading import CheckFileContains, ListFiles, ReadFile
from casewright.tools.workspace import Workspace

__all__ = [
    "all_tools",
    "check_file_contains",
    "default_tools",
    "execute_shell_command",
    "execute_test_file",
    "get_process_status",
    "list_files",
    "read_file",
    "run_python_code",
    "run_python_script",
    "start_task",
    "stop_task",
    "write_file",
]


def all_tools(workspace: PathLike = ".", **options: Unpack[RunArguments]) -> list[BaseTool]:
    """Every tool, confined to `workspace`."""
    place = Workspace(workspace, RunOptions.of(options))
    kinds = (
        WriteFile,
        ExecuteTestFile,
        RunPythonScript,
        RunPythonCode,
        ExecuteShellCommand,
        ReadFile,
        ListFiles,
    )
    return [
        kind(workspace=place) for kind in (*kinds, CheckFileContains, StartTask, GetProcessStatus, StopTask)
    ]


def default_tools(workspace: PathLike = ".", **options: Unpack[RunArguments]) -> list[BaseTool]:
    """`write_file` and `execute_test_file`, confined to `workspace`."""
    return all_tools(workspace, **options)[:2]


READY_MADE = all_tools()
write_file, execute_test_file, run_python_script, run_python_code, execute_shell_command = READY_MADE[:5]
read_file, list_files, check_file_contains, start_task, get_process_status, stop_task = READY_MADE[5:]
