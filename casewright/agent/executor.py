"""Building the agent and its executor."""

from collections.abc import Sequence
from typing import Any, Unpack

from langchain_classic.agents import AgentExecutor
from langchain_classic.agents.agent import RunnableAgent
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool

from casewright.agent.planner import Planner
from casewright.agent.transcript import WRITE
from casewright.errors import InputError
from casewright.models.model import Model, ModelLike
from casewright.options import PathLike, RunArguments
from casewright.tools import default_tools, execute_test_file, write_file


def create_agent(
    llm: ModelLike, tools: Sequence[BaseTool], *, repair: bool = False
) -> Runnable[dict[str, Any], AgentAction | AgentFinish]:
    """The agent alone, for an `AgentExecutor` of your own. It reads `input`, `code` and `filename`."""
    by_name = {tool.name: tool for tool in tools}
    if WRITE not in by_name:
        raise InputError(f"The agent needs the {WRITE} tool.", "Start from casewright.default_tools().")
    return RunnableLambda(Planner(Model.of(llm), by_name, repair).next_step, name="casewright")


def create_executor(
    llm: ModelLike = None,
    tools: Sequence[BaseTool] | None = None,
    workspace: PathLike = ".",
    *,
    repair: bool = False,
    verbose: bool = False,
    **options: Unpack[RunArguments],
) -> AgentExecutor:
    """An executor that returns `output`, `intermediate_steps` and `report`. `tools` add to the default ones."""
    if strays := [tool for tool in tools or () if not isinstance(tool, BaseTool)]:
        raise InputError(f"{strays[0]!r} is not a LangChain tool.", "Wrap it with langchain_core.tools.tool.")
    # The ready-made pair knows nothing of `workspace` and the options, so it gives way to a pair that does.
    given = [tool for tool in tools or () if tool is not write_file and tool is not execute_test_file]
    all_tools = list({tool.name: tool for tool in [*default_tools(workspace, **options), *given]}.values())
    return AgentExecutor(
        agent=RunnableAgent(runnable=create_agent(llm, all_tools, repair=repair), stream_runnable=False),
        tools=all_tools,
        return_intermediate_steps=True,
        handle_parsing_errors=True,
        verbose=verbose,
    )
