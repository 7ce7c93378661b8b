"""What an API's operations can provide for one another. Each resource that is used becomes a fixture."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from casewright.chains.api.spec.inputs import Inputs, Unescaped, is_query
from casewright.chains.api.spec.routes import (
    Noun,
    Route,
    keyed_part,
    keys_of,
    noun,
    path_parameters,
    route,
    same_thing,
    starts_with,
)
from casewright.naming import Names, identifier, singular
from casewright.sources.kinds import Operation, Spec
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import Expr, KeyPath, get, uses, variable

_ADDING = {"new", "create", "add"}  # as in POST /notes/new


@dataclass
class Recipe:
    """A way to get a resource that has been seen to work."""

    inputs: Inputs
    call: Call
    sample: Any
    seed: Any = None  # the fixture's value before the call, which reads it
    value: Expr | None = None  # its value after the call
    envelope: KeyPath = ()
    cleanup: Call | None = None

    @property
    def uses(self) -> list[str]:
        return uses(self.inputs)


@dataclass(eq=False)
class Resource:
    """A record that is made or found, or a step: a request that only leaves its subject in some state."""

    name: str
    source: Operation
    collection: Route
    origin: Literal["made", "found", "step"]
    recipe: Recipe | None = None
    shared: bool = False  # its source answers with a record that may have been there before
    is_single: bool = False  # a second cannot be made beside the first
    constant: set[KeyPath] = field(default_factory=set)  # fields that another record was seen to have too
    proven: list[Inputs] = field(default_factory=list)  # inputs that were seen to make a new record
    depth: int = 0  # of the resources that it is made from

    @property
    def ours(self) -> bool:
        return self.origin == "made" and not self.shared

    @property
    def noun(self) -> Noun:
        return noun(self.collection[-1]) if self.collection else ()

    def field(self, path: KeyPath) -> Expr:
        found = variable(self.name, path)
        sample = get(self.recipe.sample, path) if self.recipe else ""
        is_plain = not isinstance(sample, str) or re.fullmatch(r"[\w.~@:-]*", sample, re.ASCII)
        return found if is_plain else Unescaped(**vars(found))


class Resources:
    def __init__(self, operations: list[Operation], spec: Spec, names: Names) -> None:
        self._spec, self._names = spec, names
        self._operations = {(operation.method, route(operation.path)): operation for operation in operations}
        routes = {path for _, path in self._operations}
        self._with_items = {path[:at] for path in routes for at, part in enumerate(path) if part == "{}"}
        last_keys = (keys[-1] for it in operations if (keys := keys_of(it, spec)))
        self._item_routes = {key.route: key for key in last_keys if key.ends_the_path}
        self._homes: dict[str, Route | None] = {}
        self.by_name: dict[str, Resource] = {}
        self._by_source: dict[str, Resource] = {}
        self._by_collection: dict[Route, list[Resource]] = {}
        # The plainest name goes to what is made, and among those to the one with the shortest path.
        for operation in sorted(operations, key=lambda it: (it.method == "GET", len(route(it.path)))):
            if collection := self._collection_of(operation):
                resource = self.add(operation, collection, "found" if operation.method == "GET" else "made")
                self._by_source[str(operation)] = resource
                self._by_collection.setdefault(collection, []).append(resource)
        self.records = list(self._by_source.values())

    def add(
        self, source: Operation, collection: Route, origin: Literal["made", "found", "step"], name: str = ""
    ) -> Resource:
        named = [part for part in collection if "{}" not in part]
        if origin == "step":
            options = [" ".join([source.method, *named[-2:]])]
        else:
            is_listed = origin == "found" and (bool(self.at(collection)) or collection != route(source.path))
            options = [" ".join(noun(" ".join(named[-length:]))) for length in (1, 2)]
            options = [f"listed {it}" if is_listed else it for it in options]
        free = [it for it in map(identifier, filter(None, [name, *options])) if it not in self.by_name]
        claimed = self._names.claim(free[0] if free else identifier(options[-1]))
        self.by_name[claimed] = Resource(claimed, source, collection, origin)
        return self.by_name[claimed]

    def _collection_of(self, operation: Operation) -> Route | None:
        path = route(operation.path)
        is_login = safety.is_login(operation.path) and not keyed_part(path)  # a record's tokens are none
        if not path or is_login or safety.changes_things("POST", operation.path):
            return None
        if operation.method == "GET":
            is_search = len(path) > 1 and is_query(Operation("POST", operation.path)) and path[-2] != "{}"
            return None if "{}" in path[-1] else path[:-1] if is_search else path
        if operation.method not in ("POST", "PUT") or is_query(operation):
            return None
        if "{}" in path[-1]:
            return path[:-1] if self._creates_by_name(operation) else None
        if operation.method == "POST" and path[-1] in _ADDING and len(path) > 1 and "{}" not in path[-2]:
            return path[:-1]
        if operation.method == "PUT" and ("POST", path) in self._operations:
            return None
        is_plural = singular(path[-1]) != path[-1]
        return path if path in self._with_items or (is_plural and operation.method == "POST") else None

    def _creates_by_name(self, operation: Operation) -> bool:
        """Beside a POST that creates, a PUT updates."""
        path, keys = route(operation.path), keys_of(operation, self._spec)
        if not keys or not keys[-1].ends_the_path or len(keys[-1].names) > 1 or not keys[-1].before:
            return False
        has_post = any(("POST", it) in self._operations for it in (path, path[:-1]))
        is_text = path_parameters(operation)[keys[-1].names[0]].schema.get("type", "string") == "string"
        return is_text and (operation.method == "POST" or not has_post)

    def operation(self, method: str, path: Route | None) -> Operation | None:
        return self._operations.get((method, path or ()))

    def sibling(self, method: str, operation: Operation) -> Operation | None:
        return self.operation(method, route(operation.path))

    def at(self, collection: Route) -> list[Resource]:
        """Those that are made come first."""
        return self._by_collection.get(collection, [])

    def sourced_by(self, operation: Operation) -> Resource | None:
        return self._by_source.get(str(operation))

    def created_by(self, operation: Operation) -> Resource | None:
        resource = self.sourced_by(operation)
        return resource if resource and resource.ours and resource.recipe else None

    def of(self, value: Any) -> Resource | None:
        """The resource whose field this is."""
        return self.by_name.get(value.uses[0]) if isinstance(value, Expr) and len(value.uses) == 1 else None

    def is_ours(self, value: Any) -> bool:
        """Whether it identifies a record that this run was seen to create."""
        resource = self.of(value)
        return bool(resource and resource.ours and not value.parts and value.path not in resource.constant)

    def home(self, resource: Resource) -> Route | None:
        """The route of one such record, which need not lie below the place where it is made."""
        if resource.name not in self._homes:
            self._homes[resource.name] = self._find_home(resource)
        return self._homes[resource.name]

    def _find_home(self, resource: Resource) -> Route | None:
        if (*resource.collection, "{}") in self._item_routes:
            return (*resource.collection, "{}")
        made = record_kind(resource.source)
        homes = []
        for path, key in self._item_routes.items():
            if key.before and starts_with(resource.collection, keyed_part(key.before)):
                read = self.operation("GET", path)
                is_same_kind = bool(made and read and record_kind(read) == made)
                is_namesake = same_thing(noun(key.before[-1]), resource.noun)
                if is_same_kind or (is_namesake and not (made and read and record_kind(read))):
                    homes.append((not self.operation("DELETE", path), not is_namesake, len(path), path))
        return min(homes)[-1] if homes else None

    def with_ancestors(self, names: Iterable[str]) -> list[Resource]:
        """Each after those that it is made from."""
        found: dict[str, Resource] = {}

        def visit(name: str) -> None:
            resource = self.by_name.get(name)
            if resource and name not in found:
                for parent in resource.recipe.uses if resource.recipe else ():
                    visit(parent)
                found[name] = resource

        for name in names:
            visit(name)
        return list(found.values())

    def subject(self, inputs: Inputs) -> Resource | None:
        """The last record in a path that this run made."""
        named = filter(None, map(self.of, reversed(inputs.get("path", {}).values())))
        return next((it for it in named if it.origin == "made"), None)

    def unshared(self, names: Iterable[str], changed: Iterable[str]) -> list[Resource]:
        """What a test must make for itself. Other tests share the rest, so it must stay as it is."""
        needed, own = self.with_ancestors(names), set(changed)
        for resource in needed:
            if resource.recipe and (resource.origin == "step" or resource.is_single):
                own |= {resource.name, *self.changed_by(resource, resource.recipe.inputs)}
        for resource in needed:
            if resource.recipe and own.intersection(resource.recipe.uses):
                own.add(resource.name)
        return [resource for resource in needed if resource.name in own]

    def changed_by(self, resource: Resource | None, inputs: Inputs) -> list[str]:
        """The record that a request leaves otherwise than it was. `resource` is what the request makes."""
        if resource and resource.origin == "made":
            if not resource.is_single:
                return []
            parents = [it for it in self.with_ancestors(uses(inputs)) if it.ours]
            return [max(parents, key=lambda it: it.depth).name] if parents else []
        subject = self.subject(inputs)
        return [subject.name] if subject else []


def record_kind(operation: Operation) -> str:
    """The name of the schema that it answers with, alone or in a list."""
    for status, schema in operation.responses.items():
        if status.startswith("2") and schema:
            items = schema.get("items")
            return str((items if isinstance(items, dict) else schema).get("$ref", ""))
    return ""
