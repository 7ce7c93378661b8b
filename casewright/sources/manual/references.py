"""Writing out the steps that a case takes from another, as in "Repeat steps 1-3 of TC-01"."""

import re
from collections import Counter
from dataclasses import replace

from casewright.prose import masked
from casewright.sources.kinds import Case, Step
from casewright.sources.manual.steps import before_clean_up, join

MAX_STEPS = 100
_MAX_DEPTH = 10
_MENTION = re.compile(
    r"(?<![\w/=.-])[A-Za-z][\w.-]*\d\w*(?![\w/-])|(?:\bcase|用例) ?#?(\d+)", re.ASCII | re.I
)
_RANGE = r"(\d{1,3})(?: ?(?:[-\u2013~\uff5e到至]|to|through) ?(\d{1,3}))?"
_STEPS = re.compile(rf"(?:\bsteps?|步骤) ?{_RANGE}|第 ?{_RANGE} ?步", re.ASCII | re.I)
# All that a plain reference may say beside the id and the range.
_PLAIN = re.compile(
    r"(?:\b(?:repeat|do|perform|run|execute|follow|complete|same|as|see|after|all|the|steps?|of|from|in|test|case|first"
    r"|has|have|been|is|are|was|were|already|passed|done|completed|executed|performed|successfully)\b|['\u2019]s"
    r"|重复|执行|按照?|参[照考见]|完成|通过|成功|已经?|测试|用例|步骤|操作|全部|所有|[先同的中后完]|[\s.。,，:：])*",
    re.ASCII | re.I,
)
_SENTENCE = re.compile(r"(?:[^.;；。，,\n]|\.(?! |$))+")


class _Unresolved(Exception):
    pass


def with_references(cases: list[Case]) -> list[Case]:
    """Takes the whole sheet, with each case's data already in its steps."""
    counts = Counter(it.id.casefold() for it in cases)
    sheet = _Sheet({it.id.casefold(): it for it in cases if it.id and counts[it.id.casefold()] == 1})
    written = []
    for case in cases:
        try:
            written.append(sheet.written_out(case, ()))
        except _Unresolved as error:
            written.append(replace(case, unread=[*case.unread, str(error)]))
    return written


class _Sheet:
    def __init__(self, by_id: dict[str, Case]) -> None:
        self._by_id = by_id
        self._done: dict[int, Case] = {}

    def written_out(self, case: Case, citing: tuple[str, ...]) -> Case:
        if case.id in citing or len(citing) > _MAX_DEPTH:
            raise _Unresolved(
                f"a reference to {case.id} that leads in a circle, or too far (write the steps out)"
            )
        if id(case) not in self._done:
            self._done[id(case)] = self._write_out(case, (*citing, case.id))
        return self._done[id(case)]

    def _write_out(self, case: Case, citing: tuple[str, ...]) -> Case:
        before: list[Step] = []
        after: list[Step] = []
        for text in case.preconditions:
            own = text
            for sentence in (text[slice(*it.span())] for it in _SENTENCE.finditer(masked(text))):
                other, span, is_plain = self._cited(sentence, case)
                if other and is_plain:
                    whole = self.written_out(other, citing)
                    main, clean_up = _steps(whole, span)
                    before += [Step(it, role="precondition") for it in whole.preconditions]
                    before += [it if it.role == "precondition" else replace(it, role="set-up") for it in main]
                    after[:0] = [replace(it, expected="") for it in clean_up]
                    own = own.replace(sentence, "", 1).strip(" .;；。，,\n")
            before += [Step(own, role="precondition")] if own else []
        steps = [it for at, step in enumerate(case.steps, 1) for it in self._in_place(case, step, at, citing)]
        is_set_up = any(it.role == "set-up" for it in before)
        if not is_set_up and [it.action for it in steps] == [it.action for it in case.steps]:
            return case
        if len(before) + len(steps) > MAX_STEPS:
            raise _Unresolved(f"references that make over {MAX_STEPS} steps (split the case)")
        first = next((at for at, it in enumerate(before) if it.role == "set-up"), len(before))
        # A case's columns are the request of its last step.
        steps = (steps or [Step("")]) if case.api.get("url") else [*steps, *after]
        return replace(
            case, preconditions=[it.action for it in before[:first]], steps=[*before[first:], *steps]
        )

    def _in_place(self, case: Case, step: Step, number: int, citing: tuple[str, ...]) -> list[Step]:
        step = replace(step, label=f"Step {number}")
        other, span, is_plain = self._cited(step.action, case)
        if not other:
            return [step]
        taken = [it for it in _steps(self.written_out(other, citing), span)[0] if it.role == "step"]
        if not is_plain:  # the words change something, which only a model can read
            quoted = (f"{it.label}: {it.action}" for it in taken)
            return [replace(step, action=join(step.action, *quoted))]
        steps = [replace(it, expected="", label=f"{step.label} ({it.label})") for it in taken]
        return [*steps[:-1], replace(steps[-1], expected=step.expected, data=step.data)]

    def _cited(self, words: str, case: Case) -> tuple[Case | None, tuple[int, int] | None, bool]:
        """The other case, the first and last of its steps, and whether the words say no more than that."""
        text = masked(words)
        for found in _MENTION.finditer(text):
            other = self._by_id.get((found[1] or found[0]).casefold())
            if other and other is not case:
                rest = f"{text[: found.start()]} {text[found.end() :]}"
                ranges = [[int(it) for it in span.groups() if it] for span in _STEPS.finditer(rest)]
                is_plain = len(ranges) < 2 and bool(_PLAIN.fullmatch(_STEPS.sub(" ", rest)))
                # Beside other words, "step 2" may be the case's own, unless it is "of" the other.
                is_of = re.search(rf"(?:{_STEPS.pattern}) of $", text[: found.start()], re.I) or re.match(
                    rf" ?的 ?(?:{_STEPS.pattern})", text[found.end() :]
                )
                is_range = len(ranges) == 1 and (is_plain or is_of)
                return other, (ranges[0][0], ranges[0][-1]) if is_range else None, is_plain
        return None, None, False


def _steps(case: Case, span: tuple[int, int] | None) -> tuple[list[Step], list[Step]]:
    """The steps in that range, after their own set-up, and the case's clean-up."""
    if case.unread or case.data or case.api.get("url") or not case.steps:
        raise _Unresolved(f"the steps of {case.id}, which need its columns or its data (write them out)")
    end = before_clean_up([it.action for it in case.steps])
    main = []
    numbers = set()
    for at, step in enumerate(case.steps):
        label = step.label or f"Step {at + 1}"
        found = re.match(r"Step (\d+)", label) if step.role == "step" else None
        numbers.add(number := int(found[1]) if found else 0)
        if not number or (span[0] <= number <= span[1] if span else at < end):
            main.append(replace(step, label=f"{label} of {case.id}"))
    if span and not (0 < span[0] <= span[1] and set(span) <= numbers):
        raise _Unresolved(f"a step that {case.id} does not have (correct the number)")
    clean_up = [] if span else [replace(it, label=f"Clean-up of {case.id}") for it in case.steps[end:]]
    return main, clean_up
