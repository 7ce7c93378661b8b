"""The public functions. The command line calls these and nothing below them."""

from typing import Any, Unpack

from casewright.agent.executor import create_executor
from casewright.errors import InputError
from casewright.models.model import ModelLike
from casewright.options import PathLike, RunArguments
from casewright.results import Report, StopReason


def run(
    code: Any,
    instruction: str | None = None,
    filename: PathLike | None = None,
    workspace: PathLike = ".",
    model: ModelLike = None,
    *,
    repair: bool = False,
    **options: Unpack[RunArguments],
) -> Report:
    """Write `code` to a file and, unless the instruction only asks for that, run it with pytest."""
    executor = create_executor(model, workspace=workspace, repair=repair, **options)
    report: Report = executor.invoke({"input": instruction, "code": code, "filename": filename})["report"]
    if report.stop_reason is StopReason.BAD_INPUT:
        raise InputError(report.message)
    return report
