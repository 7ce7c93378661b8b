"""The public functions of the agent."""

from collections.abc import Sequence
from typing import Any, Unpack

from langchain_classic.agents import AgentExecutor
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import BaseTool

from casewright.agent import executor as planned
from casewright.agent.transcript import BUILT_IN
from casewright.assistant.consent import Consent, at_the_terminal
from casewright.assistant.dispatch import Dispatcher
from casewright.assistant.loop import MAX_CALLS
from casewright.assistant.protocol import MOST_CALLS_A_TURN
from casewright.assistant.tools import guarded_tools
from casewright.errors import InputError
from casewright.history.recording import journaled
from casewright.models.model import Model, ModelLike
from casewright.options import PathLike, RunArguments
from casewright.results import Report, StopReason
from casewright.tools import all_tools
from casewright.tools.files import workspace_of
from casewright.tools.functions import ToolLike


def testing_tools(
    workspace: PathLike = ".",
    model: ModelLike = None,
    *,
    consent: Consent | None = None,
    **options: Unpack[RunArguments],
) -> list[BaseTool]:
    """The tools that `ask` gives its model, for an agent of your own. `model` is for the generators."""
    place = workspace_of(all_tools(workspace, **options))
    return [*guarded_tools(place, Model.of(model), consent or at_the_terminal)]


def create_executor(
    llm: ModelLike = None,
    tools: Sequence[ToolLike] | None = None,
    workspace: PathLike = ".",
    *,
    repair: bool = False,
    verbose: bool = False,
    consent: Consent | None = None,
    **options: Unpack[RunArguments],
) -> AgentExecutor:
    """An executor that returns `output`, `intermediate_steps` and `report`. `tools` add to its own."""
    model = Model.of(llm)
    plain = planned.create_executor(model, tools, workspace, repair=repair, verbose=verbose, **options)
    place = workspace_of(plain.tools)
    functions = [tool for tool in plain.tools if tool.name not in BUILT_IN]
    guarded = {it.name: it for it in [*guarded_tools(place, model, consent or at_the_terminal), *functions]}

    def verify(instruction: str) -> Report:
        report: Report = plain.invoke({"input": instruction, "verify": True})["report"]
        return report

    planner = planned.create_agent(model, plain.tools, repair=repair)
    dispatcher = Dispatcher(model, place, guarded, planner, verify, has_functions=bool(functions))
    every = {tool.name: tool for tool in [*guarded.values(), *plain.tools]}
    agent = RunnableLambda(dispatcher.next_step, name="agent")
    return planned.executor_of(agent, list(every.values()), MAX_CALLS + MOST_CALLS_A_TURN, verbose=verbose)


@journaled
def ask(
    instruction: str,
    workspace: PathLike = ".",
    model: ModelLike = None,
    *,
    tools: Sequence[ToolLike] | None = None,
    chat_history: Sequence[Any] | None = None,
    consent: Consent | None = None,
    **options: Unpack[RunArguments],
) -> Report:
    """Carry out a request about testing. `tools` may be plain functions; `consent` answers for the user."""
    if not (isinstance(instruction, str) and instruction.strip()):
        raise InputError("There is no instruction.", "Say what to test, or what to run and check.")
    executor = create_executor(model, tools, workspace, consent=consent, **options)
    try:
        inputs = {"input": instruction, "verify": True, "chat_history": chat_history}
        report: Report = executor.invoke(inputs)["report"]
    finally:
        for task in workspace_of(executor.tools).tasks.values():
            task.stop()  # after Ctrl-C, the agent has had no chance to
    if report.stop_reason is StopReason.BAD_INPUT:
        raise InputError(report.message)
    return report
