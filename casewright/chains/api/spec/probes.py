"""Invalid and hostile input, in search of server errors. None of it is meant to do damage if it gets through."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from casewright import events
from casewright.chains.api import safety
from casewright.chains.api.server import Unanswered
from casewright.chains.api.spec.explorer import Attempt, Explorer, is_query
from casewright.chains.api.spec.inputs import ABSENT, put
from casewright.chains.api.spec.schemas import Field, fields, kind, shapes
from casewright.chains.api.values import Expr, KeyPath, key_of
from casewright.chains.patterns import matching
from casewright.sources.kinds import Operation, Spec

PROBES_PER_OPERATION = 16
_LONG = Expr("'a' * 5000", lambda _: "a" * 5000, "{5000 letters}")
_ODD = {
    "string": ["\x00", "'\"<b>{0}%s\\", "", "试🙂", _LONG, "0", "null", "a.b"],
    "integer": [2**63, -1, "x", 0, 1.5],
    "number": [1e308, -1, "NaN", 0],
    "boolean": ["maybe", 2],
    "array": [[None], [[]], "x", ["\x00"], [""]],
    "object": [[], "x", 1, {"": None}, {"id": 1}],
}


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
    pending = {str(op): list(_probes(op, explorer.spec, explorer.random)) for op in reached}
    tries: Counter[tuple[KeyPath, str]] = Counter()
    broke: set[tuple[KeyPath, str]] = set()
    crashes: dict[str, Attempt] = {}
    for sweep in (0, 1):
        for done, operation in enumerate(reached, 1):
            ranked = sorted(
                pending[str(operation)], key=lambda probe: (probe.key not in broke, tries[probe.key])
            )
            chosen = [probe for probe in ranked if probe.key in broke or not sweep][:PROBES_PER_OPERATION]
            pending[str(operation)] = ranked[len(chosen) :]
            if chosen and str(operation) not in crashes:
                tries.update(probe.key for probe in chosen)
                if found := _first_crash(explorer, operation, chosen):
                    broke.add(found[0].key)
                    crashes[str(operation)] = found[1]
            events.emit(events.Progress("Probing", done + sweep * len(reached), 2 * len(reached)))
    return crashes


def _first_crash(
    explorer: Explorer, operation: Operation, probes: list[Probe]
) -> tuple[Probe, Attempt] | None:
    best = explorer.outcomes[str(operation)].best
    assert best
    with explorer.world() as own:
        world = explorer.shared if is_query(operation) else own
        for probe in probes:
            inputs = put(best.inputs, probe.path, probe.value)
            if explorer.server.out_of_time or not explorer.permitted(operation, inputs):
                continue
            with suppress(Unanswered):
                attempt = explorer.attempt(operation, inputs, world)
                if attempt.response.status_code >= 500:
                    return probe, attempt
                if attempt.response.ok and operation.method == "DELETE":
                    own.clear()
    return None


def _probes(operation: Operation, spec: Spec, random: Random) -> Iterator[Probe]:
    """One value for every field, then a second for every field, and so on."""
    safe = [field for field in fields(operation, spec) if is_query(operation) or not _names_a_target(field)]
    by_field = [[Probe(field.path, value) for value in _values(field, spec, random)] for field in safe]
    for depth in range(max(map(len, by_field), default=0)):
        yield from (probes[depth] for probes in by_field if depth < len(probes))


def _names_a_target(field: Field) -> bool:
    """Another value here could aim a change at somebody else's record."""
    return field.path[0] == "path" or (field.path[0] == "body" and safety.is_id_name(key_of(field.path)))


def _values(field: Field, spec: Spec, random: Random) -> list[Any]:
    shape = shapes(field.schema, spec)[0]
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
