"""Which cases --select names."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from casewright.cases.api.columns import extractions
from casewright.chains.manual.record import variables_in
from casewright.errors import InputError
from casewright.sources.kinds import Case
from casewright.sources.manual.traits import requirement_ids

_FIELDS = ("id", "module", "priority", "requirement")
_TERM = re.compile(r"(?:([A-Za-z]+) *(!?=))?(.*)", re.S)


def _values(case: Case, field: str) -> list[str]:
    if field == "requirement":
        return requirement_ids(case.requirement)
    if field == "module":  # "Shop/Cart" is in Shop as well
        return [case.module, *(it.strip() for it in re.split(r"[/>]|\(#\d+\)", case.module))]
    return [case.id if field == "id" else case.priority]


def _has(case: Case, field: str, pattern: str) -> bool:
    values = (it.casefold() for name in ([field] if field else _FIELDS) for it in _values(case, name) if it)
    return any(it == pattern.casefold() or fnmatchcase(it, pattern.casefold()) for it in values)


def selected(cases: Sequence[Case], terms: Sequence[str]) -> list[Case]:
    """The cases that every term names. A term is `VALUE,...`, after `FIELD=` or `FIELD!=` if need be."""
    chosen = list(cases)
    for term in terms:
        field, sign, listed = (it or "" for it in _TERM.findall(term.strip())[0])
        if (field := field.lower()) and field not in _FIELDS:
            raise InputError(f"Cases cannot be selected by {field!r}.", f"Use {', '.join(_FIELDS)}.")
        patterns = [it.strip() for it in re.split("[,，]", listed)]
        if any(_has(case, field, listed.strip()) for case in cases):  # a module with a comma in its name
            patterns = [listed.strip()]
        # A misspelt value would leave its cases out of a run that then passes.
        for pattern in patterns:
            if not any(_has(case, field, pattern) for case in cases):
                raise InputError(f"--select {pattern!r} names no case.", _known(cases, field))
        chosen = [it for it in chosen if any(_has(it, field, each) for each in patterns) != (sign == "!=")]
    if terms and not chosen:
        raise InputError(
            "No case fits every --select.", "Put commas between alternatives, as in --select P0,P1."
        )
    return _with_suppliers(chosen, cases)


def _known(cases: Sequence[Case], only: str) -> str:
    sentences = []
    for field in [only] if only else _FIELDS:
        values = list(dict.fromkeys(it for case in cases for it in _values(case, field) if it))
        more = ", ..." if len(values) > 8 else ""
        sentences.append(f"{field}: {', '.join(values[:8]) or 'none'}{more}")
    return f"The cases have {'; '.join(sentences)}."


def _with_suppliers(chosen: list[Case], cases: Sequence[Case]) -> list[Case]:
    """With the earlier cases that extract a variable which a chosen one uses."""
    wanted = set(map(id, chosen))
    words: set[str] = set()
    for case in reversed(cases):
        if supplied := words & extractions(case.api.get("extract", "")).keys():
            wanted.add(id(case))
            words -= supplied
        if id(case) in wanted:
            words.update(variables_in(case))
    return [case for case in cases if id(case) in wanted]
