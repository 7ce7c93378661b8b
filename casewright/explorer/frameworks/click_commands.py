"""Commands of click and typer, through their test runners."""

from __future__ import annotations

import enum
import importlib
import typing
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from ..type_hints import options
from . import field_values, project
from .commands import Commands, is_absolute
from .databases import Database
from .entry_points import EntryPoint, Field

if TYPE_CHECKING:
    from ..execution import Runner

_KINDS = {
    "integer": "integer",
    "int": "integer",
    "float": "number",
    "boolean": "boolean",
    "datetime": "date",
    "uuid": "uuid",
}
_BUILT_IN = ("help", "version", "install_completion", "show_completion")


def _is_program(thing: Any) -> bool:
    return not isinstance(thing, type) and (
        project.is_a(thing, "click", "Command") or project.is_a(thing, "typer", "Typer")
    )


def _command(program: Any) -> Any:
    is_typer = project.is_a(program, "typer", "Typer")
    return importlib.import_module("typer.main").get_command(program) if is_typer else program


def _chains(
    command: Any, words: tuple[str, ...] = (), above: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[str, ...], tuple[Any, ...]]]:
    """The words that lead to each command, and the commands on the way."""
    inner = getattr(command, "commands", {})
    if not inner or command.invoke_without_command:
        yield words, (*above, command)
    for word, child in inner.items() if len(words) < 4 else ():
        yield from _chains(child, (*words, word), (*above, command))


class Click(Commands):
    def __init__(self, runner: Runner, database: Database | None, flask_app: str) -> None:
        super().__init__(runner, database)
        self._flask_app = flask_app
        self._runners: dict[str, str] = {}
        if not self._add_programs():
            return
        # A subcommand may need what its group has prepared.
        if not any(entry_point.address for entry_point in self.entry_points) and project.import_where(
            self.subject,
            rf"(?s)\b{self.subject.module.__name__.rpartition('.')[2]}\b.*(add_command|add_typer)\(",
        ):
            self._add_programs()

    def _add_programs(self) -> bool:
        self.entry_points, self.others, self.lines = [], [], {}
        programs = {id(it): (home, name, it) for home, name, it in reversed(project.members(_is_program))}
        programs |= {
            id(it): (home, name, it)
            for home, name, it in project.members(_is_program)
            if home is self.subject.module
        }
        found = []
        for home, name, program in programs.values():
            try:
                chains = [it for it in _chains(_command(program)) if it[1][-1].callback]
            except Exception:  # typer refuses an app with no command
                continue
            if any(self.line_of(command.callback) for _, commands in chains for command in commands):
                found += [(home, name, program, words, commands) for words, commands in chains]
        taken = set()
        for home, name, program, words, commands in sorted(found, key=lambda it: -len(it[3])):
            if (key := tuple(project.functions_behind(commands[-1].callback))) not in taken:
                taken.add(key)
                self._add_entry_point(
                    project.named(self.subject, home.__name__, name, "program"), program, words, commands
                )
        return bool(self.entry_points)

    def _runner_for(self, program: Any) -> str:
        library = "typer" if project.is_a(program, "typer", "Typer") else "click"
        if library not in self._runners:
            name, app = self.fixtures.claim("runner", "cli_runner", f"{library}_runner"), self._flask_app
            made = (
                f"{app}.test_cli_runner()"
                if app
                else f"{project.named(self.subject, f'{library}.testing', 'CliRunner')}()"
            )
            lines = [*self.in_empty_folder(), f"return {made}"]
            self._runners[library] = self.define(name, f"{app}, monkeypatch, tmp_path".lstrip(", "), lines)
        return self._runners[library]

    def _add_entry_point(
        self, name: str, program: Any, words: tuple[str, ...], commands: tuple[Any, ...]
    ) -> None:
        entry_point = EntryPoint(
            commands[-1].callback, name, " ".join(words), client=self._runner_for(program)
        )
        entry_point.helpers = [it.callback for it in commands[:-1]]
        entry_point.helpers += [
            it.callback for command in commands for it in command.params if getattr(it, "callback", None)
        ]
        entry_point.pattern = self.pattern(f"{entry_point.client}.invoke({name}, ", entry_point)
        prompts = []
        for depth, command in enumerate(commands):
            for parameter in (it for it in command.params if it.name not in _BUILT_IN):
                entry_point.fields += (found := list(self._fields(entry_point, parameter, depth)))
                if getattr(parameter, "prompt", None):
                    answer = "y" if parameter.is_flag else found[0].values[0].strip("'")
                    prompts += [answer, answer] if parameter.confirmation_prompt else [answer]
        entry_point.fields += self.input_field(entry_point, prompts)
        self.add(entry_point)

    def _fields(self, entry_point: EntryPoint, parameter: Any, depth: int) -> Iterator[Field]:
        name, flag = parameter.name or "", max(parameter.opts, key=len)
        padding = " " * depth  # a group and its command may have options of one name
        if getattr(parameter, "is_flag", False) or getattr(parameter, "count", False):
            flag = (
                parameter.secondary_opts[0]
                if parameter.secondary_opts and parameter.default is True
                else flag
            )
            yield Field(flag + padding, f"flag {depth}", [""], False)
            return
        found = self._values(entry_point, parameter)
        is_elsewhere = is_absolute(parameter.default)
        if parameter.nargs > 1:
            found = [", ".join([it] * parameter.nargs) for it in found]
        elif parameter.nargs == -1 and len(found) > 1:
            found.insert(2, ", ".join(found[:2]))
        if parameter.param_type_name == "argument":
            yield Field(
                name + padding, f"argument {depth}", found, parameter.required or parameter.nargs == -1
            )
        else:
            yield Field(
                flag + padding,
                f"option {depth}",
                found,
                bool(parameter.required or parameter.prompt or is_elsewhere),
            )

    def _values(self, entry_point: EntryPoint, parameter: Any) -> list[str]:
        """Newer versions of typer keep an annotation where click has a type."""
        described = getattr(parameter, "type_descriptor", None)
        kind = described.parameter_info if described else parameter.type
        hint = _innermost(described.annotation) if described else None
        choices = list(hint) if isinstance(hint, enum.EnumMeta) else getattr(kind, "choices", None)
        if choices := choices or (
            typing.get_args(hint) if typing.get_origin(hint) is typing.Literal else None
        ):
            return [
                repr(str(it.value if described and isinstance(it, enum.Enum) else getattr(it, "name", it)))
                for it in choices
            ][:8]
        word = (getattr(hint, "__name__", "") if described else kind.name).lower().removesuffix(" range")
        if (word.startswith("file") and not hasattr(kind, "exists")) or (
            described and word.startswith("file")
        ):
            word = "output" if "w" in (getattr(kind, "mode", "") or "") or "write" in word else "file"
        elif (isinstance(hint, type) and issubclass(hint, PurePath)) or (
            not described and hasattr(kind, "dir_okay")
        ):
            word = _kind_of_path(kind)
        elif word in ("integer", "int", "float"):
            found = field_values.within(
                field_values.plain("", _KINDS[word]), getattr(kind, "min", None), getattr(kind, "max", None)
            )
            return [repr(str(it)) for it in found]
        else:
            word = _KINDS.get(word, "")
        return self.texts(entry_point, parameter.name or "", word)

    def step(self, entry_point: EntryPoint, given: dict[str, str]) -> str:
        typed = f", input={given['<input>']}" if "<input>" in given else ""
        return f"{entry_point.client}.invoke({entry_point.verb}, [{', '.join(self.words(entry_point, given))}]{typed})"

    def advice(self) -> str:
        return "".join(
            f"Run commands with `{name}.invoke`, which works in an empty folder. "
            for name in self._runners.values()
        )


def _innermost(hint: Any) -> Any:
    """The type of one word: `Path` for `Optional[list[Path]]`."""
    hint = next((it for it in options(hint) if it is not type(None)), hint)
    return _innermost(typing.get_args(hint)[0]) if typing.get_origin(hint) in (list, tuple) else hint


def _kind_of_path(path_type: Any) -> str:
    if path_type.writable and not path_type.exists:
        return "output"
    if not path_type.file_okay:
        return "folder"
    return "path" if path_type.dir_okay else "file"
