"""The public functions. The command line calls these and nothing below them."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnablePassthrough

from casewright.agent.executor import create_executor
from casewright.chains.files import plan_files
from casewright.chains.once import once
from casewright.code import Code
from casewright.errors import InputError
from casewright.models.model import Model, ModelLike
from casewright.options import (
    GenerateArguments,
    GenerateOptions,
    PathLike,
    RunArguments,
    one_or_many,
)
from casewright.results import Report, StopReason
from casewright.runner.project import find_python
from casewright.sources.read import Source, read_sources
from casewright.tools.workspace import Workspace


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


def read(sources: Sequence[PathLike], options: GenerateOptions) -> list[Source]:
    if not sources:
        raise InputError("There is no source.", "Name a Python file, an API description or a file of cases.")
    return read_sources(
        sources,
        columns=options.columns,
        variables=options.variables,
        headers=options.headers,
        ca_bundle=options.ca_bundle,
    )


def load_case(
    *sources: PathLike, model: ModelLike = None, **options: Unpack[GenerateArguments]
) -> Runnable[Any, Code]:
    """A Runnable that gives the test code for the sources. It generates once, however often it is called."""
    chosen = GenerateOptions.of(options)
    if chosen.dry_run:
        raise InputError("A dry run gives no code to run.", "Use generate(..., dry_run=True).")
    targets = plan_files(read(sources, chosen), Path(), Workspace(".", chosen), Model.of(model), chosen)
    if len(targets) != 1:
        raise InputError(
            f"These sources make {len(targets)} test files.", "Use one load_case for each, or generate()."
        )
    return once(targets[0].make)


def generate(
    source: PathLike | Sequence[PathLike],
    out: PathLike = "tests",
    *,
    workspace: PathLike = ".",
    model: ModelLike = None,
    **options: Unpack[GenerateArguments],
) -> Report:
    """Make tests for each source, write them into `out`, and run them."""
    chosen = GenerateOptions.of(options)
    root = Path(workspace).expanduser().resolve()
    folder = (root / Path(out).expanduser()).resolve()
    if not folder.is_relative_to(root):  # the user named it, so it is theirs to write in
        chosen = chosen.model_copy(update={"python": find_python(root, chosen.python)})
        root = folder
    place = Workspace(root, chosen)
    targets = plan_files(
        read(one_or_many(source), chosen), folder.relative_to(root), place, Model.of(model), chosen
    )
    for target in targets:
        place.check_replaceable(target.filename)  # before the work, not after it
    executor = create_executor(model, workspace=root, **chosen.for_running)
    return Report.merge([_write_and_run(target.make(), executor, chosen) for target in targets])


def _write_and_run(code: Code, executor: Runnable[Any, Any], options: GenerateOptions) -> Report:
    made = code.report or Report()
    if options.dry_run:
        return Report(
            notes=made.notes, warnings=made.warnings, usage=made.usage, message="Dry run; nothing was sent."
        )
    if "\ndef test_" not in code:
        return Report.merge(
            [made, Report(outcome="no_tests", message=f"Found nothing to put in {code.filename}.")]
        )
    chain = RunnablePassthrough.assign(code=lambda _: code) | executor
    return _checked(chain.invoke({})["report"])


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
