"""The requests that a capture or a spec knows of, as patterns for the steps of manual cases."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from casewright.sources.kinds import Scheme
from casewright.targets.api import safety
from casewright.targets.api.call import Call
from casewright.targets.api.values import KeyPath, uses


@dataclass(frozen=True)
class Known:
    path: str  # under the base URL, with each parameter or recorded id as {name}
    call: Call
    summary: str = ""
    places: tuple[KeyPath, ...] = ()  # of its fields, each beginning with query or body
    name: str = ""  # of a recorded request: what later ones call its response
    after: tuple[str, ...] = ()  # the recorded requests that it builds on
    ours: bool = True
    label: str = ""  # a spec's operationId
    required: tuple[KeyPath, ...] = ()  # the places that a spec requires
    secured: bool = False
    # Its inputs and its reply, as a model is shown them. Few are ever needed, so it is made on request.
    outline: Callable[[], str] = field(default=str, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.call.method} {self.path}"

    @cached_property
    def segments(self) -> list[str]:
        return [segment for segment in self.path.split("/") if segment]

    def serves(self, path: str) -> bool:
        given = [segment for segment in path.split("/") if segment]
        return len(given) == len(self.segments) and all(
            "{" in own or own == other for own, other in zip(self.segments, given, strict=True)
        )


@dataclass
class Catalog:
    requests: list[Known] = field(default_factory=list)
    prefix: str = ""  # a spec's base path, where the base URL lacks it
    schemes: list[Scheme] = field(default_factory=list)

    def at(self, path: str) -> list[Known]:
        return sorted((k for k in self.requests if k.serves(path)), key=lambda known: known.path.count("{"))

    def recorded(self, name: str) -> Known:
        return next(known for known in self.requests if known.name == name)

    @cached_property
    def login(self) -> Known | None:
        """The recorded login that most later requests build on."""
        logins = [k for k in self.requests if k.name and k.call.method == "POST" and safety.is_login(k.path)]
        return max(logins, key=lambda login: sum(login.name in k.after for k in self.requests), default=None)

    @property
    def carried_headers(self) -> dict[str, Any]:
        """Those by which recorded requests carry the recorded login."""
        login = self.login.name if self.login else ""
        carriers = (it.call.headers for it in self.requests if login in uses(it.call.headers))
        return {name: value for name, value in next(carriers, {}).items() if uses(value) == [login]}
