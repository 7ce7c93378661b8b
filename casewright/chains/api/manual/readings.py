"""Having a model read several cases at once."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from langchain_core.runnables import RunnableLambda

from casewright import events
from casewright.cases.api.model_reading import read_case
from casewright.cases.api.wording import text_of_case
from casewright.cases.reader import ModelReading
from casewright.errors import InputError, ModelError
from casewright.models.model import Model
from casewright.reading.api_search import Index
from casewright.results import Usage
from casewright.sources.kinds import Case
from casewright.targets.api.catalog import Catalog
from casewright.targets.api.server import Server


@dataclass(frozen=True)
class Answer:
    readings: list[ModelReading] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    failure: str = ""  # why the model could not be asked


def read_cases(
    model: Model, cases: Sequence[tuple[Case, set[str]]], catalog: Catalog, server: Server
) -> list[Answer]:
    """Each case comes with the variables that earlier ones extract. A model that fails is asked no more."""
    index, done = Index(catalog), itertools.count(1)
    failures: list[str] = []
    for (
        case,
        _,
    ) in cases:  # secrets are numbered as they are met, and the cache needs the same numbers each time
        server.credentials.hide(text_of_case(case))

    def read_api_case(at: int) -> Answer:
        if failures:
            return Answer(failure=failures[0])
        if server.options.budget and server.out_of_time:
            return Answer(failure="The --budget ran out before the model had read every case.")
        case, saved = cases[at]
        with events.metered() as usage:
            try:
                readings = read_case(model, case, catalog, index, server, saved)
            except (ModelError, InputError) as error:
                failures.append(str(error))
                return Answer(usage=usage, failure=str(error))
        events.emit(events.Progress("Cases read by the model", next(done), len(cases)))
        return Answer(readings, usage)

    positions = list(range(len(cases)))
    return RunnableLambda(read_api_case).batch(positions, {"max_concurrency": model.settings.concurrency})
