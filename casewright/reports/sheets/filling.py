"""Which cells of a table take which results, whatever the table's format."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from casewright.errors import InputError
from casewright.reports.verdicts import CaseVerdict
from casewright.sources.manual.forms import split_forms
from casewright.sources.manual.header_words import keys_of
from casewright.sources.manual.headers import Header
from casewright.sources.manual.rows import Row, Table
from casewright.sources.manual.table import lay_out
from casewright.sources.manual.unused_text import is_verdict

Place = tuple[int, int]  # a row from 1, and a column from 0
_NAMES = (
    "verdict, test result, pass/fail, execution status, execution result, test status, 测试结果, 执行结果, "
    "是否通过, 测试结论, 执行状态, result, outcome, 结果, status, 状态",
    "actual result, actual, actual outcome, actual output, actual response, actual behavior, actual behaviour, "
    "observed result, 实际结果, 实测结果, 实际输出, 实际响应, 实际返回, 实际",
    "evidence, test evidence, 证据, 测试证据",
)
_KEYS = [[keys_of(name)[0] for name in names.split(", ")] for names in _NAMES]
_HEADERS = {False: ("Verdict", "Actual Result", "Evidence"), True: ("测试结果", "实际结果", "证据")}
_CHINESE = {
    "passed": "通过",
    "failed": "不通过",
    "blocked": "阻塞",
    "error": "出错",
    "not understood": "未理解",
    "not run": "未执行",
    "withdrawn": "已撤销",
}
_ALIKE = {
    "passed": "pass|passed|ok|通过|成功",
    "failed": "fail|failed|ng|nok|不通过|未通过|失败",
    "blocked": "block|blocked|阻塞",
    "not run": "not run|not executed|not tested|untested|未执行|未测试?",
}
_CELL_CHARACTERS = 30_000  # Excel takes 32,767
_UNPRINTABLE = re.compile("[^\t\n -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class Filling:
    cells: dict[Place, str] = field(default_factory=dict)
    added: dict[int, int] = field(default_factory=dict)  # the new columns, each with a width that suits it
    like: int = 0  # the column whose looks the new ones take


def is_chinese(texts: Iterable[str]) -> bool:
    return any(re.search("[一-鿿]", text) for text in texts)


def headers(chinese: bool) -> tuple[str, str, str]:
    return _HEADERS[chinese]


def as_cell(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)[:_CELL_CHARACTERS]


def verdict_words(chinese: bool, own: Iterable[str] = ()) -> dict[str, str]:
    """The team's own words where it has any, since its filters and formulas count on them."""
    words = dict(_CHINESE) if chinese else {state: state.capitalize() for state in _CHINESE}
    for word in reversed(list(own)):
        words |= {state: word for state, alike in _ALIKE.items() if re.fullmatch(alike, word, re.IGNORECASE)}
    return words


def fill(
    table: Table,
    verdicts: Mapping[str, CaseVerdict],
    columns: Mapping[str, str],
    is_free: Callable[[Place], bool] = lambda _: True,
    choices: Callable[[int], list[str]] = lambda _: [],
) -> Filling:
    """`verdicts` are by the place of their case. `choices` gives the drop-down list of a column."""
    filling = Filling()
    width = max((at + 1 for row in table.rows for at, cell in enumerate(row.cells) if cell), default=0)
    for form in split_forms(table, columns):
        try:
            header, rows, skipped = lay_out(form, columns)
        except InputError:  # a cover page or a summary
            continue
        chinese, top = is_chinese(header.names), form.rows[header.at].number
        results = {
            own[0].number: (it.state, it.actual(chinese), it.evidence)
            for where, own in rows.items()
            if (it := verdicts.get(where))
        }
        results |= {number: ("not understood", reason, "") for number, reason in skipped.items()}
        if not results:
            continue
        filling.like = (header.roles.get("expected") or header.roles.get("steps") or [0])[0]
        own = _own_columns(form, header, list(results), is_free)
        spare = (it for it in range(width, width + 1_000) if all(is_free((n, it)) for n in (top, *results)))
        below = [row for group in rows.values() for row in group[1:]]
        for kind, name in enumerate(headers(chinese)):
            # A form has no header above its first row, so there each result says what it is.
            is_form = form is not table
            if is_form or (at := own[kind]) is None:
                filling.added[at := next(spare)] = (16, 50, 60)[kind]
                filling.cells[top, at] = name
            words = verdict_words(chinese, [*choices(at), *_values(form.rows[header.at + 1 :], at)])
            for number, result in results.items():
                text = words[result[0]] if kind == 0 else result[kind]
                filling.cells[number, at] = as_cell(f"{name}: {text}" if is_form else text)
            # What an earlier run left beside the later steps.
            filling.cells |= {
                (it.number, at): "" for it in below if _values([it], at) and is_free((it.number, at))
            }
    return filling


def _values(rows: Iterable[Row], at: int) -> list[str]:
    return [row.cells[at] for row in rows if at < len(row.cells) and row.cells[at]]


def _own_columns(
    table: Table, header: Header, numbers: list[int], is_free: Callable[[Place], bool]
) -> list[int | None]:
    """The team's columns for the verdict, the actual result and the evidence. None is ever part of a case."""
    read = {at for positions in header.roles.values() for at in positions}
    body = [row for row in table.rows[header.at + 1 :] if row.cells != header.names]
    known = "|".join([*_ALIKE.values(), *_CHINESE, *_CHINESE.values()])
    found: list[int | None] = []
    for kind, keys in enumerate(_KEYS):
        candidates = []
        for at, name in enumerate(header.names):
            ranks = [keys.index(key) for key in keys_of(name[:200]) if key in keys]
            if not ranks or at in read or not all(is_free((number, at)) for number in numbers):
                continue
            values = _values(body, at)
            # A "Status" of Draft or Approved is about the case, and not about a run.
            if kind or all(is_verdict(it) or re.fullmatch(known, it, re.IGNORECASE) for it in values):
                # Of several rounds, the first that is still empty, or else the last.
                candidates.append((min(ranks), bool(values), -at if values else at, at))
        found.append(min(candidates)[-1] if candidates else None)
    return found
