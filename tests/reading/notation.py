"""Readings in the short notation of `released.jsonl`. Each gives None for words that are not wholly read."""

import json
import re
from pathlib import Path

from casewright.prose import NotUnderstood
from casewright.reading import programs, screen_results, screen_steps, supplied_code
from casewright.reading.steps import Check, Step, Unread
from tests.reading.references import script

RECORDED = [
    json.loads(line) for line in Path(__file__).with_name("released.jsonl").read_text("utf-8").splitlines()
]
# What the release called each observation. It knew no places but a row and a list.
_RELEASED_KINDS = {
    **dict.fromkeys(("list", "row", "cell", "beside", "header", "dialog_text"), "text"),
    "login_form": "login",
    "rows": "count",
}


def run(words):
    reading = supplied_code.read_instruction(words)
    if any(isinstance(it, Unread) for it in reading):
        return None
    operations = {step.operation for step in reading}
    return [
        f"write {supplied_code.named_file(words) or 'the file'}",
        *(["run"] if "run" in operations else []),
    ]


def ask(words):
    plan = programs.read_instruction(words)
    if plan.unread or any(task.is_open for task in plan.tasks):
        return None
    lines = ["side by side"] if any(task.beside_previous for task in plan.tasks) else []
    for task in plan.tasks:
        if step := task.step:
            ending = ["&"] if "background" in step.manner else []
            lines.append(
                " ".join([step.operation, step.object.name, *(it.value for it in step.values), *ending])
            )
        for check in task.checks:
            of = check.observation.of
            lines.append(
                check.predicate.replace("says(exception", "says(stderr")
                + (f" @{of.name}" if of.name else "")
                + (f" in {of.hints}" if of.hints else "")
            )
    return lines


def _step(step: Step):
    thing, value = step.object, step.value()
    parts = [
        step.operation,
        step.actor or thing.name,
        thing.row and f"@{thing.row}",
        thing.position is not None and f"#{thing.position}",
        value and f"={value}",
        "unique" in step.manner and "+new",
    ]
    return " ".join(filter(None, parts))


def _check(check: Check):
    kind, of, stated = check.observation.kind, check.observation.of, check.stated
    parts = [
        check.negated and "not",
        check.tentative and kind == "text" and "maybe",
        "own" if "made" in check.predicate and stated is None else _RELEASED_KINDS.get(kind, kind),
        f"={stated}" if kind == "rows" else stated or (kind != "list" and of.name),
        of.row and f"@{of.row}",
        kind == "list" and "in list",
    ]
    return " ".join(filter(None, parts))


def _on_a_screen(read):
    def notation(words):
        try:
            reading = read(words)
        except NotUnderstood:
            return None
        if any(isinstance(it, Unread) for it in reading):
            return None
        return [_step(it) if isinstance(it, Step) else _check(it) for it in reading]

    return notation


def on_a_screen(line):
    """A step or check without what today's reading keeps apart from the name: its role, area and place."""
    if re.fullmatch("(not )?summary|nothing", line):
        return ""  # neither was ever done or checked
    line = re.sub(r"^wait = “(.*)” is shown|^expect =should see “(.*)”", r"text \1\2", line)
    line = re.sub(r"^page (Site administration|Add \w+) 页面", r"text \1", line)
    line = re.sub(r" at the top right| (in|from) the (list|results)|右上角的|页面底部的| again$", "", line)
    line = re.sub(r" (field|box|button)$| ?(复选框|按钮|输入框)$|\b[Tt]he |(?<=maybe text )it |… ", "", line)
    line = re.sub(r"(@\S+) in list", r"\1", line)
    return " ".join(line.replace("open 新增", "open add ").split())


def api(case):
    """The lines of pytest that a case becomes, each stricter check under the name that the release gave it."""
    try:
        written = script(case["steps"], case["reference"], case["preconditions"])
    except NotUnderstood:
        return None
    if written.unread:
        return None
    lines, secrets = [], written.server.credentials.values
    for line in filter(None, written.lines):
        line = re.sub(r"^(assert (?:has|lacks)_\w+\(.*\)), \w+\.text$", r"\1", line).replace(
            "has_value(", "has_field("
        )
        line = re.sub(r"(not )?same_number\((.*), '(.*)'\)$", r"\2 \1in (\3, '\3')", line)
        line = re.sub(r"as_number\((.*)\) ", r"\1 ", line)
        line = line.replace("lacks_field(", "not has_field(").replace(", in_rows=True", "")
        line = re.sub(r"(response\w*\.ok) and not refused\(\w+\)", r"\1", line)
        line = re.sub(r"(?:holds|says)\(((?:readable|message)\(\w+\)), (.*)\)$", r"\2 in \1", line)
        line = re.sub(r"(status_code != \d+), .*", r"\1", line)
        line = line.replace("headers={'Content-Type': 'application/json'}, json=", "json=")
        if line.startswith("assert"):  # the release left an expected secret in the file
            line = re.sub(r"os.environ\['(\w+)'\]", lambda it: repr(secrets[it[1]]), line)
        lines.append(line)
    return lines


NOTATIONS = {
    "api": api,
    "run": run,
    "ask": ask,
    "precondition": _on_a_screen(screen_steps.read_precondition),
    "step": _on_a_screen(screen_steps.read_step),
    "result": _on_a_screen(screen_results.read_results),
}
