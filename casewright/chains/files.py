"""Which test files a list of sources makes, and the chain that makes each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda

from casewright.chains.api.chain import api_tests
from casewright.chains.api.spec.files import SpecFiles
from casewright.chains.manual.chain import SheetFile
from casewright.chains.manual.earlier import earlier_file
from casewright.chains.manual.selection import selected
from casewright.chains.ui.chain import ui_tests
from casewright.chains.unit.chain import unit_tests
from casewright.chains.unit.updating import generated_files, updated_tests
from casewright.code import Code
from casewright.errors import InputError
from casewright.models.model import Model
from casewright.naming import Names, identifier
from casewright.options import GenerateOptions
from casewright.reading.kind import by_kind
from casewright.sources.kinds import Case, Cases, Spec, Traffic
from casewright.sources.manual.data import with_data
from casewright.sources.manual.references import with_references
from casewright.sources.python import Module
from casewright.sources.read import Source
from casewright.tools.workspace import Workspace


@dataclass(frozen=True)
class PlannedFile:
    key: str  # the same when the run is resumed, which a file name need not be
    chain: Runnable[Any, Code]


def plan_files(
    sources: Sequence[Source], out: Path, workspace: Workspace, model: Model, options: GenerateOptions
) -> list[PlannedFile]:
    sources = [_prepared(it) if isinstance(it, Cases) else it for it in sources]
    modules = [source for source in sources if isinstance(source, Module)]
    cases = [case for source in sources if isinstance(source, Cases) for case in source.cases]
    _check_flags(modules, cases, options)
    # Beside manual cases, a capture or a spec only shows what the requests look like.
    has_sheet = any(isinstance(source, Cases) for source in sources)
    references = [source for source in sources if has_sheet and isinstance(source, Spec | Traffic)]
    chosen = {id(case) for case in selected(cases, options.select)}
    planner = _Planner(out, workspace, model, options)
    planned = _updates(modules, out, workspace, options) if modules and options.update else []
    short_names = Counter(module.name.rpartition(".")[2] for module in modules)
    for source in sources:
        if isinstance(source, Module):
            if not options.update:
                planned.append(planner.of_module(source, short_names))
        elif isinstance(source, Cases):
            planned += planner.of_sheet(source, chosen, references)
        elif not has_sheet:
            planned += planner.of_api(source)
    return planned


def _check_flags(modules: list[Module], cases: list[Case], options: GenerateOptions) -> None:
    if modules and options.dry_run and not options.update:
        raise InputError(
            "--dry-run is for API sources.", "To see what is read of Python code, use casewright inspect."
        )
    if not cases and options.select:
        raise InputError("--select is for manual cases.", "Leave it out, or name a file of cases.")
    if not cases and not modules and options.update:
        raise InputError("--update is for Python code and manual cases.", "Leave it out.")


@dataclass
class _Planner:
    out: Path
    workspace: Workspace
    model: Model
    options: GenerateOptions
    names: Names = field(default_factory=Names)

    def of_module(self, module: Module, short_names: Counter[str]) -> PlannedFile:
        short = module.name.rpartition(".")[2]
        name = identifier(f"test {short if short_names[short] == 1 else module.name}")
        filename = _free(name, self.out, self.names, self.workspace)
        make = partial(unit_tests, module, filename, self.workspace.root, self.model, self.options)
        return PlannedFile(f"{module.path} {module.focus}", _chain(make))

    def of_sheet(self, sheet: Cases, chosen: set[int], references: list[Spec | Traffic]) -> list[PlannedFile]:
        """One file for each kind of case. `chosen` has the id() of each selected case."""
        planned = []
        for at, (kind, part) in enumerate(by_kind(sheet, bool(references), self.options).items()):
            filename = self._filename(sheet.name, kind if at else "")
            if own := [case for case in part.cases if id(case) in chosen]:
                chain = _of_cases(
                    part, kind, own, references, filename, self.workspace, self.model, self.options
                )
                planned.append(PlannedFile(filename, chain))
        return planned

    def of_api(self, source: Spec | Traffic) -> list[PlannedFile]:
        if isinstance(source, Spec) and not self.options.dry_run:
            return self._of_spec(SpecFiles(source, self.workspace.root, self.model, self.options))
        filename = self._filename(source.name)
        if not self.options.dry_run:
            self.workspace.check_replaceable(filename)  # before the work, not after it
        make = partial(api_tests, source, [], filename, self.workspace.root, self.model, self.options)
        return [PlannedFile(filename, _chain(make))]

    def _of_spec(self, files: SpecFiles) -> list[PlannedFile]:
        planned = []
        for topic in files.topics:
            filename = self._filename(files.spec.name, topic)
            self.workspace.check_replaceable(filename)  # before the work, not after it
            planned.append(PlannedFile(filename, _chain(partial(files.api_tests, topic, filename))))
        return planned

    def _filename(self, source_name: str, topic: str = "") -> str:
        name = identifier(f"test {Path(source_name).stem} {topic}")
        return (self.out / f"{self.names.claim(name)}.py").as_posix()


def _updates(
    modules: list[Module], out: Path, workspace: Workspace, options: GenerateOptions
) -> list[PlannedFile]:
    planned = []
    for module, path in generated_files(modules, workspace.root / out):
        filename = path.relative_to(workspace.root).as_posix()
        make = partial(updated_tests, module, filename, workspace.root, options)
        planned.append(PlannedFile(f"{filename} {module.focus}", _chain(make)))
    if not planned:
        raise InputError(
            f"{workspace.root / out} holds no recorded tests of that code, so there is nothing to update.",
            "Name their folder with --out, or leave out --update to generate some.",
        )
    return planned


def _prepared(source: Cases) -> Cases:
    return replace(source, cases=with_references([with_data(case) for case in source.cases]))


def _of_cases(
    source: Cases,
    kind: str,
    chosen: Sequence[Case],
    references: Sequence[Spec | Traffic],
    filename: str,
    workspace: Workspace,
    model: Model,
    options: GenerateOptions,
) -> Runnable[Any, Code]:
    means = [f"account {name}" for name in options.accounts] + [f"variable {it}" for it in options.variables]
    means += [it.name for it in references]
    if model.available:
        means += ["a model"] if model.is_small else ["a model", "a large model"]
    earlier = earlier_file(filename, workspace, options)  # before the work, not after it
    file = SheetFile(source, chosen, kind, means, earlier, workspace, options)

    def write(cases: Cases) -> Code:
        if kind == "api":
            return api_tests(cases, references, filename, workspace.root, model, options)
        return ui_tests(kind, cases, filename, workspace.root, model, options, references)

    return RunnableLambda(lambda _: file.make(write), name="api_tests" if kind == "api" else "ui_tests")


def _chain(make: partial[Code]) -> Runnable[Any, Code]:
    return RunnableLambda(lambda _: make(), name=make.func.__name__)


def _free(name: str, out: Path, names: Names, workspace: Workspace) -> str:
    """Unit tests add to those that exist, so they go into a new file unless the old one is to be replaced."""
    while True:
        filename = (out / f"{names.claim(name)}.py").as_posix()
        if workspace.options.overwrite or not workspace.locate(filename).exists():
            return filename
