"""Which of a test's assertions are about its last step, and which are beside the point."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from .execution import Runner
from .trial import Trial

BESIDE_THE_POINT, TELLING = 0, 4
_EMPTY = re.compile(r" (is None|is False|== (0|''|\[\]|\{\}|\(\)|set\(\)))$")
_CONTENTS = ("assert list(", "assert dict(", "assert set(")
_MOST_TELLING = 3
_LONG, _LONGEST_LINE = 110, 90


def ranked(trial: Trial, before: list[str]) -> dict[str, float]:
    """How much each of the final checks says. `before` are those that held without the last step."""
    last = ast.parse(trial.steps[-1])
    values = (it.value for it in ast.walk(last) if isinstance(it, ast.Constant))
    given = [str(it) for it in values if type(it) in (str, int, float) and str(it).strip()]
    made = next((name for name, step in trial.born.items() if step == len(trial.steps) - 1), "")
    facets = {_facet(line, trial) for line in before}
    ranks = {}
    for line in trial.final_checks:
        claim, _, value = line.partition(" == ")
        is_new = bool(made and re.search(rf"\b{made}\b", claim))
        if line in before:
            rank: float = BESIDE_THE_POINT
        elif line.startswith(("assert isinstance(", "assert callable(", "assert type(")):
            rank = 2
        elif is_new and (_facet(line, trial) in facets or _EMPTY.search(line)):
            rank = 1  # merely inherited, or a default
        elif line.startswith(("assert repr(", "assert len(")) or len(line) > _LONG:
            rank = 3.5 if is_new else 3
        else:
            rank = TELLING + is_new + any(it in value for it in given) - claim.count(".") / 10 + 0.5
        ranks[line] = rank
    return ranks


def _facet(line: str, trial: Trial) -> str:
    return re.sub(rf"\b({'|'.join(trial.variables) or '$^'})\b", "it", line, count=1)


def the_point(ranks: dict[str, float], has_result: bool) -> list[str]:
    """The checks that stay even if they kill no mutant. With `has_result`, the test has said something already."""
    best = sorted(ranks, key=lambda line: -ranks[line])
    telling = [line for line in best if ranks[line] >= TELLING]
    whole = [line for line in telling if line.startswith(_CONTENTS)]
    if has_result:
        return (whole or telling)[:1]
    shown = [line for line in telling if line.startswith("assert str(")]
    parts = [line for line in telling if line not in (*whole, *shown)]
    if whole or (shown and len(parts) > _MOST_TELLING):
        return (whole or shown)[:1]
    # Where nothing has changed, the contents are what a reader wants to see unchanged.
    return parts[:_MOST_TELLING] or shown[:1] or sorted(best, key=lambda it: not it.startswith(_CONTENTS))[:1]


def variants(
    runner: Runner, steps: list[str], test: list[str]
) -> tuple[Callable[[set[int]], list[str]], list[int]]:
    """A way to write the test with only some of its spare assertions, and the places of those, best first."""
    trial = runner.trial(steps)
    ranks = ranked(trial, runner.trial(steps[:-1]).final_checks if len(steps) > 1 else [])
    ranks = {line: rank for line, rank in ranks.items() if line in test and line not in trial.effects}
    acts = [at for at, line in enumerate(test) if line not in ranks and line not in trial.effects]
    last = max((at for at in acts if "capsys" not in test[at]), default=0)
    says_little = test[last].endswith((" is None", *(f" is {name}" for name in trial.variables)))
    has_result = not says_little and test[last].startswith(("assert ", "with pytest."))
    has_result |= any("capsys" in line for line in test[last + 1 :])
    point = [] if trial.effects else the_point(ranks, has_result)
    spare = sorted((at for at, line in enumerate(test) if line in ranks), key=lambda at: -ranks[test[at]])
    spare = [at for at in spare if test[at] not in point]
    # What is printed must be read, or the next reading would hold it too.
    spare += [at for at in acts if at < last and test[at].startswith("assert ") and "capsys" not in test[at]]
    changes_something = any(ranks[line] > BESIDE_THE_POINT for line in point)
    if test[last].endswith(" is None") and (changes_something or trial.effects or has_result):
        spare.insert(0, last)

    def written(kept: set[int]) -> list[str]:
        lines = [
            [line] if at in kept or at not in spare else _bare(line, at in acts)
            for at, line in enumerate(test)
        ]
        return [line for part in lines for line in part]

    return written, spare


def _bare(line: str, is_step: bool) -> list[str]:
    """Without its assertion, a step is still done, and a check is gone."""
    node = ast.parse(line).body[0]
    if not (is_step and isinstance(node, ast.Assert)):
        return []
    return [ast.unparse(node.test.left if isinstance(node.test, ast.Compare) else node.test)]


def only_expects_none(test: list[str]) -> bool:
    """Such a test would pass if the function did nothing."""
    checks = [line for line in test if line.startswith(("assert ", "with pytest.")) or ".assert_" in line]
    return all(line.endswith(") is None") for line in checks)


def without_wiring(checks: list[str]) -> list[str]:
    """A container that holds itself, such as a linked list's root, is how the object is built, not what it does."""
    loops = (re.fullmatch(r"assert ([\w.]+)\[.* is \1(\[.*)?", line) for line in checks)
    places = {found[1] for found in loops if found}
    return [line for line in checks if not any(re.search(rf"\b{re.escape(it)}\b", line) for it in places)]


def is_tautology(line: str) -> bool:
    left, sign, right = line.removeprefix("assert ").partition(" == ")
    return bool(sign) and left == right and "(" in left


def as_plain_claim(line: str) -> str:
    """`assert a < b` for `assert (a < b) is True`."""
    claim = getattr(ast.parse(line).body[0], "test", None)
    if not (isinstance(claim, ast.Compare) and isinstance(claim.left, ast.Compare)):
        return line
    inner = claim.left
    if line.endswith(" is True"):
        return f"assert {ast.unparse(inner)}"
    if line.endswith(" is False") and isinstance(inner.ops[0], ast.In) and len(inner.ops) == 1:
        return f"assert {ast.unparse(ast.Compare(inner.left, [ast.NotIn()], inner.comparators))}"
    return line  # `not a == b` and `a != b` may run different methods


def inlined(test: list[str]) -> list[str]:
    """Without the variables that the next line begins with, and no other reads. Like tests then share a table."""
    for at, line in enumerate(test[:-1]):
        made = re.fullmatch(r"(\w+) = ([\w.]+\(.*\))", line)
        if not made or not isinstance(getattr(ast.parse(line).body[0], "value", None), ast.Call):
            continue
        name, following = made[1], test[at + 1]
        start = re.match(rf"(assert (?:\w+\()?|\w+ = ){name}(?=[.\[)]| == | is )", following)
        if start and len(re.findall(rf"\b{name}\b", "\n".join(test[at + 1 :]))) == 1:
            joined = f"{start[1]}{made[2]}{following[start.end() :]}"
            if len(joined) <= _LONGEST_LINE:
                return inlined([*test[:at], joined, *test[at + 2 :]])
    return test
