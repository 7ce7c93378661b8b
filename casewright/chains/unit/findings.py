"""From suspicions to findings: which are worth a reader's time, in what order, and under what name."""

import ast
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from typing import Any

from casewright.chains.unit.knowledge import Json
from casewright.explorer.properties.ranks import HIGH, LOW, MEDIUM, RANKS
from casewright.naming import identifier
from casewright.results import Finding, TestResult
from casewright.sources.python import Module

_MOST_FOR_A_FUNCTION = 5
_REASON = re.compile(
    r"Suspected bug in (\S+)\. Expected: (.*); actual: (.*?)(?: \[(high|medium|low), (\S+)\].*)?\Z", re.DOTALL
)
_WHEN_MENDED = "If this passes, the bug is mended: remove this mark."
_TITLES = {
    "example": "agrees with its docstring",
    "exception": "raises as documented",
    "return": "returns the annotated type",
    "crash": "does not crash",
    "hang": "does not hang",
    "boundary": "copes with an edge",
    "rounding": "carries into the next unit",
    "sign": "writes a negative number",
    "round-trip": "survives a round trip",
    "idempotence": "is idempotent",
    "iterable": "takes an iterator",
    "container": "acts like the built-in",
    "consistency": "leaves it consistent",
    "hash": "agrees with equality",
    "equality": "is consistent",
    "order": "is consistent",
    "copy": "makes a true copy",
    "pickle": "survives pickling",
    "serialised": "can be read back",
    "intent": "does what its docs say",
}


def rank_of(suspicion: Json) -> str:
    """For those of the search, which gives none."""
    if suspicion["kind"] == "return":
        # None, or a number or text of the wrong type, is as a rule a branch that went wrong. A tuple for a list,
        # another object, or something false for False, is a loose annotation.
        is_scalar = re.match(r"None$|-?\d|b?['\"]", suspicion["actual"])
        return MEDIUM if is_scalar and not suspicion["expected"].startswith("bool,") else LOW
    return MEDIUM if suspicion["unless"] or suspicion["kind"] == "hang" else HIGH


def id_of(bug: Json, module: Module) -> str:
    """It names no input and no line, since another run finds another input and an edit moves the lines."""
    function = bug["function"].partition(".<")[0]
    return f"{module.name}.{function}:{'-'.join(filter(None, [bug['kind'], bug.get('topic')]))}"


def worth_reporting(bugs: Iterable[Json], module: Module, dismissed: Container[str] = ()) -> list[Json]:
    """The surest first, and each fault once."""
    bugs = [bug for bug in bugs if not bug.get("repeats")]
    settled = [
        bug for bug in bugs if id_of(bug, module) in dismissed
    ]  # nor is their fault to return by another name
    kept: list[Json] = []
    counts: Counter[str] = Counter()
    for bug in sorted(bugs, key=lambda it: (RANKS.index(it["rank"]), it["kind"] == "intent", it["cost"])):
        most = 1 if bug["rank"] == LOW else _MOST_FOR_A_FUNCTION
        if counts[bug["function"]] < most and not any(
            _is_same_fault(bug, it, module) for it in settled + kept
        ):
            counts[bug["function"]] += 1
            kept.append(bug)
    return kept


def _is_same_fault(one: Json, other: Json, module: Module) -> bool:
    if id_of(one, module) == id_of(other, module) or one["test"] == other["test"]:
        return True
    if one["kind"] == other["kind"] == "crash" and one["unless"]:  # one line that many callers meet
        return bool(one["unless"] == other["unless"])
    if one["kind"] == other["kind"] == "round-trip":  # the same pair, from either end
        names = [it["function"].rpartition(".")[2] for it in (one, other)]
        return all(name in it["expected"].split() for name in names for it in (one, other))
    if one["function"] != other["function"]:
        return False
    if {one["kind"], other["kind"]} == {"copy", "pickle"}:  # both go through __reduce__
        return True
    errors = [
        re.match(r"\w+Error\b[^\d'\"]{0,20}|it does not end|no end", it["actual"]) for it in (one, other)
    ]
    if errors[0] and errors[1]:
        return errors[0][0] == errors[1][0] or one["kind"] == other["kind"] != "intent"
    # The search's own kinds are different views of one call.
    return ("unless" in one and "unless" in other) or not calls_in(one["test"]).isdisjoint(
        calls_in(other["test"])
    )


def calls_in(lines: list[str]) -> set[str]:
    """The calls in the last line whose arguments are all written out, and which so mean the same in any test."""

    def is_plain(call: ast.Call) -> bool:
        names = [part for part in ast.walk(call) if isinstance(part, ast.Name)]
        called = [part.func for part in ast.walk(call) if isinstance(part, ast.Call)]
        return all(name in called for name in names) and bool(call.args or call.keywords)

    calls = (node for node in ast.walk(ast.parse(lines[-1])) if isinstance(node, ast.Call))
    return {ast.unparse(call) for call in calls if is_plain(call)}


def name_of_test(bug: Json) -> str:
    return identifier(bug.get("name") or f"test {bug['function']} {_TITLES[bug['kind']]}")


def reason_for(bug: Json, module: Module) -> str:
    """The reason of its xfail mark, from which a later run reads the finding again."""
    promise = f"Expected: {bug['expected']}; actual: {bug['actual']}"
    return f"Suspected bug in {module.name}.{bug['function']}. {promise} [{bug['rank']}, {id_of(bug, module)}] {_WHEN_MENDED}"


def still_shown(tests: Iterable[TestResult], module: Module) -> Iterator[Finding]:
    for test in tests:
        bug: Any = _REASON.search(test.message) if test.outcome == "xfailed" else None
        name = bug[1].removeprefix(f"{module.name}.") if bug else ""
        if bug and name.partition(".")[0] in (*module.definitions, *module.classes) and module.covers(name):
            where, expected, actual, rank, known_as = bug.groups("")
            evidence = f"still shown by {test.id}"
            yield Finding(
                where=where, expected=expected, actual=actual, evidence=evidence, rank=rank, id=known_as
            )


def finding_of(bug: Json, module: Module) -> Finding:
    name = bug["function"].partition(".<")[0]
    members = (
        node for known, node in module.definitions.items() if known.startswith(f"{name.partition('.')[0]}.")
    )
    node = module.definitions.get(name) or next(members, None)
    steps = [step.removeprefix("with contextlib.suppress(ValueError):\n    ") for step in bug["test"]]
    return Finding(
        where=f"{module.name}.{bug['function']} ({module.path.name}:{node.lineno if node else 1})",
        expected=bug["expected"],
        actual=bug["actual"],
        evidence="; ".join(
            re.sub(r"\n +", " ", step) for step in steps if not re.match(r"(import|from) (?!.* as )", step)
        ),
        rank=bug["rank"],
        id=id_of(bug, module),
    )
