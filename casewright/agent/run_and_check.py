"""The next tool for a run-and-check instruction. Each action carries the plan, and how far it has got."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.tools import BaseTool

from casewright.agent.delegation import MAX_ASK_STEPS, MOST_CHILDREN, share_of
from casewright.agent.free_wording import FreeWording
from casewright.agent.open_tasks import OpenTask, Taken, done_by, own_tools
from casewright.agent.task import instruction_in
from casewright.agent.transcript import (
    DELEGATE,
    EXECUTE,
    Action,
    Following,
    Progress,
    Transcript,
    action_for,
    command_in,
    report_in,
    was_refused,
)
from casewright.cases.programs.evidence import Evidence, stamps_of
from casewright.cases.programs.readings import account_of, read_freely
from casewright.cases.programs.tasks import (
    GRACE_SECONDS,
    awaited_text,
    judge_task,
    not_proven,
    not_understood,
    nothing_to_check,
    time_limit,
    verdict,
)
from casewright.errors import InputError, ModelError
from casewright.history.recording import finish_part, finished_part, keep, recall
from casewright.models.model import Model
from casewright.prose import NotUnderstood
from casewright.reading.programs import Plan, Task, read_instruction
from casewright.reading.steps import Step
from casewright.results import Report, StopReason
from casewright.tools.files import workspace_of
from casewright.tools.workspace import Workspace

_STAMPS_KEY = "files before the run"


@dataclass(frozen=True)
class RunAndCheck:
    """One decision. A child agent's inputs also hold its `steps`, its `facts` and perhaps its `plan`."""

    model: Model
    tools: Mapping[str, BaseTool]
    inputs: Mapping[str, Any]
    steps: Taken

    def decide(self) -> Action | Report:
        decision = None
        try:
            decision = self._decide()
            return decision
        finally:
            if not isinstance(decision, Action):
                for _, seen in self.steps:
                    if command := command_in(seen):
                        command.stop()

    @property
    def _workspace(self) -> Workspace:
        return workspace_of([self.tools["run_python_script"], *self.tools.values()])

    def _decide(self) -> Action | Report:
        last = self.steps[-1][0] if self.steps else None
        progress = last.progress if isinstance(last, Action) else None
        if isinstance(progress, Following):
            return FreeWording(self.tools, self._workspace, self.steps).go_on(progress)
        if progress is None:
            plan = self.inputs.get("plan") or read_instruction(instruction_in(self.inputs))
            if decision := self._by_model(plan) or self._refusal(plan):
                return decision
            progress = self._start(plan)
        while progress.at < len(progress.plan.tasks):
            result = self._advance(progress)
            if isinstance(result, Action):
                return result
            progress = self._after(progress, result)
            if result.outcome in ("error", "timeout"):
                break
        report = verdict(progress.plan, progress.reports, needs_check=not self._is_child)
        if not self._is_child:
            report.cases = [account_of(progress.plan)]
            report.cases[0].usage = Transcript(self.steps).spent().usage
        return report

    @property
    def _is_child(self) -> bool:
        return "steps" in self.inputs

    def _unread(self, plan: Plan) -> list[str]:
        has_functions = bool(own_tools(self.tools)) and self.model.available
        return [*(task.words for task in plan.tasks if task.is_open and not has_functions), *plan.unread]

    def _by_model(self, plan: Plan) -> Action | Report | None:
        """A large model reads all of an instruction that the phrasebook reads only in part, or with doubt."""
        is_unread = bool(self._unread(plan))
        is_doubtful = any(check.tentative for check in plan.checks)
        is_large = self.model.available and not self.model.is_small
        if self._is_child or not (is_unread or is_doubtful) or not is_large:
            return None
        instruction = instruction_in(self.inputs)
        try:
            reading = read_freely(self.model, instruction, self._workspace, own_tools(self.tools))
        except NotUnderstood:
            return None
        except ModelError:
            if is_unread:
                raise
            return None
        if reading.trace.checks and not reading.doubts:
            return FreeWording(self.tools, self._workspace, self.steps).begin(reading)
        if not is_unread:
            return None
        refusal = not_proven(reading.doubts) if reading.doubts else nothing_to_check()
        return Report.merge([refusal, Report(cases=[reading.account])])

    def _refusal(self, plan: Plan) -> Report | None:
        """Words that cannot be followed may forbid or alter any step, so with them nothing is run."""
        if unread := self._unread(plan):
            read = [replace(task, step=None) if task.words in unread else task for task in plan.tasks]
            return Report.merge([not_understood(unread), Report(cases=[account_of(Plan(read, unread))])])
        most = MOST_CHILDREN if DELEGATE in self.tools else 1
        for at, task in enumerate(plan.tasks):
            if len(plan.together(at)) > most:
                remedy = f"The executor of create_executor runs up to {MOST_CHILDREN} programs side by side."
                return not_understood([task.words], remedy)
        return None

    def _start(self, plan: Plan) -> Progress:
        stamps = stamps_of(plan.checks, self._workspace)
        before_run = recall(_STAMPS_KEY)  # what an earlier attempt wrote is this run's too
        if before_run is None and stamps:
            keep(_STAMPS_KEY, stamps)
        steps = self.inputs.get("steps", MAX_ASK_STEPS)
        return Progress(plan, steps, before_run=before_run or stamps, before_task=stamps)

    def _after(self, progress: Progress, report: Report) -> Progress:
        plan, at = progress.plan, progress.at + len(progress.plan.together(progress.at))
        progress = replace(progress, at=at, reports=(*progress.reports, report))
        starts_something = at < len(plan.tasks) and plan.tasks[at].step
        return replace(
            progress, before_task=stamps_of(plan.checks, self._workspace) if starts_something else {}
        )

    def _advance(self, progress: Progress) -> Action | Report:
        """The next action of the task under way or, once it is over, its report."""
        task, taken = progress.plan.tasks[progress.at], self._taken_for(progress.at)
        together = progress.plan.together(progress.at)
        if len(together) > 1:
            return report_in(taken[-1][1]) if taken else self._delegate(together, progress)
        tool, arguments = _call_for(task)
        key = f"errand {progress.at}: {tool}"  # as stored journals have it
        # A program in the background does not outlive its run, so a resumed run starts it again.
        if not taken and tool != "start_task" and (finished := finished_part(key)):
            return finished
        if tool and not taken:
            return self._action(tool, arguments, progress)
        if task.step and task.is_open:
            result = self._advance_open(self._open(task.step), taken, progress)
        elif task.looks_at is not None:
            result = self._judge(progress, self._taken_for(task.looks_at)[-1][1])
        else:
            result = self._judge(progress, taken[-1][1] if taken else None)
        return finish_part(key, result) if isinstance(result, Report) else result

    def _advance_open(self, task: OpenTask, taken: Taken, progress: Progress) -> Action | Report:
        is_open = [it.is_open for it in progress.plan.tasks]
        earlier = [step for at in range(progress.at) if is_open[at] for step in self._taken_for(at)]
        facts = self.inputs.get("facts", "")
        if choice := task.next_call(taken, earlier, facts, more_follow=any(is_open[progress.at + 1 :])):
            return self._action(choice.name, choice.arguments or {}, progress)
        if done := done_by(taken):
            report = self._judge(progress, done[-1][1])
        elif taken and was_refused(seen := taken[-1][1]):
            report = Report.stopped(StopReason.NOT_UNDERSTOOD, str(seen).removeprefix("Error: "))
        else:
            report = not_understood([task.step.words])
        report.notes[:0] = task.notes(taken)
        return report

    def _judge(self, progress: Progress, seen: object) -> Report:
        task, from_tool = progress.plan.tasks[progress.at], report_in(seen)
        if from_tool.stop_reason is StopReason.BAD_INPUT:
            return from_tool
        evidence = Evidence(
            self._workspace,
            command=command_in(seen),
            tests=from_tool if task.step and task.step.operation == "test" else None,
            seconds=time.monotonic() - progress.began,
            before_run=progress.before_run,
            before_task=progress.before_task,
        )
        return judge_task(task, evidence, from_tool)

    def _delegate(self, tasks: list[Task], progress: Progress) -> Action | Report:
        arguments = {"tasks": [task.words for task in tasks], "facts": self.inputs.get("facts", "")}
        return self._action(DELEGATE, arguments, progress, [Plan([task]) for task in tasks])

    def _action(
        self, tool: str, arguments: dict[str, Any], progress: Progress, plans: list[Plan] | None = None
    ) -> Action | Report:
        if progress.steps_left < 1:
            return Report.stopped(
                StopReason.STEP_LIMIT,
                f"Stopped at the limit of {MAX_ASK_STEPS} steps. Ask for less at a time.",
            )
        if tool not in self.tools:
            raise InputError(f"The agent needs the {tool} tool.", "Start from casewright.tools.all_tools().")
        action, steps_left = action_for(tool, **arguments), progress.steps_left - 1
        if tool == DELEGATE:
            children = len(arguments["tasks"])
            share = share_of(steps_left, children)
            action.tool_input = arguments | {"plans": plans, "steps_each": share}
            steps_left -= children * share
        action.progress = replace(progress, steps_left=steps_left, began=time.monotonic())
        return action

    def _open(self, step: Step) -> OpenTask:
        return OpenTask(step, self.model, self.tools)

    def _taken_for(self, at: int) -> Taken:
        return [
            (action, seen)
            for action, seen in self.steps
            if isinstance(action, Action)
            and isinstance(action.progress, Progress)
            and action.progress.at == at
        ]


def _call_for(task: Task) -> tuple[str, dict[str, Any]]:
    """The tool and its arguments; no tool if the model is to choose, or if there is nothing to run."""
    step = task.step
    if step is None or task.is_open:
        return "", {}
    if step.operation == "test":
        return EXECUTE, {"filename": step.object.name}
    name, values = step.object.name, [it.value for it in step.values]
    if "background" in step.manner:
        command = ["python", name, *values] if step.operation == "script" else [name, *values]
        return "start_task", {"command": command, "wait_for": awaited_text(task)}
    limit = time_limit(task)
    timeout = {} if limit is None else {"timeout": max(limit, 0) + GRACE_SECONDS}
    if step.operation == "script":
        return "run_python_script", {"path": name, "args": values, **timeout}
    if step.operation == "code":
        return "run_python_code", {"code": values[0], **timeout}
    return "execute_shell_command", {"command": [name, *values], **timeout}
