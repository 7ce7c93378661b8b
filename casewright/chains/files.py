"""Which test files a list of sources makes, and the chain that makes each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    # Beside manual cases, a capture or a spec only shows what the requests look like.
    stated = any(isinstance(source, Cases) for source in sources)
    references = [source for source in sources if stated and isinstance(source, Spec | Traffic)]
    modules = [source for source in sources if isinstance(source, Module)]
    if modules and options.dry_run and not options.update:
        raise InputError(
            "--dry-run is for API sources.", "To see what is read of Python code, use casewright inspect."
        )
    sources = [_prepared(it) if isinstance(it, Cases) else it for it in sources]
    cases = [case for source in sources if isinstance(source, Cases) for case in source.cases]
    if not cases and options.select:
        raise InputError("--select is for manual cases.", "Leave it out, or name a file of cases.")
    if not cases and not modules and options.update:
        raise InputError("--update is for Python code and manual cases.", "Leave it out.")
    chosen = {id(case) for case in selected(cases, options.select)}
    short_names = Counter(module.name.rpartition(".")[2] for module in modules)
    names = Names()
    planned = _updates(modules, out, workspace, options) if modules and options.update else []
    for source in sources:
        make: partial[Code]
        if isinstance(source, Module) and options.update:
            continue
        if isinstance(source, Module):
            short = source.name.rpartition(".")[2]
            name = identifier(f"test {short if short_names[short] == 1 else source.name}")
            make, filename = partial(unit_tests, source), _free(name, out, names, workspace)
        elif isinstance(source, Cases):
            for at, (kind, part) in enumerate(by_kind(source, bool(references), options).items()):
                filename = _named(f"{Path(source.name).stem} {kind if at else ''}", out, names)
                if own := [case for case in part.cases if id(case) in chosen]:
                    chain = _of_cases(part, kind, own, references, filename, workspace, model, options)
                    planned.append(PlannedFile(filename, chain))
            continue
        elif isinstance(source, Spec) and not stated and not options.dry_run:
            planned += _of_spec(SpecFiles(source, workspace.root, model, options), out, names, workspace)
            continue
        elif not (stated and isinstance(source, Spec | Traffic)):
            filename = _named(Path(source.name).stem, out, names)
            make = partial(api_tests, source, references)
            if not options.dry_run:
                workspace.check_replaceable(filename)  # before the work, not after it
        else:
            continue
        make = partial(make, filename, workspace.root, model, options)
        planned.append(PlannedFile(_key(source, filename), _chain(make)))
    return planned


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


def _named(subject: str, out: Path, names: Names) -> str:
    return (out / f"{names.claim(identifier(f'test {subject.strip()}'))}.py").as_posix()


def _of_spec(files: SpecFiles, out: Path, names: Names, workspace: Workspace) -> list[PlannedFile]:
    planned = []
    for topic in files.topics:
        filename = _named(f"{Path(files.spec.name).stem} {topic}", out, names)
        workspace.check_replaceable(filename)  # before the work, not after it
        planned.append(PlannedFile(filename, _chain(partial(files.api_tests, topic, filename))))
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


def _key(source: Source, filename: str) -> str:
    return f"{source.path} {source.focus}" if isinstance(source, Module) else filename


def _free(name: str, out: Path, names: Names, workspace: Workspace) -> str:
    """Unit tests add to those that exist, so they go into a new file unless the old one is to be replaced."""
    while True:
        filename = (out / f"{names.claim(name)}.py").as_posix()
        if workspace.options.overwrite or not workspace.locate(filename).exists():
            return filename
