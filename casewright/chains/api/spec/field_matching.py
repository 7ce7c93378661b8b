"""Which fields of a record a parameter asks for, by their names, their types and the record's own URLs."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any
from urllib.parse import unquote, urlsplit

from casewright.chains.api.spec.routes import Key, Noun, noun, same_thing
from casewright.sources.kinds import Schema
from casewright.targets.api.values import KeyPath, key_of, leaves

_IDS = (("id",), ("uuid",), ("uid",), ("pk",))
_NUMBERS = (("number",), ("index",), ("iid",), ("no",))
_NAMES = (("slug",), ("key",), ("login",), ("username",), ("name",), ("code",), ("path",), ("title",))
_DEEPEST = 3
_MOST_FIELDS = 400
_CHOICES_PER_PART = 3
LOCATION = "location"  # the field under which a sample keeps the reply's header of that name


def scalars(record: Any) -> dict[KeyPath, Any]:
    """Its text and whole numbers, shallow ones first. Of a list, only the first item counts."""
    found = {
        path: value
        for path, value in islice(leaves(record), _MOST_FIELDS)
        if type(value) in (str, int) and value not in ("", 0) and len(path) <= _DEEPEST
        if not any(isinstance(step, int) and step for step in path)
    }
    return dict(sorted(found.items(), key=lambda item: len(item[0])))


def id_of(record: Any) -> Any:
    fields = record.items() if isinstance(record, dict) else ()
    return next((value for name, value in fields if noun(name) in _IDS), None)


def fields_for(record: Any, kind: Noun, name: str, schema: Schema) -> list[KeyPath]:
    """The likeliest first. `kind` is what the record is, such as ("flow", "run")."""
    asked, values = noun(name), scalars(record)
    wants_number = schema.get("type") in ("integer", "number")
    is_id = asked[-1:] in _IDS
    wanted = [asked, asked[-1:], (*kind, *asked), (*asked, "name")]
    # `parent_task_id` wants this task's id, not this task's parent.
    if asked[:-1] not in ((), kind) and any(noun(key_of(it)) == asked[-1:] for it in values if len(it) == 1):
        del wanted[0]
    wanted += [it for it in _NAMES if "".join(asked).endswith(it[0])]
    ids = [*_IDS, (*kind, "id")]
    if asked[-1:] in _NUMBERS:
        wanted += [*_NUMBERS, *ids]
    else:
        wanted += [*ids, *_NAMES] if is_id or wants_number else [*_NAMES, *ids]

    def rank(path: KeyPath) -> tuple[int, ...] | None:
        own = noun(key_of(path))
        if wants_number and not str(values[path]).isdecimal():
            return None
        if own not in wanted:  # a rule may have a `rule_name`, and no `name`
            return (4,) if len(path) == 1 and own[-1:] == asked == ("name",) else None
        if len(path) == 1:
            return (0 if own in wanted[:4] else 2, wanted.index(own))
        if len(path) == 2 and same_thing(noun(str(path[0])), asked[:-1] or asked):  # owner.login
            return (1, wanted.index(own)) if not same_thing(kind, asked[:-1] or asked) else None
        return (3, len(path)) if own == asked and not is_id and own not in _NAMES else None

    ranked = sorted((found, at, path) for at, path in enumerate(values) if (found := rank(path)))
    distinct = {str(values[path]): path for _, _, path in reversed(ranked)}
    return [path for _, _, path in ranked if distinct[str(values[path])] == path]


def keys_in(record: Any, kind: Noun, key: Key, schemas: dict[str, Schema]) -> Iterator[tuple[KeyPath, ...]]:
    """A field for each part of the key."""
    ranked = [fields_for(record, kind, name, schemas[name]) for name in key.names]
    yield from _in_urls(record, key, ranked)
    for paths in product(*(it[:_CHOICES_PER_PART] for it in ranked)):
        if len(set(paths)) == len(paths):
            yield paths


def _in_urls(record: Any, key: Key, ranked: list[list[KeyPath]]) -> Iterator[tuple[KeyPath, ...]]:
    """A record's URL shows which of its values the route takes."""
    values = scalars(record)
    for path, value in values.items():
        if not key.before or len(path) > 2 or not (isinstance(value, str) and "/" in value):
            continue
        if not {"url", "uri", "href", "self", LOCATION} & set(noun(key_of(path))):
            continue
        try:
            segments = [unquote(it) for it in urlsplit(value).path.split("/") if it]
        except ValueError:
            continue
        parts, before = segments[-len(key.names) :], segments[: -len(key.names)]
        if before[-1:] == [key.before[-1]]:
            found = [
                next((it for it in (*likely, *values) if str(values[it]) == part), None)
                for part, likely in zip(parts, ranked, strict=True)
            ]
            if all(found):
                yield tuple(filter(None, found))
