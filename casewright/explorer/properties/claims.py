"""A property, one instance of it as the lines of a test, and what running those lines shows."""

from __future__ import annotations

import ast
import re
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any

import pytest

from ..errors import origin
from ..execution import Runner
from ..fixtures import SetUpFailed
from ..guard import Stopped
from ..literals import literal
from ..trial import CASE_FILE
from .ranks import MEDIUM

HOLDS, BROKEN, SILENT = "holds", "broken", "says nothing"
DIFFERS, HANGS = "differs", "hangs"
_SECONDS = 0.25
_STUCK_SECONDS = 1.5
_CPU_TIMER = getattr(signal, "ITIMER_PROF", 0)
_LONGEST_SHOWN = 160


@dataclass(frozen=True)
class Claim:
    given: tuple[str, ...]  # makes the input, and may be shrunk; an error here is the input's fault
    then: tuple[str, ...]  # must pass
    premise: tuple[str, ...] = ()  # must also pass after `given`, in a run of its own, for a failure to count
    ordinary: bool = True  # whether the input is everyday, and so shows if the property is meant at all
    trusted: bool = True  # whether the input is known to be of the types that the code expects
    note: str = ""  # for the property's own use

    @property
    def lines(self) -> list[str]:
        return [*self.given, *self.then]


@dataclass
class Outcome:
    verdict: str
    error: BaseException | None = None
    way: str = ""  # how it broke, which shrinking must not change
    actual: str = ""
    at: int = 0  # the index of the line that failed
    scope: dict[str, Any] = field(default_factory=dict)


@dataclass
class Property:
    function: str
    kind: str
    promise: str
    claims: Iterator[Claim]
    rank: str = MEDIUM
    # The share of ordinary inputs for which it must hold. With 0, it is a law that needs no evidence.
    support: float = 0.9
    # The rank of one counter-example, or None if the input is to blame.
    weigh: Callable[[Claim, Outcome], str | None] | None = None
    owner: type | None = None  # a class whose earlier changes, if the failure needs any, are to blame for it


class _Watching(ast.NodeTransformer):
    """Has each assertion note what it compares, since evaluating it again could give something else."""

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        def noted(part: ast.expr, first: bool) -> ast.expr:
            arguments = [part, ast.Constant(ast.unparse(part)), ast.Constant(first)]
            return ast.Call(ast.Name("__note__", ast.Load()), arguments, [])

        if isinstance(node.test, ast.Compare):
            node.test.left = noted(node.test.left, True)
            node.test.comparators = [noted(part, False) for part in node.test.comparators]
        elif isinstance(node.test, ast.UnaryOp):
            node.test.operand = noted(node.test.operand, True)
        else:
            node.test = noted(node.test, True)
        return node


@lru_cache(maxsize=20_000)
def _compiled(line: str) -> CodeType:
    if "assert " not in line:
        return compile(line, CASE_FILE, "exec")
    return compile(ast.fix_missing_locations(_Watching().visit(ast.parse(line))), CASE_FILE, "exec")


@lru_cache(maxsize=20_000)
def is_literal(source: str) -> bool:
    try:
        ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError):
        return False
    return True


@contextmanager
def _watchdog(seconds: float) -> Iterator[None]:
    """A loop in C never looks at the guard's timer. This one counts only CPU time, and ends the process."""
    timer = getattr(signal, "setitimer", lambda *_: None)
    timer(_CPU_TIMER, seconds)
    try:
        yield
    finally:
        timer(_CPU_TIMER, 0)


class Prover:
    """Runs claims untraced, which is many times quicker than a trial, and under the same guard."""

    def __init__(self, runner: Runner, may_run: Callable[[list[str]], bool]) -> None:
        self.runner, self.subject, self._may_run = runner, runner.subject, may_run
        self.concerns = (
            ""  # a function; if one of its claims takes the process down, the next try leaves out all
        )

    def may_run(self, lines: list[str]) -> bool:
        return self._may_run([self.concerns] if self.concerns else lines)

    def check(self, claim: Claim, *, seconds: float = _SECONDS, seed: int = 0) -> Outcome:
        started = time.process_time()
        outcome = self.run(claim.lines, seconds=seconds, seed=seed)
        if outcome.way == HANGS and time.process_time() - started < seconds / 10:  # the machine was busy
            outcome = self.run(claim.lines, seconds=2 * seconds, seed=seed)
        if outcome.verdict == BROKEN and (
            outcome.at < len(claim.given)
            or (claim.premise and self.run([*claim.given, *claim.premise]).verdict != HOLDS)
        ):
            return Outcome(SILENT)
        return outcome

    def run(self, lines: list[str], *, seconds: float = _SECONDS, seed: int = 0) -> Outcome:
        outcome = Outcome(SILENT)
        try:
            if not (self.may_run(lines) and self.runner.can_set_up(lines)):
                return outcome
            with (
                _watchdog(seconds + _STUCK_SECONDS),
                self.runner.scope(lines, seed, seconds) as outcome.scope,
            ):
                self._play(lines, outcome)
        except (SetUpFailed, SyntaxError, ValueError):
            return Outcome(SILENT)
        if self.runner.guard.reason == "time":
            return Outcome(BROKEN, None, HANGS, "it does not end", outcome.at, outcome.scope)
        return Outcome(SILENT) if self.runner.guard.reason else outcome

    def quietly(self, work: Callable[[], object]) -> None:
        """For a quick look at many objects, to choose which claims are worth a run."""
        if self.may_run([work.__qualname__]):
            with self.runner.scope([], 0, 4 * _SECONDS), suppress(Exception):
                work()

    def _play(self, lines: list[str], outcome: Outcome) -> None:
        compared: list[tuple[str, Any]] = []

        def note(value: Any, source: str, first: bool) -> Any:
            compared[:] = [(source, value)] if first else [*compared, (source, value)]
            return value

        outcome.scope["__note__"] = note
        try:
            for outcome.at, line in enumerate(lines):
                exec(_compiled(line), outcome.scope)
        except Stopped:
            raise
        except BaseException as error:  # what pytest.raises throws is no Exception
            outcome.verdict, outcome.error = BROKEN, error
            filename, number, _ = origin(error)
            if isinstance(error, AssertionError) and filename == CASE_FILE:
                parts = (f"{text} is {self.shown(it)}" for text, it in compared if not is_literal(text))
                outcome.way, outcome.actual = DIFFERS, ", and ".join(parts)
            elif isinstance(error, pytest.fail.Exception):
                outcome.way, outcome.actual = DIFFERS, "nothing is raised"
            else:
                outcome.way = f"{type(error).__name__} {filename}:{number}"
                outcome.actual = f"{type(error).__name__}: {str(error)[:150]}".rstrip(": ")
        else:
            outcome.verdict = HOLDS

    def shown(self, value: Any) -> str:
        text = f"a {type(value).__name__}"
        with suppress(Exception):
            text = literal(value, self.subject, False) or re.sub(r" at 0x\w+", "", repr(value))
        return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
