"""From parsed arguments to the public functions, and from their result to output and an exit code."""

import codecs
import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path

from rich.console import Console
from rich.text import Text

from casewright import jobs
from casewright.assistant.executor import ask
from casewright.cli import services
from casewright.cli.demo import demo
from casewright.cli.history import show_comparison, show_runs
from casewright.cli.output import check_report_files, show
from casewright.cli.values import model_of, options_of
from casewright.code import MAX_CODE_BYTES, as_code
from casewright.errors import CasewrightError, InputError
from casewright.flows import flow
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


def dispatch(arguments: Namespace) -> int:
    others = {"doctor": _doctor, "inspect": _inspect, "runs": show_runs, "compare": show_comparison}
    others |= {"serve": services.serve, "worker": services.worker, "mcp": services.mcp, "chat": _chat}
    others |= {"dismiss": _dismiss, "demo": demo, "init": _init}
    workers = {
        "run": _run,
        "generate": _generate,
        "cases": _cases,
        "review": _review,
        "ask": _ask,
        "flow": _flow,
        "resume": _resume,
    }
    may_save = False
    try:
        check_report_files(arguments)
        if arguments.command in others:
            return others[arguments.command](arguments)
        may_save = True
        with live_progress(), redirect_stdout(sys.stderr):
            report = workers[arguments.command](arguments)
    except (CasewrightError, OSError) as error:
        if isinstance(error, BrokenPipeError):
            raise
        report = Report.refused(error)
        print(f"casewright: {report.message}", file=sys.stderr)
        return show(
            report, arguments if may_save else Namespace(json=getattr(arguments, "json", False)), said=True
        )
    return show(report, arguments)


def _run(arguments: Namespace) -> Report:
    path = Path(arguments.file)
    piped = arguments.file == "-"
    data = sys.stdin.buffer.read(MAX_CODE_BYTES + 1) if piped else read_bytes(path, MAX_CODE_BYTES)
    if len(data) > MAX_CODE_BYTES:
        raise InputError("The input is over the limit of 10 MB.", "Split it into smaller files.")
    text = "\ufeff" * data.startswith(codecs.BOM_UTF8) + decode(data, arguments.file)
    code = as_code(text)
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


def _chat(arguments: Namespace) -> int:
    from casewright.cli.chat import chat

    return chat(arguments)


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
    return int(any(check.status == "problem" for check in checks))
