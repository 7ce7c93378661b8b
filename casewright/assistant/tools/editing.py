"""Tools that change a test file, or try a change to the source."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field, SkipValidation

from casewright import events
from casewright.assistant.consent import Consent
from casewright.assistant.copies import Copy
from casewright.assistant.editing import (
    Refused,
    Replacement,
    diff_of,
    edit,
    in_line_ends_of,
    relative,
    replaced,
    text_of,
)
from casewright.assistant.project import is_test_file, is_test_support
from casewright.assistant.running import targets_in
from casewright.assistant.tools.base import WorkInput, WorkTool, results_of
from casewright.assistant.work import Work
from casewright.errors import InputError
from casewright.results import Report
from casewright.tools.observation import Observation, refusing


class EditInput(WorkInput):
    path: str = Field(description="A test file, old or new")
    replace: list[Replacement] = Field(default=[], max_length=100)
    append: str = Field(default="", description="Code for its end, or the whole of a new file")


class FixInput(WorkInput):
    path: str = Field(description="A source file")
    replace: list[Replacement] = Field(min_length=1, max_length=100)
    tests: list[str] = Field(default=[], max_length=50, description="The tests to try it with; none for all")


class EditTestFile(WorkTool):
    name: str = "edit_test_file"
    description: str = (
        "Create or change a test file. Adding tests and following a rename are applied at once. "
        "Any other change to existing tests needs the user's yes."
    )
    args_schema: type[BaseModel] = EditInput
    consent: Annotated[Consent, SkipValidation] = Field(exclude=True, repr=False)

    @refusing
    def _run(
        self, path: str, replace: Sequence[Replacement] = (), append: str = "", work: Work | None = None
    ) -> Observation:
        file, work = relative(self.workspace, path), work or self.shared
        text = replaced(text_of(self.workspace, file), replace, file)
        if code := append.strip("\r\n"):
            gap = "\n\n" if code[0].isspace() else "\n\n\n"  # a method goes on with the last class
            text = text.rstrip() + in_line_ends_of(text, f"{gap if text.strip() else ''}{code}\n")
        try:
            diff = edit(self.workspace, work, file, text, self.consent)
        except Refused as refusal:
            work.refused[file] = refusal.diff
            raise
        work.refused.pop(file, None)
        report = Report(files=[str(self.workspace.locate(file))], repairs=[diff])
        return Observation.of(f"Saved {file}. It has not been run since.", report)


class TrySourceFix(WorkTool):
    name: str = "try_source_fix"
    description: str = (
        "Try a change to the source on a copy, run tests there, and propose the diff to the user. "
        "The real file stays as it is."
    )
    args_schema: type[BaseModel] = FixInput

    @refusing
    def _run(
        self,
        path: str,
        replace: Sequence[Replacement] = (),
        tests: Sequence[str] = (),
        work: Work | None = None,
    ) -> Observation:
        file, work = relative(self.workspace, path), work or self.shared
        if is_test_file(file) or is_test_support(file):
            raise InputError(f"{file} belongs to the tests.", "Give a source file.")
        before, targets = self.workspace.read(file), targets_in(self.workspace, tests)
        if (after := replaced(before, replace, file)) == before:
            raise InputError(f"That changes nothing in {file}.")
        events.emit(events.Step(f"Trying a change to {file} on a copy"))
        with Copy(self.workspace, {file: after}) as copy:
            tried = copy.pytest(targets, offline=True)
        said = (
            f"A change to {file}. On a copy with it, {', '.join(targets) or 'all tests'} gave: {tried.tally}."
        )
        work.fixes[file] = proposal = f"{said}\n{diff_of(file, before, after)}"
        text = f"Proposed, and not applied. On the copy: {results_of(tried)}"
        return Observation.of(text, Report(proposals=[proposal]))
