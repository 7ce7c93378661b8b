"""All that the search has learnt about a module, gathered from its workers."""

from dataclasses import dataclass, field
from typing import Any

from casewright.explorer.mutation.tracing import lines_of
from casewright.runner.throwaway import Effect

Json = dict[str, Any]


@dataclass
class Knowledge:
    survey: Json
    import_effects: list[Effect] = field(default_factory=list)
    cases: dict[tuple[str, ...], Json] = field(default_factory=dict)
    killed: set[int] = field(default_factory=set)
    arcs: set[int] = field(default_factory=set)
    facts: set[str] = field(default_factory=set)
    blocked: dict[str, str] = field(default_factory=dict)
    obstacles: dict[str, Json] = field(default_factory=dict)  # what ended each function's furthest call
    refused: list[tuple[str, str]] = field(
        default_factory=list
    )  # the model's last tests that failed, and why
    invocations: Json = field(default_factory=lambda: {"tried": [], "features": [], "arcs": [], "kept": []})
    probed: list[Json] = field(default_factory=list)  # what each search found out with probes
    _suspicions: dict[tuple[str, ...], Json] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.mutants = {int(index): (line, text) for index, (line, text) in self.survey["mutants"].items()}
        self.statements = set(self.survey["statements"])
        self.files_read: set[str] = set(self.survey["read"])
        self._suspect(self.survey["suspicions"])

    @property
    def state(self) -> Json:
        return {
            "cases": list(self.cases.values()),
            "killed": sorted(self.killed),
            "facts": sorted(self.facts),
            "invocations": self.invocations,
            "probed": self.probed,
        }

    @property
    def progress(self) -> int:
        return len(self.killed) + len(self.arcs)

    @property
    def missing(self) -> set[int]:
        return self.statements - lines_of(self.arcs)

    @property
    def living(self) -> list[int]:
        """The line of each mutant that no case has killed."""
        return [line for index, (line, _) in self.mutants.items() if index not in self.killed]

    def absorb(self, result: Json) -> None:
        for case in result["cases"]:
            key = tuple(case["steps"])
            self.cases[key] = min(case, self.cases.get(key, case), key=lambda it: it["origin"])
        self.killed.update(result["killed"])
        self.arcs.update(result["arcs"])
        self.facts.update(result["facts"])
        self.blocked |= result["blocked"]
        self.files_read.update(result["read"])
        for name, new in result["obstacles"].items():
            self.obstacles[name] = max(self.obstacles.get(name, new), new, key=lambda it: it["weight"])
        for part in ("tried", "features", "arcs"):
            self.invocations[part] = sorted({*self.invocations[part], *result["invocations"][part]})
        self.invocations["kept"] += [
            it for it in result["invocations"]["kept"] if it not in self.invocations["kept"]
        ]
        self.probed.append(result["probed"])
        self._suspect(result["suspicions"])

    def _suspect(self, suspicions: list[Json]) -> None:
        for new in suspicions:
            key = (new["function"], new["kind"], new["unless"])
            old = self._suspicions.get(key, new | {"sightings": 0})
            self._suspicions[key] = min(old, new, key=lambda it: it["cost"]) | {
                "sightings": old["sightings"] + new["sightings"]
            }

    @property
    def standing(self) -> list[Json]:
        """The suspicions that nothing has cleared, the plainest first."""
        found = (
            it
            for it in self._suspicions.values()
            if it["unless"] not in self.facts and it["sightings"] >= it["needed"]
        )
        return sorted(found, key=lambda it: it["cost"])
