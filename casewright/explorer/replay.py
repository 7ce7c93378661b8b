"""The jobs behind `review`: gather calls on one revision of a module, and repeat them on any revision."""

from __future__ import annotations

import ast
import collections.abc as abc
import re
import time
import traceback
from contextlib import suppress
from dataclasses import asdict, replace
from random import Random
from typing import Any

from .docstring_examples import as_steps
from .errors import is_behaviour, origin
from .jobs import Json, judged
from .judge import Case, Judge
from .mutation.tracing import lines_of
from .search import Search
from .trial import CASE_FILE, Trial

_MOST_PER_PATH = 60  # calls that take the same branches
_MOST_ITEMS = 500
_DEEPEST = 6
_LONGEST_TEXT = 20_000
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,}")
_NAMES_A_TYPE = re.compile(r"(isinstance|type|callable)\(")
_PATIENCE = {"most_lines": 1_000_000, "seconds": 3.0}


class _Gathering(Search):
    """Keeps many calls for each path, since a change may show for only some of them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.by_path: dict[frozenset[int], list[Case]] = {}
        self._examine, self.oracle.examine = self.oracle.examine, self._note  # type: ignore[method-assign]

    def _note(self, trial: Trial, case: Case) -> Any:
        if lines_of(trial.arcs) & self.subject.lines and not (case.odd or trial.unfit):
            cases = self.by_path.setdefault(frozenset(trial.arcs), [])
            if len(cases) < _MOST_PER_PATH:
                cases.append(case)
            else:  # the last half is a sample of all that came later
                cases[self.random.randrange(_MOST_PER_PATH // 2, _MOST_PER_PATH)] = case
        return False


def gather(job: Json) -> Any:
    return judged(job | {"deadline": time.monotonic() + job["seconds"]}, _gather)


def _gather(job: Json, judge: Judge) -> list[Json]:
    search = _Gathering(judge, Random(job["seed"]), set())
    seeds = [Case([s for line in it["steps"] for s in as_steps(line)], it["origin"]) for it in job["seeds"]]
    search.run([], [seed for seed in seeds if seed.steps], job["count"], job["deadline"])
    # What the search kept comes first, then one call of each path in turn.
    paths = list(search.by_path.values())
    cases = [case for case in search.found if not case.odd]
    # A second call shows what the first left behind, such as a file that is added to or replaced.
    cases += [replace(case, steps=[*case.steps, case.steps[-1]]) for case in cases]
    cases += [path[rank] for rank in range(_MOST_PER_PATH) for path in paths if rank < len(path)]
    return [asdict(case) | {"cost": case.cost} for case in cases[: job["most"]]]


def observe(job: Json) -> Any:
    return judged(job, _observe)


def _observe(job: Json, judge: Judge) -> list[Json | None]:
    """It ends early when the time is up."""
    deadline, outcomes = time.monotonic() + job["seconds"], []
    for steps in job["calls"]:
        if time.monotonic() > deadline:
            break
        outcome = None
        if judge.may_run(steps):
            with suppress(Exception):  # an object that breaks when it is looked at
                trial = judge.runner.trial(steps, **(_PATIENCE if job["patient"] else {}))  # type: ignore[arg-type]
                outcome = None if trial.unfit else _outcome(trial, judge, job["root"])
        outcomes.append(outcome)
    return outcomes


def _outcome(trial: Trial, judge: Judge, root: str) -> Json:
    def portable(text: str) -> str:
        if trial.tmp_path:  # new in each run, so a result that holds it would be taken for noise
            text = text.replace(trial.tmp_path, "<tmp_path>")
        return _ADDRESS.sub(
            "0x", re.sub(r"/\S*/pytest-\d+/[^/'\"]+", "<tmp>", text.replace(root, "<project>"))
        )

    last = len(trial.steps) - 1
    calls = [call for call in trial.calls if call.step == last] or trial.calls
    values = _asserted([*trial.lines, *trial.final_checks, *trial.effects])
    ending, error = "returned", trial.error
    if trial.stopped:
        ending, result = "stopped", trial.stopped
    elif error:
        ending = _kind_of_error(trial, judge)
        result = f"{type(error).__name__}: {error}".rstrip(": ")
    else:
        result = shown(trial.value)
    lines = lines_of(trial.arcs) & judge.runner.subject.lines
    # A request or a command is no call of ours, so it is put down to a function that it ran.
    ran = [unit.name for unit in judge.runner.subject.units if lines.intersection(unit.lines[1:])]
    return {
        "step": last,
        "ending": ending,
        "result": portable(result),
        "values": {place: portable(value) for place, value in values.items()},
        "effects": list(_asserted(trial.effects)),
        "function": calls[0].operation.function.__qualname__ if calls else "".join(ran[-1:]),
        "types": [type(value).__name__ for call in calls[:1] for value in call.values],
        # A mock is shaped after one revision, and the other may use more of the real thing.
        "is_odd": any(call.ill_typed or call.quirks for call in trial.calls)
        or bool(error and "Mock" in result),
        "lines": sorted(lines),
    }


def _kind_of_error(trial: Trial, judge: Judge) -> str:
    error = trial.error
    assert error
    if is_behaviour(trial, judge.runner.subject):
        return "refused"
    if origin(error)[0] == CASE_FILE and not _was_called(error):
        return "impossible"  # the name, the attribute or the parameter is not there
    return "mistyped" if isinstance(error, (TypeError, AttributeError)) else "crashed"


def _was_called(error: BaseException) -> bool:
    """Whether it came from a function that the case handed in."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    return set(files[files.index(CASE_FILE) :]) != {CASE_FILE}


def _asserted(lines: list[str]) -> dict[str, str]:
    """What a test would assert: each expression, and its value."""
    values: dict[str, str] = {}
    for line in lines:
        for node in ast.walk(ast.parse(line)):
            if isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare):
                place = ast.unparse(node.test.left)
                if isinstance(node.test.ops[0], (ast.Eq, ast.Is)) and not _NAMES_A_TYPE.match(place):
                    while place in values:  # the same call again
                        place += " "
                    value = _Canonical().visit(node.test.comparators[0])
                    if place.rstrip().endswith(".call_args_list") and isinstance(value, ast.List):
                        # Asking a collaborator the same thing once more is no change.
                        value.elts = list({ast.dump(it): it for it in value.elts}.values())
                    values[place] = ast.unparse(value)
    return values


class _Canonical(ast.NodeTransformer):
    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        pairs = sorted(zip(node.keys, node.values), key=lambda pair: ast.dump(pair[0] or pair[1]))
        return ast.Dict([key for key, _ in pairs], [value for _, value in pairs])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return node.args[0] if ast.unparse(node.func) == "pytest.approx" else self.generic_visit(node)


def shown(value: Any, depth: int = 0) -> str:
    """All of plain data, in an order that does not depend on how it was built. Of an object, only its class."""
    if isinstance(value, float):
        return repr(float(f"{value:.12g}"))
    if isinstance(value, (str, bytes)):
        return repr(value[:_LONGEST_TEXT])
    if value is None or isinstance(value, int):
        return repr(value)
    if depth < _DEEPEST and isinstance(value, (dict, list, tuple, set, frozenset)):
        if isinstance(value, dict):
            items = [f"{shown(key, depth + 1)}: {shown(it, depth + 1)}" for key, it in value.items()]
        else:
            items = [shown(it, depth + 1) for it in value]
        if isinstance(value, (list, tuple)):
            text = ", ".join(items[:_MOST_ITEMS])
            return f"[{text}]" if isinstance(value, list) else f"({text})"
        if not items and not isinstance(value, dict):
            return "set()"
        return "{" + ", ".join(sorted(items)[:_MOST_ITEMS]) + "}"
    if callable(value) or isinstance(value, abc.Iterator) or type(value).__name__.startswith("_"):
        return "an object"
    return f"a {type(value).__name__}"
