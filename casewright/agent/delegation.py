"""The tool that hands sub-tasks to child agents."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from langchain_core.runnables.config import ContextThreadPoolExecutor
from langchain_core.tools import InjectedToolArg
from pydantic import BaseModel, Field, SkipValidation

from casewright.agent.transcript import DELEGATE
from casewright.history.recording import scoped
from casewright.reading.programs import Plan
from casewright.results import Report
from casewright.tools.files import WorkspaceTool
from casewright.tools.observation import Observation, refusing

MAX_ASK_STEPS = 30  # of an agent and its children together
MOST_CHILDREN = 8


def share_of(steps: int, children: int) -> int:
    """The steps that each child may take. The parent keeps a share."""
    return steps // (children + 1)


class DelegateInput(BaseModel):
    tasks: list[str] = Field(
        min_length=1, max_length=MOST_CHILDREN, description="Instructions that each stand alone"
    )
    facts: str = Field(default="", description="What the children need to know; they see nothing else")
    # These come from the parent agent; no model sees or sets them.
    plans: Annotated[Any, InjectedToolArg] = None  # the tasks as it read them
    steps_each: Annotated[int | None, InjectedToolArg] = None


class Delegate(WorkspaceTool):
    name: str = DELEGATE
    description: str = (
        "Have child agents carry out run-and-check instructions side by side, and merge their reports."
    )
    args_schema: type[BaseModel] = DelegateInput
    child: Annotated[Callable[[dict[str, Any]], Report], SkipValidation] = Field(exclude=True, repr=False)

    @refusing
    def _run(
        self,
        tasks: list[str],
        facts: str = "",
        plans: Sequence[Plan] | None = None,
        steps_each: int | None = None,
    ) -> Observation:
        steps = share_of(MAX_ASK_STEPS, len(tasks)) if steps_each is None else steps_each

        def carry_out(number: int) -> Report:
            inputs = {"input": tasks[number], "verify": True, "facts": facts, "steps": steps}
            with scoped(f"child {number}"):
                return self.child(inputs | {"plan": plans[number] if plans else None})

        with ContextThreadPoolExecutor(len(tasks)) as pool:
            try:
                report = Report.merge(list(pool.map(carry_out, range(len(tasks)))))
            except KeyboardInterrupt:
                self.workspace.stop_commands()
                raise
        return Observation.of(str(report), report)
