"""A `main` that reads its command line with argparse."""

from __future__ import annotations

import argparse
import inspect
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NoReturn
from unittest import mock

from ..subject import source_of
from . import project
from .commands import Commands, is_absolute
from .databases import Database
from .entry_points import EntryPoint, Field

if TYPE_CHECKING:
    from ..execution import Runner

_PARSES = {"parse_args", "parse_known_args", "parse_intermixed_args"}
_RUN = """
def {run}(*arguments, input=''):
    monkeypatch.setattr(sys, 'argv', [{program!r}, *arguments])
    monkeypatch.setattr(sys, 'stdin', io.StringIO(input))
    output = io.StringIO()
    with {redirect_stdout}(output), {redirect_stderr}(output):
        try:
            code = {call}
        except SystemExit as stop:
            code = stop.code
{says_why}    return {SimpleNamespace}(exit_code=code or 0, output=output.getvalue())

return {run}
"""
_WITH_BYTES = {
    "io.StringIO(input)": "io.TextIOWrapper(io.BytesIO(input.encode()), 'utf-8')",
    "io.StringIO()": "io.TextIOWrapper(io.BytesIO(), 'utf-8', newline='', write_through=True)",
    "output.getvalue()": "output.buffer.getvalue().decode()",
}
_SAYS_WHY = """\
        if isinstance(code, str):
            print(code)
            code = 1
"""


class _Found(BaseException):
    """Stops `main` at the moment when its parser is complete."""


def mains(runner: Runner) -> list[Any]:
    """The module's functions that parse a command line, and that no other such function calls."""
    public = [it for it in runner.subject.public().values() if inspect.isfunction(it)]
    parsing = {
        it: project.reach([it])[0] for it in public if _PARSES & {*project.names_in(project.reach([it])[0])}
    }
    outermost = (it for it in parsing if not any(it in reach[1:] for reach in parsing.values()))
    return [
        it
        for it in outermost
        if it.__code__.co_argcount - len(it.__defaults__ or ()) <= 1
        and not it.__name__.startswith(("parse", "get_"))
    ]


class Argparse(Commands):
    def __init__(self, runner: Runner, database: Database | None, functions: list[Any]) -> None:
        super().__init__(runner, database)
        for main in functions:
            run = self._define_run(main)
            if parser := self._parser_of(run):
                self.add_parser(main, run, parser)
            else:
                self.fixtures.forget(run)

    def add_parser(self, main: Any, run: str, parser: argparse.ArgumentParser) -> None:
        for words, parsers in _chains(parser):
            self._add_entry_point(main, run, words, parsers)

    def _define_run(self, main: Any) -> str:
        run, called = self.fixtures.claim("run", f"run_{main.__name__}"), project.name_of(self.subject, main)
        self.subject.add_import("import sys")
        call = f"{called}()"
        if main.__code__.co_argcount and (main.__defaults__ or [0])[0] is not None:
            drops_program = f"{main.__code__.co_varnames[0]}[1:]" in inspect.getsource(main)
            call = f"{called}({'sys.argv' if drops_program else 'list(arguments)'})"
        names = {
            it: project.named(self.subject, "contextlib", it) for it in ("redirect_stdout", "redirect_stderr")
        }
        names["SimpleNamespace"] = project.named(self.subject, "types", "SimpleNamespace")
        call = f"asyncio.run({call})" if inspect.iscoroutinefunction(main) else call
        names["says_why"] = (
            _SAYS_WHY if re.search(r"[eE]xit\((f?['\"]|str\()", source_of(self.subject.module)) else ""
        )
        body = _RUN.format(run=run, program=self.subject.package, call=call, **names)
        for text, with_bytes in _WITH_BYTES.items() if ".buffer" in source_of(self.subject.module) else ():
            body = body.replace(text, with_bytes)
        return self.define(run, "monkeypatch, tmp_path", [*self.in_empty_folder(), *body.splitlines()])

    def _parser_of(self, run: str) -> argparse.ArgumentParser | None:
        found: list[argparse.ArgumentParser] = []

        def stop(parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
            found.append(parser)
            raise _Found

        stops: dict[str, Any] = dict.fromkeys(_PARSES, stop)
        with mock.patch.multiple(argparse.ArgumentParser, **stops):
            self.runner.first_failure([f"{run}('--help')"])
        return found[0] if found else None

    def _add_entry_point(self, main: Any, run: str, words: tuple[str, ...], parsers: tuple[Any, ...]) -> None:
        handlers = [it for it in parsers[-1]._defaults.values() if callable(it)]
        entry_point = EntryPoint(main, run, " ".join(words), client=run, helpers=handlers)
        entry_point.pattern = self.pattern(f"{run}(", entry_point)
        for depth, parser in enumerate(parsers):
            own = (
                it
                for it in parser._actions
                if not isinstance(it, (argparse._HelpAction, argparse._SubParsersAction))
            )
            entry_point.fields += (self._field(entry_point, action, depth) for action in own)
        entry_point.fields += self.input_field(entry_point, [])
        self.add(entry_point)

    def _field(self, entry_point: EntryPoint, action: argparse.Action, depth: int) -> Field:
        flag = max(action.option_strings, key=len, default=action.dest) + " " * depth
        if action.nargs == 0:
            return Field(flag, f"flag {depth}", [""], False)
        kind = "integer" if action.type is int else "number" if action.type is float else ""
        if isinstance(action.type, argparse.FileType):
            kind = "output" if "w" in vars(action.type)["_mode"] else "file"
        elif isinstance(action.type, type) and issubclass(action.type, PurePath):
            kind = "path"
        found = [repr(str(it)) for it in action.choices or ()][:8] or self.texts(
            entry_point, action.dest, kind
        )
        if isinstance(action.nargs, int):
            found = [", ".join([it] * action.nargs) for it in found]
        elif action.nargs in ("+", "*") and len(found) > 1:
            found.insert(2, ", ".join(found[:2]))
        if action.option_strings:
            return Field(flag, f"option {depth}", found, action.required or is_absolute(action.default))
        return Field(flag, f"argument {depth}", found, action.nargs != "?")

    def step(self, entry_point: EntryPoint, given: dict[str, str]) -> str:
        typed = [f"input={given['<input>']}"] if "<input>" in given else []
        return f"{entry_point.client}({', '.join([*self.words(entry_point, given), *typed])})"

    def advice(self) -> str:
        return "".join(
            f"`{it}(...)` runs the program in an empty folder. "
            for it in {entry_point.client: 0 for entry_point in self.entry_points}
        )


def _chains(
    parser: Any, words: tuple[str, ...] = (), above: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[str, ...], tuple[Any, ...]]]:
    yield words, (*above, parser)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for child, word in {
                it: word for word, it in reversed(action.choices.items())
            }.items():  # without aliases
                yield from _chains(child, (*words, word), (*above, parser))
