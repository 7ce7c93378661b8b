"""Resources that exist on the server for a while, made and removed as the written tests will do it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import requests

from casewright.chains.api.spec.resources import Resource, Resources
from casewright.targets.api.call import Call
from casewright.targets.api.server import Server, Unanswered
from casewright.targets.api.values import resolve, uses
from casewright.tools.api_session import Api

_REMOVED_ALREADY = (301, 404, 410)  # a renamed record has a clean-up of its own


class Unavailable(Unanswered):
    """A resource, or a field of one, is not there this time."""


@dataclass
class Fixtures:
    """Those of one test or, with no `common` above it, those that all tests share."""

    server: Server
    resources: Resources
    remains: list[tuple[Resource, Any]]  # records that could not be removed
    common: "Fixtures | None" = None
    _changed: set[str] = field(default_factory=set)
    _values: dict[str, Any] = field(default_factory=dict)
    _made: list[tuple[Resource, dict[str, Any], Call | None]] = field(default_factory=list)

    @property
    def scope(self) -> dict[str, Any]:
        return (self.common.scope if self.common else {}) | self._values

    def will_change(self, names: Iterable[str]) -> None:
        self._changed.update(names)

    def send(self, call: Call, session: Api | None = None, **more: Any) -> requests.Response:
        self.provide([name for name in call.uses if name not in more])
        try:
            return self.server.send(call, self.scope | more, session)
        except (LookupError, TypeError) as error:
            raise Unavailable("a reply lacked a field that it had before") from error

    def evaluate(self, value: Any) -> Any:
        self.provide(uses(value))
        try:
            return resolve(value, self.scope)
        except (LookupError, TypeError) as error:
            raise Unavailable("a reply lacked a field that it had before") from error

    def remove_later(self, resource: Resource, value: Any, cleanup: Call | None = None, **more: Any) -> None:
        """The resource's own clean-up is looked up only when it is due, since it may not be known yet."""
        self._made.append((resource, self.scope | {resource.name: value} | more, cleanup))

    def provide(self, names: list[str]) -> None:
        own = self.resources.unshared(names, self._changed)
        for resource in self.resources.with_ancestors(names):
            holder = self.common if self.common and resource not in own else self
            if resource.name not in holder._values:
                holder._make(resource)

    def _make(self, resource: Resource) -> None:
        recipe, scope = resource.recipe, self.scope
        if not recipe:
            raise Unavailable(f"no {resource.name} can be made")
        with suppress(LookupError, TypeError, ValueError):
            scope[resource.name] = resolve(recipe.seed, scope)
            response = self.server.send(recipe.call, scope)
            if not response.ok:
                raise Unavailable(f"making a {resource.name} answered {response.status_code}")
            value = recipe.value.evaluate(scope | {"response": response}) if recipe.value else None
            self._values[resource.name] = value or scope[resource.name]
            if resource.ours:
                self.remove_later(resource, self._values[resource.name])
            return
        raise Unavailable(f"the reply had no {resource.name}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def forget(self, resource: Resource) -> None:
        """The next use makes a new one. What was made is still removed at the end."""
        for name in list(self._values):
            if resource in self.resources.with_ancestors([name]):
                del self._values[name]

    def clear(self) -> None:
        """Children go first, since they were made last."""
        stuck: list[tuple[Resource, Any]] = []
        while self._made:
            resource, scope, cleanup = self._made.pop()
            cleanup = cleanup or (resource.recipe.cleanup if resource.recipe else None)
            if not self._remove(cleanup, scope) and not self._goes_with_a_parent(resource):
                stuck.append((resource, scope[resource.name]))
        self.remains += stuck
        self._values.clear()

    def _remove(self, cleanup: Call | None, scope: dict[str, Any]) -> bool:
        with suppress(Unanswered, LookupError, TypeError, ValueError):
            if cleanup:
                status = self.server.send(cleanup, scope).status_code
                return status < 300 or status in _REMOVED_ALREADY
        return False

    def _goes_with_a_parent(self, resource: Resource) -> bool:
        in_path = uses(resource.recipe.inputs.get("path", {})) if resource.recipe else []
        return any(it.recipe and it.recipe.cleanup for it in self.resources.with_ancestors(in_path))
