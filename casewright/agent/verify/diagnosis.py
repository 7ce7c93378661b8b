"""Where to look when a run has failed."""

import re
from pathlib import Path

from casewright.agent.verify.rules import Evidence
from casewright.runner.project import is_source_folder

_FRAME = re.compile(r'^\s*File "(.+?)", line (\d+)(?:, in (\S+))?|^(\S+\.py):(\d+): in (\S+)', re.MULTILINE)
_FAILING_LINE = re.compile(r"\b(?:FAIL(?:ED)?|ERROR|FATAL|\w+(?:Error|Exception))\b|失败|错误|✗|❌")
_MOST_LINES = 5


def diagnose(evidence: Evidence) -> list[str]:
    command, tests = evidence.command, evidence.tests
    output = (
        command.hide(f"{command.stdout[-50_000:]}\n{command.stderr[-50_000:]}")
        if command
        else tests.pytest_output
        if tests
        else ""
    )
    folder, notes = command.cwd if command else evidence.workspace.root, []
    if command:
        failing = [
            line.strip()[:200]
            for line in output.splitlines()
            if _FAILING_LINE.search(line) and not line.startswith(" ")
        ]
        notes += [f"{command} printed: {line}" for line in failing[-_MOST_LINES:]]
        notes += [command.hint] * bool(command.hint)
    for report in re.split(r"^_{3,} .* _{3,}$", output, flags=re.MULTILINE)[-_MOST_LINES:]:
        frames = ((it[1] or it[4], it[2] or it[5], it[3] or it[6]) for it in _FRAME.finditer(report))
        own = [
            (place, line, name)
            for file, line, name in frames
            if (place := _in_project(folder / file, evidence.workspace.root))
        ]
        notes += [
            f"Likely place: {place}:{line}" + f", in {name}" * bool(name) for place, line, name in own[-1:]
        ]
    return list(dict.fromkeys(notes))


def _in_project(path: Path, root: Path) -> str:
    if not (path.suffix == ".py" and path.is_relative_to(root)):
        return ""
    relative = path.relative_to(root)
    return relative.as_posix() if all(is_source_folder(root / it) for it in relative.parents[:-1]) else ""
