"""What becomes of a filled cell or line that no case uses.

Readers hand all such content to `leave`. Only a name that is listed here makes it harmless.
"""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple

from casewright.sources.kinds import Case
from casewright.sources.manual.data import NO_STEP, SEVERAL_ROWS
from casewright.sources.manual.header_words import is_ignored, keys_of
from casewright.sources.manual.sentences import may_instruct
from casewright.sources.manual.traits import give_trait, trait_of

_EXCERPT = 80
_THEN = "\0"  # between the place and the content in a warning, until they are gathered
NOTHING = {"无", "none", "n/a", "na", "-", "/", "—"}
_VERDICT = re.compile(
    r"\W{0,4}(?:pass(?:ed)?|fail(?:ed)?|blocked|skip(?:ped)?|untested|not (?:run|tested|executed)|pending|n/?a"
    r"|not understood|withdrawn|未理解|已撤销"
    r"|to ?do|ng|nok|[不未]?通过|阻塞|未执行|未测试?|[✅❌✔✓✗√×]|:\w{1,30}:)\W{0,4}",
    re.IGNORECASE,
)
_LAST_RUN = re.compile(r"\b(?:actual|observed|last (?:run|result))|实际|实测|上次", re.IGNORECASE)


class Weight(Enum):
    IRRELEVANT = auto()  # passed over
    BACKGROUND = auto()  # named
    NOTE = auto()  # named; worded like a step or a check, it keeps its case from passing
    UNKNOWN = auto()  # named, and keeps its case from passing


_NAMES = {
    Weight.IRRELEVANT: "severity, importance, author, owner, tester, assignee, assigned to, reviewer, "
    "created, updated, created by, created on, updated by, updated on, last updated, executed by, tested by, "
    "date, execution date, version, milestone, estimate, tags, labels, keywords, type, template, category, "
    "layer, automation, automated, automation type, automation status, verdict, evidence, requirement text, open questions, "
    "bug, bug id, bug link, defect, defect id, pass/fail, failure reason, "
    "类型, 作者, 编写人, 创建人, 设计者, 执行人, 负责人, 人员, 日期, "
    "创建时间, 创建日期, 执行时间, 执行日期, 版本, 关键词, 标签, 适用阶段, 证据, 需求原文, 待确认问题, 缺陷编号, "
    "是否通过, 是否自动化, 失败原因",
    Weight.BACKGROUND: "description, objective, purpose, goal, environment, protocol, 描述, 目的, 环境, 协议",
    # A bare "Status" or "Result" is mostly the last verdict, but may be what is expected.
    Weight.NOTE: "notes, remarks, comments, status, state, result, outcome, execution status, "
    "备注, 说明, 状态, 结果, 执行结果",
    Weight.UNKNOWN: "postconditions, 后置条件",
}
_WEIGHTS = {keys_of(name)[0]: weight for weight, names in _NAMES.items() for name in names.split(", ")}
_OF_THE_CASE = re.compile(r"^(?:testcase|test|case|测试用例|测试|用例)")


class Leftover(NamedTuple):
    what: str  # such as "the column 'Checks'"
    text: str
    weight: Weight = Weight.UNKNOWN
    remedy: str = "put it under Steps, Expected or Notes"
    trait: str = ""  # "priority" or "requirement", if it gives the case's

    @property
    def is_harmless(self) -> bool:
        blank = self.text.lower() in NOTHING or not re.search(r"\w", self.text)
        return (
            blank
            or self.weight is Weight.IRRELEVANT
            or (self.weight is Weight.NOTE and is_verdict(self.text))
        )

    @property
    def may_matter(self) -> bool:
        return self.weight is Weight.UNKNOWN or (self.weight is Weight.NOTE and may_instruct(self.text))


def weight_of(name: str, columns: Mapping[str, str]) -> Weight | None:
    """How much the content under a header or a label can matter, if its name tells."""
    if is_ignored(name, columns):
        return Weight.IRRELEVANT
    if len(name) > 200:
        return None
    if trait_of(name):
        return Weight.IRRELEVANT
    if _LAST_RUN.search(name) and not re.search("(?i)expect|预期|期望", name):
        return Weight.IRRELEVANT
    keys = [key for whole in keys_of(name) for key in (whole, _OF_THE_CASE.sub("", whole))]
    return next((_WEIGHTS[key] for key in keys if key in _WEIGHTS), None)


def is_verdict(text: str) -> bool:
    return bool(_VERDICT.fullmatch(text))


def excerpt(text: str) -> str:
    # Cut between words, so that half of a secret is never shown where the whole would be hidden.
    words = " ".join(text.split())
    return repr(words if len(words) <= _EXCERPT else words[:_EXCERPT].rpartition(" ")[0] + " ...")


def line_left(number: int, text: str, weight: Weight = Weight.UNKNOWN) -> Leftover:
    text = text.strip()
    only_markup = re.fullmatch(r"(?:</?[a-z]+\d? ?/?>\s*)+", text)
    return Leftover(f"line {number}, {excerpt(text)}", "" if only_markup else text, weight)


def named_left(noun: str, name: str, text: str, weight: Weight | None) -> Leftover:
    """Content under a header or a label. It is named by that alone, since its value may be a secret."""
    name = " ".join(name.split())[:_EXCERPT]
    remedy = f'say what it holds with --column "ROLE={name}", or pass it over with --column "ignore={name}"'
    return Leftover(f"the {noun} {name!r}", text, weight or Weight.UNKNOWN, remedy, trait_of(name))


def leave(leftovers: Iterable[Leftover], case: Case | None, where: str, warnings: list[str]) -> None:
    """Charge content to the case that it stands in, or else name it in a warning."""
    for leftover in leftovers:
        if case and leftover.trait and leftover.text.lower() not in NOTHING:
            give_trait(case, leftover.trait, leftover.text)
        if leftover.is_harmless:
            continue
        if case and leftover.may_matter:
            case.unread.append(f"{leftover.what} was not read ({leftover.remedy})")
        else:
            warnings.append(f"Not read as a step or a check: {where}{_THEN}{leftover.what}")


def gathered(warnings: Iterable[str]) -> list[str]:
    """The warnings, with those that `leave` gave for one file or sheet made into one."""
    places: dict[str, list[str]] = {}
    for warning in dict.fromkeys(warnings):
        start, _, what = warning.partition(_THEN)
        places.setdefault(start, []).append(what)
    return [f"{start}, {'; '.join(whats)}." if any(whats) else start for start, whats in places.items()]


def unread_warnings(cases: Iterable[Case]) -> list[str]:
    """One for each thing that was not read, however many cases it stands in."""
    places: dict[str, list[str]] = {}
    for case in cases:
        for description in case.unread:
            places.setdefault(description, []).append(case.where)
    warnings = []
    for description, (first, *others) in places.items():
        fate = "may take a large model" if description in (SEVERAL_ROWS, NO_STEP) else "cannot pass"
        warnings.append(f"{first}{f' and {len(others):,} more' if others else ''} {fate}: {description}.")
    return warnings
