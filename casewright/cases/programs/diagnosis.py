"""Where to look when a run has failed."""

import re
from pathlib import Path

from casewright.cases.programs.evidence import Evidence
from casewright.runner.project import is_source_folder

_FRAME = re.compile(r'^\s*File "(.+?)", line (\d+)(?:, in (\S+))?|^(\S+\.py):(\d+): in (\S+)', re.MULTILINE)
_FAILING_LINE = re.compile(r"\b(?:FAIL(?:ED)?|ERROR|FATAL|\w+(?:Error|Exception))\b|失败|错误|✗|❌")
_MOST_LINES = 5


def diagnose(evidence: Evidence) -> list[str]:
    root = evidence.workspace.root
    if evidence.tests:
        return _likely_places(evidence.tests.pytest_output, root, root)
    if not (command := evidence.command):
        return []
    output = command.hide(f"{command.stdout[-50_000:]}\n{command.stderr[-50_000:]}")
    failing = [
        line for line in output.splitlines() if _FAILING_LINE.search(line) and not line.startswith(" ")
    ]
    notes = [f"{command} printed: {line.strip()[:200]}" for line in failing[-_MOST_LINES:]]
    if command.hint:
        notes.append(command.hint)
    return list(dict.fromkeys(notes + _likely_places(output, command.cwd, root)))


def _likely_places(output: str, folder: Path, root: Path) -> list[str]:
    """For each failure in the output, its last frame that is in the project."""
    notes = []
    for failure in re.split(r"^_{3,} .* _{3,}$", output, flags=re.MULTILINE)[-_MOST_LINES:]:
        for frame in reversed(list(_FRAME.finditer(failure))):
            file, line, name = frame.group(1, 2, 3) if frame[1] else frame.group(4, 5, 6)
            if place := _in_project(folder / file, root):
                notes.append(f"Likely place: {place}:{line}" + (f", in {name}" if name else ""))
                break
    return list(dict.fromkeys(notes))


def _in_project(path: Path, root: Path) -> str:
    if not (path.suffix == ".py" and path.is_relative_to(root)):
        return ""
    relative = path.relative_to(root)
    return relative.as_posix() if all(is_source_folder(root / it) for it in relative.parents[:-1]) else ""
