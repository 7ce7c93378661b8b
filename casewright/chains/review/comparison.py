"""One module on both revisions: search each, run every call on both, and keep the differences that repeat."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path

from casewright.chains.review.differences import (
    Difference,
    beginnings,
    difference,
    is_fair,
    shortenings,
    sound_types,
    without_detours,
    without_inherited,
)
from casewright.chains.unit.chain import surveyed
from casewright.chains.unit.import_set_up import ImportSetUp
from casewright.chains.unit.knowledge import Json
from casewright.chains.unit.usage import calls_in_project
from casewright.chains.unit.workers import WorkerPool
from casewright.explorer.origins import PROJECT
from casewright.runner.warm import JobFailed

_SEARCH_SHARE, _REPLAY_SHARE = 0.55, 0.25
_MOST_CALLS = 3_000  # from each revision
_SUSPECTS_OF_A_KIND = 4
_MOST_SUSPECTS = 120
_REPEATS = 3


class NotImportable(Exception):
    def __init__(self, before: str, after: str) -> None:
        self.before, self.after = before, after


@dataclass
class Comparison:
    differences: list[Difference] = field(default_factory=list)
    calls: int = 0  # that ran on both revisions
    reached: Counter[int] = field(default_factory=Counter)  # the calls at each line of the new revision
    survey: Json = field(default_factory=dict)  # of the new revision


@dataclass
class _Side:
    setting: ImportSetUp
    root: Path
    pool: WorkerPool
    survey: Json = field(default_factory=dict)

    def look(self) -> str:
        """Gives the reason if the module cannot be imported."""
        try:
            self.survey = surveyed(self.pool)
        except JobFailed as failure:
            return str(failure).strip().splitlines()[-1].replace(str(self.root), "<project>")
        return ""

    def gather(self, seconds: float) -> list[Json]:
        found = calls_in_project(self.setting.module, self.setting.workspace)
        seeds = [*self.survey["cases"], *({"steps": steps, "origin": PROJECT} for steps in found)]
        count = min(4_000 + 150 * len(self.survey["statements"]), 40_000)
        job = {"seeds": seeds, "seed": self.setting.options.seed, "count": count, "most": _MOST_CALLS}
        return list(self.pool.one("replay:gather", job, seconds))

    def observe(self, calls: list[list[str]], seconds: float, *, patient: bool = False) -> list[Json | None]:
        job = {"calls": calls, "patient": patient, "root": str(self.root)}
        return list(self.pool.one("replay:observe", job, seconds))

    def observe_afresh(self, calls: list[list[str]], seconds: float) -> list[Json | None]:
        """In a new interpreter, since forks of one agree on such things as the `id()` of an object."""
        with WorkerPool(self.setting, [0], self.pool.banned) as pool:
            return replace(self, pool=pool).observe(calls, seconds, patient=True)


def compare(
    old: tuple[ImportSetUp, Path] | None, new: tuple[ImportSetUp, Path], public: set[str], seconds: float
) -> Comparison:
    """Each revision is given as its module's setting and the root of its files. A new module has only one."""
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(2))
        revisions = [old, new] if old else [new]
        sides = [_Side(it, root, stack.enter_context(WorkerPool(it, [0], []))) for it, root in revisions]
        if any(problems := list(threads.map(_Side.look, sides))):
            raise NotImportable(problems[0] if old else "", problems[-1])
        if not (old and sides[0].survey["functions"]):
            return Comparison(survey=sides[-1].survey)
        gathered = threads.map(lambda side: side.gather(_SEARCH_SHARE * seconds), sides)
        in_turn = filter(None, chain.from_iterable(zip_longest(*gathered)))
        cases = list({tuple(case["steps"]): case for case in in_turn}.values())
        calls = [case["steps"] for case in cases]
        before, after = threads.map(lambda side: side.observe(calls, max(_REPLAY_SHARE * seconds, 3)), sides)
        ran = [(case, was, now) for case, was, now in zip(cases, before, after, strict=False) if was and now]
        types = sound_types([(was, now) for _, was, now in ran])
        suspects = [
            found
            for case, was, now in ran
            if (found := difference(case, was, now, public)) and is_fair(was, now, types)
        ]
        confirmed = _confirmed(
            sides, _plainest(suspects, _SUSPECTS_OF_A_KIND)[:_MOST_SUSPECTS], public, seconds
        )
    compared = [now for _, was, now in ran if "stopped" not in (was["ending"], now["ending"])]
    reached = Counter(line for outcome in compared for line in outcome["lines"])
    listed = _plainest(without_detours(without_inherited(confirmed)), 1)
    return Comparison(listed, len(compared), reached, sides[1].survey)


def _plainest(differences: list[Difference], most: int) -> list[Difference]:
    """Of each kind in each function, with the best of every kind first."""
    kinds: dict[tuple[str, str], list[Difference]] = {}
    for it in sorted(differences, key=lambda it: (len(it.steps), it.cost)):
        kinds.setdefault((it.function, it.kind), []).append(it)
    return [same[rank] for rank in range(most) for same in kinds.values() if rank < len(same)]


def _confirmed(
    sides: list[_Side], suspects: list[Difference], public: set[str], seconds: float
) -> list[Difference]:
    """Each runs again, also with steps left out. What differs from one run to the next on one revision is noise."""
    if not suspects:
        return []
    trials = [(it, it.steps) for it in suspects]
    trials += [(it, steps) for it in _plainest(suspects, 1) for steps in shortenings(it)]
    trials += [(it, earlier) for it, steps in trials for earlier in beginnings(it, steps)]
    costs = {steps: it.cost for it, steps in trials}
    cases: list[Json] = [{"steps": list(steps), "cost": cost} for steps, cost in costs.items()]
    calls = [case["steps"] for case in cases]
    runs: list[list[list[Json | None]]] = [[], []]
    deadline = time.monotonic() + max(seconds, 30)
    share = max(seconds / 6, 5)
    for repeat in range(_REPEATS):
        for side, outcomes in zip(sides, runs, strict=True):
            if repeat == 1:
                outcomes.append(side.observe_afresh(calls, share))
            else:
                outcomes.append(side.observe(calls, share, patient=True))
        if time.monotonic() > deadline and len(runs[0]) > 1:
            break
    confirmed: list[Difference] = []
    for case, before, after in zip(
        cases, zip(*runs[0], strict=False), zip(*runs[1], strict=False), strict=False
    ):
        if all(before) and all(after):
            found = {difference(case, was, now, public) for was, now in zip(before, after, strict=True)}
            confirmed += filter(None, found) if len(found) == 1 else []
    return confirmed
