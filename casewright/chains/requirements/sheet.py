"""Drafted cases as a sheet that a team can edit, and that `generate` reads."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass

from casewright.chains.requirements.drafting import Drafted
from casewright.chains.requirements.drafts import DraftCase
from casewright.redaction import hidden
from casewright.reports.sheets.table import new_workbook


@dataclass(frozen=True)
class Row:
    id: str
    requirement: str
    module: str
    title: str
    type: str = ""
    priority: str = ""
    preconditions: str = ""
    steps: str = ""
    expected: str = ""
    requirement_text: str = ""
    questions: str = ""


@dataclass(frozen=True)
class Language:
    header: Row
    types: dict[str, str]
    after_step: str
    no_case: str


ENGLISH = Language(
    Row(
        *("ID", "Requirement", "Module", "Title", "Type", "Priority", "Preconditions", "Steps"),
        *("Expected Result", "Requirement Text", "Open Questions"),
    ),
    {"normal": "Normal path", "boundary": "Boundary", "refusal": "Refusal", "permission": "Permission"},
    "Step {}: ",
    "Still to be written for {}",
)
CHINESE = Language(
    Row(
        "用例编号",
        "需求编号",
        "模块",
        "标题",
        "类型",
        "优先级",
        "前置条件",
        "步骤",
        "预期结果",
        "需求原文",
        "待确认问题",
    ),
    {"normal": "正常流程", "boundary": "边界值", "refusal": "异常输入", "permission": "权限"},
    "第{}步：",
    "{} 的用例待编写",
)
_PRIORITIES = {"normal": "P0", "permission": "P0", "refusal": "P1", "boundary": "P2"}
_WIDTHS = (14, 13, 14, 32, 12, 8, 36, 56, 44, 44, 36)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")


def rows_of(drafted: Drafted, language: Language) -> Iterator[tuple[Row, DraftCase | None]]:
    """A requirement with a gap gets a row with no steps, which cannot pass."""
    requirement = drafted.requirement
    is_whole = bool(drafted.cases) and not drafted.gaps
    cases = drafted.cases if is_whole else [*drafted.cases, None]
    for number, case in enumerate(cases, 1):
        cells = _cells(case, language) if case else {"title": language.no_case.format(requirement.id)}
        cells.setdefault("requirement_text", requirement.text)
        if number == 1:
            cells["questions"] = _numbered(drafted.questions)
        yield Row(f"{requirement.id}-{number}", requirement.id, requirement.module, **cells), case


def _cells(case: DraftCase, language: Language) -> dict[str, str]:
    checked = [(number, step) for number, step in enumerate(case.steps, 1) if step.expected]
    results = [language.after_step.format(number) + _one_line(step.expected) for number, step in checked]
    return {
        "title": _one_line(case.title),
        "type": language.types[case.type],
        "priority": _PRIORITIES[case.type],
        "preconditions": _numbered(case.preconditions),
        "steps": _numbered([step.action for step in case.steps]),
        "expected": "\n".join(results),
        "requirement_text": "\n".join(dict.fromkeys(step.quote for _, step in checked)),
    }


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _numbered(texts: Sequence[str]) -> str:
    return "\n".join(f"{number}. {_one_line(text)}" for number, text in enumerate(texts, 1))


def _table(rows: Sequence[Row]) -> list[list[str]]:
    return [[_CONTROL.sub(" ", hidden(cell)) for cell in astuple(row)] for row in rows]


def as_csv(rows: Sequence[Row]) -> bytes:
    """With the mark by which Excel knows UTF-8, and an apostrophe before what it would take for a formula."""
    text = io.StringIO()
    for row in _table(rows):
        csv.writer(text).writerow(
            f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell for cell in row
        )
    return text.getvalue().encode("utf-8-sig", "replace")


def as_markdown(rows: Sequence[Row]) -> bytes:
    def escaped(cell: str) -> str:
        return cell.replace("|", r"\|").replace("\n", "<br>")

    header, *body = [f"| {' | '.join(map(escaped, row))} |" for row in _table(rows)]
    return "\n".join([header, "| --- " * len(_WIDTHS) + "|", *body, ""]).encode(errors="replace")


def as_workbook(rows: Sequence[Row]) -> bytes:
    return new_workbook(list(_table(rows)), _WIDTHS)


WRITERS: dict[str, Callable[[Sequence[Row]], bytes]] = {
    ".xlsx": as_workbook,
    ".csv": as_csv,
    ".md": as_markdown,
}
