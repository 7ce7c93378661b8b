"""The loop that a large model drives. The executor calls `next_step`, runs the tool, and calls it again."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from langchain_core.messages import BaseMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel, Field, ValidationError

from casewright.assistant.editing import diff_of, text_of
from casewright.assistant.goal import Goal
from casewright.assistant.mentions import listing
from casewright.assistant.project import Project
from casewright.assistant.protocol import Call, Conversation, Schema
from casewright.assistant.verdict import Verdict, not_done
from casewright.assistant.work import Work
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_json
from casewright.prompts import render
from casewright.prompts import text_of as prompt_text
from casewright.reading.program_requests import Request
from casewright.redaction import hidden
from casewright.results import Report, StopReason, Usage
from casewright.tools.files import explain_arguments
from casewright.tools.workspace import Workspace

MAX_TURNS, MAX_CALLS, MAX_TOKENS, MAX_SECONDS = 50, 150, 1_000_000, 3_600
_WRITE = ("edit_test_file", "generate_tests")
_FAULTS = {"test": "the test", "code": "the code", "environment": "the environment"}
_REVIEW = {"type": "object", "properties": {"objection": {"type": "string"}}, "required": ["objection"]}


class Finish(BaseModel):
    """End the work, and answer the user."""

    answer: str = Field(max_length=20_000)
    done: bool = Field(description="Whether all that was asked for was carried out")
    at_fault: Literal["test", "code", "environment", "nothing"] = Field(
        default="nothing", description="For a test that fails or failed"
    )


class State(BaseModel):
    """All that is known about one request. The journal keeps it, so that a run can be resumed."""

    goal: Goal
    work: Work
    history: str = ""
    files: str = ""  # the listing that the model was given
    conversation: Conversation = Conversation()
    usage: Usage = Usage()
    was_sent_back: bool = False
    began: float = Field(default_factory=time.monotonic, exclude=True)


@dataclass(frozen=True)
class Loop:
    model: Model
    tools: Mapping[str, BaseTool]
    workspace: Workspace
    state: State

    def next_step(self) -> Call | Report:
        conversation = self.state.conversation
        while not (limit := self._limit()):
            if (call := conversation.waiting) is None:
                conversation.ask(self.model, self._opening(), self._offered())
            elif call.name != "finish":
                return call
            elif report := self._finish(call):
                return report
        return not_done(self._verdict().report(), *limit)

    def _limit(self) -> tuple[str, StopReason] | None:
        state, turns = self.state, self.state.conversation.turns
        if time.monotonic() - state.began > MAX_SECONDS:
            return (
                f"Stopped after {MAX_SECONDS // 60} minutes. Ask for less at a time.",
                StopReason.TIME_LIMIT,
            )
        if state.conversation.waiting:
            return None
        if len(turns) >= MAX_TURNS or sum(map(len, turns)) >= MAX_CALLS:
            return f"Stopped after {len(turns)} steps. Ask for less at a time.", StopReason.STEP_LIMIT
        if state.usage.input_tokens + state.usage.output_tokens > MAX_TOKENS:
            return f"Stopped after {MAX_TOKENS:,} tokens. Ask for less at a time.", StopReason.STEP_LIMIT
        if len(turns) >= 3 and turns[-1] == turns[-2] == turns[-3]:
            return "Stopped, since the model kept making the same calls.", StopReason.STEP_LIMIT
        return None

    def _opening(self) -> list[BaseMessage]:
        state, goal = self.state, self.state.goal
        if not state.files:
            state.files = listing(
                Project(self.workspace.root), Request(goal.request), self.model.prompt_room // 8
            )
        advice = dict(line.split(": ", 1) for line in prompt_text("agent_advice").splitlines())
        known = [f"The tests that it names: {', '.join(goal.tests)}"] if goal.tests else []
        known += goal.missing.values()
        if goal.to_verify:
            known.append(f'Code has already carried out "{goal.to_verify}":\n{state.work.remarks}')
        return render(
            "agent",
            advice="\n".join(text for job, text in advice.items() if job in goal.jobs),
            files=state.files,
            history=state.history,
            request=hidden(goal.request),
            known="".join(f"\n\n{it}" for it in known),
        ).to_messages()

    def _offered(self) -> list[Schema]:
        tools = [it for name, it in self.tools.items() if self.state.goal.may_edit or name not in _WRITE]
        finish = convert_to_openai_function(Finish) | {"name": "finish"}
        return [*map(convert_to_openai_function, tools), finish]

    def _verdict(self) -> Verdict:
        return Verdict(self.workspace, self.state.work, self.state.goal)

    def _finish(self, call: Call) -> Report | None:
        """The report, or None if the call has been answered and the model is to go on."""
        state = self.state
        try:
            said = Finish.model_validate({"done": True} | call.arguments)
        except ValidationError as error:
            call.seen = explain_arguments(error)
            return None
        if len(state.conversation.turns[-1]) > 1:
            call.seen = "Look at these results first, then call finish alone."
            return None
        verdict = self._verdict()
        report = verdict.report()
        lacks = [*verdict.lacks, *(f"Not so: {it.rule} ({it.evidence})." for it in verdict.broken)]
        if said.done and report.outcome == "passed" and (objection := self._review()):
            lacks.append(objection)
            not_done(report, objection)
        if said.done and lacks and not state.was_sent_back:
            state.was_sent_back = True
            call.seen = f"{' '.join(lacks)}\nGo on, or finish with done set to false."
            return None
        if not said.done and report.outcome in ("passed", "no_tests"):
            not_done(report, "The request was not carried out in full.")
        fault = (
            f"\nAt fault: {_FAULTS[said.at_fault]}."
            if said.at_fault in _FAULTS and report.outcome != "passed"
            else ""
        )
        report.answer = said.answer.strip() + fault
        return report

    def _review(self) -> str:
        """A second call, blind to the source and the results, reads the new tests against the user's sentence."""
        state, work = self.state, self.state.work
        if "describe" not in state.goal.jobs:
            return ""
        diffs = [diff_of(it, work.originals[it], text_of(self.workspace, it)) for it in work.by_model]
        values: dict[str, Any] = {"history": state.history, "request": state.goal.request}
        try:
            said = ask_json(self.model, render("agent_review", tests="\n".join(diffs), **values), _REVIEW)
        except UnusableReply as error:
            return f"The new tests could not be reviewed. {error}"
        objection = said["objection"].strip()
        return objection and f"A review found that the tests do not check what was asked: {objection}"
