"""Django's forms and its REST framework's serializers: their fields, and validating them directly."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..literals import literal
from . import field_values, plain_calls, project, row_changes, view_inputs
from .django_rows import DjangoRows, kind_of
from .entry_points import EntryPoint, Field, Framework
from .invocations import usual
from .recipes import Recipes
from .web_titles import differences

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial


def is_form(kind: Any) -> bool:
    return isinstance(kind, type) and project.is_a(kind, "django", "BaseForm")


def is_serializer(kind: Any) -> bool:
    return isinstance(kind, type) and project.is_a(kind, "rest_framework", "Serializer")


def fields_of(kind: Any, recipes: Recipes) -> list[Field]:
    fields = kind.base_fields if is_form(kind) else {}
    with suppress(Exception):  # it may add fields, or need arguments
        fields = kind().fields
    place = "form" if is_form(kind) else "json"
    writable = (it for it in fields.items() if not getattr(it[1], "read_only", False))
    return [_field(name, it, place, recipes) for name, it in writable]


def _field(name: str, field: Any, place: str, recipes: Recipes) -> Field:
    many = hasattr(field, "child_relation") or "Multiple" in type(field).__name__
    rows = getattr(getattr(field, "child_relation", field), "queryset", None)
    if rows is not None:
        recipe = recipes.of(rows.model)
        source = f"{recipe.name}.{getattr(field, 'slug_field', 'pk')}" if recipe else "1"
        return Field(name, place, [f"[{source}]" if many else source], field.required)
    found = field_values.plain(name, "array" if "List" in type(field).__name__ else kind_of(field))
    if choices := [it[0] if isinstance(it, tuple) else it for it in getattr(field, "choices", ()) or ()]:
        found = [getattr(it, "value", it) for it in choices if it not in ("", None)][:6] or found
    least, most = (
        getattr(field, f"{end}_value", getattr(field, f"{end}_length", None)) for end in ("min", "max")
    )
    with suppress(TypeError):
        found = field_values.within(found, *(int(it) if it is not None else None for it in (least, most)))
    is_file = re.search("File|Image", type(field).__name__)
    return view_inputs.field(name, "file" if is_file else place, found, field.required)


class Forms(Framework):
    """`result` is "form" or "serializer"."""

    database: DjangoRows

    def __init__(self, runner: Runner, database: DjangoRows, result: str, kinds: list[type]) -> None:
        super().__init__(runner, database)
        self.result, self.finishes, self._arguments = result, f"{result}.is_valid()", {}
        for kind in kinds:
            entry_point = EntryPoint(kind, "post", "", client=project.name_of(self.subject, kind))
            entry_point.pattern = rf"{entry_point.client}\(data="
            entry_point.fields = [it for it in fields_of(kind, runner.recipes) if it.place != "file"]
            view_inputs.add_affixes(entry_point)
            self._arguments[entry_point] = "".join(f", {it}" for it in self._further_arguments(entry_point))
            self.add(entry_point)

    def _further_arguments(self, entry_point: EntryPoint) -> Iterator[str]:
        text = "".join(map(ast.unparse, project.trees_of(entry_point.functions)))
        asked = {
            *inspect.signature(entry_point.view.__init__).parameters,
            *re.findall(r"kwargs\.pop\('(\w+)'", text),
        }
        request = f"{self.database.named('django.test', 'RequestFactory')}().post('/')"
        if "request" in asked:
            yield f"request={request}"
        elif re.search(r"context(\[|\.get\()'request'", text):
            yield f"context={{'request': {request}}}"
        for name in sorted(asked.intersection(self.runner.recipes.by_name)):
            yield f"{name}={name}"

    def step(self, entry_point: EntryPoint, given: dict[str, str]) -> str:
        pairs = (f"{it.name!r}: {given[it.name]}" for it in entry_point.fields if it.name in given)
        return f"{entry_point.client}(data={{{', '.join(pairs)}}}{self._arguments[entry_point]})"

    def succeeded(self, trial: Trial) -> bool:
        return not trial.value.errors

    def checks(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        name, errors = self.result, trial.value.errors
        yield f"assert {'not ' if errors else ''}{name}.is_valid()"
        if errors:
            said = {key: [str(it) for it in messages] for key, messages in errors.items()}
            # The framework's own wording changes with its version.
            is_own = all(it in trial.invoked.constants for messages in said.values() for it in messages)
            yield (
                f"assert {name}.errors == {said}" if is_own else f"assert list({name}.errors) == {list(said)}"
            )
            return
        place = f"{name}.{'cleaned_data' if name == 'form' else 'validated_data'}"
        data = {
            key: it for key, it in eval(place, scope).items() if not row_changes.is_volatile(it, trial.steps)
        }
        if len(data) == len(eval(place, scope)) and (source := literal(data, self.subject)):
            yield f"assert {place} == {source}"
            return
        for key, value in data.items():
            if source := literal(value, self.subject):
                yield f"assert {place}[{key!r}] == {source}"

    def title(self, trial: Trial) -> str:
        verdict = "is invalid" if trial.value.errors else "is valid"
        return " ".join([project.snake_case(trial.invoked.name), verdict, *differences(trial)[:2]])

    def openings(self) -> list[list[str]]:
        """A valid one, for methods such as `save`."""
        name, found = self.result, []
        for entry_point in self.entry_points:
            start = [
                self.database.trigger,
                f"{name} = {self.step(entry_point, usual(entry_point))}",
                f"{name}.is_valid()",
            ]
            calls = plain_calls.of_methods(self.runner, name, entry_point.view)
            found += [[*start, it] for it in calls if not re.match(r"\w+\.(clean|validate)", it)]
        return found
