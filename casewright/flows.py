"""A fixed workflow, read from TOML. No model plans it."""

import hashlib
import shlex
import time
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self, Unpack

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from casewright import events, jobs
from casewright.assistant.executor import ask
from casewright.errors import InputError
from casewright.history.recording import finish_part, finished_part, journaled, run_id, scoped
from casewright.models.model import ModelLike
from casewright.options import GenerateOptions, PathLike, RunArguments, RunOptions, one_or_many, split_words
from casewright.redaction import collect, hidden
from casewright.reports.destination import check_destination
from casewright.results import Report, RuleResult, StopReason
from casewright.runner.commands import Command
from casewright.text import MEGABYTE, decode, plural, read_bytes
from casewright.tools.workspace import Workspace, write_atomically

LOG_LINES = 50
_KINDS = ("command", "generate", "test", "ask", "report")
_SHELL_SYNTAX = {"|", "||", "&&", ";", ">", ">>", "<"}


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = ""
    command: Annotated[list[str], BeforeValidator(split_words), Field(min_length=1)] | None = None
    generate: Annotated[list[str], BeforeValidator(one_or_many), Field(min_length=1)] | None = None
    test: str | None = None
    ask: str | None = None
    report: str | None = None
    cwd: str = "."
    out: str = "tests"
    retries: int = Field(default=0, ge=0, le=10)
    retry_seconds: float = Field(default=1, ge=0, le=3_600)
    keep_going: bool = False
    options: dict[str, Any] = {}

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError(f"a step needs exactly one of {', '.join(_KINDS)}")
        if _SHELL_SYNTAX & set(self.command or ()):
            raise ValueError("there is no shell; give each command a step of its own")
        (GenerateOptions if self.generate else RunOptions).of(self.options)
        return self

    def __str__(self) -> str:
        return (
            self.name
            or (self.command or [""])[0]
            or next(kind for kind in _KINDS if getattr(self, kind) is not None)
        )


class Flow(BaseModel):
    model_config = ConfigDict(extra="forbid")

    steps: list[Step] = Field(min_length=1, max_length=100)


def read_flow(path: Path) -> Flow:
    try:
        return Flow.model_validate(tomllib.loads(decode(read_bytes(path, MEGABYTE), path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.", "Correct it.") from None
    except ValidationError as error:
        first = min(error.errors(), key=lambda it: it["type"] != "extra_forbidden")
        place = " ".join(
            f"{part + 1}" if isinstance(part, int) else part.replace("steps", "step")
            for part in first["loc"][:3]
        )
        cause = (
            "there is no such key"
            if first["type"] == "extra_forbidden"
            else first["msg"].removeprefix("Value error, ")
        )
        raise InputError(
            f"{path}, {place}: {cause.rstrip('.')}.",
            f"Each [[steps]] table takes: {', '.join(Step.model_fields)}.",
        ) from None


@journaled
def flow(
    file: PathLike, workspace: PathLike = ".", model: ModelLike = None, **options: Unpack[RunArguments]
) -> Report:
    """Take the steps of a flow file in order. After one fails, only those that write a report are taken."""
    steps, stopped = read_flow(Path(file)).steps, False
    collect(
        [(shlex.join(it.command or ()), it.ask, it.test, it.options) for it in steps],
        workspace=Path(workspace),
    )
    parts: list[Report] = []
    shared = RunOptions.of(options).model_dump(exclude_defaults=True)
    for step in steps:
        if step.report is not None:
            _report_path(Workspace(workspace, RunOptions.of(shared | step.options)), step.report)
    for number, step in enumerate(steps, 1):
        label = f"Step {number}, {step}"
        place = Workspace(
            workspace,
            RunOptions.of(
                {name: it for name, it in (shared | step.options).items() if name in RunOptions.model_fields}
            ),
        )
        if step.report is not None:
            so_far = Report.merge(parts).model_copy(update={"run_id": run_id()})
            parts.append(Report(files=[str(_save(hidden(so_far), place, step.report))]))
        elif stopped:
            parts.append(Report(notes=[f"{label} was not taken."]))
        else:
            # An edited step is not the one that was finished.
            key = f"step {number} {hashlib.sha256(step.model_dump_json().encode()).hexdigest()[:12]}"
            with scoped(key):
                part = finished_part("passed") or _take(step, label, place, model, shared | step.options)
                parts.append(finish_part("passed", part) if part.exit_code == 0 else part)
            stopped = part.stop_reason is StopReason.INTERRUPTED or (
                part.exit_code != 0 and not step.keep_going
            )
    return Report.merge(parts)


def _report_path(workspace: Workspace, name: str) -> Path:
    path = workspace.locate(name)
    check_destination(path, "json", overwrite=workspace.options.overwrite)
    return path


def _save(report: Report, workspace: Workspace, name: str) -> Path:
    path = _report_path(workspace, name)  # checked again, since a step may have made a file of that name
    try:
        write_atomically(path, report.to_json().encode())
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}.", "Check the name, the permissions and the free space."
        ) from None
    return path


def _take(step: Step, label: str, workspace: Workspace, model: ModelLike, options: dict[str, Any]) -> Report:
    for attempt in range(1, step.retries + 2):
        events.emit(events.Step(f"{label}, attempt {attempt}" if attempt > 1 else label))
        try:
            with scoped(f"attempt {attempt}"):
                report, log = _attempt(step, workspace, model, options)
        except InputError as error:
            report, log = Report.stopped(StopReason.BAD_INPUT, error), ""
        if (
            not report.exit_code
            or report.stop_reason in (StopReason.INTERRUPTED, StopReason.BAD_INPUT)
            or attempt > step.retries
        ):
            break
        time.sleep(step.retry_seconds)
    tail = log.splitlines()[-LOG_LINES:] if report.exit_code else []
    evidence = f"{report.outcome} after {plural(attempt, 'attempt')}" + "".join(
        f"\n{line[:500]}" for line in tail
    )
    report.rules.insert(0, RuleResult(rule=label, holds=not report.exit_code, evidence=evidence))
    return report


def _attempt(
    step: Step, workspace: Workspace, model: ModelLike, options: dict[str, Any]
) -> tuple[Report, str]:
    """The step's report, and its log."""
    if step.command:
        # Whoever runs a flow file has consented to the programs that it names.
        command = Command(
            step.command, workspace.root, workspace.folder(step.cwd), workspace.options, merged=True
        )
        command.run()
        report = Report(outcome="failed" if command.exit_code else "passed", protection=command.protection)
        if command.limit:
            report.outcome, report.stop_reason = (
                "timeout" if command.limit is StopReason.TIME_LIMIT else "error",
                command.limit,
            )
        if report.exit_code:
            report.message = f"{command}: {command.ending}. {command.hint}".strip()
        return report, command.hide(command.stdout[-100_000:])
    if step.generate:
        sources = [str(path) if (path := workspace.root / it).exists() else it for it in step.generate]
        report = jobs.generate(sources, step.out, workspace=workspace.root, model=model, **options)
    elif step.ask is not None:
        report = ask(step.ask, workspace.root, model, **options)
    else:
        report = workspace.run_tests(step.test or ".")
    return report, report.pytest_output
