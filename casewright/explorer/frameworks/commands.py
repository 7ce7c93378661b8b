"""What the command lines share: arguments as source, files to work on, and assertions on the outcome."""

from __future__ import annotations

import ast
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..guest import is_project_code
from ..literals import literal
from ..subject import source_of
from . import field_values, project, row_changes, sample_files
from .databases import Database
from .entry_points import EntryPoint, Field, Framework, gist, messages_in
from .sample_files import FOLDER
from .sqlite_files import is_database_file

if TYPE_CHECKING:
    from ..execution import Runner
    from ..trial import Trial

_NAMES_A_FILE = re.compile(
    r"(?i)(^|[_-])(files?|file_?names?|paths?|src|source|input|infile|config|dir|directory|folder|root)$"
)
_NAMES_AN_OUTPUT = re.compile(
    r"(?i)(^|[_-])(out|output|outfile|dest|destination|target|dst|db|database)($|[_-])"
)
_WRITE = """
def {write}(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
"""
_ROWS = """
def {rows}(file, sql):
    with {closing}(sqlite3.connect(file)) as connection:
        return connection.execute(sql).fetchall()
"""
_ON = {"'missing": "on missing file", repr(FOLDER): "on folder", "input=": "from input"}
_OF_THE_PROGRAM = re.compile(
    r"\.(py[cdi]?|so|zip|mo)$|\.(egg|dist)-info|__pycache__|templates|^/(dev|usr|etc)/"
)
_MOST_FILES = 4


class Commands(Framework):
    result = "result"

    def __init__(self, runner: Runner, database: Database | None) -> None:
        super().__init__(runner, database)
        self._files: dict[str, bytes] = {}
        self._before: dict[str, dict[str, row_changes.Rows]] = {}
        self._write = self._rows = ""

    def add(self, entry_point: EntryPoint) -> None:
        """What a command logs may be part of its output. As under pytest, the root logger has a handler."""
        if not logging.root.handlers:
            logging.root.addHandler(logging.NullHandler())
        logging.disable(logging.NOTSET)
        super().add(entry_point)

    def in_empty_folder(self) -> list[str]:
        """The first lines of the fixture that runs commands."""
        self._write = self._write or self.fixtures.define(
            _WRITE.format(write=self.fixtures.free_name("write", "write_file"))
        )
        text = "".join(map(source_of, project.modules()))
        if "sqlite" in text and not self._rows:
            self.subject.add_import("import sqlite3")
            names = {
                "rows": self.fixtures.free_name("rows", "rows_in"),
                "closing": project.named(self.subject, "contextlib", "closing"),
            }
            self._rows = self.fixtures.define(_ROWS.format(**names))
        lines = ['"""Runs commands in an empty folder."""', "monkeypatch.chdir(tmp_path)"]
        if re.search(r"home\(\)|expanduser|get_app_dir|user_\w+_(dir|path)", text):
            lines += [
                f"monkeypatch.setenv({name!r}, str(tmp_path))"
                for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
            ]
        home = Path.home()
        for module, name, path in project.members(
            lambda it: isinstance(it, (str, Path)) and str(it).startswith(f"{home}{os.sep}")
        ):
            if (
                name != "__file__"
                and not name.startswith("__")
                and not str(path).startswith(str(project.import_root(self.subject)))
            ):
                place = f"tmp_path / {Path(path).name!r}"
                lines.append(
                    f"monkeypatch.setattr('{module.__name__}.{name}', {f'str({place})' if isinstance(path, str) else place})"
                )
        return lines

    def texts(self, entry_point: EntryPoint, name: str, kind: str) -> list[str]:
        """Sources for a word on the command line. `kind` may also be "file", "folder", "path" or "output"."""
        if kind in ("", "string", "path", "file") and _NAMES_AN_OUTPUT.search(name):
            kind = "output"
        elif kind in ("", "string") and _NAMES_A_FILE.search(name):
            kind = "path"
        files = sample_files.names_for(entry_point)
        if kind == "path":
            walks = re.search(r"dir|folder|root", name)
            found = [FOLDER, *files, "missing.txt"] if walks else [*files, FOLDER, "missing.txt"]
        elif kind in ("file", "folder", "output"):
            output = _output_named(name)
            found = {"file": [*files, "missing.txt"], "folder": [FOLDER, "missing"], "output": [output]}[kind]
        elif re.search(r"pattern|glob|ignore|exclude|include", name):
            found = ["*.txt", "notes", "*"]
        elif re.search(r"(^|_)(ext|extension|suffix)(e?s)?$", name):
            found = [".txt", ".py", "txt"]
        else:
            found = [
                it
                for it in field_values.plain(name.removesuffix("s"), kind or "string")
                if not isinstance(it, (list, dict))
            ] or ["hello"]
        return [repr(str(it)) for it in found]

    def words(self, entry_point: EntryPoint, given: dict[str, str]) -> list[str]:
        """The sources of the command line. A field's place is its kind, and how many subcommands precede it."""
        found, commands = [], entry_point.address.split()
        for depth in range(len(commands) + 1):
            for kind in ("argument", "option", "flag"):
                for field in (
                    it for it in entry_point.fields if it.place == f"{kind} {depth}" and it.name in given
                ):
                    flag = [] if kind == "argument" else [repr(field.name.strip())]
                    found += [*flag, *([] if kind == "flag" else [given[field.name]])]
            found += map(repr, commands[depth : depth + 1])
        return found

    def pattern(self, start: str, entry_point: EntryPoint) -> str:
        return re.escape(start) + "".join(
            rf".*?{re.escape(repr(word))}" for word in entry_point.address.split()
        )

    def input_field(self, entry_point: EntryPoint, prompts: list[str]) -> list[Field]:
        """Standard input: the answers to its prompts, or text that is piped in."""
        names = set(project.names_in(entry_point.reach))
        found = [repr("".join(f"{it}\n" for it in prompts))] if prompts else []
        found += ["'y\\n'", "'n\\n'"] if "confirm" in names else []
        found += ["'hello\\nhello\\n'", "'1\\n1\\n'"] if "prompt" in names else []
        if names & {"stdin", "get_text_stream", "fileinput"}:
            found += [
                repr(sample_files.content(entry_point, sample_files.names_for(entry_point)[0])),
                "'notes.txt'",
            ]
        return [Field("<input>", "input", found, False)] if found else []

    def completed(self, steps: list[str]) -> list[str]:
        """Each file that a command names is written first, and no other sample."""
        if not (entry_point := self.entry_point_of(steps[-1])):
            return steps
        text, made = "".join(it for it in steps if not it.startswith(f"{self._write}(")), []
        unused = (
            it
            for it in sample_files.names_for(entry_point)
            if repr(it) not in text and it not in entry_point.constants
        )
        stale = tuple(f"{self._write}({name!r}" for name in unused)
        steps = [it for it in steps if not it.startswith(stale)]
        for name in dict.fromkeys(re.findall(rf"'((?:notes|data)\.\w+|{FOLDER})'", text)):
            path = f"{name}/notes.txt" if name == FOLDER else name
            if not any(it.startswith(f"{self._write}({path!r}") for it in steps) and (
                content := sample_files.content(entry_point, path)
            ):
                made.append(f"{self._write}({path!r}, {content!r})")
        needed = [self.database.trigger] if self.database and self.database.trigger not in steps else []
        return [*filter(None, needed), *made, *steps]

    def alternatives(self, entry_point: EntryPoint, before: list[str]) -> Iterator[list[str]]:
        yield from super().alternatives(entry_point, before)
        written = {}
        for index, step in enumerate(before):
            if step.startswith(f"{self._write}("):
                written[ast.literal_eval(step.removeprefix(self._write))[0]] = index
        for name, content in sample_files.companions(entry_point, list(written)):
            yield [*before, f"{self._write}({name!r}, {content!r})"]
        for name, index in written.items():
            for other in sample_files.other_contents(entry_point, name):
                yield [*before[:index], f"{self._write}({name!r}, {other!r})", *before[index + 1 :]]

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        if trial.entry_point in self.lines:
            self._files = _files()
            self._before = {
                name: row_changes.Tables().snapshot(partial(_query, name))
                for name in self._files
                if self._is_database(name)
            }

    def _is_database(self, name: str) -> bool:
        return bool(self._rows) and is_database_file(name)

    def succeeded(self, trial: Trial) -> bool:
        return not trial.value.exit_code

    def checks(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        result = trial.value
        if isinstance(error := getattr(result, "exception", None), Exception):
            trial.unfit = f"it raises {type(error).__name__}: {error}"[:200]
            return
        if theirs := next(filter(self._is_of_the_user, self.runner.guard.consulted[:]), None):
            trial.unfit = f"it works on your own {Path(theirs).name}, whatever folder it runs in"
            return
        yield f"assert result.exit_code == {literal(result.exit_code, self.subject)}"
        text, said = result.output, messages_in(result.output, trial.invoked)
        trial.deeds += [f"says {gist(it)}" for it in said[:1]]
        is_usage = re.match(r"(?i)\s*usage:", text)  # its wording and width are the library's
        steady = not is_usage and not any(row_changes.is_volatile(word, trial.steps) for word in text.split())
        if steady and (source := literal(text, self.subject)):
            yield f"assert result.output == {source}"
        else:
            lines = (
                []
                if is_usage
                else [
                    it
                    for it in text.splitlines()
                    if it.strip() and not row_changes.is_volatile(it, trial.steps)
                ]
            )
            shown = [*said[:2], *lines[:2], *lines[2:][-1:]] or re.findall(
                r"(?i)Missing \w+|Invalid value|required|invalid \w+", text
            )[:1]
            yield from (
                f"assert {it} in result.output"
                for line in dict.fromkeys(shown)
                if (it := literal(line[:100], self.subject))
            )
        yield from self._changed_files(trial)

    def _is_of_the_user(self, path: str) -> bool:
        """A file in the project or at home, as opposed to one that comes with the program."""
        root = project.import_root(self.subject)
        if not is_project_code(path) or Path(path).is_dir() or _OF_THE_PROGRAM.search(path):
            return False
        return not Path(path).is_relative_to(root / self.subject.package)

    def _changed_files(self, trial: Trial) -> Iterator[str]:
        files = _files()
        for name in [it for it in self._files if it not in files][:_MOST_FILES]:
            trial.deeds.insert(0, "removes file")
            yield f"assert not Path({name!r}).exists()"
        for name in [it for it in files if files[it] != self._files.get(it)][:_MOST_FILES]:
            if self._is_database(name):
                query = partial(_query, name)
                for change in row_changes.changes(
                    self._before.get(name, {}), row_changes.Tables().snapshot(query), trial.steps
                ):
                    trial.deeds.insert(0, f"{change.verb} {change.table}")
                    yield from row_changes.in_sql(
                        change, f"{self._rows}({name!r}, {{}})", query, self.subject
                    )
                continue
            trial.deeds.insert(0, "writes file")
            source = None
            with suppress(UnicodeError):
                text = Path(name).read_text("utf-8")
                source = None if row_changes.is_volatile(text, trial.steps) else literal(text, self.subject)
            yield (
                f"assert Path({name!r}).read_text('utf-8') == {source}"
                if source
                else f"assert Path({name!r}).is_file()"
            )

    def title(self, trial: Trial) -> str:
        entry_point, (*before, last) = trial.invoked, trial.steps
        flags = [
            it.name.strip(" -") for it in entry_point.fields if not it.usual and repr(it.name.strip()) in last
        ]
        words = [entry_point.address.split()[-1] if entry_point.address else entry_point.name]
        words += [f"with {' and '.join(flags[:2])}"] if flags else []
        words += [it for mark, it in _ON.items() if mark in last][:1]
        for step in (it for it in before if it.startswith(f"{self._write}(")):
            name, content = ast.literal_eval(step.removeprefix(self._write))
            if not re.search(r"(notes|data)\.\w+$", name):
                words.append(f"with {gist(Path(name).name)}")
            elif not content or isinstance(content, bytes):
                words.append("with binary file" if content else "with empty file")
        if earlier := [it.name for step in before if (it := self.entry_point_of(step))]:
            words.append("twice" if last in before else f"after {earlier[-1]}")
        if trial.value.exit_code:
            return " ".join([*words, "fails", *(f"and {it}" for it in trial.deeds[:1] if len(words) < 3)])
        return " ".join([*words, *trial.deeds[:1]] if trial.deeds else [*words, "succeeds"])


def is_absolute(default: Any) -> bool:
    """An option with such a default must be given, or the command would leave the test's folder."""
    return isinstance(default, (str, Path)) and len(str(default)) > 1 and Path(default).is_absolute()


def _files() -> dict[str, bytes]:
    paths = sorted(it for it in Path().rglob("*") if it.is_file())
    return {path.as_posix(): path.read_bytes() for path in paths[:200]}


def _query(file: str, sql: str) -> list[tuple[Any, ...]]:
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(sql).fetchall()


def _output_named(parameter: str) -> str:
    if re.search("dir|folder", parameter):
        return "out"
    return "test.db" if re.search("db|database", parameter) else "out.txt"
