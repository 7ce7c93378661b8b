import json

import pytest
from jsonschema import Draft202012Validator
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

from casewright.agent.choices import Choice, choose, read_choice, schema_of
from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.prompts import render
from casewright.tools import execute_test_file
from casewright.tools.functions import as_tool
from tests.doubles import action


@tool
def notify(text: str) -> str:
    """Tell the team."""
    return "sent"


RUN = Choice(execute_test_file, {"filename": "test_a.py"})
CHOICES = [RUN, Choice(), Choice(notify)]
CALL = action("notify", text="hi")
NAMED = {"name": "notify", "arguments": '{"text": "hi"}'}


def read(reply):
    return read_choice(AIMessage(reply) if isinstance(reply, str) else reply, CHOICES)


@pytest.mark.parametrize(
    "reply",
    [
        CALL,
        f"Thought: I'll tell them.\nAction:\n```json\n{CALL}\n```\nDone!",
        f"<think>Perhaps {action('Final Answer')}</think>{CALL}",
        f"Perhaps {action('Final Answer')}</think>{CALL}",
        f"<tool_call>{json.dumps(NAMED)}</tool_call>",
        f"{action('write_file')} {CALL}",
        f"[{CALL}]",
        '{"action": "notify", "action_input": "hi", "confidence": NaN}',
        "{'tool': 'functions.notify', 'args': {'text': 'hi'},}",
        json.dumps({"functions": [NAMED]}),
        json.dumps({"tool_calls": [{"type": "function", "function": NAMED}]}),
        AIMessage("", tool_calls=[{"name": "notify", "args": {"text": "hi"}, "id": "1"}]),
        AIMessage("", additional_kwargs={"function_call": NAMED}),
        AIMessage([{"type": "text", "text": CALL}]),
    ],
)
def test_dialects(reply):
    assert read(reply) == Choice(notify, {"text": "hi"})


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "You should run pytest yourself. All 5 tests passed.",
        CALL[:-1],
        f"<think>{CALL}",
        action("write_file"),
        action("notify", text=3),
        '{"action": "notify", "action_input": [1]}',
        '{"action": {"action": null}}',
        AIMessage(CALL, response_metadata={"done_reason": "length"}),
    ],
)
def test_what_is_not_acted_on(reply):
    with pytest.raises(UnusableReply):
        read(reply)


def test_known_arguments_are_not_the_models_to_change():
    assert read(action("execute_test_file", filename="test_other.py")) == RUN


def test_the_schema_admits_only_legal_actions():
    valid = Draft202012Validator(schema_of(CHOICES)).is_valid
    assert valid({"action": "Final Answer"})
    assert valid(json.loads(CALL))
    assert not valid({"action": "notify"})
    assert not valid({"action": "write_file"})


def test_a_small_model_is_held_to_short_arguments(monkeypatch):
    def save(text: str, tags: list[str]) -> None:
        """Save a note."""

    calls = []

    def invoke(self, messages, **wishes):
        calls.append(wishes)
        return AIMessage('{"action": "save", "action_input": {"text": "a", "tags": []}}')

    monkeypatch.setattr(Model, "invoke", invoke)
    choose(Model("embedded:not/loaded"), render("correction", problem="Save it."), [Choice(as_tool(save))])
    asked = calls[0]["schema"]["properties"]["action_input"]["properties"]
    assert (asked["text"]["maxLength"], asked["tags"]["maxItems"], calls[0]["max_tokens"]) == (200, 10, 256)
