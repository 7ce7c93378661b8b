from collections.abc import Sequence

from casewright.chains.api.server import Server
from casewright.chains.api.suite import Suite
from casewright.models.model import Model
from casewright.sources.kinds import Cases, Spec, Traffic


def cases_suite(cases: Cases, references: Sequence[Spec | Traffic], server: Server, model: Model) -> Suite:
    raise NotImplementedError
