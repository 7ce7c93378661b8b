"""Tools that look at the project, and run nothing of it."""

import fnmatch
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import regex
from pydantic import BaseModel, Field

from casewright.assistant.project import Project
from casewright.errors import InputError
from casewright.redaction import Redactor
from casewright.results import Report
from casewright.text import MEGABYTE, clip
from casewright.tools.files import WorkspaceTool
from casewright.tools.observation import Observation, refusing
from casewright.tools.reading import files_in

MOST_MATCHES, _MOST_SEARCHED = 60, 20_000
_DIFF_CHARACTERS = 8_000


class SearchInput(BaseModel):
    pattern: str = Field(min_length=1, max_length=500, description="A regular expression")
    files: str = Field(default="*.py", description="For paths, such as tests/*.py or *")


class ChangesInput(BaseModel):
    since: str = Field(default="HEAD", description="A git revision, such as HEAD~1")


class SearchProject(WorkspaceTool):
    name: str = "search_project"
    description: str = "Find the lines of the project that match a pattern."
    args_schema: type[BaseModel] = SearchInput

    @refusing
    def _run(self, pattern: str, files: str = "*.py") -> Observation:
        try:
            found = list(islice(self._matches(regex.compile(pattern), files), MOST_MATCHES + 1))
        except (regex.error, TimeoutError) as error:
            raise InputError(f"The pattern cannot be used: {error}.", "Give a simpler one.") from None
        if len(found) > MOST_MATCHES:
            found[-1] = "... and more; narrow the search"
        return Observation.of("\n".join(found) or "No line matches.", Report())

    def _matches(self, pattern: "regex.Pattern[str]", files: str) -> Iterator[str]:
        root = self.workspace.root
        for path in islice(files_in(root), _MOST_SEARCHED):
            name = path.relative_to(root).as_posix()
            if fnmatch.fnmatch(name, files) or fnmatch.fnmatch(path.name, files):
                text, redactor = _text_in(path), None
                for number, line in enumerate(text.splitlines(), 1):
                    if pattern.search(line[:2_000], timeout=1):
                        redactor = redactor or Redactor(text, env=self.workspace.options.env)
                        yield f"{name}:{number}: {redactor.hide_assignments(line[:2_000]).strip()[:200]}"


def _text_in(path: Path) -> str:
    try:
        is_plain = path.is_file() and not path.is_symlink() and path.stat().st_size < MEGABYTE
        data = path.read_bytes() if is_plain else b""
    except OSError:
        return ""
    return "" if b"\0" in data else data.decode("utf-8", "replace")


class ShowChanges(WorkspaceTool):
    name: str = "show_changes"
    description: str = "Show the latest commits, and how the Python files differ from a git revision."
    args_schema: type[BaseModel] = ChangesInput

    @refusing
    def _run(self, since: str = "HEAD") -> Observation:
        project = Project(self.workspace.root)
        options = ("--no-color", "--no-ext-diff", "--no-textconv", "--relative", "--end-of-options")
        if (diff := project.git("diff", *options, since, "--", "*.py")) is None:
            raise InputError(
                f"git cannot compare with {since!r}.", "There may be no repository or no such commit."
            )
        log = project.git("log", "-n", "5", "--format=- %s")
        new = (project.git("ls-files", "--others", "--exclude-standard", "--", "*.py") or "").splitlines()
        shown = clip(Redactor(diff).hide_assignments(clip(diff, MEGABYTE)), _DIFF_CHARACTERS)
        text = f"Commits, from HEAD back:\n{log}Untracked: {', '.join(new[:30]) or 'none'}\n"
        return Observation.of(text + (shown or f"No tracked Python file differs from {since}."), Report())
