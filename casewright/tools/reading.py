"""Tools that look at the files of the workspace."""

import fnmatch
import os
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

from pydantic import BaseModel, Field

from casewright.redaction import Redactor
from casewright.results import Report
from casewright.runner.project import is_source_folder
from casewright.text import clip, plural
from casewright.tools.files import WorkspaceTool
from casewright.tools.observation import Observation, refusing

MOST_LISTED = 200


class ReadInput(BaseModel):
    path: str = Field(description="A file inside the workspace")
    start: int = Field(default=1, ge=1, description="The first line to show")
    lines: int = Field(default=100, ge=1, le=1_000, description="How many lines to show")


class ListInput(BaseModel):
    folder: str = Field(default=".", description="A folder inside the workspace")
    pattern: str = Field(default="*", description="For file names, such as *.csv")


class ContainsInput(BaseModel):
    path: str = Field(description="A file inside the workspace")
    text: str = Field(min_length=1, description="What to look for")


class ReadFile(WorkspaceTool):
    name: str = "read_file"
    description: str = "Show some lines of a text file, and how many it has."
    args_schema: type[BaseModel] = ReadInput
    most_characters: int = 8_000

    @refusing
    def _run(self, path: str, start: int = 1, lines: int = 100) -> Observation:
        everything = self.workspace.read(path).splitlines()
        window = everything[start - 1 : start - 1 + lines]
        fitting = sum(size <= self.most_characters for size in accumulate(len(it) + 1 for it in window))
        window = window[: max(fitting, 1)]
        shown = clip("\n".join(window), self.most_characters)
        span = f"lines {start} to {start + len(window) - 1}" if window else f"nothing at line {start}"
        hidden = Redactor(shown, env=self.workspace.options.env).hide_assignments(shown)
        return Observation.of(f"{path}, {span} of {len(everything)}:\n{hidden}", Report())


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if is_source_folder(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


class ListFiles(WorkspaceTool):
    name: str = "list_files"
    description: str = "List the files in a folder and below it."
    args_schema: type[BaseModel] = ListInput

    @refusing
    def _run(self, folder: str = ".", pattern: str = "*") -> Observation:
        found = (
            path for path in files_in(self.workspace.folder(folder)) if fnmatch.fnmatch(path.name, pattern)
        )
        names = [path.relative_to(self.workspace.root).as_posix() for path in islice(found, MOST_LISTED + 1)]
        if len(names) > MOST_LISTED:
            names[-1] = "... and more; narrow the pattern"
        return Observation.of("\n".join(names) or "No file matches.", Report())


class CheckFileContains(WorkspaceTool):
    name: str = "check_file_contains"
    description: str = "Say whether a file holds a text, and on which line."
    args_schema: type[BaseModel] = ContainsInput

    @refusing
    def _run(self, path: str, text: str) -> Observation:
        content = self.workspace.read(path)
        if (at := content.find(text)) < 0:
            return Observation.of(
                f"No: it is not in the {plural(len(content.splitlines()), 'line')} of {path}.", Report()
            )
        line = content.count("\n", 0, at) + 1
        return Observation.of(f"Yes: line {line} of {path}.", Report())
