"""The public functions `run`, `generate`, `load_case` and `review`, and the demo's job."""

import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnableBranch, RunnableLambda

from casewright import events
from casewright.agent.executor import create_executor
from casewright.chains.assign import assign_in_this_thread
from casewright.chains.files import PlannedFile, plan_files
from casewright.chains.layout import propose_layout
from casewright.chains.manual.columns import name_columns
from casewright.chains.once import once, resumable
from casewright.chains.requirements.chain import cases_to_run
from casewright.chains.review.chain import review_changes
from casewright.chains.unit.changes import changed_part
from casewright.chains.unit.modules import modules_in
from casewright.code import Code
from casewright.errors import InputError
from casewright.history import recording
from casewright.history.recording import journaled
from casewright.models.model import Model, ModelLike
from casewright.options import GenerateArguments, GenerateOptions, PathLike, RunArguments
from casewright.profiles import with_profile
from casewright.redaction import collect, collecting, hidden
from casewright.results import Report, StopReason
from casewright.runner.project import find_python
from casewright.settings import configured_python
from casewright.sources.kinds import Cases, Spec, Traffic
from casewright.sources.manual.data import data_in_context
from casewright.sources.python import Module
from casewright.sources.read import Source, read_sources
from casewright.sources.requirements.document import Document, is_document, read_document
from casewright.tools.workspace import Workspace

EXAMPLE = Path(__file__).with_name("example") / "shipping.py"
_DEMO_SECONDS = 30


@journaled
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
    options["python"] = options.get("python") or configured_python(workspace)
    executor = create_executor(model, workspace=workspace, repair=repair, **options)
    result = executor.invoke({"input": instruction, "code": code, "filename": filename})
    return _unless_bad_input(result["report"])


def read(
    sources: Sequence[Any],
    options: GenerateOptions,
    workspace: Path = Path(),
    model: Model | None = None,
    tests: Path | None = None,
) -> list[Source]:
    """Python modules first, then the API sources.

    `model` is asked about cases in an unknown layout, unless their test file in the folder `tests` knows it.
    """
    if not sources:
        raise InputError("There is no source.", "Name Python code, an API description or a file of cases.")
    found = [(source, modules_in(source, workspace.resolve(), options)) for source in sources]
    modules = [module for _, listed in found for module in listed or ()]
    if options.diff is not None:
        modules = [part for module in modules if (part := changed_part(module, options.diff))]
    others = [source for source, listed in found if listed is None]
    propose = partial(propose_layout, model) if model else None
    files = read_sources(
        others,
        propose=propose,
        name_columns=partial(name_columns, model, None if options.overwrite else tests) if model else None,
        **options.model_dump(include={"columns", "variables", "headers", "ca_bundle", "base_url"}),
    )
    manual = [source for source in files if isinstance(source, Cases)]
    collect([manual, [data_in_context(case) for source in manual for case in source.cases]])
    return [*modules, *files]


def read_requirements(
    sources: Sequence[Any], options: GenerateOptions
) -> tuple[list[Document], list[Spec | Traffic]]:
    """The documents, and what shows the requests of their API."""
    given = [source for source in sources if isinstance(source, Document)]
    documents = given + [read_document(Path(it)) for it in sources if it not in given and is_document(it)]
    if not documents:
        raise InputError("No source is a requirements document.", "Name a .md, .txt, .docx or .pdf file.")
    others = [source for source in sources if source not in given and not is_document(source)]
    references = []
    for source in read(others, options) if others else []:
        if not isinstance(source, Spec | Traffic):
            raise InputError(
                f"{source.name} is neither a requirements document nor an API description.", "Leave it out."
            )
        references.append(source)
    return documents, references


def _sources(
    sources: Sequence[Any], workspace: Path, folder: Path | None, model: Model, options: GenerateOptions
) -> tuple[list[Source], Report, GenerateOptions]:
    """Requirements become manual cases, whose sheets stay in `folder`. The report is of that drafting."""
    if options.kind != "requirements":
        with events.metered() as usage:
            found = read(sources, options, workspace, model, folder)
        return found, Report(usage=usage), options
    folder = None if options.dry_run else folder
    documents, references = read_requirements(sources, options)
    with tempfile.TemporaryDirectory(prefix="casewright-") as temporary:
        drafts = [cases_to_run(it, references, folder or Path(temporary), model, options) for it in documents]
    sheets = [sheet for own, _ in drafts for sheet in own]
    notes = [f"The cases are in {folder / sheet.name}.csv. Review them." for sheet in sheets if folder]
    drafting = Report.merge([*(report for _, report in drafts), Report(notes=notes)])
    return [*sheets, *references], drafting, options.model_copy(update={"kind": None})


def load_case(
    *sources: Any, model: ModelLike = None, **options: Unpack[GenerateArguments]
) -> Runnable[Any, Code]:
    """A Runnable that gives the test code for the sources. It generates once, however often it is called."""
    chosen = _options_in(Path(), options)
    if chosen.dry_run:
        raise InputError("A dry run gives no code to run.", "Use generate(..., dry_run=True).")
    with collecting() as secrets:
        chosen = with_profile(chosen, Path())
        collect([sources, options], workspace=Path())
        model = Model.of(model)
        found, drafting, chosen = _sources(sources, Path(), None, model, chosen)
    targets = plan_files(found, Path(), Workspace(".", chosen), model, chosen)
    if len(targets) != 1:
        raise InputError(
            f"These sources make {len(targets)} test files.", "Use one load_case for each, or generate()."
        )

    def make() -> Code:
        with collecting(secrets):
            code = targets[0].chain.invoke({})
            code.report = hidden(Report.merge([code.report or Report(), drafting]))
            return code

    return once(make)


@journaled
def generate(
    source: Any,
    out: PathLike = "tests",
    *,
    workspace: PathLike = ".",
    model: ModelLike = None,
    **options: Unpack[GenerateArguments],
) -> Report:
    """Make tests, write them into `out`, and run them. `source` is a path, URL, name or function, or a list."""
    planned = plan(source, out, workspace, model, options)
    return planned.carry_out(planned.files)


@dataclass(frozen=True)
class Plan:
    files: list[PlannedFile]
    is_independent: bool  # whether its files can be made at the same time, as those of modules can
    executor: Runnable[Any, Any]
    options: GenerateOptions
    drafting: Report  # of cases from requirements

    def carry_out(self, files: Sequence[PlannedFile]) -> Report:
        """As one LangChain run, so that callbacks and traces see the files as parts of one job."""
        job: Runnable[Any, Report] = RunnableLambda(lambda _: self._each_file(files), name="generate")
        return job.invoke({"files": [file.key for file in files]})

    def _each_file(self, files: Sequence[PlannedFile]) -> Report:
        reports = [] if files else [Report(message=f"No function has changed since {self.options.diff}.")]
        for file in files:
            events.emit(events.Progress("Files", len(reports), len(files)))
            try:
                reports.append(recording.finished_part(file.key) or self._one_file(file))
            except KeyboardInterrupt:
                message = "Interrupted. Any test that had been proven is kept."
                reports.append(Report.stopped(StopReason.INTERRUPTED, message))
            if reports[-1].stop_reason is StopReason.INTERRUPTED:
                break
        return Report.merge([*reports, self.drafting])

    def _one_file(self, file: PlannedFile) -> Report:
        write_and_run: Runnable[Any, Any] = RunnableBranch(
            (lambda _: self.options.dry_run, _dry_run),
            (lambda inputs: "\ndef test_" not in inputs["code"], _no_tests),
            self.executor,
        )
        job = assign_in_this_thread(code=resumable(file)) | write_and_run
        return recording.finish_part(file.key, _unless_bad_input(job.invoke({})["report"]))


def plan(
    source: Any, out: PathLike, workspace: PathLike, model: ModelLike, options: Mapping[str, Any]
) -> Plan:
    root = Path(workspace).expanduser().resolve()
    chosen = with_profile(_options_in(root, options), root)
    folder = (root / Path(out).expanduser()).resolve()
    if file := next((it for it in (folder, *folder.parents) if it.is_file()), None):
        raise InputError(
            f"{file} is a file, so no tests can be written into it.",
            "Name a folder with --out (out= in Python).",
        )
    model = Model.of(model)
    given = source if isinstance(source, list | tuple) else [source]
    sources, drafting, chosen = _sources(given, root, folder, model, chosen)
    if not folder.is_relative_to(root):  # the user named it, so it is theirs to write in
        chosen = chosen.model_copy(update={"python": find_python(root, chosen.python)})
        root = folder
    files = plan_files(sources, folder.relative_to(root), Workspace(root, chosen), model, chosen)
    executor = create_executor(model, workspace=root, **chosen.for_running)
    return Plan(files, all(isinstance(it, Module) for it in sources), executor, chosen, drafting)


def _dry_run(inputs: dict[str, Code]) -> dict[str, Report]:
    made = inputs["code"].report or Report()
    message = "Dry run; nothing was sent."
    return {
        "report": Report(
            **made.model_dump(include={"notes", "warnings", "usage", "cases", "updates"}), message=message
        )
    }


def _no_tests(inputs: dict[str, Code]) -> dict[str, Report]:
    code = inputs["code"]
    made = code.report or Report()
    notes = [] if made.tests or made.message else [f"Found nothing to put in {code.filename}."]
    return {"report": Report.merge([made, Report(outcome="no_tests", notes=notes)])}


@journaled
def review(
    base: str, workspace: PathLike = ".", model: ModelLike = None, **options: Unpack[GenerateArguments]
) -> Report:
    """Run the same calls on the git revision `base` and on the work tree, and list the differences."""
    folder = Path(workspace).expanduser().resolve()
    return review_changes(base, folder, Model.of(model), _options_in(folder, options))


@journaled
def demo(
    model: ModelLike = None, workspace: PathLike | None = None, **options: Unpack[RunArguments]
) -> Report:
    """Generate tests for the bundled example, by default in a new temporary folder that is left for reading."""
    folder = Path(workspace or tempfile.mkdtemp(prefix="casewright-demo-"))
    folder.mkdir(parents=True, exist_ok=True)  # a resumed run's may have been cleared away
    example = shutil.copyfile(EXAMPLE, folder / EXAMPLE.name)
    options["python"] = options.get("python") or sys.executable
    return generate(example, "tests", workspace=folder, model=model, budget=_DEMO_SECONDS, **options)


def _options_in(workspace: Path, given: Mapping[str, Any]) -> GenerateOptions:
    return GenerateOptions.of({**given, "python": given.get("python") or configured_python(workspace)})


def _unless_bad_input(report: Report) -> Report:
    if report.stop_reason is StopReason.BAD_INPUT:
        raise InputError(report.message)
    return report
