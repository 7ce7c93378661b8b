"""Whether checks tell true values from near misses that were made without sight of them."""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from casewright.cases.vetting.evaluation import evaluate
from casewright.cases.vetting.grounded import constants, is_stated, quoted_values
from casewright.reading.steps import Check

Values = Mapping[str, Any]


def disagreement(checks: Sequence[Check], true: Sequence[Values], false: Sequence[Values]) -> str:
    """Why the checks of one clause cannot be trusted, or nothing."""
    predicate = " and ".join(f"({check.predicate})" for check in checks)
    examples = [*true, *false]
    states = _states([predicate], examples)[0]
    when_true, when_false = states[: len(true)], states[len(true) :]
    for example, state in zip(true, when_true, strict=True):
        if state in ("false", "broken"):
            return f"the check fails for {_shown(example)}, where the words are true"
    for example, state in zip(false, when_false, strict=True):
        if state == "true":
            return f"the check passes for {_shown(example)}, where the words are false"
    if "true" not in when_true:
        return "the check was not seen to pass"
    if "false" not in when_false:  # a mere error shows no more than that a value is there
        return "the check was not seen to fail"
    for value in _stated_constants(predicate, checks[0].words):
        changed = [_with_constant(predicate, value, other) for other in _others(value)]
        if all(outcomes == states for outcomes in _states(changed, examples)):
            return f"{value!r} makes no difference to the check"
    return ""


def _states(predicates: Sequence[str], examples: Sequence[Values]) -> list[list[str]]:
    outcomes = iter(evaluate([(predicate, example) for predicate in predicates for example in examples]))
    return [[next(outcomes).state for _ in examples] for _ in predicates]


def _stated_constants(predicate: str, words: str) -> Iterator[Any]:
    for value in dict.fromkeys(constants(predicate)):
        is_number = type(value) in (int, float)
        if is_stated(value, words) if is_number else isinstance(value, str) and value in quoted_values(words):
            yield value


def _others(value: Any) -> list[Any]:
    return ["\0", ""] if isinstance(value, str) else [value + 10**6, value - 10**6]


def _with_constant(predicate: str, old: Any, new: Any) -> str:
    tree = ast.parse(predicate, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node.value == old:
            node.value = new
    return ast.unparse(tree)


def _shown(example: Values) -> str:
    return json.dumps(example, ensure_ascii=False)[:400]
