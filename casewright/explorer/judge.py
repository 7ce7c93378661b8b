"""Turning a trial into a test, dropping its flaky assertions, and measuring the arcs it covers and the mutants it kills."""

from __future__ import annotations

import ast
import mmap
import re
import time
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .errors import is_behaviour, raises_line
from .execution import Runner
from .mutation.mutants import mutants_of
from .mutation.patching import swapped
from .mutation.tracing import Tracer
from .relevance import without_wiring
from .trial import Trial

_OUTCOME = re.compile(
    r"assert (response\.status_code ==|result\.exit_code ==|(not )?(form|serializer)\.is_valid\(\)$)"
)
_ONLY_LOOK = ("str", "repr", "len", "list", "dict", "set", "isinstance", "callable", "sorted")
_UNUSUAL = re.compile(r"\\[xu]|\d{7}|[^\w\s'\"(),.=\[\]{}:/@+-]|[^\x00-\x7f]|\bNone\b")


@dataclass
class Case:
    steps: list[str]
    origin: int
    odd: bool = False  # it has a value of another type than the one asked for
    quirks: int = 0

    @cached_property
    def cost(self) -> float:
        """How much a reader would mind it."""
        text = "".join(self.steps)
        size = len(text) + 15 * len(self.steps) + 6 * len(_UNUSUAL.findall(text))
        return 20 + size * (0.25, 0.3, 0.4, 1)[self.origin] + (80 if self.odd else 0) + 60 * self.quirks

    def as_run(self, trial: Trial) -> Case:
        odd = self.odd or any(call.ill_typed for call in trial.calls)
        return Case(trial.steps, self.origin, odd, sum(call.quirks for call in trial.calls))


class Judge:
    """Notes what it is about to run in `marker`, so that what kills the process can be `banned` next time."""

    def __init__(self, runner: Runner, marker: str, banned: list[str]) -> None:
        self.runner, subject = runner, runner.subject
        self.mutants = {
            index: m for index, m in enumerate(mutants_of(subject.patcher)) if m.lines.start in subject.lines
        }
        self.statements = {
            node.lineno
            for unit in subject.units
            for node in ast.walk(unit.node)
            if isinstance(node, ast.stmt)
            and node is not unit.node
            and not isinstance(node, (ast.Global, ast.Nonlocal))
            and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        }
        self._on_line: dict[int, list[int]] = {}
        for index, mutant in self.mutants.items():
            for line in mutant.lines:
                self._on_line.setdefault(line, []).append(index)
        self._banned = set(banned)
        self.counts_outcomes = True  # each way that an entry point answers is then worth a test
        Path(marker).write_bytes(b" " * 20)
        with Path(marker).open("r+b") as file:
            self._marker = mmap.mmap(file.fileno(), 20)

    def _mark(self, token: str) -> bool:
        self._marker[:] = token.ljust(20).encode()
        return token not in self._banned

    def may_run(self, steps: list[str]) -> bool:
        return self._mark(f"case {zlib.crc32(repr(steps).encode())}")

    def mutants_on(self, lines: set[int]) -> list[int]:
        return sorted({index for line in lines for index in self._on_line.get(line, ())})

    def test_of(self, trial: Trial) -> list[str] | None:
        """The trial as a test, or None if it ended in a way that no test should pin."""
        if trial.stopped or trial.unfit or not trial.arcs:
            return None
        if trial.entry_point:
            return trial.lines + trial.effects + trial.final_checks
        if trial.error:
            return (
                [*trial.lines, raises_line(trial, self.runner.subject), *trial.effects]
                if is_behaviour(trial, self.runner.subject)
                else None
            )
        return trial.lines + without_wiring(trial.final_checks) + trial.effects

    def steadied(self, test: list[str], runs: int = 3) -> list[str]:
        """The test without the assertions that do not hold every time; empty if that leaves no test."""
        if not self.runner.can_set_up(test):
            return []
        for _ in range(runs):
            while (index := self.runner.first_failure(test)) is not None:
                test = weakened(test, index)
                if not has_check(test):
                    return []
        return test if has_check(test) else []

    def kills(self, test: list[str], index: int, seconds: float) -> bool:
        if not self._mark(f"mutant {index}"):
            return True  # it took the whole process down
        with swapped(self.mutants[index].swap):
            limit, started = 0.1 + 10 * seconds, time.process_time()
            failure = self.runner.first_failure(test, seconds=limit)
            # On a busy machine, a test that only waited for a core must not seem to hang.
            if self.runner.guard.reason == "time" and time.process_time() - started < seconds * 3 + 0.01:
                failure = self.runner.first_failure(test, seconds=limit + 0.5)
        self._mark("")
        return failure is not None

    def arcs_of(self, test: list[str]) -> set[int] | None:
        """None if the test fails."""
        if not self.runner.can_set_up(test):
            return None
        tracer = Tracer(self.runner.subject.filename)
        if self.runner.first_failure(test, tracer=tracer) is not None:
            return None
        return tracer.arcs | (self.runner.outcome_arcs(test) if self.counts_outcomes else set())


def has_check(test: list[str]) -> bool:
    return any(line.startswith(("assert ", "with pytest.")) for line in test)


def weakened(test: list[str], index: int) -> list[str]:
    """The test with that assertion reduced to the call in it, or gone; empty if the line is no assertion."""
    node = ast.parse(test[index]).body[0]
    if not isinstance(node, ast.Assert) or _OUTCOME.match(test[index]):
        return []
    left = node.test.left if isinstance(node.test, ast.Compare) else node.test
    acts = isinstance(left, ast.Call) and not (isinstance(left.func, ast.Name) and left.func.id in _ONLY_LOOK)
    follows_a_entry_point = any(map(_OUTCOME.match, test[:index]))
    call = [ast.unparse(left)] if acts and not follows_a_entry_point else []
    return [*test[:index], *call, *test[index + 1 :]]
