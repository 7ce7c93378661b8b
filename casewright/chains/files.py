"""Which test files a list of sources makes, and the chain that makes each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from casewright.chains.api.chain import api_tests
from casewright.chains.naming import Names, identifier
from casewright.chains.unit.chain import unit_tests
from casewright.code import Code
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.sources.kinds import Cases, Spec, Traffic
from casewright.sources.python import Module
from casewright.sources.read import Source
from casewright.tools.workspace import Workspace


@dataclass(frozen=True)
class PlannedFile:
    filename: str
    make: Callable[[], Code]


def plan_files(
    sources: Sequence[Source], out: Path, workspace: Workspace, model: Model, options: GenerateOptions
) -> list[PlannedFile]:
    # Beside manual cases, a capture or a spec only shows what the requests look like.
    stated = any(isinstance(source, Cases) for source in sources)
    references = [source for source in sources if stated and isinstance(source, Spec | Traffic)]
    names = Names()
    planned = []
    for source in sources:
        if stated and isinstance(source, Spec | Traffic):
            continue
        topic = source.name.rpartition(".")[2] if isinstance(source, Module) else Path(source.name).stem
        filename = (out / f"{names.claim(identifier(f'test {topic}'))}.py").as_posix()
        chain = (
            partial(unit_tests, source)
            if isinstance(source, Module)
            else partial(api_tests, source, references)
        )
        planned.append(PlannedFile(filename, partial(chain, filename, workspace.root, model, options)))
    return planned
