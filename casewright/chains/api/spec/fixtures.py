"""Resources that exist on the server for a while, made and removed as their fixtures will do it."""

from contextlib import suppress
from typing import Any, Self

import requests

from casewright.chains.api.spec.resources import Recipe, Resource, Resources
from casewright.targets.api.call import Call
from casewright.targets.api.server import Server, Unanswered
from casewright.targets.api.values import resolve


class Fixtures:
    def __init__(self, server: Server, resources: Resources) -> None:
        self._server = server
        self._by_name = {resource.name: resource for resource in resources.all}
        self.scope: dict[str, Any] = {}
        self._cleanups: list[tuple[Call, dict[str, Any]]] = []

    def send(self, call: Call, **more: Any) -> requests.Response:
        self._provide([name for name in call.uses if name not in more])
        self._server.session.cookies.clear()
        try:
            return self._server.send(call, self.scope | more)
        except (LookupError, TypeError) as error:
            raise Unanswered("a reply lacked a field that it had before") from error

    def evaluate(self, value: Any, needed: list[str]) -> Any:
        self._provide(needed)
        return resolve(value, self.scope)

    def remove_later(self, resource: Resource, value: Any) -> None:
        if resource.recipe and resource.recipe.cleanup:
            self._cleanups.append((resource.recipe.cleanup, self.scope | {resource.name: value}))

    def _provide(self, names: list[str]) -> None:
        for name in names:
            if name not in self.scope and (recipe := self._by_name[name].recipe):
                self.scope[name] = self._make(name, recipe)
                self.remove_later(self._by_name[name], self.scope[name])

    def _make(self, name: str, recipe: Recipe) -> Any:
        seed = self.evaluate(recipe.seed, [other for other in recipe.uses if other != name])
        response = self.send(recipe.call, **{name: seed})
        if response.ok:
            with suppress(LookupError, TypeError, ValueError):
                return recipe.value.evaluate({"response": response}) if recipe.value else seed
        raise Unanswered(f"making a {name} answered {response.status_code}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        while self._cleanups:
            with suppress(Unanswered, LookupError, TypeError):
                self._server.send(*self._cleanups.pop())
        self.scope.clear()
