"""One step of the agent: work out what is legal, and ask the model only if that leaves a choice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from langchain_classic.agents.format_scratchpad import format_log_to_str
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.tools import BaseTool, render_text_description, render_text_description_and_args

from casewright import events
from casewright.agent.choices import Choice, choose
from casewright.agent.repair import MAX_ATTEMPTS, is_broken, repaired
from casewright.agent.run_and_check import RunAndCheck
from casewright.agent.task import Task
from casewright.agent.transcript import BUILT_IN, EXECUTE, WRITE, Action, Transcript, action_for
from casewright.cases.supplied_code import Order, order_in, settled_by_clauses
from casewright.errors import InputError, ModelError, UnusableReply
from casewright.models.model import Model
from casewright.prompts import template
from casewright.redaction import Redactor, collect, collecting, hidden
from casewright.results import Report, StopReason, Usage
from casewright.text import clip
from casewright.tools.files import WorkspaceTool, WrittenFile

# Under AgentExecutor's default of 15, at which it would stop with no report.
MAX_STEPS = 12
_OBSERVATION_CHARACTERS = 1_500
_DEFINES_A_TEST = re.compile(r"(?m)^[ \t]*(async )?def test\w*\(")
_STOPS = {
    InputError: StopReason.BAD_INPUT,
    ModelError: StopReason.MODEL_ERROR,
    UnusableReply: StopReason.NOT_UNDERSTOOD,
}


@dataclass(frozen=True)
class Planner:
    model: Model
    tools: dict[str, BaseTool]
    repair: bool

    def next_step(self, inputs: dict[str, Any]) -> AgentAction | AgentFinish:
        with collecting():  # in someone else's executor, there is no job yet
            collect(inputs.get("input"))
            return self._next_step(inputs)

    def _next_step(self, inputs: dict[str, Any]) -> AgentAction | AgentFinish:
        transcript = Transcript(inputs.get("intermediate_steps", []))
        with events.metered() as usage:
            try:
                decision = self._decide(inputs, transcript)
            except (InputError, ModelError, UnusableReply) as error:
                decision = Report.stopped(_STOPS[type(error)], error)
        if isinstance(decision, Report):
            return _finish(transcript, decision, usage)
        decision.usage = usage
        return decision

    def _decide(self, inputs: dict[str, Any], transcript: Transcript) -> Action | Report:
        """The next action or, to finish, what there is to add to the transcript's report."""
        if _is_run_and_check(inputs) and "run_python_script" in self.tools:
            return RunAndCheck(self.model, self.tools, inputs, transcript.steps).decide()
        if transcript.refusal:
            return Report()
        if transcript.filename is None:
            task = Task.from_inputs(inputs)
            return action_for(WRITE, filename=task.filename, source_code=task.code)
        # A chain in front of the agent may give other code at each step; what was written counts.
        task = Task.from_inputs(inputs | {"code": transcript.versions[0]})
        if len(transcript.steps) >= MAX_STEPS:
            return Report.stopped(
                StopReason.STEP_LIMIT, f"Stopped after {MAX_STEPS} steps. Ask for less at a time."
            )
        if self.repair and transcript.executed and transcript.result and is_broken(transcript.result):
            return self._repair(transcript, transcript.filename, transcript.result)
        return self._follow_instruction(task, transcript)

    def _follow_instruction(self, task: Task, transcript: Transcript) -> Action | Report:
        """The file is written, and needs no repair."""
        order = order_in(task.instruction)
        if absent := [name for name in order.chosen if name not in task.code]:
            raise UnusableReply(
                f"The code has no {absent[0]}, so nothing was run.", "Correct the instruction."
            )
        if order.run is None and not transcript.result and not self._extras and self.model.is_small:
            events.emit(events.Step("Asking the model about the instruction"))
            order = settled_by_clauses(order, self.model)
        choices = self._legal(task, order, transcript)
        choice = choices[0] if len(choices) == 1 else self._ask(task, order, transcript, choices)
        if order.run is None and not transcript.result and (choice.tool is None or choice.name == EXECUTE):
            order.vet(self.model, run=choice.name == EXECUTE)
        if choice.tool is None:
            return self._ending(order, transcript.filename or "")
        action = action_for(choice.name, **choice.arguments or {})
        repeated = any(
            (old.tool, old.tool_input) == (action.tool, action.tool_input) for old, _ in transcript.steps
        )
        if repeated and choice.name != EXECUTE:
            if all(other.tool for other in choices):  # the run that was asked for is still owed
                return action_for(EXECUTE, filename=_written_file(transcript))
            return Report(
                warnings=[f"The model asked for the same {choice.name} call again, so the agent stopped."]
            )
        return action

    @property
    def _extras(self) -> list[Choice]:
        return [Choice(tool) for name, tool in self.tools.items() if name not in BUILT_IN]

    def _ending(self, order: Order, filename: str) -> Report:
        if order.demands and not self._extras:
            message = (
                f'Not understood, and so not checked: "{order.demands[0]}". Put it into a test, or use ask.'
            )
            return Report.stopped(StopReason.NOT_UNDERSTOOD, message)
        warnings = list(order.warnings)
        if order.about_a_folder and PurePath(filename).name == filename:
            warnings.append(
                f'"{order.about_a_folder}" did not choose a folder. To do that, name a path, such as tests/{filename}.'
            )
        return Report(warnings=warnings)

    def _legal(self, task: Task, order: Order, transcript: Transcript) -> list[Choice]:
        extras = self._extras if task.instruction and self.model.available else []
        # Beside an order to run, the other clauses are for the user's own tools.
        is_owed = extras and order.says_run and "hold" not in order.leanings
        run = True if transcript.result or is_owed else order.run
        choices = []
        if run is not False and not transcript.executed and EXECUTE in self.tools:
            choices.append(
                Choice(self.tools[EXECUTE], {"filename": _written_file(transcript)}, "test results")
            )
        if not (run and choices):
            choices.append(Choice(wish="saved file only" if choices else ""))
        return choices + extras

    def _ask(self, task: Task, order: Order, transcript: Transcript, choices: Sequence[Choice]) -> Choice:
        if not self.model.available:
            raise order.doubt()
        events.emit(events.Step("Asking the model for the next step"))
        tools = [choice.tool for choice in choices if choice.tool]
        describe = (
            render_text_description_and_args if any(c.asked for c in choices) else render_text_description
        )
        steps = [
            (action, clip(str(seen), _OBSERVATION_CHARACTERS))
            for action, seen in transcript.steps
            if action.tool != WRITE
        ]
        prompt = template("next_step").invoke(
            {
                "input": task.instruction if self._extras else order.retold,
                # Only the user's own tools need the name, and a prompt without it can be cached.
                "code": f"saved as {transcript.filename}" if self._extras else "saved",
                "tools": describe(tools),
                "tool_names": ", ".join(tool.name for tool in tools),
                "agent_scratchpad": format_log_to_str(steps),
            }
        )
        return choose(self.model, prompt, choices)

    def _repair(self, transcript: Transcript, filename: str, result: Report) -> Action | Report:
        writer = self.tools[WRITE]
        workspace = writer.workspace if isinstance(writer, WorkspaceTool) else None
        code, attempts, complaint = repaired(
            self.model, transcript.versions[-1], result, workspace, MAX_ATTEMPTS - transcript.repair_attempts
        )
        if code is None:
            return Report(
                outcome=result.outcome,
                stop_reason=StopReason.REPAIR_LIMIT,
                message=f"Not repaired in {MAX_ATTEMPTS} attempts. {complaint}".strip(),
            )
        if workspace and not workspace.may_replace(workspace.locate(filename)):
            filename = f"{filename.removesuffix('.py')}_repaired.py"
        action = action_for(WRITE, filename=filename, source_code=code)
        action.repair_attempts = attempts
        return action


def has_code(inputs: dict[str, Any]) -> bool:
    """Tests under another key count too. Taken for a request, "run them" would run the project's own instead."""
    others = (value for key, value in inputs.items() if key != "input" and isinstance(value, str))
    return "code" in inputs or "```" in str(inputs.get("input")) or any(map(_DEFINES_A_TEST.search, others))


def _is_run_and_check(inputs: dict[str, Any]) -> bool:
    """With no code to write, the instruction is about what is in the workspace already."""
    return bool(inputs.get("verify") or (inputs.get("input") and not has_code(inputs)))


def _written_file(transcript: Transcript) -> WrittenFile:
    return WrittenFile.of(transcript.filename or "", transcript.versions[-1])


def _finish(transcript: Transcript, ending: Report, usage: Usage) -> AgentFinish:
    ending.usage.add(usage)
    report = Report.merge([ending, transcript.report() if transcript.filename else transcript.spent()])
    redactor = Redactor(*transcript.versions)
    report.repairs = [redactor.hide(diff) for diff in report.repairs]
    report.message = redactor.hide(report.message)
    report = hidden(report)
    return AgentFinish({"output": str(report), "report": report}, str(report))
