"""Having the model mend a file that is broken, as opposed to one whose tests fail."""

import re
from itertools import islice
from pathlib import Path

from langchain_core.messages import AIMessage, BaseMessage

from casewright import events
from casewright.agent.expectations import weakening
from casewright.code import Code, as_code
from casewright.errors import InputError, UnusableReply
from casewright.models.model import Model
from casewright.models.replies import reply_text
from casewright.prompts import render
from casewright.redaction import Redactor
from casewright.results import Report, StopReason, TestResult
from casewright.runner.project import python_files
from casewright.text import clip
from casewright.tools.workspace import Workspace

MAX_ATTEMPTS = 3
_WHOLE_FILE_LINES = 40
_CONTEXT_LINES = 12
_SEARCHED_FILES = 2_000
_BROKEN = {"NameError", "ImportError", "ModuleNotFoundError"}


def _faults(result: Report) -> list[TestResult]:
    return [test for test in result.problems if test.outcome == "error" or test.exception in _BROKEN]


def is_broken(result: Report) -> bool:
    return result.stop_reason is StopReason.COMPLETED and bool(_faults(result))


def repaired(
    model: Model, source: str, result: Report, workspace: Workspace | None, attempts: int
) -> tuple[Code | None, int, str]:
    """The mended code if there is any, the attempts that it took, and why the last one was refused."""
    fault = _faults(result)[0]
    lines = source.splitlines(keepends=True)
    start, end = _window(lines, fault)
    excerpt = "".join(lines[start:end])
    redactor = Redactor(source)
    error = clip(fault.message, 800) + (
        f" (in the line `{lines[(fault.line or 0) - 1].strip()}`)" if _in(lines, fault) else ""
    )
    error += _where_defined(fault.message, workspace.root) if workspace else ""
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
            if not (complaint := weakening(source, candidate, fault)):
                return (
                    Code.generated(candidate, None, offline=True, env=getattr(source, "env", None)),
                    attempt,
                    "",
                )
        except (UnusableReply, InputError) as problem:
            complaint = str(problem)
        correction = [
            AIMessage(clip(reply.text, 1500)),
            *render("correction", problem=complaint).to_messages(),
        ]
    return None, attempts, complaint and f"The last was refused: {complaint}"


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


def _where_defined(message: str, root: Path) -> str:
    """Tell the model where a missing name lives, which it has no way of knowing."""
    if not (missing := re.search(r"name '(\w+)'|No module named '(?:[\w.]*\.)?(\w+)'", message)):
        return ""
    modules = {}
    for path in islice(python_files(root), _SEARCHED_FILES):
        module = (
            ".".join(path.relative_to(root).with_suffix("").parts)
            .removeprefix("src.")
            .removesuffix(".__init__")
        )
        if not path.name.startswith(("test_", "conftest")):
            modules[module] = path
    if missing[2]:
        return f"\nThe project's modules are: {', '.join(islice(modules, 30))}." if modules else ""
    definition = re.compile(rf"^(?:def|async def|class) {missing[1]}\b".encode(), re.MULTILINE)
    found = (module for module, path in modules.items() if definition.search(path.read_bytes()))
    return next((f"\nIt can be imported with `from {module} import {missing[1]}`." for module in found), "")
