"""Invalid and hostile input, in search of server errors. None of it is meant to do damage if it gets through."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from casewright import events
from casewright.chains.api.spec.explorer import Explorer
from casewright.chains.api.spec.input_fields import Field, fields
from casewright.chains.api.spec.inputs import Attempt, is_query
from casewright.explorer.regex_strings import matching
from casewright.sources.kinds import Operation, Spec
from casewright.sources.openapi.shapes import kind, shapes
from casewright.targets.api import safety
from casewright.targets.api.server import Unanswered
from casewright.targets.api.values import ABSENT, Expr, KeyPath, key_of, put

PROBES_PER_OPERATION = 9
_TRANSFERRED = 4
_LONG = Expr("'a' * 5000", lambda _: "a" * 5000, "{5000 letters}")
_ODD = {
    "string": ["\x00", "'\"<b>{0}%s\\", "", "试🙂", _LONG, "0", "null", "a.b"],
    "integer": [2**63, -1, "x", 0, 1.5],
    "number": [1e308, -1, "NaN", 0],
    "boolean": ["maybe", 2],
    "array": [[None], [[]], "x", ["\x00"], [""]],
    "object": [[], "x", 1, {"": None}, {"id": 1}],
}
_ODD_HEADERS = [
    ("Accept", "text/csv"),
    ("Content-Type", "text/plain"),
    ("Origin", "null"),
    ("Authorization", "Basic !"),
]


@dataclass(frozen=True)
class Probe:
    path: KeyPath
    value: Any

    @property
    def key(self) -> tuple[KeyPath, str]:
        return self.path, repr(self.value)


def probe_all(explorer: Explorer) -> dict[str, Attempt]:
    """The first probe that met a 5xx, for each operation.

    Operations share their handling of a field. So each tries what others have tried least, and what
    breaks one is then tried on all that have the same field.
    """
    reached = [op for op in explorer.operations if (o := explorer.outcomes[str(op)]).best and not o.crash]
    probes = {str(op): list(_probes(op, explorer.spec, explorer.random)) for op in reached}
    tries: Counter[tuple[KeyPath, str]] = Counter()
    broke: set[tuple[KeyPath, str]] = set()
    crashes: dict[str, Attempt] = {}
    for done, operation in enumerate(reached, 1):
        chosen = sorted(probes[str(operation)], key=lambda probe: tries[probe.key])[:PROBES_PER_OPERATION]
        tries.update(probe.key for probe in chosen)
        for probe, attempt in _crashes(explorer, operation, chosen):
            broke.add(probe.key)
            crashes.setdefault(str(operation), attempt)
        events.emit(events.Progress("Probing", done, len(reached)))
    for operation in (operation for operation in reached if str(operation) not in crashes):
        chosen = [probe for probe in probes[str(operation)] if probe.key in broke][:_TRANSFERRED]
        for _, attempt in _crashes(explorer, operation, chosen, most=1):
            crashes[str(operation)] = attempt
    return crashes


def _crashes(
    explorer: Explorer, operation: Operation, probes: list[Probe], most: int = PROBES_PER_OPERATION
) -> list[tuple[Probe, Attempt]]:
    best = explorer.outcomes[str(operation)].best
    found: list[tuple[Probe, Attempt]] = []
    assert best
    with explorer.fixtures() as fixtures:
        for probe in probes:
            inputs = put(best.inputs, probe.path, probe.value)
            if len(found) >= most or explorer.server.out_of_time or not explorer.permitted(operation, inputs):
                continue
            with suppress(Unanswered):
                attempt = explorer.attempt(operation, inputs, fixtures)
                if attempt.response.status_code >= 500:
                    found.append((probe, attempt))
                if attempt.existed:
                    break
                if attempt.response.ok and (operation.method == "DELETE" or attempt.undo):
                    fixtures.clear()
    return found


def _probes(operation: Operation, spec: Spec, random: Random) -> Iterator[Probe]:
    """One value for every field, then a second for every field, and so on."""
    safe = [field for field in fields(operation, spec) if is_query(operation) or not _names_a_target(field)]
    by_field = [[Probe(field.path, value) for value in _values(field, spec, random)] for field in safe]
    by_field.append([Probe(("header", name), value) for name, value in _ODD_HEADERS])
    for depth in range(max(map(len, by_field), default=0)):
        yield from (probes[depth] for probes in by_field if depth < len(probes))


def _names_a_target(field: Field) -> bool:
    """Another value here could aim a change at somebody else's record."""
    return field.path[0] == "path" or (field.path[0] == "body" and safety.is_id_name(key_of(field.path)))


def _values(field: Field, spec: Spec, random: Random) -> list[Any]:
    shape = shapes(field.schema, spec.definitions)[0]
    found = [shape[bound] + step for bound, step in (("maximum", 1), ("minimum", -1)) if bound in shape]
    if "pattern" in shape:  # patterns are often not anchored
        samples = dict.fromkeys(matching(shape["pattern"], random) for _ in range(6))
        found += [odd for sample in samples if sample for odd in (f"{sample}x", sample)]
    found += _ODD.get(kind(shape), [])
    if field.path[0] in ("header", "cookie"):
        return [
            value
            for value in found
            if isinstance(value, str | int) and str(value).isascii() and str(value).isprintable()
        ]
    if field.path[0] == "path":
        return [value for value in found if isinstance(value, str | int) and value != ""]
    if field.path[0] == "query":
        return [value for value in found if value not in ([None], [[]]) and not isinstance(value, dict)]
    found += (
        [b'{"cut": ', b"\xff"]
        if field.path == ("body",)
        else [None, *([1, []] if kind(shape) == "string" else [])]
    )
    return [*found, ABSENT] if field.required else found
