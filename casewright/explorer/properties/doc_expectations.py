"""The job: run what a model expects from the docs alone, and make each disagreement a small test."""

from __future__ import annotations

import ast
import copy
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..docstring_examples import as_steps
from ..errors import origin
from ..jobs import judged
from ..judge import Judge
from ..literals import literal
from ..trial import CASE_FILE
from .claims import BROKEN, DIFFERS, HANGS, HOLDS, Outcome, Prover
from .shrinking import inlined, loses_a_name
from .suspect_paths import doubted_paths

Json = dict[str, Any]
_SECONDS = 2.0


def compare(job: Json) -> Any:
    return judged(job, _compare)


def _compare(job: Json, judge: Judge) -> list[Json]:
    """For each expectation: its calls if it held, a test if it did not, and nothing if it could not be tried."""
    prover, deadline = Prover(judge.runner, judge.may_run), time.monotonic() + job["seconds"]
    results: list[Json] = [{} for _ in job["expectations"]]
    sound: set[int] = set()
    for result, lines in zip(results, job["expectations"]):
        if time.monotonic() > deadline:
            break
        with suppress(Exception):  # one that makes no sense must not lose the others
            outcome = prover.run(lines, seconds=_SECONDS)
            if outcome.verdict == HOLDS:
                result["steps"] = as_steps("\n".join(lines))
                sound |= judge.runner.trial(lines).arcs
            elif outcome.verdict == BROKEN and not _is_the_tests_fault(outcome):
                result.update(_disagreement(prover, lines, outcome))
    for result, function in zip(results, job["functions"]):
        if arcs := set(result.pop("arcs", ())):
            # The function may have no code of its own, as when it is inherited.
            result["paths"] = doubted_paths(prover.subject, [function], arcs, sound) or [
                sorted(arcs - sound or arcs)
            ]
    return results


def _is_the_tests_fault(outcome: Outcome) -> bool:
    misnamed = isinstance(outcome.error, (NameError, ImportError, AttributeError))
    return bool(misnamed and outcome.error and origin(outcome.error)[0] == CASE_FILE)


def _disagreement(prover: Prover, lines: list[str], outcome: Outcome) -> Json:
    lines, way = lines[: outcome.at + 1], outcome.way

    def fails_alike(other: list[str]) -> bool:
        again = prover.run(other, seconds=_SECONDS)
        if again.verdict != BROKEN or again.way != way:
            return False
        return again.at == len(other) - 1 and again.actual == outcome.actual

    for unrolled in _unrolled(lines[-1], outcome.scope, prover):
        again = prover.run([*lines[:-1], *unrolled], seconds=_SECONDS)
        if again.way == way and again.actual == outcome.actual:
            lines = [*lines[:-1], *unrolled][: again.at + 1]
            break
    # Values stay as they are: the expected result was worked out for them.
    for at in reversed(range(len(lines) - 1)) if way != HANGS else ():
        shorter = lines[:at] + lines[at + 1 :]
        if _is_idle(lines[at], lines[at + 1 :]) and not loses_a_name(lines, shorter) and fails_alike(shorter):
            lines = shorter
    runs = [
        prover.run(inlined(lines), seconds=_SECONDS, seed=seed) for seed in range(1 if way == HANGS else 3)
    ]
    if any(run.way != way for run in runs):
        return {}
    lines = inlined(lines)
    trial = prover.runner.trial(lines)
    if trial.stopped not in ("", "time") or not (trial.arcs or way == DIFFERS):
        return {}
    return {"test": lines, "actual": runs[0].actual, "arcs": sorted(trial.arcs), "hangs": way == HANGS}


def _is_idle(line: str, later: list[str]) -> bool:
    """Whether it only checks something, or names what is not used. A call may be what the expectation rests on."""
    node = ast.parse(line).body[0]
    names = {part.id for text in later for part in ast.walk(ast.parse(text)) if isinstance(part, ast.Name)}
    parts = list(ast.walk(node))
    calls_a_method = any(isinstance(it, ast.Call) and isinstance(it.func, ast.Attribute) for it in parts)
    touches = any(isinstance(it, ast.Name) and it.id in names for it in parts)
    if isinstance(node, ast.Assert):
        return not (calls_a_method and touches)
    if any(isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store) and it.id in names for it in parts):
        return False
    return isinstance(node, (ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef)) and not any(
        isinstance(it, (ast.Subscript, ast.Attribute)) and isinstance(it.ctx, ast.Store) for it in parts
    )


def _unrolled(line: str, scope: dict[str, Any], prover: Prover) -> Iterator[list[str]]:
    """A loop as the one turn of it that failed, which its variables still show."""

    def turn(node: ast.stmt) -> list[str]:
        if not isinstance(node, ast.For):
            return [ast.unparse(node)]
        names = [part.id for part in ast.walk(node.target) if isinstance(part, ast.Name)]
        sources = [
            literal(copy.copy(scope[name]), prover.subject, False) if name in scope else None
            for name in names
        ]
        if not all(sources):
            return [ast.unparse(node)]
        return [
            *map("{} = {}".format, names, sources),
            *(text for inner in node.body for text in turn(inner)),
        ]

    if (lines := turn(ast.parse(line).body[0])) != [line]:
        yield lines
