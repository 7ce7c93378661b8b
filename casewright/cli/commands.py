"""From parsed arguments to the public functions, and from their result to output and an exit code."""

import codecs
import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from casewright import jobs
from casewright.cli.history import show_comparison, show_runs
from casewright.code import MAX_CODE_BYTES, as_code
from casewright.errors import CasewrightError, InputError
from casewright.flows import flow
from casewright.options import GenerateOptions, RunOptions
from casewright.reports.inspection import render_inspection
from casewright.reports.live import live_progress
from casewright.reports.terminal import render
from casewright.results import Report, StopReason
from casewright.resuming import resume
from casewright.settings import Settings
from casewright.sources.describe import describe
from casewright.text import decode, read_bytes


def dispatch(arguments: Namespace) -> int:
    try:
        viewers = {"doctor": _doctor, "inspect": _inspect, "runs": show_runs, "compare": show_comparison}
        if arguments.command in viewers:
            return viewers[arguments.command](arguments)
        workers = {
            "demo": _demo,
            "run": _run,
            "generate": _generate,
            "ask": _ask,
            "flow": _flow,
            "resume": _resume,
        }
        with live_progress(), redirect_stdout(sys.stderr):
            report = workers[arguments.command](arguments)
    except CasewrightError as error:
        print(f"casewright: {error}", file=sys.stderr)
        report = Report.stopped(
            StopReason.BAD_INPUT if isinstance(error, InputError) else StopReason.MODEL_ERROR, error
        )
        if not arguments.json:
            return report.exit_code
    if arguments.json:
        print(report.to_json())
    else:
        Console(soft_wrap=True).print(render(report))
    return report.exit_code


def _model(arguments: Namespace) -> Settings | str | None:
    named = {"model": arguments.model} if arguments.model else {}
    return Settings(**dict(arguments.llm) | named) if arguments.llm else arguments.model


def _options(arguments: Namespace, kind: type[RunOptions] = RunOptions) -> dict[str, Any]:
    given = {name: value for name, value in vars(arguments).items() if name in kind.model_fields}
    return {
        name: dict(value) if kind.model_fields[name].default == {} else value for name, value in given.items()
    }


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
        _model(arguments),
        repair=arguments.repair,
        **_options(arguments),
    )


def _generate(arguments: Namespace) -> Report:
    options = _options(arguments, GenerateOptions)
    return jobs.generate(arguments.sources, arguments.out, model=_model(arguments), **options)


def _ask(arguments: Namespace) -> Report:
    return jobs.ask(arguments.instruction, arguments.workspace, _model(arguments), **_options(arguments))


def _flow(arguments: Namespace) -> Report:
    return flow(arguments.file, arguments.workspace, _model(arguments), **_options(arguments))


def _resume(arguments: Namespace) -> Report:
    return resume(arguments.id, model=_model(arguments), **_options(arguments, GenerateOptions))


def _inspect(arguments: Namespace) -> int:
    description = describe(
        jobs.read(arguments.sources, GenerateOptions.of(_options(arguments, GenerateOptions)))
    )
    if arguments.json:
        print(json.dumps(description, ensure_ascii=False, indent=2, default=str))
    else:
        Console().print(render_inspection(description))
    return 0


def _demo(arguments: Namespace) -> Report:
    report = jobs.demo(_model(arguments), **_options(arguments))
    for file in report.files:
        Console(stderr=True).print(
            Syntax(Path(file).read_text("utf-8"), "python", theme="ansi_dark", word_wrap=True)
        )
    return report


def _doctor(arguments: Namespace) -> int:
    from casewright.doctor import examine

    with live_progress():
        checks = examine(_model(arguments), arguments.python)
    if arguments.json:
        print(json.dumps({"checks": [asdict(check) for check in checks]}, ensure_ascii=False, indent=2))
    else:
        for check in checks:
            style = {"ok": "green", "warning": "yellow", "problem": "red"}[check.status]
            Console(soft_wrap=True).print(
                Text.assemble((f"{check.status:8}", style), f"{check.name}: {check.detail}")
            )
    return int(any(check.status == "problem" for check in checks))
