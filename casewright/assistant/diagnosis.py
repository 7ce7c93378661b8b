"""What code alone can say about a failure: where it was raised, and what that points to."""

import re

from casewright.assistant.copies import Copy
from casewright.assistant.project import Project
from casewright.assistant.renames import is_about_a_name
from casewright.results import Report, TestResult
from casewright.tools.workspace import Workspace

_MOST_EXPLAINED, _MOST_CHANGED = 5, 20
_FRAME = re.compile(r"^(\S+\.py):(\d+): in (\S+)\n\s+(.*)", re.MULTILINE)
_SURROUNDINGS = re.compile(r"ConnectionError|ConnectionRefused|PermissionError|URLError|gaierror|The sandbox")


def diagnose(workspace: Workspace, report: Report, targets: list[str]) -> list[str]:
    project = Project(workspace.root)
    passed_before = _passed_with_older_source(workspace, project, targets) if report.problems else {}
    sections = re.split(r"^_+ (.*?) _+$", report.pytest_output, flags=re.MULTILINE)
    lines = []
    for test in report.problems[:_MOST_EXPLAINED]:
        heading = test.id.partition("::")[2].replace("::", ".") or test.id
        output = next(
            (text for it, text in zip(sections[1::2], sections[2::2], strict=True) if it.endswith(heading)),
            "",
        )
        frames = [it for it in _FRAME.findall(output) if it[0] in project.files]
        error = test.message.partition("\n")[0][:300]
        place = " at {}:{}, `{}`".format(*frames[-1][:2], frames[-1][3].strip()[:200]) if frames else ""
        in_source = bool(frames) and frames[-1][0] in project.sources
        cause = _cause(test, output, project, passed_before.get(test.id, ""), in_source=in_source)
        lines.append(f"{test.id} fails with {error}{place}. {cause}")
    return lines


def _cause(test: TestResult, output: str, project: Project, passed_before: str, *, in_source: bool) -> str:
    module = re.search(r"No module named '([\w.]+)'", test.message)
    if module and not project.owns(module[1]):
        return (
            f"That points to the environment: {module[1]} is not installed, and is no module of the project."
        )
    reads_variable = test.exception == "KeyError" and "environ" in output
    if reads_variable or _SURROUNDINGS.search(f"{test.exception} {test.message}"):
        return "That points to the environment: a variable, a server or a permission is missing."
    if not in_source and (is_about_a_name(test.message) or test.exception == "NameError"):
        return "That points to the test: it uses a name that the source does not have."
    if passed_before:
        return f"That points to the code, unless its change was meant: the test passes with {passed_before}."
    if in_source:
        return "That points to the code, where the error was raised."
    return (
        "The result differs from what the test expects. Telling which of them is right takes a large model."
    )


def _passed_with_older_source(workspace: Workspace, project: Project, targets: list[str]) -> dict[str, str]:
    """The tests that pass on a copy with the latest change to the source undone."""
    for revision in ("HEAD", "HEAD~1"):
        names = project.git("diff", "--name-only", "--relative", revision, "--", "*.py") or ""
        changed = [it for it in names.splitlines() if it in project.sources][:_MOST_CHANGED]
        if older := {it: text for it in changed if (text := project.git("show", f"{revision}:./{it}"))}:
            with Copy(workspace, older) as copy:
                tests = copy.pytest(targets).tests
            return {it.id: f"{', '.join(older)} as of {revision}" for it in tests if it.outcome == "passed"}
    return {}
