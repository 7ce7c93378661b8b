"""What a team sorts its cases by, and no test depends on: the priority and the requirement."""

import re

from casewright.sources.kinds import Case
from casewright.sources.manual.header_words import keys_of

_NAMES = {
    "priority": "priority, case priority, test priority, 优先级, 用例优先级, 重要级别, 重要程度, 级别, 等级, "
    "用例级别, 用例等级",
    "requirement": "requirement, requirement id, req id, requirement no, user story, story id, references, "
    "refs, 需求, 需求编号, 需求id, 相关需求, 关联需求, 对应需求, 相关研发需求",
}
_TRAITS = {keys_of(name)[0]: trait for trait, names in _NAMES.items() for name in names.split(", ")}
_ID = r"(?:[A-Za-z][A-Za-z\d]*(?:[-_.][A-Za-z\d]+)*?[-_]?|需求|规则|功能|#)?\d+(?:[-_.][A-Za-z\d]+)*"
_LEADING_ID = re.compile(rf"({_ID})(?:[\s:：]|$)")
_LONGEST = 80
_MOST = 20


def trait_of(name: str) -> str:
    """`priority`, `requirement` or "", for a header or a label."""
    return next((_TRAITS[key] for key in keys_of(name[:200]) if key in _TRAITS), "")


def give_trait(case: Case, trait: str, text: str) -> None:
    """The first one stands, be it from an earlier column or from the case's first row."""
    if trait == "priority":
        case.priority = case.priority or text
    else:
        case.requirement = case.requirement or text


def requirement_ids(text: str) -> list[str]:
    """Those of "R1, R2" or of "R1: a user can log in". A requirement with no id stands for itself."""
    pieces = [it.strip()[:_LONGEST] for it in re.split(r"[,，;；、\n]", text) if it.strip()]
    ids = [found[1] for it in pieces if (found := _LEADING_ID.match(it))]
    whole = " ".join(text.replace(",", " ").split())[:_LONGEST]
    return list(dict.fromkeys(ids))[:_MOST] or ([whole] if whole else [])
