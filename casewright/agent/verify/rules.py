"""Rules, and checking them. Only what a process really did, or a file really holds, has a say."""

import json
import operator
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import regex

from casewright.errors import InputError
from casewright.redaction import Redactor
from casewright.results import Report, RuleResult
from casewright.runner.commands import Command
from casewright.text import clip, plural
from casewright.tools.workspace import Workspace

Kind = Literal[
    "exit_code", "duration", "tests", "running", "exists", "written", "clean",
    "contains", "regex", "equals", "starts", "ends", "first_line", "last_line", "lines", "empty", "json",
]  # fmt: skip
STREAMS = ("output", "stdout", "stderr")
_SIGNS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_REGEX_SECONDS = 5
_ERROR = re.compile(r"(?m)^Traceback \(|^\W{0,3}(?:\w*Error|ERROR|FATAL|error|错误)\b[\]:：]")
_WORDING = {
    "contains": "contains {value!r}",
    "regex": "matches the regular expression {value}",
    "equals": "is {value!r}",
    "starts": "starts with {value!r}",
    "ends": "ends with {value!r}",
    "first_line": "has the first line {value!r}",
    "last_line": "has the last line {value!r}",
    "lines": "has a number of lines {sign} {value}",
    "empty": "is empty",
    "json": "has JSON with {field} {sign} {value!r}",
    "exists": "exists",
    "written": "is written by the run",
}
_OF_THE_RUN = {
    "exit_code": "the exit code {sign} {value}",
    "duration": "the run takes {sign} {value:g} s",
    "running": "it is still running",
    "clean": "it ends with exit code 0 and reports no error",
    "tests": "the number of {field} tests {sign} {value}",
}


@dataclass(frozen=True)
class Rule:
    kind: Kind
    value: Any = None
    source: str = "output"  # one of STREAMS, or a file
    negated: bool = False
    sign: str = "=="
    field: str = ""

    def __str__(self) -> str:
        if self.kind == "tests" and not self.field:
            return "the tests fail" if self.negated else "the tests pass"
        if (self.kind, self.sign, self.value) == ("exit_code", ">=", -255):
            return "it ends by itself"
        wording = _OF_THE_RUN.get(self.kind) or f"{{source}} {_WORDING[self.kind]}"
        return "NOT: " * self.negated + wording.format(**vars(self))


@dataclass(frozen=True)
class Evidence:
    workspace: Workspace
    since: float
    command: Command | None = None
    tests: Report | None = None
    seconds: float | None = None


class _Missing(Exception):
    """There is nothing to check the rule against. That breaks it, also if it is negated."""


def check(rule: Rule, evidence: Evidence) -> RuleResult:
    try:
        true, seen = (
            _of_the_run(rule, evidence) if rule.kind in _OF_THE_RUN else _of_text_or_file(rule, evidence)
        )
        holds = true != rule.negated
    except (_Missing, InputError) as missing:
        holds, seen = False, str(missing)
    about = f"{evidence.command}: " if evidence.command and rule.source in STREAMS else ""
    redactor = Redactor(seen, env=evidence.workspace.options.env)
    if evidence.command:  # the excerpt may have lost the name that shows a value to be a secret
        redactor.hide_assignments(evidence.command.stdout[-100_000:] + evidence.command.stderr[-100_000:])
    shown = clip(redactor.hide_assignments(seen), 500)
    return RuleResult(rule=clip(about, 120) + redactor.hide(str(rule)), holds=holds, evidence=shown)


def _of_the_run(rule: Rule, evidence: Evidence) -> tuple[bool, str]:
    command, tests, compare = evidence.command, evidence.tests, _SIGNS[rule.sign]
    if rule.kind == "duration" and evidence.seconds is not None:
        if command and command.exit_code is None:
            raise _Missing(f"{command.ending}, without having finished")
        return compare(evidence.seconds, rule.value), f"it took {evidence.seconds:.2f} s"
    if tests:
        if tests.outcome not in ("passed", "failed") and not tests.problems:
            raise _Missing(f"pytest gave no verdict: {tests.outcome}")
        if rule.kind == "tests" and rule.field:
            return compare(getattr(tests.counts, rule.field), rule.value), str(tests.counts)
        status = 0 if tests.outcome == "passed" else 1
        return compare(status, rule.value) if rule.kind == "exit_code" else not status, str(tests.counts)
    if not command or rule.field:
        raise _Missing("pytest was not run" if rule.field else "nothing was run")
    if rule.kind == "running":
        return not command.ended.is_set(), command.ending
    if command.exit_code is None:
        raise _Missing(command.ending)
    if rule.kind == "exit_code":
        return compare(command.exit_code, rule.value), command.ending
    error = _ERROR.search(both := f"{command.stdout}\n{command.stderr}") if rule.kind == "clean" else None
    return not (command.exit_code or error), command.ending + (
        f"; {_line_at(both, error.start())}" if error else ""
    )


def _of_text_or_file(rule: Rule, evidence: Evidence) -> tuple[bool, str]:
    if rule.kind in ("exists", "written"):
        if not (path := evidence.workspace.locate(rule.source)).exists():
            return False, "there is no such file"
        is_old = rule.kind == "written" and path.stat().st_ctime < evidence.since
        return (
            not is_old,
            "it is there from before the run" if is_old else f"it has {plural(path.stat().st_size, 'byte')}",
        )
    text = _text(rule, evidence).replace("\r\n", "\n")
    true, seen = _of_text(rule, text)
    if not true and rule.source in ("output", "stdout") and evidence.command:
        with suppress(_Missing):
            on_stderr = _of_text(rule, evidence.command.stderr)[0]
            seen += "; it is on stderr" * (on_stderr and rule.kind not in ("empty", "lines"))
    return true, seen


def _text(rule: Rule, evidence: Evidence) -> str:
    if rule.source not in STREAMS:
        return evidence.workspace.read(rule.source)
    if evidence.tests and rule.source != "stderr":
        return evidence.tests.pytest_output
    if not (command := evidence.command):
        raise _Missing("nothing was run")
    # "The output" is stdout; but what must not be printed must not be on either stream.
    both = rule.source == "output" and rule.negated and rule.kind in ("contains", "regex")
    return (
        f"{command.stdout}\n{command.stderr}"
        if both
        else command.stderr
        if rule.source == "stderr"
        else command.stdout
    )


def _of_text(rule: Rule, text: str) -> tuple[bool, str]:
    lines, wanted = [line.strip() for line in text.splitlines() if line.strip()], str(rule.value)
    summary = f"it ends in {lines[-1][-200:]!r}" if lines else "it is empty"
    match rule.kind:
        case "contains" | "regex":
            # A number must stand alone: 15 is no 5.
            literal = (
                regex.escape(wanted)
                if isinstance(rule.value, str)
                else rf"(?<![\d.-]){regex.escape(wanted)}(?!\.?\d)"
            )
            try:
                found = regex.search(
                    wanted if rule.kind == "regex" else literal, text, regex.M, timeout=_REGEX_SECONDS
                )
            except (regex.error, TimeoutError) as error:
                raise _Missing(f"the regular expression cannot be used: {error}") from None
            return bool(found), _line_at(
                text, found.start()
            ) if found else f"not in its {plural(len(lines), 'line')}; {summary}"
        case "first_line" | "starts":
            first = lines[0] if lines else ""
            return first == wanted if rule.kind == "first_line" else text.lstrip().startswith(
                wanted
            ), f"it starts with {first[:200]!r}"
        case "last_line":
            return lines[-1:] == [wanted], summary
        case "ends":
            return text.rstrip().endswith(wanted), summary
        case "equals":
            return text.strip() == wanted, f"it is {text.strip()[:200]!r}"
        case "lines":
            return _SIGNS[rule.sign](len(lines), rule.value), f"it has {plural(len(lines), 'line')}"
        case "empty":
            return not lines, summary
    actual = _json_value(text, lines, rule.field)
    comparable = isinstance(actual, bool) == isinstance(rule.value, bool)
    with suppress(TypeError):
        return comparable and _SIGNS[rule.sign](
            actual, rule.value
        ), f"{rule.field} is {json.dumps(actual, ensure_ascii=False)}"
    raise _Missing(f"{rule.field} is {actual!r}, which is no number")


def _line_at(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    line = text[max(start, position - 100) : position + 200].partition("\n")[0]
    return f"line {text.count(chr(10), 0, position) + 1}: {line!r}"


def _json_value(text: str, lines: list[str], field: str) -> Any:
    """The least deeply nested value whose dotted path ends in `field`, in the whole text or its last line."""
    level: list[tuple[str, Any]] = []
    for candidate in (*lines[-1:], text):
        with suppress(ValueError, RecursionError):
            level = [("", json.loads(candidate))]
    if not level:
        raise _Missing("it is not JSON")
    path = "." + ".".join(re.findall(r"[^.\[\]$]+", field))
    while level:
        if found := [value for at, value in level if at.endswith(path) or path == "."]:
            if found.count(found[0]) < len(found):
                raise _Missing(f"{field} has several values; give its whole path")
            return found[0]
        level = [
            (f"{at}.{key}", child)
            for at, value in level
            if isinstance(value, dict | list)
            for key, child in (value.items() if isinstance(value, dict) else enumerate(value))
        ]
    raise _Missing(f"the JSON has no {field}")
