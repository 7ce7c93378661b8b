"""What exploring a spec would send first, worked out with no server."""

from casewright.chains.api.spec.explorer import Explorer, Outcome
from casewright.chains.api.spec.resources import Recipe
from casewright.sources.kinds import Operation


class DryRun(Explorer):
    """Takes every resource as made, with the usual keys."""

    def explore(self, operation: Operation) -> Outcome:
        if str(operation) not in self.outcomes:
            self.outcomes[str(operation)] = Outcome()
            if resource := self.resources.sourced_by(operation):
                inputs = self.inputs_for(operation)
                if not self.obstacle(operation, inputs):
                    sample = {"id": "id", "name": "name"}
                    resource.recipe = Recipe(self.call(operation, inputs), 200, None, None, sample)
        return self.outcomes[str(operation)]

    def requests(self) -> list[str]:
        lines = []
        for operation in self.operations:
            inputs = self.inputs_for(operation)
            obstacle = self.obstacle(operation, inputs)
            lines.append(
                f"Not sent: {operation} {obstacle}." if obstacle else str(self.call(operation, inputs))
            )
        return lines
