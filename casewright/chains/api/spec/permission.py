"""Which of a spec's operations may be sent: none that changes data which this run did not create, unless the user asks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from casewright.chains.api.spec.examples import UNUSED_ID
from casewright.chains.api.spec.inputs import AFTER, Inputs, is_made_up, is_query
from casewright.chains.api.spec.resources import Resource, Resources
from casewright.chains.api.spec.routes import Key, keys_of, noun, route
from casewright.naming import singular
from casewright.sources.kinds import Operation, Spec
from casewright.targets.api import safety
from casewright.targets.api.values import Expr, key_of, leaves


def ends_the_session(operation: Operation) -> bool:
    """Every other request depends on it."""
    return bool({"logout", "signout"} & {"".join(noun(segment)) for segment in route(operation.path)})


@dataclass(frozen=True)
class Permission:
    resources: Resources
    spec: Spec
    people: list[Resource]
    is_private: Callable[[Resource], bool]  # whether a listed record is another below another parent

    def is_harmless(self, operation: Operation, inputs: Inputs) -> bool:
        if is_query(operation):
            return True
        keys, resource = keys_of(operation, self.spec), self.resources.sourced_by(operation)
        rest = [value for place, value in inputs.items() if place not in ("path", AFTER)]
        # Given the id of a record, many a request to create one overwrites it.
        if resource and not all(self._is_nobody_elses(it) for at, it in leaves(rest) if at[1:] == ("id",)):
            return False
        if not keys:
            return not inputs["path"] and self._is_harmless_without_key(operation, rest)
        if not self.is_below_ours(operation, inputs):
            return bool(resource) and len(inputs["path"]) == 1 and is_made_up(*inputs["path"].values())
        if not all(self._lies_below(operation, key, inputs) for key in keys[1:]):
            return False
        ours = next(filter(self.resources.is_ours, inputs["path"].values()))
        return self._aims_at_nobody_elses(operation, [ours], rest)

    def is_below_ours(self, operation: Operation, inputs: Inputs) -> bool:
        """Whether its first key, in all of its parts, is that of a record that this run made."""
        keys = keys_of(operation, self.spec)
        return bool(keys) and self._names_ours(keys[0], inputs)

    def _names_ours(self, key: Key, inputs: Inputs) -> bool:
        """One part, such as the owner's name, may be the same for all of our records."""
        values = [inputs["path"][name] for name in key.names]
        if not any(map(self.resources.is_ours, values)):
            return False
        owners = {self.resources.of(it) for it in values if not is_made_up(it)}
        return all(owner and owner.ours for owner in owners) and self.resources.is_ours(values[-1])

    def _is_nobody_elses(self, value: Any) -> bool:
        return self.resources.is_ours(value) or is_made_up(value) or value == UNUSED_ID

    def _lies_below(self, operation: Operation, key: Key, inputs: Inputs) -> bool:
        """A server may ignore the parent in a path, so a later key must not be just anybody's."""
        return self._names_ours(key, inputs) or all(
            self._may_follow_ours(operation, name, inputs) for name in key.names
        )

    def _may_follow_ours(self, operation: Operation, name: str, inputs: Inputs) -> bool:
        value = inputs["path"][name]
        if self._is_nobody_elses(value):
            return True
        owner = self.resources.of(value)
        if not isinstance(value, Expr):
            is_id = safety.is_id_name(name) or noun(name)[-1:] in (("number",), ("index",))
            return operation.method != "DELETE" and not is_id and not safety.looks_like_id(str(value))
        if owner in self.people:
            return self._only_joins(operation, inputs)
        if not owner or not owner.recipe:
            return False
        if owner.ours:
            return not safety.is_id_name(key_of(value.path)) or value.path not in owner.constant
        if not self.is_below_ours(owner.source, owner.recipe.inputs):
            return False
        return owner.origin != "found" or not safety.is_id_name(key_of(value.path)) or self.is_private(owner)

    def _only_joins(self, operation: Operation, inputs: Inputs) -> bool:
        """A person may be added to what is ours, and taken out again. Nothing about them is sent."""
        if operation.method == "DELETE":
            before = filter(None, map(self.resources.of, inputs.get(AFTER, ())))
            return any(route(it.source.path) == route(operation.path) for it in before)
        return operation.method == "PUT" and not any(is_made_up(it) for _, it in leaves(inputs.get("body")))

    def _is_harmless_without_key(self, operation: Operation, rest: list[Any]) -> bool:
        if operation.method == "DELETE":
            return False  # a server that ignores the ids would empty the collection
        if self.resources.sourced_by(operation):
            if operation.method == "PUT":  # it creates when the name is new
                return any(safety.is_name_like(key_of(at)) and is_made_up(it) for at, it in leaves(rest))
        elif self._is_a_singleton(operation):
            return False
        return self._aims_at_nobody_elses(operation, [], rest)

    def _is_a_singleton(self, operation: Operation) -> bool:
        """Such as /me/avatar. A POST replaces the one that is there."""
        last = "".join(route(operation.path)[-1:])
        is_kept = bool(self.resources.sibling("DELETE", operation)) and not safety.is_login(operation.path)
        return singular(last) == last and is_kept

    def _aims_at_nobody_elses(self, operation: Operation, in_path: list[Any], rest: list[Any]) -> bool:
        aimed = safety.aimed_at(operation.method, operation.path, in_path, rest, self.resources.is_ours)
        return aimed is not None and all(map(self._is_nobody_elses, aimed))
