"""One sandboxed pytest run of one file or folder, in the project's own interpreter."""

import re
import tempfile
from pathlib import Path

from casewright.errors import InputError
from casewright.options import RunOptions
from casewright.redaction import Redactor
from casewright.results import Report, StopReason
from casewright.runner.assertions import hidden_tests, tests_without_assertions
from casewright.runner.diagnosis import last_error
from casewright.runner.evidence import ONLY, RECORD_LINE, keep_evidence, name_sentences, quote_screens
from casewright.runner.process import run_process
from casewright.runner.project import find_python, import_paths, require_module
from casewright.runner.sandbox import Sandbox
from casewright.runner.screenshots import keep_screens
from casewright.runner.verdict import judge, read_records
from casewright.text import clip

MESSAGE_CHARACTERS = 2_000
OUTPUT_CHARACTERS = 20_000


def run_pytest(
    path: Path,
    workspace: Path,
    options: RunOptions,
    *,
    read_only: bool = False,
    generated: bool = False,
    may_write: bool = True,
) -> Report:
    python = find_python(workspace, options.python)
    source = "" if path.is_dir() else path.read_text("utf-8", "replace")
    # A short prefix: Unix socket paths, such as Chromium's, must fit in 108 bytes.
    with tempfile.TemporaryDirectory(prefix="cw", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        writable = (
            [workspace, *options.allow_write] if may_write and not read_only else [*options.allow_write]
        )
        sandbox = Sandbox(scratch, writable, network=options.network is not False)
        # Relative, since pytest reads a bracket anywhere in the path as a parameter.
        target = f"./{path.relative_to(workspace)}" if path.is_relative_to(workspace) else str(path)
        command = [python, "-m", "pytest", target, "-p", "casewright_guest.recorder"]
        # Uncaptured, output reaches our pipe and its limit instead of filling a temporary file.
        command += [
            "--capture=no",
            "--color=no",
            "--tb=short",
            "--no-header",
            "-o",
            f"cache_dir={scratch / 'cache'}",
        ]
        command += ["-p", "casewright_guest.stdin"]
        if "langsmith" not in source and path.is_file():
            command += ["-p", "no:langsmith_plugin"]  # comes with LangChain, and takes a second to load
        if read_only:
            command += ["-p", "casewright_guest.trial"]
        elif sandbox.protection.network_closed:
            command += ["-p", "casewright_guest.serial"]
        env = sandbox.environment(options.env, import_paths(workspace))
        env["CASEWRIGHT_RECORDS"] = str(scratch / "records")
        if is_of_cases := not read_only and f"\n{RECORD_LINE}" in source:
            command += ["-p", "casewright_guest.evidence"]
        if ONLY in env:  # in a file, since the names may be too many for a variable
            (scratch / "only").write_text(env[ONLY], "utf-8")
            env[ONLY] = str(scratch / "only")
        process = run_process(
            sandbox.confine([*command, *options.pytest_args]), workspace, env, options.timeout
        )
        records = read_records(scratch / "records")
        report = judge(records, process, options.timeout, generated=generated, trial=read_only)
        keep_screens(report, scratch, source, pictures=not read_only)
        redactor = Redactor(source, clip(process.output, 10 * OUTPUT_CHARACTERS), env=options.env)
        if is_of_cases:
            keep_evidence(report, records, scratch, redactor)
            quote_screens(report, redactor)
            name_sentences(report, redactor.hide(source))

    report.pytest_output = redactor.hide_remnants(clip(redactor.hide(process.output), OUTPUT_CHARACTERS))
    if report.stop_reason is StopReason.CRASHED and not report.tests:
        require_module(python)
        if refused := re.search(r"error: (unrecognized arguments.*)", process.output):
            raise InputError(
                f"pytest has {redactor.hide(refused[1]).strip()}.",
                "Correct --pytest-args or addopts, or install the plugin that they belong to.",
            )
    if report.stop_reason is StopReason.CRASHED:
        started = any(record["kind"] != "warning" for record in records)
        report.message = _crash_message(report, sandbox, started=started)
    tidy(report, redactor, sandbox)
    report.warnings += [f"{name} asserts nothing." for name in tests_without_assertions(source)[:20]]
    report.warnings += [
        f"{name} is defined more than once, and only the last ran. Rename the others."
        for name in hidden_tests(source)[:20]
    ]
    return report


def _crash_message(report: Report, sandbox: Sandbox, *, started: bool) -> str:
    """Cause and remedy are on the first line, which is all that some callers show."""
    cause = last_error(report.pytest_output)
    remedy = sandbox.hint(cause) or "Check conftest.py, the plugins and pytest's options."
    if not started:
        said = f"pytest could not start: {cause.rstrip('.')}." if cause else "pytest could not start."
        return f"{said} {remedy}\n{clip(report.pytest_output, 1500).strip()}"
    # After a failure, the last error in the output is that test's, and not the cause.
    if cause and not any(test.outcome == "failed" for test in report.tests):
        return f"{report.message} The last error was {cause.rstrip('.')}. {remedy}"
    return report.message


def tidy(report: Report, redactor: Redactor, sandbox: Sandbox) -> None:
    """Hide secrets, clip messages, and say where the sandbox had a part."""

    def shown(text: str) -> str:
        return redactor.hide_remnants(clip(redactor.hide(text), MESSAGE_CHARACTERS))

    report.message = shown(report.message)
    report.warnings = list(map(shown, report.warnings))
    report.notes = list(map(shown, report.notes))
    for test in report.tests:
        test.id = redactor.hide(test.id)
        hint = sandbox.hint(test.message) if test.outcome in ("failed", "error") else ""
        test.message = f"{shown(test.message)}\n{redactor.hide(hint)}".strip()
        if hint and (warning := redactor.hide(hint)) not in report.warnings:
            report.warnings.append(warning)
    report.protection = sandbox.protection
