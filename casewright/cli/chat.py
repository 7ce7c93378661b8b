"""`casewright chat`: requests about testing, one after another."""

import sys
from argparse import Namespace
from contextlib import redirect_stdout, suppress
from importlib import import_module

from casewright.assistant.executor import ask
from casewright.cli.output import Output
from casewright.cli.values import model_of, options_of
from casewright.errors import CasewrightError
from casewright.reports.live import live_progress
from casewright.results import Report

_GREETING = "Say what to test, run, explain or mend. Ctrl-C stops a request; /new forgets the earlier ones; /exit leaves."
_FAREWELLS = {"/exit", "/quit", "exit", "quit", "退出"}


def chat(arguments: Namespace) -> int:
    """The exit code is that of the last request."""
    history: list[tuple[str, str]] = []
    code = 0
    if sys.stdin.isatty():
        print(_GREETING, file=sys.stderr)
        with suppress(ImportError):
            import_module("readline")  # gives input() line editing
    while (request := _next_request()) not in _FAREWELLS:
        if request == "/new":
            history.clear()
        elif request:
            try:
                report = _answer(request, history, arguments)
            except KeyboardInterrupt:
                print("Stopped.", file=sys.stderr)
                answer, code = "The user stopped that.", 130
            else:
                answer, code = str(report), Output.of(arguments).show(report)
            history = [*history, ("human", request), ("ai", answer)]
    return code


def _next_request() -> str:
    try:
        return input("\n> " if sys.stdin.isatty() else "").strip()
    except EOFError:
        return "/exit"


def _answer(request: str, history: list[tuple[str, str]], arguments: Namespace) -> Report:
    try:
        with live_progress(), redirect_stdout(sys.stderr):
            model, options = model_of(arguments), options_of(arguments)
            return ask(request, arguments.workspace, model, chat_history=history, **options)
    except (CasewrightError, OSError) as error:
        return Report.refused(error)
