"""Building the agent and its executor."""

from collections.abc import Sequence
from typing import Any, Unpack

from langchain_classic.agents import AgentExecutor
from langchain_classic.agents.agent import RunnableAgent
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool

from casewright.agent.delegation import MAX_ASK_STEPS, Delegate
from casewright.agent.planner import Planner
from casewright.agent.transcript import WRITE
from casewright.errors import InputError
from casewright.models.model import Model, ModelLike
from casewright.options import PathLike, RunArguments
from casewright.results import Report
from casewright.tools import READY_MADE, all_tools
from casewright.tools.files import workspace_of
from casewright.tools.functions import ToolLike, as_tool


def create_agent(
    llm: ModelLike, tools: Sequence[BaseTool], *, repair: bool = False
) -> Runnable[dict[str, Any], AgentAction | AgentFinish]:
    """The agent alone, for an `AgentExecutor` of your own. It reads `input`, `code` and `filename`."""
    by_name = {tool.name: tool for tool in tools}
    if WRITE not in by_name:
        raise InputError(f"The agent needs the {WRITE} tool.", "Start from casewright.default_tools().")
    return RunnableLambda(Planner(Model.of(llm), by_name, repair).next_step, name="casewright")


class _Executor(AgentExecutor):
    """Takes what is no dict for the code, so that `prompt | model | executor` works."""

    def prep_inputs(self, inputs: Any) -> dict[str, str]:
        return super().prep_inputs(inputs if isinstance(inputs, dict) else {"code": inputs})

    async def aprep_inputs(self, inputs: Any) -> dict[str, str]:
        return await super().aprep_inputs(inputs if isinstance(inputs, dict) else {"code": inputs})


def executor_of(
    agent: Runnable[dict[str, Any], AgentAction | AgentFinish],
    tools: list[BaseTool],
    steps: int,
    *,
    verbose: bool,
) -> AgentExecutor:
    return _Executor(
        name="AgentExecutor",
        agent=RunnableAgent(runnable=agent, stream_runnable=False),
        tools=tools,
        return_intermediate_steps=True,
        handle_parsing_errors=True,
        max_iterations=steps + 2,  # the agent stops itself first, with a report
        verbose=verbose,
    )


def create_executor(
    llm: ModelLike = None,
    tools: Sequence[ToolLike] | None = None,
    workspace: PathLike = ".",
    *,
    repair: bool = False,
    verbose: bool = False,
    **options: Unpack[RunArguments],
) -> AgentExecutor:
    """The executor for supplied code and for run-and-check instructions. The public one adds the testing agent."""
    model, built_in = Model.of(llm), all_tools(workspace, **options)
    # The ready-made tools know nothing of `workspace` and the options, so they give way to ones that do.
    given = [as_tool(tool) for tool in tools or () if not any(tool is ready for ready in READY_MADE)]
    own = list({tool.name: tool for tool in [*built_in, *given]}.values())

    def executor_with(chosen: list[BaseTool]) -> AgentExecutor:
        return executor_of(create_agent(model, chosen, repair=repair), chosen, MAX_ASK_STEPS, verbose=verbose)

    def child(inputs: dict[str, Any]) -> Report:
        report: Report = executor_with(own).invoke(inputs)["report"]  # it has every tool but `delegate`
        return report

    return executor_with([*own, Delegate(workspace=workspace_of(built_in), child=child)])
