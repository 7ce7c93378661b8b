"""The model's choice among the user's own functions, for a task that names no program.

It never sees the checks, and gets no tool with which it could print or write what they look for.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from langchain_core.agents import AgentAction
from langchain_core.prompt_values import PromptValue
from langchain_core.tools import BaseTool

from casewright.agent.choices import Choice, choose
from casewright.agent.transcript import BUILT_IN, was_refused
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.prompts import render
from casewright.reading.steps import Step
from casewright.text import clip
from casewright.tools.files import workspace_of
from casewright.tools.reading import files_in

Taken = Sequence[tuple[AgentAction, Any]]  # actions, each with its observation
_MOST_CALLS = 4


@dataclass(frozen=True)
class OpenTask:
    step: Step
    model: Model
    tools: Mapping[str, BaseTool]

    @property
    def choices(self) -> list[Choice]:
        return [self._offer(tool) for tool in own_tools(self.tools)]

    def next_call(self, taken: Taken, earlier: Taken, facts: str, *, more_follow: bool) -> Choice | None:
        """`taken` are this task's steps, and `earlier` those of the open tasks before it."""
        is_done = bool(done_by(taken))
        # A small model would run ahead into the next task, or go on after it has gone too far.
        if len(taken) >= _MOST_CALLS or (is_done and (more_follow or was_refused(taken[-1][1]))):
            return None
        # A large model may find that no function fits. A small one would only give up too soon.
        choices = [*self.choices, Choice()] if is_done or not self.model.is_small else self.choices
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
            or_else="" if self.model.is_small else " or if no tool does what it says,",
        )


def own_tools(tools: Mapping[str, BaseTool]) -> list[BaseTool]:
    return [tool for name, tool in tools.items() if name not in BUILT_IN]


def done_by(taken: Taken) -> Taken:
    return [(action, seen) for action, seen in taken if not was_refused(seen)]
