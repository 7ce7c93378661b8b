"""What a tool returns: text for a model, with the structured result attached for code."""

import functools
import shlex
from collections.abc import Callable
from typing import Concatenate, ParamSpec, Protocol, Self, TypeVar

from casewright.errors import InputError
from casewright.redaction import collect, collecting, hidden
from casewright.results import Report, StopReason
from casewright.runner.commands import Command
from casewright.tools.workspace import Workspace


class InWorkspace(Protocol):
    workspace: Workspace


P = ParamSpec("P")
Tool = TypeVar("Tool", bound=InWorkspace)


class Observation(str):
    report: Report
    command: Command | None = None

    @classmethod
    def of(cls, text: str, report: Report) -> Self:
        observation = cls(text)
        observation.report = report
        return observation

    @classmethod
    def refusal(cls, error: Exception) -> Self:
        return cls.of(f"Error: {error}", Report.stopped(StopReason.BAD_INPUT, error))


def refusing(
    run: Callable[Concatenate[Tool, P], Observation],
) -> Callable[Concatenate[Tool, P], tuple[Observation, Report]]:
    """Bad input is an answer, since an exception would end the whole agent. No answer holds a secret.

    The report is also LangChain's artifact, because a ToolMessage keeps only the text of an observation.
    """

    @functools.wraps(run)
    def guarded(tool: Tool, /, *args: P.args, **kwargs: P.kwargs) -> tuple[Observation, Report]:
        # In someone else's agent, each call is a job of its own.
        with collecting():
            given = [it for it in (*args, *kwargs.values()) if isinstance(it, list | tuple)]
            lines = [shlex.join(map(str, words)) for words in given]
            files = [kwargs.get("path"), kwargs.get("filename")]
            collect([tool.workspace.options.env, lines, files], workspace=tool.workspace.root)
            try:
                seen = run(tool, *args, **kwargs)
            except InputError as error:
                seen = Observation.refusal(error)
            safe = Observation(hidden(str(seen)))
            vars(safe).update(vars(seen), report=hidden(seen.report))
            return safe, safe.report

    return guarded
