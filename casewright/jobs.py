"""The public functions. The command line calls these and nothing below them."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnablePassthrough

from casewright.agent.executor import create_executor
from casewright.chains.once import once
from casewright.chains.unit.chain import unit_tests
from casewright.code import Code
from casewright.errors import InputError
from casewright.models.model import Model, ModelLike
from casewright.options import PathLike, RunArguments, RunOptions, one_or_many
from casewright.results import Report, StopReason
from casewright.sources.python import read_module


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
    return _checked(executor.invoke({"input": instruction, "code": code, "filename": filename})["report"])


def load_case(
    source: PathLike, *, model: ModelLike = None, **options: Unpack[RunArguments]
) -> Runnable[Any, Code]:
    """A Runnable that gives the test code for `source`. It generates once, however often it is called."""
    module = read_module(Path(source))
    return once(lambda: unit_tests(module, Path(), Path.cwd(), Model.of(model), RunOptions.of(options)))


def generate(
    source: PathLike | Sequence[PathLike],
    out: PathLike = "tests",
    *,
    workspace: PathLike = ".",
    model: ModelLike = None,
    **options: Unpack[RunArguments],
) -> Report:
    """Make tests for each source, write them into `out`, and run them."""
    executor = create_executor(model, workspace=workspace, **options)
    reports = []
    for module in [read_module(Path(path)) for path in one_or_many(source)]:
        code = unit_tests(
            module, Path(out), Path(workspace).resolve(), Model.of(model), RunOptions.of(options)
        )
        chain = RunnablePassthrough.assign(code=lambda _: code) | executor  # noqa: B023
        reports.append(_checked(chain.invoke({})["report"]))
    return Report.merge(reports)


def demo(model: ModelLike = None, **options: Unpack[RunArguments]) -> Report:
    """Generate tests for the bundled example, in a new temporary folder that is left for reading."""
    folder = Path(tempfile.mkdtemp(prefix="casewright-demo-"))
    example = shutil.copy(Path(__file__).with_name("example") / "shipping.py", folder)
    options["python"] = options.get("python") or sys.executable
    return generate(example, "tests", workspace=folder, model=model, **options)


def _checked(report: Report) -> Report:
    if report.stop_reason is StopReason.BAD_INPUT:
        raise InputError(report.message)
    return report
