"""What a docstring promises about exceptions and about edge cases, in English or Chinese."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sized
from dataclasses import dataclass
from functools import cache
from typing import Any

from .calls import Call
from .operations import Operation

UNKNOWN_NAME = "no-such-name"
Test = Callable[[Any], bool]
_ERROR = r"\b([A-Z]\w*(?:Error|Exception)|StopIteration)(?![A-Za-z])"
_RAISES = re.compile(r"raise|throw|抛出|引发|异常", re.IGNORECASE)
_QUALIFIER = re.compile(
    r"\b(?:if|when|unless|only|mode|with|on|under|for)\b|模式|如果|[若当仅时]", re.IGNORECASE
)
_NUMBER = r"(-?\d+(?:\.\d+)?|zero|one|零)"
_RELATIONS = {
    r"<=|less than or equal to|at most|not (?:greater|more) than|小于等于|小于或等于|不大于": operator.le,
    r">=|greater than or equal to|at least|大于等于|大于或等于|不小于": operator.ge,
    r"<|less than|smaller than|below|under|小于|低于": operator.lt,
    r">|greater than|larger than|more than|above|over|exceeds|大于|超过|高于": operator.gt,
    r"==?|equals|equal to|等于|": operator.eq,
}
_EDGES: dict[str, Test] = {
    r"not positive|non-?positive|不是正数|非正数?|不为正": lambda it: _is_number(it) and it <= 0,
    r"negative|负数?": lambda it: _is_number(it) and it < 0,
    r"empty(?: (?:string|list))?|blank|空(?:字符串|列表)?": lambda it: isinstance(it, Sized) and len(it) == 0,
    r"none": lambda it: it is None,
    r"unknown|not (?:known|found|supported|recogni[sz]ed|present)|unsupported|missing|does not exist|不存在|未知|不支持": lambda it: (
        it == UNKNOWN_NAME
    ),
}
_FORBIDS = re.compile(
    r"must|non-?|not |never|cannot|raise|assum|undefined|必须|不能|不得|非|抛出", re.IGNORECASE
)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


@dataclass(frozen=True)
class Promise:
    """That `error` is raised when one of the conditions holds. With none, the wording was not understood."""

    error: str
    wording: str
    conditions: tuple[tuple[str, Test], ...]  # a parameter, or "" for the object itself

    def applies(self, call: Call, new_object: bool) -> bool:
        return any(
            test(call.arguments[name]) if name in call.arguments else new_object and _is_empty(call, test)
            for name, test in self.conditions
        )


def _is_empty(call: Call, test: Test) -> bool:
    owner = call.arguments.get("self")
    return test([]) and owner is not None and (not isinstance(owner, Sized) or len(owner) == 0)


@cache
def promises(operation: Operation) -> list[Promise]:
    prose = re.sub(r"(?ms)^\s*>>>.*?(\n\s*\n|\Z)", "", operation.doc)
    prose = re.sub(r"(?m)^\s*-{3,}\s*\n", "", prose)  # under a heading in NumPy's style
    prose = re.sub(r":(?:class|exc):|[`*]", "", prose)
    found = []
    for match in re.finditer(_ERROR, prose):
        before = re.split(r"[.。]\s|。|\n\s*\n|\n(?=:)", prose[: match.start()])[-1]
        after = re.split(rf"[.](?!\d)|。|\n\s*\n|\n\s*:|{_ERROR}", prose[match.end() :])[0]
        listed = re.search(r"(?mi)^\s*(raises|异常|抛出)[:：]?\s*$", prose[: match.start()]) and re.search(
            r"(?m)^\s*\Z", before
        )
        if (listed or _RAISES.search(before)) and not re.search(
            r"(never|not|no|longer|used to|without|instead of|may|不再?)\W*(会|rais|抛出)", before, re.I
        ):
            leading = not listed and not re.search(r"[^\W\d]", after)  # "If n is negative, raises ValueError"
            wording = " ".join((_RAISES.split(before)[0] if leading else after).split()).strip(" :：,，-")
            # "In strict mode, raises ValueError if n is negative" has a condition on each side.
            qualified = not (leading or listed) and _QUALIFIER.search(_RAISES.split(before)[0])
            found.append(
                Promise(match[1], wording, tuple(() if qualified else _conditions(wording, operation)))
            )
    return found


def _conditions(wording: str, operation: Operation) -> list[tuple[str, Test]]:
    names = [parameter.name for parameter in operation.parameters]
    text = re.sub(
        r"^(?:raised )?(?:if|when|如果|若|当) ?|[，,]? ?(?:时|则|将|会)+$", "", wording, flags=re.IGNORECASE
    )
    if re.search(r"\b(unless|but|except|while)\b|且|除非", text) or (
        "and" in text.split() and "between" not in text
    ):
        return []
    found: list[tuple[str, Test]] = []
    subjects: list[str] = []
    for clause in re.split(r",? or (?!equal)|, |[，、]|或者|或(?!等于)", text):
        if clause.strip() in names:  # as in "width or height is negative"
            subjects.append(clause.strip())
            continue
        split = re.fullmatch(
            r"(?:the |an? )?(.+?) ?(?:\b(?:is|are)\b|(?<!不)[为是]|(?=[<>=]|[小大低高等]于|超过|不|未知|exceeds|does not)) ?(.+)",
            clause.strip(),
            re.IGNORECASE,
        )
        subject, claim = split.groups() if split else ("", clause.strip())
        if subject:
            named = [name for name in names if subject.lower() in (name.lower(), name.replace("_", " "))]
            if not names:
                named = [""]  # the object itself
            elif not named and len(names) == 1 and len(subject.split()) == 1 and _describes(subject):
                named = names
            subjects = [*subjects, *named] if named and not found else list(named)
        if test := _test(claim):
            found += [(name, test) for name in subjects]
    return found


def _describes(subject: str) -> bool:
    """Whether the word can only mean the argument, unlike "result" or "balance"."""
    return subject.lower() in (
        "input",
        "argument",
        "value",
        "list",
        "string",
        "sequence",
        "it",
        "输入",
        "参数",
        "列表",
        "字符串",
    )


def _test(claim: str) -> Test | None:
    def number(text: str) -> float:
        return {"zero": 0.0, "零": 0.0, "one": 1.0}.get(text.lower()) or (
            float(text) if text[-1].isdigit() else 0.0
        )

    for pattern, test in _EDGES.items():
        if re.fullmatch(pattern, claim, re.IGNORECASE):
            return test
    if span := re.fullmatch(
        rf"(?:not between|outside(?: of)?(?: the range)?|not in(?: the)?(?: range)?|不在) ?\[?{_NUMBER} ?(?:and|to|,|\.\.|-|–|到|至|~) ?{_NUMBER}\]?(?: inclusive| ?之间| ?范围内)?",
        claim,
    ):
        return lambda it: _is_number(it) and not number(span[1]) <= it <= number(span[2])
    for pattern, relation in _RELATIONS.items():
        if bound := re.fullmatch(rf"(?:{pattern}) ?{_NUMBER}", claim, re.IGNORECASE):
            return lambda it: _is_number(it) and relation(it, number(bound[1]))
    return None


def welcomes(doc: str, edge: str) -> bool:
    """Whether the docs speak of an edge (empty, zero, negative) as something that the function handles."""
    words = {
        "empty": r"empty|blank|\bno \w+|空|没有",
        "zero": r"\bzero\b|(?<![\w.])0(?![\w.]\w)|零",
        "negative": r"negative|负",
    }[edge]
    sentences = re.split(r"[.;]\s|[。；]|\n\s*\n|\n\s*(?=:|\w+:)", re.sub(r"(?m)^\s*>>>.*", "", doc))
    mentions = [sentence for sentence in sentences if re.search(words, sentence, re.IGNORECASE)]
    return bool(mentions) and not any(_FORBIDS.search(it) or re.search(_ERROR, it) for it in mentions)
