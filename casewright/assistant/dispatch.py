"""One step of the executor: who takes a request, and the state that goes from step to step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.messages import convert_to_messages
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from pydantic import Field, InstanceOf

from casewright import events
from casewright.agent.planner import has_code
from casewright.agent.task import instruction_in
from casewright.agent.transcript import Action
from casewright.assistant.fixed_steps import Recipes
from casewright.assistant.loop import Loop, State
from casewright.assistant.project import Project
from casewright.assistant.protocol import Call
from casewright.assistant.routing import goal_of, is_run_and_check
from casewright.assistant.tools.base import WorkTool
from casewright.assistant.verdict import account, not_done
from casewright.assistant.work import Work
from casewright.errors import InputError, ModelError, UnusableReply
from casewright.history.recording import keep, recall
from casewright.models.model import Model
from casewright.reading.program_requests import Request
from casewright.redaction import collect, collecting, hidden
from casewright.results import Report, StopReason, Usage
from casewright.text import clip
from casewright.tools.workspace import Workspace

_KEY = "agent state v1"
_MOST_MESSAGES, _MESSAGE_CHARACTERS = 12, 1_500
_DOING = {
    "read_file": "Reading",
    "list_files": "Listing files",
    "search_project": "Searching for",
    "show_changes": "Reading the git history",
    "inspect_source": "Inspecting",
    "try_code": "Trying code on a copy",
}
_STOPS = {InputError: StopReason.BAD_INPUT, UnusableReply: StopReason.NOT_UNDERSTOOD}


class LoopAction(AgentAction):
    """It carries its request's state, so that one executor serves parallel runs."""

    state: InstanceOf[State] = Field(exclude=True, repr=False)


@dataclass(frozen=True)
class Dispatcher:
    model: Model
    workspace: Workspace
    tools: Mapping[str, BaseTool]  # those that the loop may call
    planner: Runnable[dict[str, Any], AgentAction | AgentFinish]  # for supplied code, and run-and-check
    verify: Callable[[str], Report]  # carries out a whole run-and-check instruction
    has_functions: bool

    def next_step(self, inputs: dict[str, Any]) -> AgentAction | AgentFinish:
        steps = inputs.get("intermediate_steps", [])
        is_request = inputs.get("input") and (inputs.get("verify") or not has_code(inputs))
        if not is_request or (steps and not isinstance(steps[-1][0], LoopAction)):
            return self.planner.invoke(inputs)
        with collecting():
            collect(inputs["input"], workspace=self.workspace.root)
            if steps:
                state = steps[-1][0].state
                if call := state.conversation.waiting:
                    call.seen = hidden(str(steps[-1][1]))
                return self._go_on(state)
            return self._begin(inputs)

    def _begin(self, inputs: dict[str, Any]) -> AgentAction | AgentFinish:
        if kept := recall(_KEY):
            state = State.model_validate(kept)
            # The files may have changed since, and the journal has the request without its secrets.
            state.work.runs, state.work.reruns, state.work.goal = [], [], state.goal
            state.work.edited += state.work.originals
            return self._go_on(state)
        with events.metered() as usage:
            try:
                request, history, goal = Request(instruction_in(inputs)), _history(inputs), None
                if not is_run_and_check(request, has_functions=self.has_functions):
                    goal = goal_of(request, history, Project(self.workspace.folder(".")), self.model)
            except (InputError, ModelError, UnusableReply) as error:
                return _finish(Report.stopped(_STOPS.get(type(error), StopReason.MODEL_ERROR), error), usage)
        if goal is None:
            return _with_usage(self.planner.invoke(inputs), usage)
        if not goal.jobs - {"verify"}:
            refusal = Report.stopped(StopReason.NOT_UNDERSTOOD, " ".join(goal.unmet))
            return _finish(refusal.model_copy(update={"answer": goal.refusal}), usage)
        state = State(goal=goal, work=Work(goal=goal), history=history, usage=usage)
        if goal.to_verify:  # before the model has had any tool
            state.work.remarks = self.verify(goal.to_verify)
        return self._go_on(state)

    def _go_on(self, state: State) -> AgentAction | AgentFinish:
        _save(state)
        try:
            with events.listening(
                lambda it: state.usage.add(it.usage) if isinstance(it, events.ModelCalled) else None
            ):
                step = self._step(state)
        except (InputError, ModelError, UnusableReply) as error:
            stop = _STOPS.get(type(error), StopReason.MODEL_ERROR)
            step = not_done(account(self.workspace, state.work), str(error), stop)
        finally:
            _save(state)
        return _finish(step, state.usage) if isinstance(step, Report) else self._action(step, state)

    def _step(self, state: State) -> Call | Report:
        if self.model.available and not self.model.is_small:
            return Loop(self.model, self.tools, self.workspace, state).next_step()
        report = Recipes(self.tools, self.workspace, state.work, state.goal).carry_out()
        report.usage = Usage()  # its generators ran inside this step, so they are counted already
        return report

    def _action(self, call: Call, state: State) -> LoopAction:
        tool = self.tools[call.name]
        arguments = {name: value for name, value in call.arguments.items() if name != "work"}
        subject = next((it for it in arguments.values() if isinstance(it, str) and "\n" not in it), "")
        if not isinstance(tool, WorkTool):  # those say for themselves what they do
            events.emit(
                events.Step(f"{_DOING.get(call.name, f'Calling {call.name}')} {subject[:100]}".strip())
            )
        given = arguments | {"work": state.work} if isinstance(tool, WorkTool) else arguments
        return LoopAction(
            tool=call.name, tool_input=given, log=hidden(f"{call.name} {subject}\n"), state=state
        )


def _save(state: State) -> None:
    keep(_KEY, hidden(state.model_dump(mode="json")))


def _history(inputs: Mapping[str, Any]) -> str:
    try:
        given = [tuple(it) if isinstance(it, list) else it for it in inputs.get("chat_history") or ()]
        messages = convert_to_messages(given[-_MOST_MESSAGES:])
    except (ValueError, TypeError, NotImplementedError):
        raise InputError(
            "chat_history is not a list of messages.",
            'Give LangChain messages, or pairs such as ("human", "...").',
        ) from None
    collect([it.text for it in messages])
    said = [
        f"{'User' if it.type == 'human' else 'Agent'}: {clip(hidden(str(it.text)), _MESSAGE_CHARACTERS)}"
        for it in messages
    ]
    return "\nThe conversation so far:\n{}\n".format("\n".join(said)) if said else ""


def _with_usage(step: AgentAction | AgentFinish, usage: Usage) -> AgentAction | AgentFinish:
    if isinstance(step, AgentFinish):
        step.return_values["report"].usage.add(usage)
    elif isinstance(step, Action):
        step.usage.add(usage)
    return step


def _finish(report: Report, usage: Usage) -> AgentFinish:
    report.usage.add(usage)
    report = hidden(report)
    return AgentFinish({"output": str(report), "report": report}, str(report))
