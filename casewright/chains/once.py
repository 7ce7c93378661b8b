"""Chains that do not generate the same code twice."""

import threading
from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableLambda

from casewright.chains.files import PlannedFile
from casewright.code import Code
from casewright.history import recording
from casewright.redaction import hidden
from casewright.results import Report


def once(make: Callable[[], Code]) -> Runnable[Any, Code]:
    """Placed in front of an agent, a chain is called at every step, and must not generate each time."""
    made: list[Code] = []
    lock = threading.Lock()

    def load_case(_: Any) -> Code:
        with lock:
            if not made:
                made.append(make())
        return made[0]

    return RunnableLambda(load_case)


def resumable(file: PlannedFile) -> Runnable[Any, Code]:
    """The code goes into the journal before it is written, so a run killed in between need not make it again."""
    key = f"{file.key}, code"

    def keep_in_journal(code: Code) -> Code:
        # API tests come with secrets in their environment, which the journal does not keep.
        has_secrets = code.env or hidden(str(code)) != code
        can_wait = code.replaces is None  # an update is of the file as it is now
        if (
            code.report
            and can_wait
            and not has_secrets
            and code.report.stop_reason not in recording.UNFINISHED
        ):
            report = hidden(code.report).model_dump(mode="json")
            recording.keep(key, {"code": code, "filename": code.filename, "report": report})
        return code

    kept = recording.recall(key)
    if not kept:
        return file.chain | keep_in_journal

    def read_from_journal(_: Any) -> Code:
        report = Report.model_validate(kept["report"])
        return Code.generated(kept["code"], kept["filename"], offline=True, report=report)

    return RunnableLambda(read_from_journal)
