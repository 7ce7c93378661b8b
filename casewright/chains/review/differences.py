"""Telling a real difference between two outcomes of a call from one that no caller could meet."""

import re
from dataclasses import dataclass

from casewright.chains.unit.knowledge import Json

_SHOWN = 300
_STATE = "state"
_RAISED = ("refused", "crashed", "mistyped", "impossible")


@dataclass(frozen=True)
class Difference:
    steps: tuple[str, ...]
    function: str
    before: str
    after: str
    kind: str  # differences of one function that have the same kind are listed once
    cost: float


def sound_types(outcomes: list[tuple[Json, Json]]) -> dict[str, set[tuple[str, ...]]]:
    """For each function, the types of arguments that both revisions accept."""
    types: dict[str, set[tuple[str, ...]]] = {}
    for old, new in outcomes:
        if old["ending"] == new["ending"] == "returned":
            types.setdefault(new["function"], set()).add(tuple(new["types"]))
    return types


def is_fair(old: Json, new: Json, types: dict[str, set[tuple[str, ...]]]) -> bool:
    """A search also passes values of the wrong type, on which two sound versions may well stumble differently."""
    if old["is_odd"] or new["is_odd"]:
        return False
    if "mistyped" not in (old["ending"], new["ending"]):
        return True
    if old["ending"] in _RAISED and new["ending"] in _RAISED:
        return False
    known = types.get(new["function"])
    return tuple(new["types"]) in known if known else True


def difference(case: Json, old: Json, new: Json, public: set[str]) -> Difference | None:
    """`public` holds the names that the base revision offered."""
    first = min(old["step"], new["step"])
    old_ending, new_ending = (it["ending"] if it["step"] == first else "returned" for it in (old, new))
    if old_ending == "impossible" or (new_ending == "impossible" and not _is_a_loss(new["result"], public)):
        return None
    if old_ending == new_ending == "stopped":
        return None
    kind = f"{old_ending} {new_ending}"
    if old["step"] != new["step"]:
        before, after = (_ending(it) if it["step"] == first else "goes on" for it in (old, new))
    elif _ends_otherwise(old, new):
        is_assigned = re.match(r"\w+ = ", case["steps"][-1])  # then there is no value to show
        before, after = (
            "works" if is_assigned and it["ending"] == "returned" else _ending(it) for it in (old, new)
        )
    elif place := next(
        (it for it in old["values"] if new["values"].get(it, old["values"][it]) != old["values"][it]), ""
    ):
        if place.strip() in case["steps"][-1]:
            before, after = (f"returns {it['values'][place]}" for it in (old, new))
        else:
            before, after = (f"{place.strip()} is {it['values'][place]}" for it in (old, new))
            kind = _STATE
    elif place := min(set(old["effects"]) ^ set(new["effects"]), default=""):
        before, after = (f"{place} is {it['values'].get(place, 'left as it was')}" for it in (old, new))
    else:
        return None
    function = old["function"] or new["function"]
    return Difference(
        tuple(case["steps"][: first + 1]), function, *_around_the_change(before, after), kind, case["cost"]
    )


def shortenings(found: Difference) -> list[tuple[str, ...]]:
    """Its steps with one left out, and with only those that the last one depends on."""
    steps = found.steps
    shorter = [(*steps[:at], *steps[at + 1 :]) for at in range(len(steps) - 1)]
    needed, names = [steps[-1]], set(re.findall(r"\w+", steps[-1]))
    for step in reversed(steps[:-1]):
        if (made := re.match(r"(\w+) = ", step)) and made[1] in names:
            needed.insert(0, step)
            names.update(re.findall(r"\w+", step))
    return [it for it in dict.fromkeys([*shorter, tuple(needed)]) if it != steps]


def beginnings(found: Difference, steps: tuple[str, ...]) -> list[tuple[str, ...]]:
    """An object's state may have differed since an earlier step, which only running up to that step can tell."""
    return [steps[:end] for end in range(1, len(steps))] if found.kind == _STATE else []


def without_inherited(differences: list[Difference]) -> list[Difference]:
    """A state that already differed is not the doing of each method that is called afterwards."""
    shown = {(it.steps, it.before, it.after) for it in differences}
    return [
        it
        for it in differences
        if not any((steps, it.before, it.after) in shown for steps in beginnings(it, it.steps))
    ]


def without_detours(differences: list[Difference]) -> list[Difference]:
    """If fewer steps show the same, the longer call says nothing new, and may blame a function on its way."""
    fewest: dict[tuple[str, str, str], int] = {}
    for it in sorted(differences, key=lambda it: len(it.steps)):
        fewest.setdefault((it.steps[-1], it.before, it.after), len(it.steps))
    return [it for it in differences if len(it.steps) == fewest[it.steps[-1], it.before, it.after]]


def _is_a_loss(error: str, public: set[str]) -> bool:
    """A test may use any name in a module, such as one that it imports. Callers rely only on its own."""
    missing = re.match(r"NameError: name '(\w+)'", error)
    return missing[1] in public if missing else not re.search(r"attribute '_(?!_)", error)


def _ends_otherwise(old: Json, new: Json) -> bool:
    if (
        old["ending"] in _RAISED
        and new["ending"] in _RAISED
        and "refused" not in (old["ending"], new["ending"])
    ):
        return bool(new["ending"] == "impossible")  # an accident is no behaviour, whatever its kind
    if old["ending"] in _RAISED and new["ending"] in _RAISED and old["ending"] != new["ending"]:
        return bool(old["result"].partition(":")[0] != new["result"].partition(":")[0])
    return bool(_ending(old) != _ending(new))


def _ending(outcome: Json) -> str:
    if outcome["ending"] == "stopped":
        return "does not finish" if outcome["result"] == "time" else f"uses {outcome['result']}"
    return f"{'returns' if outcome['ending'] == 'returned' else 'raises'} {outcome['result']}"


def _around_the_change(before: str, after: str) -> tuple[str, str]:
    shared = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), 0)

    def cut(text: str) -> str:
        if shared > _SHOWN // 2:
            text = f"{text[:40]}...{text[shared - 40 :]}"
        return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."

    return cut(before), cut(after)
