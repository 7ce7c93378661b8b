"""LangChain tools for any agent. The ready-made ones work in the current directory."""

from typing import Unpack

from langchain_core.tools import BaseTool

from casewright.options import PathLike, RunArguments, RunOptions
from casewright.tools.files import ExecuteTestFile, WriteFile
from casewright.tools.workspace import Workspace

__all__ = ["default_tools", "execute_test_file", "write_file"]


def default_tools(workspace: PathLike = ".", **options: Unpack[RunArguments]) -> list[BaseTool]:
    """`write_file` and `execute_test_file`, confined to `workspace`."""
    place = Workspace(workspace, RunOptions.of(options))
    return [WriteFile(workspace=place), ExecuteTestFile(workspace=place)]


write_file, execute_test_file = default_tools()
