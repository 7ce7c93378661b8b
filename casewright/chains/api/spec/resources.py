"""Which operation produces what another needs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from casewright.chains.api.spec.inputs import Inputs, Unescaped
from casewright.naming import Names, identifier, singular, words
from casewright.sources.kinds import Operation
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import Expr, KeyPath, uses, variable

Route = tuple[str, ...]
_ID_KEYS = (("id",), ("uuid",), ("uid",), ("pk",), ("slug",), ("key",), ("name",))


def route(path: str) -> Route:
    """The path's segments, with every parameter written as {}."""
    return tuple(re.sub(r"\{[^}]*\}", "{}", segment) for segment in path.split("/") if segment)


@lru_cache(maxsize=100_000)
def noun(text: str) -> tuple[str, ...]:
    return tuple(map(singular, words(text)))


@dataclass
class Recipe:
    """A way to get a resource that has been seen to work. It becomes a fixture."""

    call: Call
    status: int
    seed: Any  # if not None, the fixture's value, which the call reads
    value: Expr | None  # or else, its value as read from `response`
    sample: dict[str, Any]
    envelope: KeyPath = ()
    cleanup: Call | None = None

    @property
    def uses(self) -> list[str]:
        return list(dict.fromkeys([*self.call.uses, *uses(self.seed)]))


@dataclass
class Resource:
    name: str
    collection: Route
    source: Operation  # creates one or, failing that, lists those that exist
    recipe: Recipe | None = None
    shared: bool = False  # its source answers with a record that may have been there before
    constant: set[str] = field(default_factory=set)  # fields that another record was seen to have too
    proven: list[Inputs] = field(default_factory=list)  # inputs that were seen to make a new record
    depth: int = 0  # of the resources that it is made from

    @property
    def ours(self) -> bool:
        return self.source.method != "GET" and not self.shared

    def key(self, parameter: str) -> Expr | None:
        """The field of this resource that a parameter such as `id`, `flow_name` or `petId` asks for."""
        if self.recipe is None:
            return None
        keys = {
            noun(key): key
            for key, value in self.recipe.sample.items()
            if type(value) in (str, int) and value != ""
        }
        asked, own = noun(parameter), noun(self.collection[-1])
        wanted = [asked, asked[-1:], (*own, *asked), *_ID_KEYS[:4], (*own, "id"), *_ID_KEYS[4:]]
        if asked[:-1] not in ((), own) and asked[-1:] in keys:
            del wanted[0]  # `parent_task_id` wants this task's id, not this task's parent
        if (key := next((keys[name] for name in wanted if name in keys), None)) is None:
            return None
        found = variable(self.name, (key,))
        is_plain = re.fullmatch(r"[\w.~@:-]+", str(self.recipe.sample[key]), re.ASCII)
        return found if is_plain else Unescaped(**vars(found))


class Resources:
    def __init__(self, operations: list[Operation], names: Names) -> None:
        self._operations = {(operation.method, route(operation.path)): operation for operation in operations}
        paths = (path for _, path in self._operations)
        self._with_items = {path[:at] for path in paths for at, part in enumerate(path) if part == "{}"}
        sources: dict[Route, Operation] = {}
        for operation in sorted(
            operations, key=lambda op: ("POST", "PUT", "GET", op.method).index(op.method)
        ):
            if collection := self._collection_of(operation):
                sources.setdefault(collection, operation)
        self.all = [
            Resource(names.claim(identifier("_".join(noun(c[-1])))), c, op) for c, op in sources.items()
        ]

    def _collection_of(self, operation: Operation) -> Route | None:
        path = route(operation.path)
        if not path or safety.is_login(operation.path) or safety.changes_things("POST", operation.path):
            return None
        if path[-1] == "{}":
            name = next(p for p in reversed(operation.parameters) if p.location == "path")
            by_name = operation.method == "PUT" and name.schema.get("type", "string") == "string"
            return path[:-1] if by_name and len(path) > 1 and "{}" not in path[-2] else None
        has_items = path in self._with_items
        plural = singular(path[-1]) != path[-1]
        if operation.method == "POST":
            return path if (has_items or plural) and not safety.is_query("POST", operation.path) else None
        return (
            path
            if operation.method in ("PUT", "GET") and (has_items or (plural and operation.method == "GET"))
            else None
        )

    def item_operation(self, method: str, resource: Resource) -> Operation | None:
        return self._operations.get((method, (*resource.collection, "{}")))

    def sibling(self, method: str, operation: Operation) -> Operation | None:
        return self._operations.get((method, route(operation.path)))

    def created_by(self, operation: Operation) -> Resource | None:
        resource = self.sourced_by(operation)
        return resource if resource and resource.ours else None

    def sourced_by(self, operation: Operation) -> Resource | None:
        return next((resource for resource in self.all if resource.source is operation), None)

    def is_ours(self, value: Any) -> bool:
        """Whether it identifies a record that this run was seen to create."""
        return isinstance(value, Expr) and any(
            (resource.name,) == value.uses and resource.ours and not resource.constant & set(value.path)
            for resource in self.all
        )

    def at(self, collection: Route) -> Resource | None:
        return next((resource for resource in self.all if resource.collection == collection), None)

    def for_parameter(self, operation: Operation, name: str) -> Resource | None:
        before = route(operation.path.partition(f"{{{name}}}")[0])
        # In /flows/name/{name}, the last segment only says which field identifies the flow.
        looked_up = self.at(before[:-1]) if before and set(noun(before[-1])) & set(noun(name)) else None
        direct = self.at(before)
        if direct and direct.ours:
            return direct
        namesake = self.named(f"{before[-1]} id", operation) if before and noun(name) == ("id",) else None
        return self.named(name, operation) or direct or looked_up or namesake

    def named(self, field: str, operation: Operation) -> Resource | None:
        """The resource that a field such as `flow_id` or `parent_task_run_id` points to."""
        topic = noun(field)[:-1]

        def endings(resource: Resource) -> Iterable[tuple[str, ...]]:
            return noun(resource.collection[-1]), noun(" ".join(resource.collection[-3:]))

        matches = [
            r for r in self.all if topic and any(end and topic[-len(end) :] == end for end in endings(r))
        ]
        path = route(operation.path)
        return max(
            matches,
            key=lambda r: (
                r.ours,
                len(noun(r.collection[-1])),
                r.collection[0] == path[0],
                -len(r.collection),
            ),
            default=None,
        )
