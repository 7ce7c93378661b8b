"""The next tool for an instruction that a model read. The model has no say once the first step is taken."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from langchain_core.tools import BaseTool

from casewright.agent.open_tasks import Taken
from casewright.agent.transcript import EXECUTE, Action, Following, action_for, command_in, report_in
from casewright.cases.programs.doubts import Doubt, undecided
from casewright.cases.programs.evidence import Evidence
from casewright.cases.programs.judging import judge_trace, time_limit_of
from casewright.cases.programs.predicates import Undecided
from casewright.cases.programs.readings import FreeReading
from casewright.cases.programs.tasks import GRACE_SECONDS
from casewright.cases.programs.trace import Trace
from casewright.errors import InputError
from casewright.reading.steps import Step
from casewright.results import Report, RuleResult, StopReason
from casewright.tools.conditions import Conditions
from casewright.tools.workspace import Workspace


@dataclass(frozen=True)
class FreeWording:
    tools: Mapping[str, BaseTool]
    workspace: Workspace
    taken: Taken

    def begin(self, reading: FreeReading) -> Action | Report:
        trace = reading.trace.after(Evidence(self.workspace))
        return self._next(Following(trace, (Report(cases=[reading.account]),)))

    def go_on(self, state: Following) -> Action | Report:
        seen, number = self.taken[-1][1], len(state.trace.moments)
        step, from_tool = state.trace.steps[number - 1], report_in(seen)
        if from_tool.stop_reason is StopReason.BAD_INPUT:
            if step.operation == "call":  # the user's function raised
                from_tool = Report.stopped(StopReason.NOT_UNDERSTOOD, from_tool.message)
            return Report.merge([*state.reports, from_tool])
        evidence = Evidence(
            self.workspace,
            command=command_in(seen),
            tests=from_tool if step.operation == "test" else None,
            seconds=time.monotonic() - state.began,
        )
        ending = _ending(step, evidence, from_tool, time_limit_of(state.trace, number))
        state = Following(state.trace.after(evidence), (*state.reports, ending))
        return self._next(state) if ending.outcome == "not_run" else _verdict(state)

    def _next(self, state: Following) -> Action | Report:
        trace, number = state.trace, len(state.trace.moments)
        if number > len(trace.steps):
            return _verdict(state)
        try:
            tool, arguments, conditions = self._call_for(trace.steps[number - 1], trace)
        except Undecided as doubt:
            message = f"Step {number} needs a value from an earlier one, but {str(doubt).rstrip('.')}."
            verdict = _verdict(state)
            if verdict.outcome == "failed":  # which is the likely cause
                return Report.merge([verdict, Report(warnings=[message])])
            return Report.merge(
                [undecided([Doubt(message, f"step {number} lacks a value from an earlier one")]), verdict]
            )
        if tool not in self.tools:
            raise InputError(f"The agent needs the {tool} tool.", "Start from casewright.tools.all_tools().")
        action = action_for(tool, **arguments)
        if conditions != Conditions():
            action.tool_input = arguments | {"conditions": conditions}
        action.progress = replace(state, began=time.monotonic())
        return action

    def _call_for(self, step: Step, trace: Trace) -> tuple[str, dict[str, Any], Conditions]:
        name, number = step.object.name, step.value("number")
        if step.operation == "call":
            return name, step.value("values"), Conditions()
        if step.operation in ("wait", "look", "stop"):
            started = trace.moments[step.value("of")].evidence.command
            task_id = next((key for key, task in self.workspace.tasks.items() if task is started), "")
            tool = "stop_task" if step.operation == "stop" else "get_process_status"
            return tool, {"task_id": task_id}, Conditions(to_its_end=step.operation == "wait")
        arguments = [
            trace.text_of(it.value, is_argument=True) for it in step.values if it.place == "argument"
        ]
        variables = [it for it in step.values if it.place == "env"]
        conditions = Conditions(
            env={it.name: trace.text_of(it.value).rstrip("\n") for it in variables if it.value is not None},
            unset=tuple(it.name for it in variables if it.value is None),
            input=next((trace.text_of(it.value) for it in step.values if it.place == "input"), None),
        )
        if step.operation == "test":
            return EXECUTE, {"filename": name}, replace(conditions, pytest_args=tuple(arguments))
        command = [name]
        if step.operation == "script":
            # Python's own complaint about a missing file would pass for the script's failure.
            self.workspace.existing(str(PurePosixPath(step.value("folder"), name)))
            command = ["python", f"./{name}" if name.startswith("-") else name]
        call: dict[str, Any] = {"command": [*command, *arguments], "cwd": step.value("folder")}
        if "background" in step.manner:
            following = trace.steps[number:]
            is_awaited = any(it.operation == "wait" and it.value("of") == number for it in following)
            conditions = replace(conditions, to_its_end=is_awaited)
            return "start_task", call | {"wait_for": step.value("ready")}, conditions
        limit = time_limit_of(trace, number)
        timeout = {} if limit is None else {"timeout": limit + GRACE_SECONDS}
        if step.operation == "script" and step.value("folder") == ".":
            return "run_python_script", {"path": name, "args": arguments, **timeout}, conditions
        return "execute_shell_command", call | timeout, conditions


def _ending(step: Step, evidence: Evidence, from_tool: Report, stated_limit: float | None) -> Report:
    """Its outcome is "not_run" unless the step ended in a way that stops the others."""
    command = evidence.command
    if (
        command
        and command.limit
        and not (step.operation == "stop" and command.limit is StopReason.INTERRUPTED)
    ):
        is_time = command.limit is StopReason.TIME_LIMIT
        if is_time and stated_limit is not None and command.seconds >= stated_limit:
            return _broken(f"{command}: it ends within {stated_limit:g} s", command.ending)
        message = f"{command} was {command.ending}."
        return Report(outcome="timeout" if is_time else "error", stop_reason=command.limit, message=message)
    if command and (ready := step.value("ready")) and ready not in evidence.text("output"):
        return _broken(f"{command}: it prints {ready!r}", f"it has not; {command.ending}")
    if evidence.tests and from_tool.stop_reason is StopReason.COMPLETED:
        # The checks decide: the tests may have been meant to fail.
        return from_tool.model_copy(update={"outcome": "not_run"})
    return from_tool


def _broken(rule: str, evidence: str) -> Report:
    return Report(outcome="failed", rules=[RuleResult(rule=rule, holds=False, evidence=evidence)])


def _verdict(state: Following) -> Report:
    trace = state.trace
    report = Report.merge([judge_trace(trace), *state.reports])
    if report.outcome in ("passed", "not_run", "no_tests") and len(trace.moments) <= len(trace.steps):
        report.outcome, report.stop_reason = "error", StopReason.NOT_UNDERSTOOD  # a step was not taken
    return report
