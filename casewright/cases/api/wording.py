"""A case as the clauses that a model reads. Columns and curl commands are spelt out as a tester would."""

import json
from contextlib import suppress

from casewright.cases.layout import Stage, steps_of
from casewright.prose import NotUnderstood
from casewright.reading.api_steps import read_step
from casewright.reading.offer import Clause
from casewright.sources.curl import read_curl
from casewright.sources.kinds import Case
from casewright.sources.manual.data import BESIDE_COLUMNS, NO_STEP, SEVERAL_ROWS
from casewright.sources.messages import grouped

# The phrasebook cannot place such data, but a model is shown all of it.
UNPLACED_DATA = (SEVERAL_ROWS, NO_STEP, BESIDE_COLUMNS)


def stages_of(case: Case) -> list[tuple[str, str]]:
    """The words of each step, and of what it expects."""
    *earlier, (action, expected) = [(it.action, it.expected) for it in case.steps] or [("", "")]
    if case.api.get("url"):
        cells = [f"{role}: {case.api[role]}" for role in ("headers", "query", "body") if case.api.get(role)]
        action = "\n".join([f"{case.api.get('method', '').upper()} {case.api['url']}", *cells, action])
    if status := case.api.get("status", "").removesuffix(".0"):
        expected = f"Status {status}\n{expected}"
    return [(step.strip(), result.strip()) for step, result in [*earlier, (action, expected)]]


def clauses_of(case: Case) -> list[Clause]:
    return [clause for clause, _, _ in outline_of(case)]


def outline_of(case: Case) -> list[tuple[Clause, Stage, str]]:
    """Each clause with its stage, and with what the case calls it."""
    outline: list[tuple[Clause, Stage, str]] = [
        (Clause(it, "precondition"), "set-up", "Precondition") for it in case.preconditions
    ]
    for (step, result), (stage, label) in zip(stages_of(case), steps_of(case), strict=False):
        role = "precondition" if label == "Precondition" else "step"
        outline.append((Clause(_without_curl(step), role), stage, label))
        outline.append((Clause(result, "expected result"), "result", "Expected result"))
    return [it for it in outline if it[0].words.strip()]


def unplaced_data(case: Case) -> str:
    parts = [case.data, *(f"Step {at}: {it.data}" for at, it in enumerate(case.steps, 1) if it.data)]
    return "\n".join(filter(None, parts))


def own_words(case: Case) -> str:
    """Without the labels of `text_of_case`, whose numbers the tester did not state."""
    data = [case.data, *(it.data for it in case.steps)]
    return "\n".join([case.title, *(it.words for it in clauses_of(case)), *data])


def text_of_case(case: Case) -> str:
    lines = [f"Title: {case.title}", *(f"{label}: {it.words}" for it, _, label in outline_of(case))]
    if data := unplaced_data(case):
        lines.append(f"Test data, all of which the steps must use:\n{data}")
    return "\n".join(lines)


def _without_curl(action: str) -> str:
    if "curl" not in action.lower():
        return action
    with suppress(NotUnderstood, ValueError):
        [step] = read_step(action)
        [exchange] = read_curl(step.object.name, "").exchanges if step.operation == "curl" else []
        request = exchange.request
        parts = {
            "query": grouped(request.query),
            "headers": request.headers,
            "Basic authentication": dict(zip(("user", "password"), request.basic_auth or (), strict=False)),
            f"{request.encoding} body": request.body,
        }
        spelt = [
            f"{name} {json.dumps(it, ensure_ascii=False, default=str)}" for name, it in parts.items() if it
        ]
        return ", ".join([f"{request.method} {request.url}", *spelt])
    return action
