"""From parsed arguments to the public functions, and from their result to output and an exit code."""

import codecs
import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.text import Text

from casewright import jobs
from casewright.assistant.executor import ask
from casewright.cli import services
from casewright.cli.chat import chat
from casewright.cli.demo import demo
from casewright.cli.history import show_comparison, show_runs
from casewright.cli.output import Output
from casewright.cli.values import model_of, options_of
from casewright.code import MAX_CODE_BYTES, as_code
from casewright.errors import CasewrightError, InputError
from casewright.flows import flow
from casewright.history import journal
from casewright.history.recording import kept_with_the_run
from casewright.initialise import initialise
from casewright.models.model import Model
from casewright.options import GenerateOptions
from casewright.reports.inspection import render_inspection
from casewright.reports.live import live_progress
from casewright.reports.terminal import plain
from casewright.requirements import cases
from casewright.results import Report
from casewright.resuming import resume
from casewright.sources.describe import describe
from casewright.text import decode, read_bytes

_OUTPUT = "output flags v1"


def dispatch(arguments: Namespace) -> int:
    output = Output.of(arguments)
    on_error = Output(json=output.json)  # only a job that has begun leaves its error in the report files
    try:
        if arguments.command == "resume":
            output = output.with_earlier(journal.part(journal.find(arguments.id).id, _OUTPUT) or {})
        output.check()
        if arguments.command not in _JOBS:
            return _OTHERS[arguments.command](arguments)
        on_error = output
        with live_progress(), redirect_stdout(sys.stderr), kept_with_the_run(_OUTPUT, output.storable()):
            report = _JOBS[arguments.command](arguments)
    except BrokenPipeError:
        raise
    except (CasewrightError, OSError) as error:
        return on_error.refuse(error)
    return output.show(report)


def _run(arguments: Namespace) -> Report:
    path = Path(arguments.file)
    piped = arguments.file == "-"
    data = sys.stdin.buffer.read(MAX_CODE_BYTES + 1) if piped else read_bytes(path, MAX_CODE_BYTES)
    if len(data) > MAX_CODE_BYTES:
        raise InputError("The input is over the limit of 10 MB.", "Split it into smaller files.")
    byte_order_mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    code = as_code(byte_order_mark + decode(data, arguments.file))
    workspace = Path(arguments.workspace).expanduser().resolve()
    if not piped and path.suffix == ".py" and code.encode() == data and workspace in path.resolve().parents:
        code.filename = str(path.resolve().relative_to(workspace))  # in place, beside its conftest.py
    return jobs.run(
        code,
        arguments.instruction,
        arguments.filename,
        workspace,
        model_of(arguments),
        repair=arguments.repair,
        **options_of(arguments),
    )


def _generate(arguments: Namespace) -> Report:
    options = options_of(arguments, GenerateOptions)
    return jobs.generate(
        arguments.sources, arguments.out, workspace=arguments.workspace, model=model_of(arguments), **options
    )


def _cases(arguments: Namespace) -> Report:
    options = options_of(arguments, GenerateOptions)
    return cases(arguments.sources, arguments.out, model=model_of(arguments), **options)


def _review(arguments: Namespace) -> Report:
    options = options_of(arguments, GenerateOptions)
    return jobs.review(arguments.base, arguments.workspace, model_of(arguments), **options)


def _ask(arguments: Namespace) -> Report:
    return ask(arguments.instruction, arguments.workspace, model_of(arguments), **options_of(arguments))


def _flow(arguments: Namespace) -> Report:
    return flow(arguments.file, arguments.workspace, model_of(arguments), **options_of(arguments))


def _resume(arguments: Namespace) -> Report:
    return resume(arguments.id, model=model_of(arguments), **options_of(arguments, GenerateOptions))


def _dismiss(arguments: Namespace) -> int:
    from casewright.chains.unit.dismissals import dismiss

    print(*dismiss(arguments.ids, arguments.reason, Path(arguments.workspace).expanduser()), sep="\n")
    return 0


def _inspect(arguments: Namespace) -> int:
    options = GenerateOptions.of(options_of(arguments, GenerateOptions))
    model = Model.of(model_of(arguments)) if arguments.model else None
    with live_progress(), redirect_stdout(sys.stderr):
        description = describe(jobs.read(arguments.sources, options, model=model))
    if arguments.json:
        print(json.dumps(description, ensure_ascii=False, indent=2, default=str))
    else:
        Console().print(render_inspection(description))
    return 0


def _init(arguments: Namespace) -> int:
    for line in initialise(arguments.python, arguments.model):
        print(plain(line))
    return 0


def _doctor(arguments: Namespace) -> int:
    from casewright.doctor import examine

    with live_progress():
        checks = examine(model_of(arguments), arguments.python)
    if arguments.json:
        print(json.dumps({"checks": [asdict(check) for check in checks]}, ensure_ascii=False, indent=2))
    else:
        for check in checks:
            style = {"ok": "green", "warning": "yellow", "problem": "red"}[check.status]
            Console(soft_wrap=True).print(
                Text.assemble((f"{check.status:8}", style), f"{check.name}: {check.detail}")
            )
    return 1 if any(check.status == "problem" for check in checks) else 0


# A job gives a report. Any other command prints for itself, and gives its exit code.
_JOBS: dict[str, Callable[[Namespace], Report]] = {
    "generate": _generate,
    "run": _run,
    "ask": _ask,
    "review": _review,
    "cases": _cases,
    "flow": _flow,
    "resume": _resume,
}
_OTHERS: dict[str, Callable[[Namespace], int]] = {
    "demo": demo,
    "init": _init,
    "doctor": _doctor,
    "chat": chat,
    "inspect": _inspect,
    "dismiss": _dismiss,
    "runs": show_runs,
    "compare": show_comparison,
    "serve": services.serve,
    "worker": services.worker,
    "mcp": services.mcp,
}
