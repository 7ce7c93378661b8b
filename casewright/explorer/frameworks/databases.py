"""A throwaway database: rows for a case to start from, and assertions on the rows that it writes."""

from __future__ import annotations

import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..extensions import Extension
from ..operations import Parameter
from ..subject import source_of
from . import plain_calls, project, row_changes
from .recipes import Recipe

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_MOST_VARIED = 6
_RETRIES = 4  # for each function


class Database(Extension):
    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.recipes = runner.recipes
        self.trigger = ""  # the fixture that is set up whenever the database is there
        self.rows = ""  # the fixture that runs a query
        self.user: Recipe | None = None
        self.other_user = ""
        self.before: dict[str, row_changes.Rows] | None = None
        self._tables = row_changes.Tables()
        self._retried: Counter[str] = Counter()
        self._factories: list[Any] | None = None

    def query(self, scope: dict[str, Any]) -> row_changes.Query:
        return scope[self.rows]  # type: ignore[no-any-return]

    def assertions(self, change: row_changes.Change, scope: dict[str, Any]) -> Iterable[str]:
        return row_changes.in_sql(change, f"{self.rows}({{}})", self.query(scope), self.subject)

    def watches(self, steps: list[str]) -> list[str]:
        return [self.rows] if self.rows and self.trigger in self.fixtures.needed_by(steps) else []

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        self.before = self._snapshot(scope)

    def _snapshot(self, scope: dict[str, Any]) -> dict[str, row_changes.Rows] | None:
        try:
            return self._tables.snapshot(self.query(scope)) if self.trigger in self.fixtures.active else None
        except Exception:  # the transaction is broken
            return None

    def effects(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        before, self.before = self.before, None
        if before is None or trial.error or (not trial.arcs and not trial.entry_point):
            return
        for change in row_changes.changes(before, self._snapshot(scope) or {}, trial.steps):
            trial.deeds.append(f"{change.verb} {self.noun(change.table)}")
            yield from self.assertions(change, scope)

    def noun(self, table: str) -> str:
        return table

    def rows_for(self, things: Iterable[Any]) -> list[str]:
        """The names of a row for each model among these things."""
        found = (self.recipes.of(it) for it in things if isinstance(it, type))
        return list(dict.fromkeys(recipe.name for recipe in found if recipe))

    def arguments(self, parameter: Parameter) -> list[str]:
        recipes = self.recipes.by_name.values()
        vague = not isinstance(parameter.hint, type) or parameter.hint is object
        found = [
            it.name for it in recipes if it.kind is parameter.hint or (vague and it.name == parameter.name)
        ]
        return found + [
            f"{it.name}.{it.key}" for it in recipes if parameter.name in (f"{it.name}_id", f"{it.name}_pk")
        ]

    def openings(self) -> list[list[str]]:
        """Each plain call, then each with one thing changed in its rows, and each a second time."""
        calls = [self.runner.completed(steps) for steps in self.plain_calls()]
        varied = [list(islice(self.recipes.varied(steps), _MOST_VARIED)) for steps in calls]
        in_turn = (it[index] for index in range(_MOST_VARIED) for it in varied if index < len(it))
        return [*calls, *([*steps, steps[-1]] for steps in calls), *in_turn]

    def plain_calls(self) -> Iterator[list[str]]:
        for recipe in (it for it in self.recipes.by_name.values() if it.kind):
            yield from ([step] for step in plain_calls.of_methods(self.runner, recipe.name, recipe.kind))
        for operation in self.runner.operations.roots:
            if operation.builds or not any(map(self.arguments, operation.parameters)):
                continue
            with suppress(Exception):
                yield [operation.form.format(args=plain_calls.arguments_for(self.runner, operation.function))]

    def retries(self, trial: Trial) -> Iterator[list[str]]:
        """A function that has read an empty database is called again with rows in it."""
        if trial.entry_point or not trial.calls or self.trigger not in self.fixtures.needed_by(trial.steps):
            return
        function = inspect.unwrap(trial.calls[-1].operation.function)
        made = {step.partition(" = ")[0] for step in trial.steps}
        missing = [it for it in self.rows_for(project.reach([function])[1]) if it not in made]
        if missing and self._retried[function.__qualname__] < _RETRIES:
            self._retried[function.__qualname__] += 1
            steps = self.recipes.completed([*missing, *trial.steps])
            yield steps
            yield from self.recipes.varied(steps) if self._retried[function.__qualname__] == 1 else ()

    def worth_trying(self, column: str, sources: list[str], *, has_choices: bool) -> list[str]:
        """Other values for a column: those that the module compares it with, and the plain ones unless they are text."""
        text = source_of(self.subject.module)
        found = re.findall(
            rf"""\b{column}\s*(?:[=!]=|=|(?:not )?in [(\[{{])\s*["']([\w -]{{1,30}})["']""", text
        )
        bounds = map(int, re.findall(rf"\.{column}\s*[<>=!]=?\s*(\d{{1,6}})\b", text))
        compared = [*map(repr, found), *(str(it + step) for it in bounds for step in (0, 1))]
        plain = sources[:4] if has_choices else [] if sources[0].startswith("'") else sources[:3]
        later = [it.replace("(2024,", "(2044,") for it in plain]
        return list(dict.fromkeys([*compared[:4], *plain, *later]))

    def row_name(self, model: type) -> tuple[str, bool]:
        """What a case calls a row, and whether a fixture of the project gives it."""
        stem = project.snake_case(model.__name__)
        for name in self.fixtures.project:
            fits = re.fullmatch(rf"((test|sample|an?|new|existing)_)?{stem}", name)
            if fits and name in self.fixtures.names and isinstance(self.runner.peek(name), model):
                return name, True
        return self.free_name(stem, f"saved_{stem}"), False

    def free_name(self, *wishes: str) -> str:
        return self.fixtures.free_name(
            *(it for it in wishes if it not in self.recipes.by_name), wishes[0] + "_row"
        )

    def factory_of(self, model: type) -> str:
        """The name of the project's factory_boy factory for the model, if it has one."""
        if self._factories is None:
            homes = project.import_where(self.subject, r"\bfactory\b", "factories")
            found = (it for home in homes for it in vars(home).values() if isinstance(it, type))
            self._factories = [
                it for it in found if project.is_own(it) and project.is_a(it, "factory", "Factory")
            ]
        fitting = (it for it in self._factories if it._meta.model is model)
        return next((project.name_of(self.subject, it) for it in fitting), "")


def recipe_for(
    name: str, model: type, call: str, given: dict[str, str], others: list[tuple[str, str]], key: str
) -> Recipe:
    """`call` has {} for the keyword arguments."""

    def step(values: dict[str, str]) -> str:
        return f"{name} = " + call.format(", ".join(f"{field}={value}" for field, value in values.items()))

    others.sort(key=lambda it: it[1] not in ("True", "False"))  # flags lead to the most new code
    variants = [step(given | {field: value}) for field, value in others]
    return Recipe(name, model, [step(given)], variants, key, list(given))


def another(recipe: Recipe, name: str) -> Recipe:
    step = recipe.steps[-1].partition(" = ")[2]
    for first, second in (
        ("alice", "bob"),
        ("Alice", "Bob"),
        ("apple", "pear"),
        ("Apple pie", "Pear tart"),
        ("hello", "world"),
    ):
        step = step.replace(first, second)
    return Recipe(name, None, [f"{name} = {step}"], key=recipe.key)
