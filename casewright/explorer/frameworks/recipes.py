"""Steps that make what a case names but has not made, such as a row or a file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..fixture_names import bound_by, fixtures_in


@dataclass
class Recipe:
    name: str
    kind: Any  # the class of what it makes
    steps: list[str]  # none where a fixture of the project has that name
    variants: list[str] = field(default_factory=list)  # for the last step, each with one thing changed
    key: str = "id"  # the attribute that identifies it
    attributes: list[str] = field(default_factory=list)  # those that it is given


class Recipes:
    def __init__(self) -> None:
        self.by_name: dict[str, Recipe] = {}

    def add(self, recipe: Recipe) -> Recipe:
        self.by_name[recipe.name] = recipe
        return recipe

    def of(self, kind: Any) -> Recipe | None:
        return next((it for it in self.by_name.values() if it.kind is kind), None)

    def completed(self, steps: list[str]) -> list[str]:
        """The steps, each after those that make what it names. A step that is only a name gives way to them."""
        done: list[str] = []
        made: set[str] = set()

        def add(step: str) -> None:
            for name in fixtures_in([step], self.by_name):
                if name not in made:
                    made.add(name)
                    for earlier in self.by_name[name].steps:
                        add(earlier)
            if not (step in self.by_name and self.by_name[step].steps):
                made.update(bound_by(step))
                done.append(step)

        for step in steps if self.by_name else ():
            add(step)
        return done or steps

    def varied(self, steps: list[str]) -> Iterator[list[str]]:
        """The row that was made last comes first, since it is the one that matters most."""
        for index, step in reversed(list(enumerate(steps))):
            recipe = self.by_name.get(step.partition(" = ")[0])
            for variant in recipe.variants if recipe and recipe.steps[-1:] == [step] else ():
                yield [*steps[:index], variant, *steps[index + 1 :]]
