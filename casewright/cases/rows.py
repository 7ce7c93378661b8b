"""A case with rows of test data, as one case for each row. A model sorts the data that code cannot."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda

from casewright import events
from casewright.cases.api.wording import text_of_case
from casewright.errors import InputError, ModelError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_until_usable, json_reply
from casewright.prompts import render
from casewright.results import Usage
from casewright.sources.kinds import Case
from casewright.sources.manual.data import (
    MAX_ROWS,
    NO_STEP,
    SEVERAL_ROWS,
    by_placeholders,
    for_each_row,
    row_title,
)
from casewright.sources.manual.steps import join, unmarked

_DATUM = {
    "type": "object",
    "properties": {"step": {"type": "integer"}, "name": {"type": "string"}, "value": {"type": "string"}},
    "required": ["step", "name", "value"],
    "additionalProperties": False,
}
_ROW = {"type": "array", "items": _DATUM, "minItems": 1, "maxItems": 40}
_SCHEMA = {
    "type": "object",
    "properties": {"rows": {"type": "array", "items": _ROW, "minItems": 1, "maxItems": MAX_ROWS}},
    "required": ["rows"],
    "additionalProperties": False,
}
_LABELS = re.compile(r"(?:^|(?<=[,;，；|]))[^:：=,;，；|\0]*[:：=]|\b(?:and|or)\b|[和或及]")


class Rows(NamedTuple):
    case: Case
    rows: list[Case]  # the case itself, if it has none
    usage: Usage


class _Datum(NamedTuple):
    step: int
    name: str
    value: str

    def __str__(self) -> str:
        return f"{self.name}: {self.value}" if self.name else self.value


def rows_of(cases: Sequence[Case], model: Model, *, on_screen: bool) -> list[Rows]:
    def sort_test_data(at: int) -> Rows:
        with events.metered() as usage:
            rows = _rows(cases[at], model, on_screen)
        return Rows(cases[at], rows, usage)

    sorted_ = [Rows(it, [it], Usage()) for it in cases]
    open_ = [
        at for at, it in enumerate(cases) if not it.disabled and it.unread in ([SEVERAL_ROWS], [NO_STEP])
    ]
    answers = RunnableLambda(sort_test_data).batch(open_, {"max_concurrency": model.settings.concurrency})
    for at, rows in zip(open_, answers, strict=True):
        sorted_[at] = rows
    return sorted_


def _rows(case: Case, model: Model, on_screen: bool) -> list[Case]:
    if rows := by_placeholders(case):
        return rows
    if not model.available or model.is_small:
        # With several steps, the rows may be meant to add up.
        return for_each_row(case) if len(case.steps) == 1 and not on_screen else [case]
    if on_screen and len(rows := for_each_row(case)) > 1:
        return rows
    if case.unread == [NO_STEP] and not on_screen:  # the model that reads an API case places its data
        return [case]
    try:
        table = _ask(model, case)
    except (UnusableReply, ModelError, InputError):
        return [case]
    if len(table) == 1 and not on_screen:
        return [case]
    return [_with_row(case, row, at, len(table), on_screen) for at, row in enumerate(table, 1)]


def _ask(model: Model, case: Case) -> list[list[_Datum]]:
    events.emit(events.Step("Asking the model to sort the test data"))
    data = join(case.data, *(f"Step {at}: {it.data}" for at, it in enumerate(case.steps, 1) if it.data))
    bare = replace(case, data="", steps=[replace(it, data="") for it in case.steps])
    text = text_of_case(bare)

    def read(reply: AIMessage) -> list[list[_Datum]]:
        answer: dict[str, Any] = json_reply(reply, _SCHEMA)
        table = [[_Datum(**it) for it in row] for row in answer["rows"]]
        for datum in (it for row in table for it in row):
            if datum.value not in data or datum.name not in f"{text}\n{data}":
                raise UnusableReply(f"{str(datum)!r} is not copied exactly from the case.")
            if datum.step and datum.step not in _positions(case):
                raise UnusableReply(f"There is no step {datum.step}.")
        _require_all(data, table)
        return table

    prompt = render("case_rows", case=text, data=data)
    return ask_until_usable(model, prompt, read, schema=_SCHEMA, long=True)


def _positions(case: Case) -> dict[int, int]:
    """Of its own steps, by their numbers."""
    labels = (re.match(r"Step (\d+)(?! of)", it.label or f"Step {at}") for at, it in enumerate(case.steps, 1))
    own = [(at, found) for at, found in enumerate(labels) if found and case.steps[at].role == "step"]
    return {int(found[1]): at for at, found in own} or {1: 0}


def _require_all(data: str, table: list[list[_Datum]]) -> None:
    """A row that is dropped would pass unseen. Either each line is all in one row, or lines list a value of each."""
    everything = [it for row in table for it in row]
    lines = [unmarked(it.strip()) for it in data.splitlines()]
    holders = {line: sum(_covers(row, line) for row in table) for line in lines}
    has_a_line_a_row = any(0 < count < len(table) for count in holders.values())
    for line in (it for it in lines if not holders[it]):
        has_each = all(any(it.value and it.value in line for it in row) for row in table)
        is_listing = has_each and not has_a_line_a_row
        if not (is_listing and _covers(everything, line)):
            raise UnusableReply(f"No row has all of {line!r}.")


def _covers(row: list[_Datum], line: str) -> bool:
    pieces = {piece.strip() for it in row for text in (it.name, it.value) for piece in text.splitlines()}
    line = _without_inner_colons(line)
    for piece in sorted(filter(None, pieces), key=len, reverse=True):
        sought = re.escape(_without_inner_colons(piece))
        line = re.sub(rf"(?<![A-Za-z0-9]){sought}(?![A-Za-z0-9])", " ", line)
    return not re.search(r"\w", _LABELS.sub("", line))


def _without_inner_colons(text: str) -> str:
    """Those of an address or a time, which end no label."""
    return re.sub(r"(?<=\w)(?:://|:(?=\d))", "\x01", text)


def _with_row(case: Case, row: list[_Datum], number: int, count: int, on_screen: bool) -> Case:
    title = row_title(case, number, count) if count > 1 else case.title
    steps = [replace(it, data="") for it in case.steps]
    if not on_screen:
        return replace(case, title=title, steps=steps, data=join(*map(str, row)), unread=[NO_STEP])
    for datum in (it for it in row if it.step):
        step = steps[_positions(case)[datum.step]]
        step.action = join(step.action, str(datum))
    expected = join(*(str(it) for it in row if not it.step))
    return replace(case, title=title, steps=steps, data=expected, unread=[])
