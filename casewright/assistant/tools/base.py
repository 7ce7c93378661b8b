"""What the agent's tools share."""

from typing import Annotated

from pydantic import BaseModel, Field, SkipValidation

from casewright.assistant.work import GivenWork, Work
from casewright.results import Report
from casewright.text import clip
from casewright.tools.files import WorkspaceTool

_OUTPUT_CHARACTERS = 5_000


class WorkInput(BaseModel):
    work: GivenWork = None


class WorkTool(WorkspaceTool):
    """Our own agent passes the `work` of its request. For any other, the tools share one."""

    shared: Annotated[Work, SkipValidation] = Field(exclude=True, repr=False)


def results_of(report: Report) -> str:
    """pytest's own output is shown only where something went wrong."""
    output = clip(report.pytest_output, _OUTPUT_CHARACTERS) if report.outcome != "passed" else ""
    return f"{report}\n\n{output}".strip()
