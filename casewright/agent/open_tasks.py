"""The model's choice of tools for a task that names no program."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from langchain_core.agents import AgentAction
from langchain_core.prompt_values import PromptValue
from langchain_core.tools import BaseTool

from casewright.agent.choices import Choice, choose
from casewright.agent.transcript import BUILT_IN, DELEGATE
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.prompts import render
from casewright.reading.steps import Step
from casewright.text import clip
from casewright.tools.files import workspace_of
from casewright.tools.observation import Observation
from casewright.tools.reading import files_in

Taken = Sequence[tuple[AgentAction, Any]]  # actions, each with its observation
_MOST_CALLS = 4
# The model gets a tool only where the task speaks of such work, so that it cannot print what a check looks for.
_TOOLS_FOR = {
    "script_work": ("run_python_script",),
    "code_work": ("run_python_code",),
    "command_work": ("execute_shell_command",),
    "file_work": ("list_files", "read_file", "check_file_contains"),
    "task_work": ("start_task", "get_process_status", "stop_task"),
    "shared_work": (DELEGATE,),
}


@dataclass(frozen=True)
class OpenTask:
    step: Step
    model: Model
    tools: Mapping[str, BaseTool]

    @property
    def choices(self) -> list[Choice]:
        """The user's own tools or, with none, those for the work that the task speaks of."""
        own = [name for name in self.tools if name not in BUILT_IN]
        fitting = [name for work, names in _TOOLS_FOR.items() if work in self.step.manner for name in names]
        return [self._offer(self.tools[name]) for name in own or fitting if name in self.tools]

    def next_call(self, taken: Taken, earlier: Taken, facts: str, *, more_follow: bool) -> Choice | None:
        """`taken` are this task's steps, and `earlier` those of the open tasks before it."""
        is_done = bool(done_by(taken))
        if len(taken) >= _MOST_CALLS or (is_done and _should_stop(taken[-1], more_follow=more_follow)):
            return None
        choices = [*self.choices, Choice()] if is_done else self.choices
        try:
            choice = choose(self.model, self._prompt(taken, earlier, facts), choices)
        except UnusableReply:
            return None
        repeated = any(
            (old.tool, old.tool_input) == (choice.name, choice.arguments or {}) for old, _ in taken
        )
        return None if choice.tool is None or repeated else choice

    def notes(self, taken: Taken) -> list[str]:
        return [
            f'For "{self.step.words}", the model called {action.tool} {clip(str(action.tool_input), 200)}.'
            for action, _ in taken
        ]

    def _offer(self, tool: BaseTool) -> Choice:
        """A tool that takes only a file gets the one that the task names: a small model would alter the name."""
        file, parameters = self.step.object.name, list(tool.args)
        if file and len(parameters) == 1 and re.search(r"(?:path|file|file_?name)$", parameters[0]):
            return Choice(tool, {parameters[0]: file})
        return Choice(tool)

    def _prompt(self, taken: Taken, earlier: Taken, facts: str) -> PromptValue:
        root = workspace_of(self.tools.values()).root
        # A small model would copy the arguments of an earlier task.
        history = [f"{action.tool} gave: {clip(str(seen), 600)}" for action, seen in earlier]
        history += [f"{it.tool} {it.tool_input} gave: {clip(str(seen), 600)}" for it, seen in taken]
        tools = [choice.tool for choice in self.choices if choice.tool]
        return render(
            "open_task",
            tools="\n".join(f"- {it.name}({', '.join(it.args)}): {it.description}" for it in tools),
            files=", ".join(path.relative_to(root).as_posix() for path in islice(files_in(root), 40)),
            facts="\n".join(filter(None, [facts, *history[-4:]])) or "nothing",
            task=self.step.words,
        )


def done_by(taken: Taken) -> Taken:
    """The steps that did some work. Looking at files is none, and nor is a call that was refused."""
    return [
        (action, seen)
        for action, seen in taken
        if action.tool not in _TOOLS_FOR["file_work"] and not was_refused(seen)
    ]


def was_refused(seen: Any) -> bool:
    return str(seen).startswith("Error")


def _should_stop(last: tuple[AgentAction, Any], *, more_follow: bool) -> bool:
    action, seen = last
    if was_refused(seen):  # it was done already, and the model went too far
        return True
    if action.tool == DELEGATE or (isinstance(seen, Observation) and seen.command):
        return True  # the checks are about this, and nothing later
    return more_follow  # a small model would run ahead into the next task, without its arguments
