"""A path's shape: its segments, and the keys in it by which it names records."""

import re
from dataclasses import dataclass
from functools import lru_cache

from casewright.naming import singular, words
from casewright.sources.kinds import Operation, Parameter, Spec
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api import safety

Route = tuple[str, ...]
Noun = tuple[str, ...]
_PARAMETER = re.compile(r"\{([^{}]*)\}")
_SHORTEST_ABBREVIATION = 3


@dataclass(frozen=True)
class Key:
    """Parameters that follow one another, and so name one record, as {owner}/{repo} do."""

    names: tuple[str, ...]
    before: Route
    ends_the_path: bool

    @property
    def route(self) -> Route:
        return (*self.before, *("{}" for _ in self.names))


@lru_cache(maxsize=100_000)
def route(path: str) -> Route:
    """The path's segments, with every parameter written as {}."""
    return tuple(_PARAMETER.sub("{}", segment) for segment in path.split("/") if segment)


@lru_cache(maxsize=100_000)
def noun(text: str) -> Noun:
    return tuple(map(singular, words(text)))


def same_thing(one: Noun, other: Noun) -> bool:
    """Also where one is short for the other, as "org" is for "organization"."""
    short, long = sorted(("".join(one), "".join(other)), key=len)
    is_abbreviated = len(one) == len(other) == 1 and len(short) >= _SHORTEST_ABBREVIATION
    return bool(short) and (short == long or (is_abbreviated and long.startswith(short)))


def starts_with(path: Route, start: Route) -> bool:
    return path[: len(start)] == start


def keyed_part(path: Route) -> Route:
    """Up to its last parameter: the record that the rest lies below."""
    return path[: max((at + 1 for at, part in enumerate(path) if "{}" in part), default=0)]


def path_parameters(operation: Operation) -> dict[str, Parameter]:
    return {it.name: it for it in operation.parameters if it.location == "path"}


def keys_of(operation: Operation, spec: Spec) -> list[Key]:
    parameters, path = path_parameters(operation), route(operation.path)
    keys: list[Key] = []
    for at, segment in enumerate(filter(None, operation.path.split("/"))):
        names = [it for it in _PARAMETER.findall(segment) if it in parameters]
        if not (names := [it for it in names if not is_a_choice(parameters[it], spec)]):
            continue
        ends = at == len(path) - 1 and path[at] == "{}"
        if keys and len(keys[-1].route) == at:
            keys[-1] = Key((*keys[-1].names, *names), keys[-1].before, ends)
        else:
            keys.append(Key(tuple(names), path[:at], ends))
    return keys


def is_a_choice(parameter: Parameter, spec: Spec) -> bool:
    """One of a few words, such as a state, and so no id."""
    shape = shapes(parameter.schema, spec.definitions)[0]
    is_listed = bool(shape.keys() & {"enum", "const"}) or kind(shape) == "boolean"
    return is_listed and not safety.is_id_name(parameter.name)
