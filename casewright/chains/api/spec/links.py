"""Which resource supplies a path's key or a field. Names only rank the guesses; replies decide."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from casewright.chains.api.spec.field_matching import fields_for, keys_in, scalars
from casewright.chains.api.spec.resources import Resource, Resources, record_kind
from casewright.chains.api.spec.routes import (
    Key,
    Noun,
    Route,
    keyed_part,
    noun,
    path_parameters,
    route,
    same_thing,
    starts_with,
)
from casewright.sources.kinds import Operation, Schema
from casewright.targets.api.values import ABSENT, Expr, KeyPath, get, key_of

Values = dict[str, Any]  # by the name of a parameter
_PEOPLE = {"user", "username", "login", "owner", "member", "collaborator", "assignee", "reviewer", "author"}
_PERSON_RECORDS = {("user",), ("account",), ("member",), ("people",), ("person",)}
_ONESELF = {"user", "me", "whoami", "self", "myself", "profile", "current"}
_KEY_WORDS = {"id", "uuid", "uid", "pk", "name", "slug", "key", "number", "index"}
_MOST_OWNERS = 4
_KEYS_PER_OWNER = 2


@dataclass(frozen=True)
class Link:
    resource: Resource
    fields: tuple[KeyPath, ...]

    def values(self, key: Key) -> Values:
        return {name: self.resource.field(path) for name, path in zip(key.names, self.fields, strict=True)}


class Links:
    def __init__(self, resources: Resources, obtain: Callable[[Resource], bool]) -> None:
        """`obtain` tries a resource's source if that has not been done, and says whether it has a recipe."""
        self._resources, self.obtain = resources, obtain
        self._learnt: dict[Route, Link] = {}
        self._by_word: dict[str, list[Resource]] = {}
        self._by_kind: dict[str, list[Resource]] = {}
        self._declared: dict[str, list[Resource]] = {}
        for resource in resources.records:
            self._by_word.setdefault("".join(resource.noun[-1:])[:3], []).append(resource)
            self._by_kind.setdefault(record_kind(resource.source), []).append(resource)
            for target in resource.source.links:
                self._declared.setdefault(target, []).append(resource)
        unkeyed = [it for it in resources.records if not keyed_part(it.collection)]
        selves = [it for it in unkeyed if it.origin == "found" and it.collection[-1] in _ONESELF]
        others = [it for it in unkeyed if it.noun in _PERSON_RECORDS and it not in selves]
        self.people = [*(it for it in others if it.origin == "made"), *selves[:1]]
        self.people += [it for it in others if it.origin == "found"][:1]

    def learn(self, key: Key, values: Values) -> None:
        """From a request that was accepted."""
        owners = {self._resources.of(values[name]) for name in key.names}
        if len(owners) == 1 and (owner := owners.pop()) and self._resources.sourced_by(owner.source) is owner:
            self._learnt.setdefault(key.route, Link(owner, tuple(values[name].path for name in key.names)))

    def is_learnt(self, key: Key) -> bool:
        return key.route in self._learnt

    def forget_found(self) -> None:
        """A record that can be made by now is better than one that was only found."""
        self._learnt = {path: link for path, link in self._learnt.items() if link.resource.origin == "made"}

    def own_key(self, resource: Resource, operation: Operation, key: Key) -> Values | None:
        """The key of this very resource, in the fields that served for others at that route."""
        learnt = self._learnt.get(key.route)
        sample = resource.recipe.sample if resource.recipe else {}
        if learnt and all(get(sample, path) is not ABSENT for path in learnt.fields):
            return Link(resource, learnt.fields).values(key)
        return next((link.values(key) for link in self._within(resource, operation, key)), None)

    def for_key(self, operation: Operation, key: Key) -> Iterator[Values]:
        """The likeliest first. Sources are tried only when their turn comes."""
        seen: list[Values] = []
        for values in self._guesses(operation, key):
            if values not in seen:
                seen.append(values)
                yield values

    def _guesses(self, operation: Operation, key: Key) -> Iterator[Values]:
        if learnt := self._learnt.get(key.route):
            yield learnt.values(key)
        usable = (it for it in self._owners(operation, key) if it.source is not operation)
        for owner in islice(filter(self.obtain, usable), _MOST_OWNERS):
            # Trying its source may have shown the link.
            if (learnt := self._learnt.get(key.route)) and learnt.resource is owner:
                yield learnt.values(key)
            for link in islice(self._within(owner, operation, key), _KEYS_PER_OWNER):
                yield link.values(key)
        schemas = {name: path_parameters(operation)[name].schema for name in key.names}
        options = [self.for_field(operation, name, it)[:4] for name, it in schemas.items()]
        for turn in range(4 if all(options) else 0):
            chosen = [it[(turn + at) % len(it)] for at, it in enumerate(options)]
            yield dict(zip(key.names, chosen, strict=True))

    def _within(self, resource: Resource, operation: Operation, key: Key) -> Iterator[Link]:
        assert resource.recipe
        links, envelope = resource.source.links, resource.recipe.envelope
        declared = links.get(operation.operation_id) or links.get(str(operation)) or {}
        if all(name in declared for name in key.names):
            paths = tuple(declared[name][len(envelope) :] for name in key.names)
            if all(get(resource.recipe.sample, path) is not ABSENT for path in paths):
                yield Link(resource, paths)
        schemas = {name: it.schema for name, it in path_parameters(operation).items()}
        found = keys_in(resource.recipe.sample, resource.noun, key, schemas)
        yield from (Link(resource, paths) for paths in dict.fromkeys(islice(found, 6)))

    def _owners(self, operation: Operation, key: Key) -> list[Resource]:
        topic = _topic(key.names[-1])
        before = noun(key.before[-1]) if key.before else ()
        # In /flows/name/{name}, the last segment only says which field identifies the flow.
        is_lookup = bool(set(before) & set(noun(key.names[-1])))
        read = self._resources.operation("GET", key.route)
        kind = record_kind(read) if read else ""
        evidence = [
            (8, [it for name in (operation.operation_id, str(operation)) for it in self._declared.get(name, ())]),
            (4, self._resources.at(key.before)),
            (3, self._resources.at(key.before[:-1]) if is_lookup else []),
            (2, self._by_kind.get(kind, []) if kind else []),
            (2, self._called(topic)),
            (2, self._called(before)),
            (3, self.people if len(key.names) == 1 and _PEOPLE & set(noun(key.names[-1])) else []),
        ]  # fmt: skip
        scores: dict[Resource, int] = {}
        for weight, resources in evidence:
            for resource in resources:
                scores[resource] = scores.get(resource, 0) + weight
        fitting = [it for it in scores if self._fits(it, key.before)]
        if not keyed_part(key.before):  # a record that lives elsewhere is only a namesake
            homes = (None, key.route)
            fitting = [
                it for it in fitting if not keyed_part(it.collection) or self._resources.home(it) in homes
            ]
        for it in fitting:
            if it.origin == "made":
                scores[it] += 3
        return sorted(fitting, key=lambda it: (-scores[it], len(it.collection)))

    def _called(self, topic: Noun) -> list[Resource]:
        """`parent_task_run` is a task run."""
        return [
            it
            for it in self._by_word.get("".join(topic[-1:])[:3], ())
            if it.noun and same_thing(topic[-len(it.noun) :], it.noun)
        ]

    def _fits(self, resource: Resource, place: Route) -> bool:
        """What lies below one kind of record is not found below another."""
        if "{}" not in resource.collection or "{}" not in place:
            return True
        own, other = (path[: path.index("{}")] for path in (resource.collection, place))
        lives_apart = not starts_with(self._resources.home(resource) or own, own)
        return own == other or lives_apart

    def named(self, field: str, operation: Operation) -> Expr | None:
        """For a field such as `flow_id`, which says that it holds another record's key."""
        path = route(operation.path)
        if noun(field) == ("id",) and operation.method != "POST":
            owners = self._resources.at(path[:-1] if path[-1:] == ("{}",) else path)
        else:
            owners = [it for it in self._called(noun(field)[:-1]) if self._fits(it, path)]
            owners.sort(key=lambda it: (not it.ours, -len(it.noun), *_distance(it, path)))
        is_own_name = noun(field)[-1:] == ("name",) and "new" in noun(field)
        if is_own_name or any(it.source is operation for it in owners[:1]):
            return None
        for owner in filter(self.obtain, (it for it in owners[:3] if it.source is not operation)):
            assert owner.recipe
            if paths := fields_for(owner.recipe.sample, owner.noun, field, {}):
                return owner.field(paths[0])
        return None

    def for_field(
        self, operation: Operation, name: str, schema: Schema, subject: Resource | None = None
    ) -> list[Expr]:
        """Values that its name or its description may refer to."""
        path, topic = route(operation.path), _topic(name)
        nearby = [
            it
            for it in self._resources.records
            if it.recipe and it.source is not operation and _is_near(self._resources, it, path)
        ]
        nearby.sort(key=lambda it: _distance(it, path))
        found = [*self._namesakes([subject] if subject else [], name), *self._namesakes(nearby, name)]
        found = found if topic else []
        for mentioned in self.topics(operation, name, schema):
            if mentioned == ("user",):
                owners = self.people
            else:
                owners = [it for it in self._called(mentioned) if it.source is not operation]
                owners = [
                    it
                    for it in owners
                    if not keyed_part(it.collection) or _is_near(self._resources, it, path)
                ]
                owners.sort(key=lambda it: (not it.ours, *_distance(it, path)))
            for owner in filter(self.obtain, owners[:3]):
                assert owner.recipe
                asked = "login" if mentioned == ("user",) and schema.get("type") == "string" else name
                found += map(owner.field, fields_for(owner.recipe.sample, owner.noun, asked, schema)[:1])
        by_sample: dict[Any, Expr] = {}
        for value in found:
            if (source := self._resources.of(value)) and source.recipe:
                by_sample.setdefault(get(source.recipe.sample, value.path), value)
        return list(by_sample.values())

    def topics(self, operation: Operation, name: str, schema: Schema) -> list[Noun]:
        """The kinds of record that a field's name, or else its description, mentions."""
        if _PEOPLE & set(noun(name)):
            return [("user",)]
        if self._called(_topic(name)):
            return [_topic(name)]
        described = noun(str(schema.get("description", ""))[:200])
        own = noun(" ".join(route(operation.path)))
        mentioned: list[Noun] = [
            ("user",) if word in _PEOPLE else (word,)
            for word in described
            if word in _PEOPLE
            or (
                not any(same_thing((word,), (it,)) for it in own)
                and any(it.noun == (word,) and it.origin == "made" for it in self._called((word,)))
            )
        ]
        return list(dict.fromkeys(mentioned))[:3]

    @staticmethod
    def _namesakes(nearby: list[Resource], name: str) -> list[Expr]:
        """Fields of that name in other replies. `filepath` also takes a `path`."""
        asked = "".join(noun(name))
        found = [
            (len(path), resource.field(path))
            for resource in nearby
            if resource.recipe
            for path in scalars(resource.recipe.sample)
            if (own := "".join(noun(key_of(path)))) == asked or (own == "path" and asked.endswith(own))
        ]
        return [value for _, value in sorted(found, key=lambda it: it[0])]


def _topic(name: str) -> Noun:
    """What `flow_id` or `pageName` is the key of."""
    words = noun(name)
    return words[:-1] if set(words[-1:]) <= _KEY_WORDS else words


def _is_near(resources: Resources, resource: Resource, path: Route) -> bool:
    """It lies below a record that the path names, or is such a record."""
    parent, home = keyed_part(resource.collection), resources.home(resource)
    if parent:
        return starts_with(path, parent)
    return bool(home and resource.ours and starts_with(path, home))


def _distance(resource: Resource, path: Route) -> tuple[int, int]:
    common = next(
        (at for at, (own, other) in enumerate(zip(resource.collection, path, strict=False)) if own != other),
        min(len(path), len(resource.collection)),
    )
    return -common, len(resource.collection)
