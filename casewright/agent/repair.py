"""Having the model mend a file that is broken, as opposed to one whose tests fail."""

import re

from langchain_core.messages import AIMessage, BaseMessage

from casewright import events
from casewright.agent.import_hints import hint
from casewright.agent.locator_repair import lost_elements, relocated
from casewright.agent.partial_repair import graft
from casewright.agent.repair_guard import weakening
from casewright.code import Code, as_code
from casewright.errors import InputError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import reply_text
from casewright.prompts import render
from casewright.redaction import Redactor
from casewright.results import Report, StopReason, TestResult
from casewright.text import clip
from casewright.tools.workspace import Workspace

MAX_ATTEMPTS = 3
_WHOLE_FILE_LINES = 40
_CONTEXT_LINES = 12
_BROKEN = {"NameError", "ImportError", "ModuleNotFoundError"}


def _faults(result: Report) -> list[TestResult]:
    return [
        test
        for test in result.problems
        if (test.outcome == "error" and not test.screen) or test.exception in _BROKEN
    ]


def is_broken(result: Report) -> bool:
    return result.stop_reason is StopReason.COMPLETED and bool(_faults(result) or lost_elements(result))


def repaired(
    model: Model, source: Code, result: Report, workspace: Workspace | None, attempts: int
) -> tuple[Code | None, int, str]:
    """The mended code if there is any, the attempts that it took, and why the last one was refused."""
    if lost_elements(result):
        if attempts and (moved := relocated(model, source, result)):
            return Code.generated(moved, None, offline=source.offline, env=source.env), 1, ""
        return None, attempts, "Nothing on the screen takes the place of the element that is missing."
    fault = _faults(result)[0]
    lines = source.splitlines(keepends=True)
    start, end = _window(lines, fault)
    excerpt = "".join(lines[start:end])
    redactor = Redactor(source)
    faulty_line = lines[(fault.line or 0) - 1].strip() if _in(lines, fault) else ""
    error = clip(fault.message, 800) + (faulty_line and f" (in the line `{faulty_line}`)")
    error += f"\n{hint(fault.message, faulty_line, workspace.root)}".rstrip() if workspace else ""
    prompt = render(
        "repair", excerpt=redactor.hide(excerpt).strip("\r\n"), error=redactor.hide(error)
    ).to_messages()
    correction: list[BaseMessage] = []
    complaint = ""
    for attempt in range(1, attempts + 1):
        events.emit(events.Step(f"Asking the model to repair {fault.id}"))
        reply = model.invoke([*prompt, *correction], max_tokens=len(excerpt) // 2 + 150)
        try:
            mended = redactor.restore(as_code(reply_text(reply)), excerpt).strip("\r\n")
            trailing = excerpt[len(excerpt.rstrip("\r\n")) :] or "\n"
            candidate = "".join([*lines[:start], mended, trailing, *lines[end:]])
            grafted = graft(source, mended, fault)
            if grafted and not weakening(source, grafted, fault):
                candidate = grafted
            if not (complaint := weakening(source, candidate, fault)):
                return Code.generated(candidate, None, offline=True, env=source.env), attempt, ""
        except (UnusableReply, InputError) as problem:
            complaint = str(problem)
        model.reject(reply)
        correction = [
            AIMessage(clip(reply.text, 1500)),
            *render("correction", problem=complaint).to_messages(),
        ]
    return (
        None,
        attempts,
        complaint and f"The last proposal was refused. {complaint.partition('. ')[0].rstrip('.')}.",
    )


def _in(lines: list[str], fault: TestResult) -> bool:
    return fault.line is not None and 0 < fault.line <= len(lines)


def _window(lines: list[str], fault: TestResult) -> tuple[int, int]:
    """The lines to show: a short file whole, of a long one the top-level statement with the fault."""
    if len(lines) <= _WHOLE_FILE_LINES:
        return 0, len(lines)
    definition = f"def {fault.id.partition('[')[0].rpartition('::')[2]}("
    at = next((index for index, line in enumerate(lines) if definition in line), 0)
    at = (fault.line or 0) - 1 if _in(lines, fault) else at
    starts = [
        index
        for index, line in enumerate(lines)
        if re.match(r"[\w@]", line) and not lines[index - 1].startswith("@")
    ]
    start = max((index for index in starts if index <= at), default=0)
    end = min((index for index in starts if index > at), default=len(lines))
    if end - start > _WHOLE_FILE_LINES:
        return max(start, at - _CONTEXT_LINES), min(end, at + _CONTEXT_LINES)
    return start, end
