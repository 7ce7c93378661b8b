"""The agent's steps for a run-and-check instruction: one errand after another, each judged by its rules."""

import re
import threading
import time
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from langchain_core.tools import BaseTool

from casewright.agent.choices import Choice, choose
from casewright.agent.verify.cues import FILE
from casewright.agent.verify.diagnosis import diagnose
from casewright.agent.verify.plan import Errand, Plan, read_instruction
from casewright.agent.verify.rules import STREAMS, Evidence, check
from casewright.errors import UnusableReply
from casewright.history.recording import finish_part, finished_part
from casewright.models.model import Model
from casewright.prompts import render
from casewright.results import Report, StopReason
from casewright.runner.commands import Command
from casewright.text import clip
from casewright.tools import READY_MADE
from casewright.tools.reading import files_in
from casewright.tools.workspace import Workspace

MAX_VERIFYING_STEPS = 30
DELEGATE, MOST_CHILDREN = "delegate", 8
_STEPS_AN_ERRAND = 4
_GRACE_SECONDS = 2
BUILT_IN = {DELEGATE, *(tool.name for tool in READY_MADE)}
# The model gets a tool only where the errand speaks of such work, so that it cannot print what a rule looks for.
_OFFERED = {
    r"run|execute|launch|运行|执行|跑": ("run_python_script",),
    r"\b(?:compute|calculate|python)\b|计算": ("run_python_code",),
    r"\b(?:command|git)\b|命令": ("execute_shell_command",),
    r"\b(?:read|open|show|list|find|look)\b|读取|查看|列出|查找": (
        "list_files",
        "read_file",
        "check_file_contains",
    ),
    r"\b(?:start|stop|status)\b|启动|停止|状态": ("start_task", "get_process_status", "stop_task"),
    r"\b(?:delegate|split)\b|分派|委派|拆分": (DELEGATE,),
}
Call = tuple[str, dict[str, Any]]
Steps = Generator[Call, Any, Report]  # yields each call, is sent its observation


class Budget:
    """The steps left to an agent and its children together."""

    def __init__(self) -> None:
        self._left, self._lock = MAX_VERIFYING_STEPS, threading.Lock()

    def spend(self) -> bool:
        with self._lock:
            self._left -= 1
            return self._left >= 0


@dataclass
class Verifier:
    model: Model
    tools: Mapping[str, BaseTool]
    workspace: Workspace
    facts: str = ""
    is_child: bool = False  # its errand may have no rule of its own
    _tasks: list[Command] = field(default_factory=list)
    _history: list[tuple[Errand, Call, str]] = field(default_factory=list)

    def steps(self, instruction: str) -> Steps:
        plan = read_instruction(instruction, self.model)
        parts, since = (
            [Report(warnings=plan.remarks)],
            time.time() - 0.02,
        )  # files are stamped by a coarser clock
        try:
            if plan.side_by_side and 1 < len(plan.errands) <= MOST_CHILDREN and DELEGATE in self.tools:
                parts.append(
                    (
                        yield (
                            DELEGATE,
                            {"tasks": [it.instruction for it in plan.errands], "facts": self.facts},
                        )
                    ).report
                )
            else:
                for number, errand in enumerate(plan.errands):
                    # A task does not outlive its run, so a resumed run starts it again.
                    key = f"errand {number}: {errand.tool}"
                    if errand.tool == "start_task" or not (part := finished_part(key)):
                        part = finish_part(key, (yield from self._carry_out(errand, plan, since)))
                    parts.append(part)
                    if part.outcome in ("error", "timeout"):
                        break
        finally:
            for task in self._tasks:
                task.stop()
        return _verdict(Report.merge(parts), plan, self.is_child)

    def _carry_out(self, errand: Errand, plan: Plan, since: float) -> Steps:
        began, report, seen = time.monotonic(), Report(), None
        if errand.is_open:
            if (seen := (yield from self._improvise(errand, plan, report))) is None:
                return Report()  # nothing was done, so its rules would only blame the program
        elif errand.tool:
            seen = yield errand.tool, errand.arguments | self._limits(errand)
        made: Report = getattr(seen, "report", Report())
        if made.stop_reason is StopReason.BAD_INPUT:
            return Report.stopped(
                StopReason.NOT_UNDERSTOOD if errand.is_open else made.stop_reason, made.message
            )
        command: Command | None = getattr(seen, "command", None)
        if command and not command.ended.is_set():
            self._tasks.append(command)
        seconds = command.seconds if command else time.monotonic() - began if seen else None
        evidence = Evidence(
            self.workspace, since, command, made if errand.tool == "execute_test_file" else None, seconds
        )
        report.rules = [check(rule, evidence) for rule in errand.rules]
        broken = not all(result.holds for result in report.rules)
        report.outcome = "failed" if broken else "passed" if report.rules else "not_run"
        judges_ending = any(rule.kind in ("exit_code", "clean", "tests") for rule in errand.rules)
        ended_badly = (command and command.exit_code) or (evidence.tests and made.problems)
        if broken or (ended_badly and not judges_ending):
            report.notes += diagnose(evidence)
        if ended_badly and not judges_ending:
            report.warnings.append(
                f"{errand.text}: {command.ending if command else made.counts}, which no rule is about."
            )
        report.warnings += self._old_files(errand, since) if seen else []
        if command and command.limit and not any(rule.kind == "duration" for rule in errand.rules):
            stop = Report.stopped(command.limit, f"{command} was {command.ending}.")
            made = stop.model_copy(
                update={"outcome": "timeout" if command.limit is StopReason.TIME_LIMIT else "error"}
            )
        elif evidence.tests and made.stop_reason is StopReason.COMPLETED:
            made.outcome = "not_run"  # the rules decide: the tests may have been meant to fail
        return Report.merge([report, made])

    def _limits(self, errand: Errand) -> dict[str, Any]:
        if errand.tool == "start_task":
            awaited = (
                rule
                for rule in errand.rules
                if rule.kind == "contains" and rule.source in STREAMS and not rule.negated
            )
            return {"wait_for": next((str(rule.value) for rule in awaited), "")}
        longest = [rule.value for rule in errand.rules if rule.kind == "duration" and "<" in rule.sign]
        return (
            {"timeout": min(longest) + _GRACE_SECONDS}
            if longest and errand.tool != "execute_test_file"
            else {}
        )

    def _old_files(self, errand: Errand, since: float) -> list[str]:
        names = {
            rule.source for rule in errand.rules if rule.source not in STREAMS and rule.kind != "written"
        }
        old = (
            name
            for name in sorted(names)
            if (path := self.workspace.root / name).is_file() and path.stat().st_ctime < since
        )
        return [f"{name} is from before this run." for name in old]

    def _improvise(self, errand: Errand, plan: Plan, report: Report) -> Generator[Call, Any, Any]:
        """Let the model choose tools for an errand that names no program. Gives the last observation."""
        own = [name for name in self.tools if name not in BUILT_IN]
        offered = [
            name for cue, names in _OFFERED.items() if re.search(cue, errand.text, re.I) for name in names
        ]
        choices = [_offer(self.tools[name], errand) for name in own or offered if name in self.tools]
        seen = None
        done: list[Call] = []
        while choices and self.model.available and len(done) < _STEPS_AN_ERRAND:
            may_end = bool(done) and not str(seen).startswith("Error")
            try:
                choice = choose(self.model, self._prompt(errand, choices), choices + [Choice()] * may_end)
            except UnusableReply:
                break
            if choice.tool is None or (call := (choice.name, choice.arguments or {})) in done:
                break
            done.append(call)
            earlier, seen = seen, (yield call)
            self._history.append((errand, call, clip(str(seen), 600)))
            report.notes.append(
                f'For "{errand.text}", the model called {choice.name} {clip(str(call[1]), 200)}.'
            )
            failed = str(seen).startswith("Error")
            if failed and may_end:  # it was done already, and the model went too far
                return earlier
            if getattr(seen, "command", None):  # its rules are about this process, and no other
                break
            if (
                own
                and not failed
                and any(it.is_open for it in plan.errands[plan.errands.index(errand) + 1 :])
            ):
                break  # a small model would run ahead into the next errand, without its arguments
        plan.unread += [errand.text] * (not done)
        return seen

    def _prompt(self, errand: Errand, choices: list[Choice]) -> Any:
        root = self.workspace.root
        # A small model would copy the arguments of an earlier errand.
        history = (
            f"{name} {arguments} gave: {seen}" if of is errand else f"{name} gave: {seen}"
            for of, (name, arguments), seen in self._history[-4:]
        )
        return render(
            "errand",
            tools="\n".join(
                f"- {it.name}({', '.join(it.tool.args)}): {it.tool.description}" for it in choices if it.tool
            ),
            files=", ".join(path.relative_to(root).as_posix() for path in islice(files_in(root), 40)),
            facts="\n".join(filter(None, [self.facts, *history])) or "nothing",
            errand=errand.text,
        )


def _offer(tool: BaseTool, errand: Errand) -> Choice:
    """A tool that takes only a file gets the one that the errand names: a small model would alter the name."""
    files, parameters = re.findall(FILE, errand.text), list(tool.args)
    if len(files) == len(parameters) == 1 and re.search(r"(?:path|file|file_?name)$", parameters[0]):
        return Choice(tool, {parameters[0]: files[0]})
    return Choice(tool)


def _verdict(report: Report, plan: Plan, is_child: bool) -> Report:
    report.warnings += [f'No rule or action was made of "{clause}".' for clause in plan.unread]
    if report.outcome in ("passed", "not_run") and (plan.unread or not (is_child or report.rules)):
        cause = (
            "Part of the instruction was not understood"
            if plan.unread
            else "The instruction gives nothing to check"
        )
        report.outcome, report.stop_reason = "error", StopReason.NOT_UNDERSTOOD
        report.message = f'{cause}, so it cannot pass. Word it like: run check.py, confirm that it prints "ok" and exits 0.'
    return report
