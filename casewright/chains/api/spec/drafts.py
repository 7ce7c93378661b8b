"""The requests that are worth trying for an operation, the likeliest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import Any

from casewright.chains.api.spec.examples import Examples
from casewright.chains.api.spec.input_fields import Field, fields
from casewright.chains.api.spec.inputs import AFTER, Inputs, is_made_up, is_query
from casewright.chains.api.spec.links import Links, Values
from casewright.chains.api.spec.resources import Resources
from casewright.chains.api.spec.routes import Key, Noun, keyed_part, keys_of, path_parameters, route
from casewright.chains.api.spec.user_values import given_inputs
from casewright.sources.kinds import Operation, Parameter, Spec
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api.credentials import is_credential
from casewright.targets.api.server import Server
from casewright.targets.api.values import ABSENT, Expr, get, key_of, put, uses, variable

_MOST_PATHS = 6


@dataclass(frozen=True)
class Drafts:
    spec: Spec
    server: Server
    resources: Resources
    links: Links
    random: Random

    def examples(self, operation: Operation) -> Examples:
        return Examples(
            self.spec,
            self.random,
            lambda name: self.links.named(name, operation),
            only_reads=is_query(operation),
        )

    def inputs(self, operation: Operation, path: Values, extras: Any = "names") -> Inputs:
        extras = "none" if is_query(operation) and extras == "names" else extras
        examples = replace(self.examples(operation), extras=extras)
        headers = {name.lower() for name in self.server.headers}
        given = given_inputs(operation, self.spec, self.server)
        inputs: Inputs = {"path": path}
        for parameter in operation.parameters:
            place = parameter.location, parameter.name
            if parameter.location == "path" or (place[0] == "header" and place[1].lower() in headers):
                continue
            if place in given:
                inputs = put(inputs, place, given[place])
            elif parameter.required:
                inputs = put(inputs, place, examples.for_parameter(parameter))
        if operation.body is not None and operation.method not in ("GET", "HEAD"):
            inputs = put(inputs, ("body",), examples.first(operation.body, "body"))
        for field in fields(operation, self.spec):
            if self.renames(operation, inputs, field) and get(inputs, field.path) is not ABSENT:
                inputs = put(inputs, field.path, ABSENT)
        return self._after_its_records(operation, inputs)

    def renames(self, operation: Operation, inputs: Inputs, field: Field) -> bool:
        """Whether this optional field of an update is the one by which the path names the record."""
        if operation.method not in ("PUT", "PATCH") or field.required or field.path[:-1] != ("body",):
            return False
        last = [*inputs["path"].values()][-1:]
        return any(self.resources.is_ours(it) and it.path == field.path[1:] for it in last)

    def _after_its_records(self, operation: Operation, inputs: Inputs) -> Inputs:
        """A list, and what lies beside its items, such as /releases/latest, is read with a record in it."""
        path = route(operation.path)
        if operation.method != "GET" or not path or "{}" in path[-1]:
            return inputs
        places = [path, path[:-1]] if len(path) - 1 > len(keyed_part(path)) else [path]
        made = (it for place in places for it in self.resources.at(place) if it.origin == "made")
        for resource in filter(self.links.obtain, made):
            assert resource.recipe
            if (resource.ours or keyed_part(path)) and set(uses(resource.recipe.inputs["path"])) - {
                resource.name
            } <= set(uses(inputs)):
                return inputs | {AFTER: [variable(resource.name)]}
        return inputs

    def paths(self, operation: Operation) -> Iterator[Values]:
        """Only the last key varies. Those before it were settled by the operations that end with them."""
        parameters, keys = path_parameters(operation), keys_of(operation, self.spec)
        keyed = {name for key in keys for name in key.names}
        given = given_inputs(operation, self.spec, self.server)
        path = {
            name: given.get(("path", name)) or self._invented(operation, it)
            for name, it in parameters.items()
            if name not in keyed
        }
        for key in keys[:-1]:
            path |= next(self._values(operation, key, path))
        for values in islice(self._values(operation, keys[-1], path), _MOST_PATHS) if keys else [{}]:
            chosen = path | values
            if keys and self._is_given_below(operation, keys, chosen):
                chosen |= {name: given["path", name] for name in keyed if ("path", name) in given}
            yield {name: chosen[name] for name in parameters}

    def _is_given_below(self, operation: Operation, keys: list[Key], path: Values) -> bool:
        """What we made is found only in the parent that we made, so one of ours rules out the given ones."""
        return is_query(operation) and not any(self.resources.is_ours(path[name]) for name in keys[-1].names)

    def _values(self, operation: Operation, key: Key, earlier: Values) -> Iterator[Values]:
        parameters, inputs = path_parameters(operation), given_inputs(operation, self.spec, self.server)
        given = {name: inputs["path", name] for name in key.names if ("path", name) in inputs}
        is_whole = len(given) == len(key.names)
        is_last = key == keys_of(operation, self.spec)[-1]
        if is_whole and is_query(operation) and is_last:
            yield given
            return
        is_linked = False
        for values in self.links.for_key(operation, key):
            # A change goes to our own record if there is one.
            if given and not all(map(self.resources.is_ours, [*values.values()][-1:])):
                continue
            if self._is_a_name_in_use(operation, key, values):
                continue
            is_linked = True
            yield values | given if is_query(operation) and is_last else values
        if not is_linked or self.resources.sourced_by(operation):
            yield {name: self._invented(operation, parameters[name]) for name in key.names} | given

    def _is_a_name_in_use(self, operation: Operation, key: Key, values: Values) -> bool:
        """An operation that creates by name needs a new one, and not that of one of its own kind."""
        made, owner = self.resources.sourced_by(operation), self.resources.of(values[key.names[-1]])
        if not (made and owner and owner.recipe and key.ends_the_path):
            return False
        return owner.recipe.seed is not None or owner.collection == made.collection

    def elsewhere(self, operation: Operation, path: Values) -> Values | None:
        """The path below a record of the same kind that is made in another way."""
        keys = keys_of(operation, self.spec)
        first = self.resources.of(path[keys[0].names[0]]) if keys else None
        later = [path[name] for key in keys[1:] for name in key.names]
        if not first or first in self.resources.with_ancestors(uses(later)):
            return None
        for other in self.resources.records:
            is_akin = other is not first and other.ours and other.noun == first.noun
            if is_akin and self.resources.home(other) == keys[0].route and self.links.obtain(other):
                return path | (self.links.own_key(other, operation, keys[0]) or {})
        return None

    def _invented(self, operation: Operation, parameter: Parameter) -> Any:
        unrelated = Examples(self.spec, self.random, lambda _: None)
        if is_query(operation):
            preferred = [value for value in unrelated.stated(parameter.schema) if value not in ("", [], {})]
        else:
            candidates = islice(unrelated.candidates(parameter.schema, parameter.name), 20)
            preferred = list(filter(is_made_up, candidates))
        return preferred[0] if preferred else unrelated.for_parameter(parameter)

    def lacking(self, operation: Operation, path: Values) -> list[str]:
        """The parameters whose values are invented, although they must name a record."""
        given = given_inputs(operation, self.spec, self.server)
        names = [name for key in keys_of(operation, self.spec) for name in key.names]
        resource = self.resources.sourced_by(operation)
        if resource and resource.origin == "made" and route(operation.path)[-1] == "{}":
            names = names[:-1]
        return [name for name in names if not uses(path[name]) and ("path", name) not in given]

    def linked_values(self, operation: Operation, inputs: Inputs, field: Field) -> list[Any]:
        """Other records' values for a field: first those of the record that the path names."""
        name, shape = key_of(field.path), shapes(field.schema, self.spec.definitions)[0]
        is_list = kind(shape) == "array"
        item = shapes(shape.get("items") or {}, self.spec.definitions)[0] if is_list else shape
        if is_credential(name) or kind(item) in ("boolean", "array") or item.get("enum"):
            return []
        if kind(item) == "object" and item.get("properties"):
            return []
        described = item | {"description": shape.get("description", "")}
        found: list[Expr] = self.links.for_field(operation, name, described, self.resources.subject(inputs))
        return [[value] if is_list else value for value in found[:3]]

    def with_links(self, operation: Operation, inputs: Inputs) -> Iterator[Inputs]:
        """For each kind of record that fields refer to, the inputs with those fields set, each to another record."""
        by_topic: dict[Noun, list[Field]] = {}
        for field in fields(operation, self.spec):
            if len(field.path) == 2 and field.path[0] in ("body", "query"):
                shape = shapes(field.schema, self.spec.definitions)[0]
                topics = self.links.topics(operation, key_of(field.path), shape)
                if topics or field.required:
                    by_topic.setdefault(topics[0] if topics else (key_of(field.path),), []).append(field)
        for same in sorted(by_topic.values(), key=lambda it: not any(field.required for field in it))[:4]:
            filled = inputs
            taken: list[Any] = []
            for field in reversed(same):
                options = [it for it in self.linked_values(operation, inputs, field) if it not in taken]
                if options and not (
                    is_made_up(get(inputs, field.path)) and "name" in key_of(field.path).lower()
                ):
                    filled, taken = put(filled, field.path, options[0]), [*taken, options[0]]
            yield filled

    def filled(self, operation: Operation, inputs: Inputs) -> Inputs:
        """With every plain field of the body, since many a spec leaves out which are required."""
        examples = self.examples(operation)
        for field in fields(operation, self.spec):
            shape = shapes(field.schema, self.spec.definitions)[0]
            is_plain = field.path[:-1] == ("body",) and kind(shape) in (
                "string",
                "integer",
                "number",
                "array",
            )
            if (
                not is_plain
                or get(inputs, field.path) is not ABSENT
                or self.renames(operation, inputs, field)
            ):
                continue
            name = key_of(field.path)
            if not is_credential(name) and not self.links.topics(operation, name, shape):
                inputs = put(inputs, field.path, examples.first(field.schema, name))
        return inputs
