"""The tool that hands sub-tasks to child agents."""

from collections.abc import Callable
from typing import Annotated, Any

from langchain_core.runnables.config import ContextThreadPoolExecutor
from langchain_core.tools import InjectedToolArg
from pydantic import BaseModel, Field, SkipValidation

from casewright.agent.verify.verifier import DELEGATE, MOST_CHILDREN
from casewright.history.recording import scoped
from casewright.results import Report
from casewright.tools.files import WorkspaceTool
from casewright.tools.observation import Observation, refusing


class DelegateInput(BaseModel):
    tasks: list[str] = Field(
        min_length=1, max_length=MOST_CHILDREN, description="Instructions that each stand alone"
    )
    facts: str = Field(default="", description="What the children need to know; they see nothing else")
    budget: Annotated[Any, InjectedToolArg] = None  # the parent's; no model sees or sets it


class Delegate(WorkspaceTool):
    name: str = DELEGATE
    description: str = (
        "Have child agents carry out run-and-check instructions side by side, and merge their reports."
    )
    args_schema: type[BaseModel] = DelegateInput
    child: Annotated[Callable[[dict[str, Any]], Report], SkipValidation] = Field(exclude=True, repr=False)

    @refusing
    def _run(self, tasks: list[str], facts: str = "", budget: Any = None) -> Observation:
        def carry_out(number: int) -> Report:
            with scoped(f"child {number}"):
                return self.child({"input": tasks[number], "verify": True, "facts": facts, "budget": budget})

        with ContextThreadPoolExecutor(len(tasks)) as pool:
            try:
                report = Report.merge(list(pool.map(carry_out, range(len(tasks)))))
            except KeyboardInterrupt:
                self.workspace.stop_commands()
                raise
        return Observation.of(str(report), report)
