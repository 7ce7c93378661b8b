"""Giving a case's test data to the step that takes it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from casewright.prose import masked
from casewright.sources.kinds import Case, Step
from casewright.sources.manual.steps import before_clean_up, entries, join, lines, named_step

SEVERAL_ROWS = "test data of several rows (make it a table whose columns stand in the steps, as in {name})"
NO_STEP = "test data that no one step plainly takes (begin it with its step, as in 'Step 2:')"
BESIDE_COLUMNS = "test data beside the request's columns (move it into the body or the query)"

MAX_ROWS = 50

_MENTIONS_DATA = re.compile(r"test data|测试数据", re.I)
_METHOD = re.compile(r"(?<![A-Za-z])(GET|HEAD|DELETE|OPTIONS|POST|PUT|PATCH)(?![A-Za-z])")
_TYPES = re.compile(
    r"(?:^|[,;] ?|\b(?:and|then|I|user) )(?:enter|type|fill|input|search for|(?:log|sign) ?in (?:as|with))s?\b"
    r"|输入(?!框)|填写|填入",
    re.I,
)
_NAME = re.compile(r"(?:^|(?<=[,;，；]))[ \t]?([^\W\d][\w .-]{0,40})[:：=](?!//)", re.M)
_NUMBERS = re.compile(r"(?:[^\n:：=]{1,40}[:：=] ?)?-?[\d.]{1,20}(?:(?:, |[，、；]|; ?| / )-?[\d.]{1,20})+")


def with_data(case: Case) -> Case:
    """The case with its data in the actions. Data that has no sure place makes it `unread`."""
    texts = [text for text in (case.data, *(step.data for step in case.steps)) if text]
    if not texts:
        return case
    if len(case.steps) == 1:
        case = replace(case, data=join(*texts), steps=[replace(case.steps[0], data="")])
    if any(map(_has_several_rows, texts)) or by_placeholders(case):
        return replace(case, unread=[*case.unread, SEVERAL_ROWS])
    if "url" in case.api:
        return _in_columns(case, join(*texts))
    shares = _shares(case.data, case.steps) if case.data else {}
    if shares is None:
        return replace(case, unread=[*case.unread, NO_STEP])
    steps = [
        replace(step, action=join(step.action, step.data, shares.get(at, "")), data="")
        for at, step in enumerate(case.steps)
    ]
    return replace(case, steps=steps, data="")


def data_in_context(case: Case) -> str:
    """The data below the words that say what it is, since `ada / X` is a password only in a login."""
    data = join(case.data, *(step.data for step in case.steps))
    return (
        join(case.title, *(step.action for step in case.steps), case.api.get("url", ""), data) if data else ""
    )


def for_each_row(case: Case) -> list[Case]:
    """One case for each line of its data, if that was all that stood in the way and the lines name the same things."""
    rows = [row.strip() for _, row in lines(case.data) if row.strip()]
    names = {tuple(name.strip().casefold() for name in _NAME.findall(masked(row))) for row in rows}
    is_uniform = len(rows) > 1 and len(names) == 1 and () not in names
    # Several lines of results may each belong to one row.
    has_one_result = all("\n" not in step.expected.strip() and not step.data for step in case.steps)
    if case.unread != [SEVERAL_ROWS] or not (is_uniform and has_one_result) or len(rows) > MAX_ROWS:
        return [case]
    return [
        with_data(replace(case, title=row_title(case, number, len(rows)), data=row, unread=[]))
        for number, row in enumerate(rows, 1)
    ]


def row_title(case: Case, number: int, count: int) -> str:
    return f"{case.title}, only data row {number} of {count}"


def by_placeholders(case: Case) -> list[Case]:
    """One case for each row of a table, if each column stands in the case as {name}, <name>, ${name} or {{name}}."""
    header, *rows = [_cells(it) for it in case.data.splitlines() if it.strip(" \t|:-")] or [[]]
    if not 0 < len(rows) <= MAX_ROWS or any(len(it) != len(header) for it in rows):
        return []
    if any(step.data for step in case.steps) or len(set(header)) < len(header):
        return []
    names = "|".join(map(re.escape, header))
    placeholder = re.compile(rf"\{{\{{ ?({names}) ?\}}\}}|\$?\{{({names})\}}|<({names})>")
    texts = [*case.preconditions, *case.api.values(), *(f"{it.action}\n{it.expected}" for it in case.steps)]
    if {it[it.lastindex or 0] for it in placeholder.finditer("\n".join(texts))} != set(header):
        return []

    def with_row(number: int, row: list[str]) -> Case:
        def filled(text: str) -> str:
            return placeholder.sub(lambda it: row[header.index(it[it.lastindex or 0])], text)

        return replace(
            case,
            title=row_title(case, number, len(rows)),
            preconditions=list(map(filled, case.preconditions)),
            steps=[replace(it, action=filled(it.action), expected=filled(it.expected)) for it in case.steps],
            api={role: filled(text) for role, text in case.api.items()},
            data="",
            unread=[],
        )

    return [with_row(number, row) for number, row in enumerate(rows, 1)]


def _cells(line: str) -> list[str]:
    line = line.strip(" ")
    is_framed = line.startswith("|") and line.endswith("|")
    return [it.strip() for it in re.split(r"[|\t]", line[1:-1] if is_framed else line)]


def takes_data(step: Step) -> bool:
    """Whether the step types something, or sends a body that it does not state."""
    wording = masked(step.action)
    if method := _METHOD.search(step.action):
        return method[1] in ("POST", "PUT", "PATCH") and not re.search(r'\{\s*"|\w=', step.action)
    return bool(_TYPES.search(wording))


def _in_columns(case: Case, data: str) -> Case:
    bodiless = case.api.get("method", "GET").upper() in ("GET", "HEAD", "DELETE")
    role = "query" if bodiless else "body"
    if role in case.api or not (data.startswith(("{", "[")) or _NAME.match(data)):
        return replace(case, unread=[*case.unread, BESIDE_COLUMNS])
    steps = [replace(step, data="") for step in case.steps]
    return replace(case, steps=steps, data="", api=case.api | {role: data})


def _shares(data: str, steps: Sequence[Step]) -> dict[int, str] | None:
    """The data for each step, by its position."""
    rows = [row.strip() for _, row in lines(data) if row.strip()]
    if named_step(rows[0]):
        shares: dict[int, str] = {}
        at = 0
        for row in rows:
            if named := named_step(row):
                at, row = named[0] - 1, named[1]
            shares[at] = join(shares.get(at, ""), row)
        return shares if all(0 <= at < len(steps) for at in shares) else None
    own = range(before_clean_up([step.action for step in steps]))
    takers = [at for at in own if takes_data(steps[at])]
    mentions = [at for at, step in enumerate(steps) if _MENTIONS_DATA.search(step.action)]
    for candidates in (own, mentions, takers):
        if len(candidates) == 1:
            return {candidates[0]: data}
    return _by_name(rows, {at: steps[at].action.casefold() for at in takers})


def _by_name(rows: Sequence[str], actions: dict[int, str]) -> dict[int, str] | None:
    """`Password: x` goes to the one step that speaks of a password."""
    shares: dict[int, str] = {}
    for row in rows:
        names = [name.strip().casefold() for name in _NAME.findall(masked(row))]
        if len(names) != 1:
            return None
        word = re.compile(rf"(?<![a-z]){re.escape(names[0])}(?![a-z])")
        speaking = [at for at, action in actions.items() if word.search(action)]
        if len(speaking) != 1:
            return None
        shares[speaking[0]] = join(shares.get(speaking[0], ""), row)
    return shares


def _has_several_rows(data: str) -> bool:
    with suppress(ValueError, RecursionError):
        json.loads(data)
        return False
    if named_step(data):
        parts = re.split(r"(?im)^(?=step ?\d|第 ?\d|步骤 ?\d)", data)
        by_step: dict[int, str] = {}
        for number, text in filter(None, map(named_step, parts)):
            by_step[number] = join(by_step.get(number, ""), text)
        return any(map(_repeats, by_step.values()))
    return _repeats(data)


def _repeats(data: str) -> bool:
    """Whether a name has several values, or several values have no name."""
    rows = [row.strip() for entry in entries(data) for _, row in lines(entry) if row.strip()]
    named = [[name.strip().casefold() for name in _NAME.findall(masked(row))] for row in rows]
    names = [name for found in named for name in found]
    documents = [row for row in rows if re.search(r'\{\s*"', row)]
    return (
        len(set(names)) < len(names)
        or named.count([]) > 1
        or len(documents) > 1
        or any(_NUMBERS.fullmatch(row) for row in rows)
        or any(
            len(re.findall(r"\0+", masked(row))) > 1 and not masked(row).strip("\0,;，；、/ ") for row in rows
        )
    )
