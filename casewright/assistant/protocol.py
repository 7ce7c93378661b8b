"""Talking to a model about tools: by native tool calls, or else by the JSON of LangChain's structured chat."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompt_values import ChatPromptValue
from pydantic import BaseModel

from casewright.agent.choices import FINISH, calls_in
from casewright.errors import UnusableReply
from casewright.models.budget import estimate_tokens
from casewright.models.model import Model
from casewright.models.replies import ask_until_usable, json_objects
from casewright.models.session import NoToolCalls
from casewright.prompts import render
from casewright.text import clip

Schema = dict[str, Any]  # a function as OpenAI describes it
MOST_CALLS_A_TURN = 10
_MOST_TOKENS = 32_000  # of a prompt, however large the context: each step pays for all of it again
# The characters to which results are cut, the oldest first, until the prompt fits.
_CUTS = (25_000, 6_000, 2_000, 400, 80)


class Call(BaseModel):
    name: str
    arguments: dict[str, Any]
    seen: str | None = None  # its result, once it has one


class Conversation(BaseModel):
    turns: list[list[Call]] = []
    is_native: bool = True

    @property
    def waiting(self) -> Call | None:
        return next((call for turn in self.turns[-1:] for call in turn if call.seen is None), None)

    def ask(self, model: Model, opening: Sequence[BaseMessage], tools: Sequence[Schema]) -> None:
        """Add the model's next turn."""
        try:
            self.turns.append(self._next_calls(model, opening, tools))
        except (NoToolCalls, UnusableReply) as error:
            # Some servers take the tools without complaint, and never show them to the model.
            if not self.is_native or (self.turns and isinstance(error, UnusableReply)):
                raise
            self.is_native = False
            self.turns.append(self._next_calls(model, opening, tools))

    def _next_calls(
        self, model: Model, opening: Sequence[BaseMessage], tools: Sequence[Schema]
    ) -> list[Call]:
        read = partial(_calls, names=[it["name"] for it in tools])
        listed = "\n".join(json.dumps(it, ensure_ascii=False, separators=(",", ":")) for it in tools)
        prompt = self._fitted(opening, min(model.prompt_room, _MOST_TOKENS) - estimate_tokens(listed))
        if self.is_native:
            offered = [{"type": "function", "function": it} for it in tools]
            return ask_until_usable(model, ChatPromptValue(messages=prompt), read, tools=offered, long=True)
        protocol = render("agent_json", tools=listed).to_messages()[0].text
        prompt[0] = SystemMessage(f"{prompt[0].text}\n\n{protocol}")
        return ask_until_usable(model, ChatPromptValue(messages=prompt), read, long=True)

    def _fitted(self, opening: Sequence[BaseMessage], room: int) -> list[BaseMessage]:
        room -= sum(map(_tokens, opening))
        turns = [self._messages(number, _CUTS[0]) for number in range(len(self.turns))]
        older, last = range(len(turns) - 1), range(len(turns))[-1:]
        # The latest results are cut only when the older ones are short, and dropping turns comes last.
        steps = [(number, cut) for cut in _CUTS[1:] for number in older]
        steps += [(number, cut) for cut in _CUTS[1:3] for number in last]
        steps += [(number, 0) for number in older] + [(number, _CUTS[3]) for number in last]
        for number, cut in steps:
            if sum(_tokens(message) for turn in turns for message in turn) <= room:
                break
            turns[number] = self._messages(number, cut) if cut else []
        return [*opening, *(message for turn in turns for message in turn)]

    def _messages(self, number: int, cut: int) -> list[BaseMessage]:
        calls = [
            (it.name, _clipped(it.arguments, cut), clip(it.seen or "", cut)) for it in self.turns[number]
        ]
        if not self.is_native:
            said = (
                json.dumps({"action": name, "action_input": it}, ensure_ascii=False) for name, it, _ in calls
            )
            seen = (f"Observation from {name}:\n{text}" for name, _, text in calls)
            return [AIMessage("\n".join(said)), HumanMessage("\n\n".join(seen))]
        # Nine letters and digits, which is all that Mistral takes.
        ids = [f"call{number:03}{at:02}" for at in range(len(calls))]
        made = [{"id": id_, "name": name, "args": it} for id_, (name, it, _) in zip(ids, calls, strict=True)]
        results = (ToolMessage(text, tool_call_id=id_) for id_, (_, _, text) in zip(ids, calls, strict=True))
        return [AIMessage("", tool_calls=made), *results]


def _tokens(message: BaseMessage) -> int:
    calls = message.tool_calls if isinstance(message, AIMessage) else ""
    return estimate_tokens(message.text + json.dumps(calls, ensure_ascii=False))


def _clipped(value: Any, cut: int) -> Any:
    if isinstance(value, dict):
        return {name: _clipped(it, cut) for name, it in value.items()}
    if isinstance(value, list):
        return [_clipped(it, cut) for it in value]
    return clip(value, cut) if isinstance(value, str) else value


def _calls(reply: AIMessage, names: Sequence[str]) -> list[Call]:
    """Models answer in either form, whichever was asked for."""
    if reply.invalid_tool_calls:
        raise UnusableReply("The arguments of a call were not valid JSON.", "Make the calls again.")
    calls: list[Call] = []
    for said, arguments in calls_in(reply):
        name = "finish" if said == FINISH else said.removeprefix("functions.")
        if isinstance(arguments, str):
            arguments = next(json_objects(arguments), {"answer": arguments} if name == "finish" else {})
        if name not in names or not isinstance(arguments, dict):
            raise UnusableReply(f"{said[:60]!r} cannot be called so.", f"The tools are: {', '.join(names)}.")
        if (call := Call(name=name, arguments=arguments)) not in calls:
            calls.append(call)
    if not calls:
        raise UnusableReply("That called no tool.", "Call one, or call finish to give your answer.")
    return calls[:MOST_CALLS_A_TURN]
