"""What exploring a spec would send first, worked out with no server."""

from itertools import count
from typing import Any

from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.inputs import Inputs, Outcome
from casewright.chains.api.spec.resources import Recipe
from casewright.sources.kinds import Operation, Schema
from casewright.sources.openapi.shapes import kind, shapes


class DryRun(Explorer):
    """Takes every resource as made, with the fields that its schema declares."""

    def explore(self, operation: Operation) -> Outcome:
        if str(operation) not in self.outcomes:
            self.outcomes[str(operation)] = Outcome()
            if resource := self.resources.sourced_by(operation):
                inputs = self._first(operation)
                if not self.obstacle(operation, inputs):
                    sample = self._sample(operation)
                    resource.recipe = Recipe(inputs, self.call(operation, inputs), sample)
        return self.outcomes[str(operation)]

    def _sample(self, operation: Operation) -> dict[str, Any]:
        """A record with the fields that the spec declares, each with a value of its own."""
        numbers = count(1)

        def record(schema: Schema, depth: int) -> Any:
            shape = shapes(schema, self.spec.definitions)[0]
            if kind(shape) == "array":
                return None
            if kind(shape) != "object":
                return next(numbers) if kind(shape) == "integer" else f"text{next(numbers)}"
            properties = shape.get("properties", {}) if depth < 2 else {}
            return {name: record(it, depth + 1) for name, it in properties.items()}

        declared = (it for status, it in operation.responses.items() if it and status.startswith("2"))
        found = record(next(declared, {}), 0)
        return {"id": next(numbers), "name": "name"} | (found if isinstance(found, dict) else {})

    def _first(self, operation: Operation) -> Inputs:
        return self.drafts.inputs(operation, next(self.drafts.paths(operation)))

    def requests(self) -> list[str]:
        lines = []
        for operation in self.operations:
            inputs = self._first(operation)
            obstacle = self.obstacle(operation, inputs)
            lines.append(
                f"Not sent: {operation} {obstacle}." if obstacle else str(self.call(operation, inputs))
            )
        return lines
