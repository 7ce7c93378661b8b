"""Django's management commands, through `call_command`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from . import project
from .argparse_commands import Argparse
from .django_rows import DjangoRows

if TYPE_CHECKING:
    from ..execution import Runner

_RUN = """
def {run}(*arguments, input=''):
    monkeypatch.setattr('sys.stdin', io.StringIO(input))
    output = io.StringIO()
    try:
        {call_command}({command}(), *arguments, stdout=output, stderr=output)
    except {CommandError} as error:
        return {SimpleNamespace}(exit_code=error.returncode, output=str(error))
    return {SimpleNamespace}(exit_code=0, output=output.getvalue())

return {run}
"""


def is_command(kind: Any) -> bool:
    return isinstance(kind, type) and project.is_a(kind, "django", "BaseCommand")


class ManagementCommand(Argparse):
    def __init__(self, runner: Runner, database: DjangoRows, command: Any) -> None:
        super().__init__(runner, database, [])
        home, run = "django.core.management", self.fixtures.claim("run", "run_command")
        names = {name: database.named(home, name) for name in ("call_command", "CommandError")}
        names["SimpleNamespace"] = project.named(self.subject, "types", "SimpleNamespace")
        body = _RUN.format(run=run, command=project.name_of(self.subject, command), **names)
        self.define(run, "monkeypatch, tmp_path", [*self.in_empty_folder(), *body.splitlines()])
        bare = importlib.import_module(home).BaseCommand().create_parser("", "")
        parser = command().create_parser("", "")
        common = {action.dest for action in bare._actions}
        parser._actions = [action for action in parser._actions if action.dest not in common]
        self.add_parser(command, run, parser)
