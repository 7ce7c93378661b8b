"""The one way in which the agent changes a file."""

import ast
import difflib
import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from casewright import events
from casewright.assistant.consent import Consent
from casewright.assistant.copies import Copy
from casewright.assistant.guard.edits import judge_edit
from casewright.assistant.guard.own_tests import lost_checks
from casewright.assistant.project import Project, is_test_file, is_test_support
from casewright.assistant.work import Work
from casewright.errors import InputError
from casewright.redaction import hidden
from casewright.runner.project import is_source_folder
from casewright.tools import ledger
from casewright.tools.workspace import Workspace

MOST_CHARACTERS = 200_000
_LINE = re.compile(r".*\n|.+")
_PLACEHOLDER = re.compile(r"<secret-\d+>")


class Replacement(BaseModel):
    old: str = Field(min_length=1, description="Exact text that occurs once")
    new: str
    everywhere: bool = Field(default=False, description="Replace every occurrence")


class Refused(InputError):
    """The change needs a yes that was not given."""

    diff = ""


def replaced(text: str, replacements: Sequence[Replacement], file: str) -> str:
    for it in replacements:
        old, new = (in_line_ends_of(text, part) for part in (it.old, it.new))
        if not (count := text.count(old)):
            raise InputError(f"{file} does not hold {it.old[:80]!r}.", "Copy the text exactly.")
        if count > 1 and not it.everywhere:
            raise InputError(
                f"{file} holds {it.old[:80]!r} {count} times.", "Give more of it, or set everywhere."
            )
        text = text.replace(old, new)
    return text


def in_line_ends_of(text: str, part: str) -> str:
    return re.sub(r"\r?\n", "\r\n", part) if "\r\n" in text else part


def diff_of(file: str, before: str, after: str) -> str:
    old = f"a/{file}" if before else "/dev/null"
    lines = difflib.unified_diff(_LINE.findall(before), _LINE.findall(after), old, f"b/{file}")
    whole = (it if it.endswith("\n") else f"{it}\n\\ No newline at end of file\n" for it in lines)
    return "".join(whole).removesuffix("\n")


def relative(workspace: Workspace, name: str) -> str:
    """Links are followed first, so a test's name cannot stand for a source file."""
    return workspace.locate(name).relative_to(workspace.root).as_posix()


def text_of(workspace: Workspace, file: str) -> str:
    return workspace.read(file) if workspace.locate(file).exists() else ""


def edit(workspace: Workspace, work: Work, file: str, after: str, consent: Consent) -> str:
    """Write the file if the change is harmless or the user agrees, and give the diff."""
    path = workspace.locate(file)
    _check_place(workspace, work, file)
    before = text_of(workspace, file)
    _check_text(file, before, after)
    # Another agent's work has no end at which its tests would become the user's, so they do so at once.
    protected = work.protected.setdefault(file, before) if work.goal else before
    project = Project(workspace.root)
    judged = judge_edit(protected, after, project, lambda: _failures(workspace, work, file, protected))
    objections = [*judged.objections, *lost_checks(work, file, after)]
    if judged.adds and not is_test_file(file):
        objections.append(
            f"What is added to {file} bears on other tests. Put it in the test file that needs it."
        )
    elif judged.adds and work.goal and "mend" in work.goal.jobs and work.originals.get(file, before):
        objections.append("While tests are being mended, new code goes in a new file.")
    diff = diff_of(file, before, after)
    if objections:
        reasons = " ".join(objections[:4])
        if not consent(hidden(f"This change to {file} needs your yes. {reasons}\n{diff}")):
            refusal = Refused(f"Not applied, since it needs the user's yes, which was not given. {reasons}")
            refusal.diff = f"A change to {file} that needs your yes. {reasons}\n{diff}"
            raise refusal
        work.remarks.notes.append(f"You agreed to a change in {file}. {reasons}")
        work.stated.pop(file, None)
    with ledger.reserved(path):
        if text_of(workspace, file) != before:
            raise InputError(f"{file} was changed by someone else meanwhile.", "Read it again.")
        work.changed(file, before)
        work.edited.append(file)
        if (judged.adds or objections) and is_test_file(file) and file not in work.by_model:
            work.by_model.append(file)
        workspace.replace(file, after)
    if protected and (objections or not judged.adds):
        work.protected[file] = after
    events.emit(events.Step(f"{'Edited' if before else 'Wrote'} {file}"))
    return diff


def _check_place(workspace: Workspace, work: Work, file: str) -> None:
    if work.goal and not work.goal.may_edit:
        raise InputError("The request asks for no change to any file.")
    path = workspace.locate(file)
    in_project = all(is_source_folder(it) for it in path.parents if workspace.root in it.parents)
    if not (in_project and (is_test_file(file) or (is_test_support(file) and path.is_file()))):
        raise InputError(
            f"{file} is not a test file, and only those may be written.",
            "Name a new one test_*.py. For a fault in the source, use try_source_fix.",
        )


def _check_text(file: str, before: str, after: str) -> None:
    if after == before:
        raise InputError(f"That changes nothing in {file}.")
    if len(after) > len(before) + MOST_CHARACTERS:
        raise InputError(f"That adds over {MOST_CHARACTERS:,} characters.", "Write less.")
    if set(_PLACEHOLDER.findall(after)) - set(_PLACEHOLDER.findall(before)):
        raise InputError(
            "<secret-N> stands for a hidden value, and cannot be written.", "Leave those lines alone."
        )
    # Under another encoding, Python would read other code than that which was vetted.
    if _encodings(after) - _encodings(before) - {"utf-8", "utf8"}:
        raise InputError("The file declares another encoding.", "Use UTF-8.")
    try:
        ast.parse(after.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{file} would not be valid Python: {error}.") from None


def _encodings(text: str) -> set[str]:
    return set(re.findall(r"#.*coding[:=]\s*([-\w.]+)", "\n".join(text.lower().split("\n")[:2])))


def _failures(workspace: Workspace, work: Work, file: str, text: str) -> str:
    """The errors of the file as the user had it. No code of the agent's takes part, so it cannot stage them."""
    folder = file.rpartition("/")[0]
    targets = [file] if is_test_file(file) else [folder] if folder else []
    with Copy(workspace, {file: text}) as copy:
        without = [it for it in work.by_model if it != file]
        report = copy.pytest(targets, offline=file in work.new_files, without=without)
    return "\n".join([report.message, *(test.message for test in report.problems)])
