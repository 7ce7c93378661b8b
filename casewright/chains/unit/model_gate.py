"""Vetting the tests that a model wrote. They run only in the sandboxed workers, which hold no key."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from casewright.chains.unit.available_names import standing_alone
from casewright.chains.unit.baseline import Baseline
from casewright.chains.unit.import_effects import described
from casewright.chains.unit.knowledge import Json, Knowledge
from casewright.chains.unit.measuring import examine
from casewright.chains.unit.model_tests import ModelTest, ReplyReader
from casewright.chains.unit.proving import surroundings
from casewright.chains.unit.secrets import holds_no_secret, secrets_of
from casewright.chains.unit.workers import WorkerPool
from casewright.explorer.mutation.tracing import ARC_BASE
from casewright.runner.assertions import called_name
from casewright.runner.guest.casewright_guest.view import SEARCHES
from casewright.runner.throwaway import Effect
from casewright.runner.warm import JobFailed, Warm
from casewright.text import clip

ADDS_NOTHING = "runs nothing new of the real code, and notices no further fault."
_SECONDS_TO_RUN = 90
_MOST_CRASHES = 3
_PROBLEM_CHARACTERS = 700
_FIRST_ELSEWHERE = 3  # the seed whose surroundings differ most
# One of each other kind. A model predicts its values, so they lean on a set's order less often than recorded ones.
_LATER_ELSEWHERE = (1, 2, 4, 7)


@dataclass
class Gate:
    pool: WorkerPool
    knowledge: Knowledge
    baseline: Baseline
    kept: list[ModelTest] = field(default_factory=list)
    _unjudged: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        module, survey = self.pool.setting.module, self.knowledge.survey
        own = (*module.definitions, *module.classes)
        self.reader = ReplyReader(survey["imports"], own, [*survey["fixtures"], *survey["definitions"]])

    @property
    def arcs(self) -> set[int]:
        """What the existing tests and the kept ones achieve, like `killed`. The search's tests give way to them."""
        return self.baseline.arcs.union(*(test.arcs for test in self.kept))

    @property
    def killed(self) -> set[int]:
        return self.baseline.killed.union(self.baseline.unjudged, *(test.killed for test in self.kept))

    def admit(self, tests: list[ModelTest], seconds: float) -> None:
        """Keep each test, or give it a `problem`. Mutants are judged for `seconds`."""
        warm, knowledge = self.pool.workers[0], self.knowledge
        for test, found in self._examined(tests, warm).items():
            test.problem = found["problem"] or self._harm(test, found["effects"])
            test.arcs = self._in_focus(found["arcs"])
        redactor = secrets_of(self.pool.setting, knowledge.survey, knowledge.files_read)
        for test in tests:
            if not test.problem and not holds_no_secret(test.definitions, redactor):
                test.problem = "holds a value that is a secret of the project. Choose another."
            elif not test.problem and not test.arcs:
                test.problem = "runs none of the module's real code."
        self._try_elsewhere(tests, warm, _FIRST_ELSEWHERE)
        # Should time run out, the search's tests can see to the mutants that it has killed.
        living = sorted(knowledge.mutants.keys() - self.killed, key=lambda index: index in knowledge.killed)
        # A newcomer must not take the credit for a mutant that a kept test has yet to meet.
        earlier = self.kept[:] if self._unjudged else []
        for test, found in self._examined([*earlier, *tests], warm, mutants=living, seconds=seconds).items():
            test.killed |= set(found["killed"])
            if test in earlier:
                continue
            test.problem = found["problem"]
            if not test.problem and (test.killed or not test.arcs <= self.arcs):
                self.kept.append(test)
            else:
                test.problem = test.problem or ADDS_NOTHING
        self.kept[:] = [test for test in self.kept if not test.problem]
        for test in tests:
            test.problem = clip(_without_accidents(redactor.hide(test.problem), warm), _PROBLEM_CHARACTERS)

    def keep_the_steady(self) -> None:
        """Run those that were kept under the other hash seeds, dates, users and hosts."""
        for seed in _LATER_ELSEWHERE:
            if self.kept:
                with WorkerPool(self.pool.setting, [seed], self.pool.banned) as others:
                    self._try_elsewhere(self.kept, others.workers[0], seed)
                self.kept[:] = [test for test in self.kept if not test.problem]

    def _try_elsewhere(self, tests: list[ModelTest], warm: Warm, seed: int) -> None:
        order = tests[::-1] if seed % 2 else tests
        for test, found in self._examined(
            order, warm, elsewhere=surroundings(seed, self.pool.setting)
        ).items():
            if found["problem"] and found["started"]:  # not every project can be set up elsewhere
                test.problem = (
                    f"depends on the date, the machine or the order: elsewhere it {found['problem']}"
                )

    def _examined(self, tests: list[ModelTest], warm: Warm, **job: Any) -> dict[ModelTest, Json]:
        """What a run shows of each test that has no problem yet."""
        setting, marker = self.pool.setting, warm.scratch / "running"
        job = {"seconds": 0, "network": setting.options.network, "marker": str(marker)} | job
        files = {warm.scratch / f"test_by_model_{n}.py": test for n, test in enumerate(tests)}
        for path, test in files.items():
            path.write_text(
                "\n".join([*setting.prelude, standing_alone(test.source, self.knowledge.survey)]),
                encoding="utf-8",
            )
        cause = ""
        for _ in range(_MOST_CRASHES):
            if not (files := {path: test for path, test in files.items() if not test.problem}):
                return {}
            marker.write_text("")
            try:
                found = examine(
                    warm, list(files), setting.module.path, _SECONDS_TO_RUN + job["seconds"], **job
                )
            except JobFailed as failure:
                cause = str(failure).strip().splitlines()[-1]
                if not (culprit := files.get(warm.scratch / marker.read_text())):
                    break
                culprit.problem = f"did not finish: {cause}"
            else:
                self.knowledge.files_read.update(found["read"])
                self._unjudged = found["unjudged"] if job["seconds"] else self._unjudged
                return {test: found["tests"][path.name] for path, test in files.items()}
        unrun = {
            "problem": f"could not be run: {cause}",
            "started": False,
            "arcs": [],
            "killed": [],
            "effects": [],
        }
        return {test: unrun for test in files.values() if not test.problem}

    def _in_focus(self, arcs: list[int]) -> set[int]:
        spans = self.knowledge.survey["functions"].values()
        lines = self.knowledge.statements.union(*(range(*span) for span in spans))
        return {arc for arc in arcs if arc % ARC_BASE in lines or arc // ARC_BASE in lines}

    def _harm(self, test: ModelTest, noted: list[list[str]]) -> str:
        """What it did, beyond the import, that the user's own pytest must not repeat."""
        calls = (node for node in ast.walk(ast.parse(test.source)) if isinstance(node, ast.Call))
        called = set(map(called_name, calls))
        hazardous = any(called.intersection(name.split(".")) for name in self.knowledge.survey["hazardous"])
        effects = [Effect(kind, target) for kind, target in noted]
        effects = [it for it in effects if it not in self.knowledge.import_effects]
        if effects := [it for it in effects if hazardous or it.kind != SEARCHES]:
            return f"{described(effects, self.pool.setting.workspace)} for real. Mock that, or use tmp_path."
        return ""


def _without_accidents(text: str, warm: Warm) -> str:
    """Without what differs from run to run, so that the same error makes the same prompt."""
    text = re.sub(r"[^\s'\"(]*pytest-of-[^/\\]+[/\\]+pytest-\d+[/\\]+\w+", "<tmp_path>", text)
    text = re.sub(r"(?<=\bat )0x[0-9a-f]+|(?<= id=')\d+", "...", text)
    return text.replace(str(warm.scratch), "<folder>")
