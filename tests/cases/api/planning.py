"""A model's reading, given directly, taken through the vetting of API cases."""

import json
from pathlib import Path

from casewright.cases.api.model_reading import variables_for
from casewright.cases.api.model_script import ModelScript
from casewright.cases.api.offer import OBSERVATIONS, step_of
from casewright.cases.api.wording import clauses_of
from casewright.cases.vetting.allowed import Checks
from casewright.chains.api.manual.catalog import catalog_of
from casewright.chains.api.suite import Suite
from casewright.options import GenerateOptions
from casewright.sources.kinds import Case, Step
from casewright.sources.read import read_sources
from casewright.targets.api.server import Server
from tests.chains.api.shop import SPEC


def send(request, actor="", **more):
    return {"request": request, "as": actor, **more}


def planned(*stages, checks=("status(1) == 200",), given=None, data="", spec=False, drafted=False, **options):
    """The lines for stages, each the words of a step and then its requests. The checks come last."""
    server = Server(GenerateOptions(base_url="http://localhost/v1", **options))
    Path("shop.json").write_text(json.dumps(SPEC))
    catalog = catalog_of(read_sources(["shop.json"]) if spec else [], Suite(server, ""))
    steps = [Step(words) for words, *_ in stages]
    steps[-1].expected = "It works"
    case = Case("Case", "row 2", steps, preconditions=[given] if given else [], data=data, drafted=drafted)
    answers = [*([[send("none")]] if given else []), *(requests for _, *requests in stages), []]
    maker, read = Checks(list(OBSERVATIONS)), []
    for clause, requests in zip(clauses_of(case), answers, strict=True):
        made = [maker.make(clause.words, it) for it in checks] if clause.role == "expected result" else []
        read.append((clause, [step_of(clause, it) for it in requests], made))
    script = ModelScript(case, catalog, server, set(), variables_for(case, server, set()))
    script.write(read)
    return "\n".join([*script.session.opening, *script.lines])
