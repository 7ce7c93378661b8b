"""What exploring a spec would send first, worked out with no server."""

from casewright.chains.api import safety
from casewright.chains.api.spec.explorer import Explorer, Outcome
from casewright.chains.api.spec.resources import Recipe
from casewright.sources.kinds import Operation


class Rehearsal(Explorer):
    """Takes every resource as made, with the usual keys."""

    def explore(self, operation: Operation) -> Outcome:
        if str(operation) not in self.outcomes:
            self.outcomes[str(operation)] = Outcome()
            if resource := self.resources.sourced_by(operation):
                call = self.call(operation, self.inputs_for(operation))
                resource.recipe = Recipe(call, 200, None, None, {"id": "id", "name": "name"})
        return self.outcomes[str(operation)]

    def requests(self) -> list[str]:
        lines = []
        for operation in self.operations:
            inputs = self.inputs_for(operation)
            permitted = self.permitted(operation, inputs)
            lines.append(
                str(self.call(operation, inputs))
                if permitted
                else f"Not sent: {operation} {safety.NOT_OURS}."
            )
        return lines
