"""What the command lines share: arguments as source, files to work on, and assertions on the outcome."""

from __future__ import annotations

import ast
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..literals import literal
from ..subject import source_of
from . import project, tables, values
from .doors import Door, Field, Framework, gist, messages_in
from .sqlite_files import is_database_file

if TYPE_CHECKING:
    from ..execution import Runner, Trial

_CONTENTS = {
    "txt": "first line\nsecond line\n",
    "json": '[{"id": 1, "name": "apple"}, {"id": 2, "name": "pear"}]',
    "csv": "id,name\n1,apple\n2,pear\n",
    "toml": 'name = "apple"\n',
    "yaml": "name: apple\n",
    "ini": "[main]\nname = apple\n",
    "md": "# Title\n\nSome text\n",
    "xml": "<items><item>apple</item></items>",
    "py": "print('hello')\n",
}
_READERS = {"json": r"json\.load", "csv": r"csv\.(Dict)?[rR]eader|read_csv", "toml": r"toml\w*\.load"}
_READERS |= {"yaml": r"yaml\.\w*load", "ini": "ConfigParser", "xml": "ElementTree|etree", "py": r"ast\.parse"}
_NAMES_A_FILE = re.compile(
    r"(?i)(^|[_-])(files?|file_?names?|paths?|src|source|input|infile|config|dir|directory|folder|root)$"
)
_NAMES_AN_OUTPUT = re.compile(
    r"(?i)(^|[_-])(out|output|outfile|dest|destination|target|dst|db|database)($|[_-])"
)
_FILE_NAME = re.compile(r"\.[a-z]\w{4,}|\.env|[\w-]+\.(txt|json|csv|toml|ya?ml|ini|cfg|md)")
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
FOLDER = "docs"
_MOST_FILES = 4


class Commands(Framework):
    result, outcome = "result", "exit_code"

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._files: dict[str, bytes] = {}
        self._before: dict[str, dict[str, tables.Rows]] = {}
        self._write = self._rows = ""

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

    def texts(self, door: Door, name: str, kind: str) -> list[str]:
        """Sources for a word on the command line. `kind` may also be "file", "folder", "path" or "output"."""
        if kind in ("", "string", "path", "file") and _NAMES_AN_OUTPUT.search(name):
            kind = "output"
        elif kind in ("", "string") and _NAMES_A_FILE.search(name):
            kind = "path"
        code = "".join(map(ast.unparse, project.trees_of(door.reach)))
        formats = [it for it, pattern in _READERS.items() if re.search(pattern, code)]
        files = [f"{'notes' if it == 'txt' else 'data'}.{it}" for it in (*formats, "txt")]
        if kind == "path":
            walks = re.search(r"dir|folder|root", name)
            found = [FOLDER, *files, "missing.txt"] if walks else [*files, FOLDER, "missing.txt"]
        elif kind in ("file", "folder", "output"):
            output = (
                "out"
                if re.search("dir|folder", name)
                else "test.db"
                if re.search("db|database", name)
                else "out.txt"
            )
            found = {"file": [*files, "missing.txt"], "folder": [FOLDER, "missing"], "output": [output]}[kind]
        elif re.search(r"pattern|glob|ignore|exclude|include", name):
            found = ["*.txt", "notes", "*"]
        elif re.search(r"(^|_)(ext|extension|suffix)(e?s)?$", name):
            found = [".txt", ".py", "txt"]
        else:
            found = [
                it
                for it in values.plain(name.removesuffix("s"), kind or "string")
                if not isinstance(it, (list, dict))
            ] or ["hello"]
        return [repr(str(it)) for it in found]

    def words(self, door: Door, given: dict[str, str]) -> list[str]:
        """The sources of the command line. A field's place is its kind, and how many subcommands precede it."""
        found, commands = [], door.address.split()
        for depth in range(len(commands) + 1):
            for kind in ("argument", "option", "flag"):
                for field in (it for it in door.fields if it.place == f"{kind} {depth}" and it.name in given):
                    flag = [] if kind == "argument" else [repr(field.name.strip())]
                    found += [*flag, *([] if kind == "flag" else [given[field.name]])]
            found += map(repr, commands[depth : depth + 1])
        return found

    def pattern(self, start: str, door: Door) -> str:
        return re.escape(start) + "".join(rf".*?{re.escape(repr(word))}" for word in door.address.split())

    def input_field(self, door: Door, prompts: list[str]) -> list[Field]:
        """Standard input: the answers to its prompts, or text that is piped in."""
        names = set(project.names_in(door.reach))
        found = [repr("".join(f"{it}\n" for it in prompts))] if prompts else []
        found += ["'y\\n'", "'n\\n'"] if "confirm" in names else []
        found += ["'hello\\nhello\\n'", "'1\\n1\\n'"] if "prompt" in names else []
        if names & {"stdin", "get_text_stream", "fileinput"}:
            kind = ast.literal_eval(self.texts(door, "file", "file")[0]).rpartition(".")[2]
            found += [repr(_CONTENTS[kind]), "'notes.txt'"]
        return [Field("<input>", "input", found, False)] if found else []

    def completed(self, steps: list[str]) -> list[str]:
        """Each file that a command names is written first."""
        if not self.door_of(steps[-1]):
            return steps
        text, made = "".join(it for it in steps if not it.startswith(f"{self._write}(")), []
        for name in dict.fromkeys(re.findall(rf"'((?:notes|data)\.\w+|{FOLDER})'", text)):
            path = f"{name}/notes.txt" if name == FOLDER else name
            if not any(it.startswith(f"{self._write}({path!r}") for it in steps) and (
                content := _CONTENTS.get(path.rpartition(".")[2])
            ):
                made.append(f"{self._write}({path!r}, {content!r})")
        return [*made, *steps]

    def alternatives(self, door: Door, before: list[str]) -> Iterator[list[str]]:
        named = [it for it in door.constants if isinstance(it, str) and _FILE_NAME.fullmatch(it)]
        marks = [
            it
            for it in door.constants
            if isinstance(it, str) and 0 < len(it) < 12 and not it.strip().isalnum()
        ]
        keys = [it for it in door.constants if isinstance(it, str) and it.isidentifier()][:8]
        more = [
            (name, content)
            for name in named
            for content in (_CONTENTS.get(name.rpartition(".")[2], "*.txt\n"), "{}")
        ]
        for index, step in enumerate(before):
            if not step.startswith(f"{self._write}("):
                continue
            name = ast.literal_eval(ast.parse(step).body[0].value.args[0])  # type: ignore[attr-defined]
            contents = ["", b"\xff\xfe", *(f"{it}\n" for it in marks[:8])]
            if name.endswith(".json"):
                record = ", ".join(f'"{key}": 1' for key in keys)
                contents[2:] = ['{"name": "apple"}', f"{{{record}}}", f"[{{{record}}}]"]
            elif name.endswith(".csv") and keys:
                contents[2:] = [f"{','.join(keys)}\n{','.join('1' for _ in keys)}\n"]
            yield from (
                [*before[:index], f"{self._write}({name!r}, {it!r})", *before[index + 1 :]] for it in contents
            )
            if name == f"{FOLDER}/notes.txt":
                inner = [*more, (".hidden", "hidden\n"), ("old/script.py", _CONTENTS["py"])]
                more = [*more, *((f"{FOLDER}/{it}", content) for it, content in inner)]
        written = "".join(before)
        yield from (
            [*before, f"{self._write}({name!r}, {it!r})"] for name, it in more if repr(name) not in written
        )

    def before_last_step(self, trial: Trial, scope: dict[str, Any]) -> None:
        if trial.door in self.lines:
            self._files = _files()
            self._before = {
                name: tables.Tables().snapshot(partial(_query, name))
                for name in self._files
                if self._is_database(name)
            }

    def _is_database(self, name: str) -> bool:
        return bool(self._rows) and is_database_file(name)

    def checks(self, trial: Trial, scope: dict[str, Any]) -> Iterator[str]:
        result = trial.value
        if isinstance(error := getattr(result, "exception", None), Exception):
            trial.unfit = f"it raises {type(error).__name__}: {error}"[:200]
            return
        yield f"assert result.exit_code == {literal(result.exit_code, self.subject)}"
        text, said = result.output, messages_in(result.output, trial.door)
        trial.deeds += [f"says {gist(it)}" for it in said[:1]]
        is_usage = re.match(r"(?i)\s*usage:", text)  # its wording and width are the library's
        steady = not is_usage and not any(tables.is_volatile(word, trial.steps) for word in text.split())
        if steady and (source := literal(text, self.subject)):
            yield f"assert result.output == {source}"
        else:
            lines = (
                []
                if is_usage
                else [
                    it for it in text.splitlines() if it.strip() and not tables.is_volatile(it, trial.steps)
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

    def _changed_files(self, trial: Trial) -> Iterator[str]:
        files = _files()
        for name in [it for it in self._files if it not in files][:_MOST_FILES]:
            trial.deeds.insert(0, "removes file")
            yield f"assert not Path({name!r}).exists()"
        for name in [it for it in files if files[it] != self._files.get(it)][:_MOST_FILES]:
            if self._is_database(name):
                query = partial(_query, name)
                for change in tables.changes(
                    self._before.get(name, {}), tables.Tables().snapshot(query), trial.steps
                ):
                    trial.deeds.insert(0, f"{change.verb} {change.table}")
                    yield from tables.in_sql(change, f"{self._rows}({name!r}, {{}})", query, self.subject)
                continue
            trial.deeds.insert(0, "writes file")
            source = None
            with suppress(UnicodeError):
                text = Path(name).read_text("utf-8")
                source = None if tables.is_volatile(text, trial.steps) else literal(text, self.subject)
            yield (
                f"assert Path({name!r}).read_text('utf-8') == {source}"
                if source
                else f"assert Path({name!r}).is_file()"
            )

    def title(self, trial: Trial) -> str:
        *before, last = trial.steps
        flags = [
            it.name.strip(" -") for it in trial.door.fields if not it.usual and repr(it.name.strip()) in last
        ]
        words = [f"with {' and '.join(flags[:3])}"] if flags else []
        words += ["on missing file"] if "'missing" in last else ["on folder"] if repr(FOLDER) in last else []
        written = [it for it in before if it.startswith(f"{self._write}(")]
        words += (
            ["with binary file"]
            if any(", b'" in it for it in written)
            else ["with empty file"]
            if any(it.endswith(", '')") for it in written)
            else []
        )
        words += [
            f"with {gist(Path(it.split(chr(39))[1]).name)}"
            for it in written
            if not re.search(r"(notes|data)\.\w+'", it)
        ][:1]
        words += ["from input"] if "input=" in last else []
        earlier = [door.name for it in before if (door := self.door_of(it))]
        words += ["twice" if last in before else f"after {earlier[-1]}"] if earlier else []
        outcome = (
            "fails"
            if trial.value.exit_code
            else (trial.deeds or ["prints output" if trial.value.output else "prints nothing"])[0]
        )
        return " ".join(
            [trial.door.address.split()[-1] if trial.door.address else trial.door.name, *words, outcome]
        )


def _files() -> dict[str, bytes]:
    paths = sorted(it for it in Path().rglob("*") if it.is_file())
    return {path.as_posix(): path.read_bytes() for path in paths[:200]}


def _query(file: str, sql: str) -> list[tuple[Any, ...]]:
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(sql).fetchall()
