"""The actions that are legal at one step, as a JSON schema, and reading a reply against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.prompt_values import PromptValue
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function

from casewright.errors import UnusableReply
from casewright.models.model import Model
from casewright.models.replies import ask_until_usable, json_objects, reply_text, validate

FINISH = "Final Answer"
_SMALL_REPLY_TOKENS = 256  # only the embedded model is held to this
_SMALL_LIMITS = {"string": {"maxLength": 200}, "array": {"maxItems": 10}}
_NAME_KEYS = ("action", "name", "tool", "tool_name", "function")
_ARGUMENT_KEYS = ("action_input", "arguments", "args", "parameters", "tool_input", "input")
_LIST_KEYS = ("functions", "tool_calls", "actions", "function", "function_call")


@dataclass(frozen=True)
class Choice:
    """A tool to call, or with no tool, the end. Arguments that code knows are never asked of the model."""

    tool: BaseTool | None = None
    arguments: dict[str, Any] | None = None
    # Said before the name: a small model can tell what the user wants, but always picks a tool by name.
    wish: str = ""

    @property
    def name(self) -> str:
        return self.tool.name if self.tool else FINISH

    @property
    def asked(self) -> dict[str, Any] | None:
        """The schema of the arguments that the model must supply."""
        if self.tool is None or self.arguments is not None:
            return None
        parameters: dict[str, Any] = convert_to_openai_function(self.tool)["parameters"]
        return parameters


def choose(model: Model, prompt: PromptValue, choices: Sequence[Choice]) -> Choice:
    schema = _bounded(schema_of(choices)) if model.is_small else schema_of(choices)
    return ask_until_usable(
        model,
        prompt,
        lambda reply: read_choice(reply, choices),
        schema=schema,
        max_tokens=_SMALL_REPLY_TOKENS,
    )


def _bounded(schema: Any) -> Any:
    """A small model may never end a text or a list that has no limit."""
    if isinstance(schema, list):
        return list(map(_bounded, schema))
    if not isinstance(schema, dict):
        return schema
    limit = {} if "enum" in schema else _SMALL_LIMITS.get(str(schema.get("type")), {})
    return limit | {name: _bounded(part) for name, part in schema.items()}


def schema_of(choices: Sequence[Choice]) -> dict[str, Any]:
    branches = [_branch(choice) for choice in choices]
    return branches[0] if len(branches) == 1 else {"type": "object", "anyOf": branches}


def _branch(choice: Choice) -> dict[str, Any]:
    properties: dict[str, Any] = {"wants": {"type": "string", "enum": [choice.wish]}} if choice.wish else {}
    properties["action"] = {"type": "string", "enum": [choice.name]}
    properties |= {"action_input": choice.asked} if choice.asked else {}
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def read_choice(reply: AIMessage, choices: Sequence[Choice]) -> Choice:
    """The first legal action in the reply, in whichever dialect it came."""
    legal = {_plain(choice.name): choice for choice in choices}
    remedy = f'Reply with one JSON object whose "action" is one of: {", ".join(c.name for c in choices)}.'
    problem = UnusableReply("It named no action.", remedy)
    for name, arguments in calls_in(reply):
        if (choice := legal.get(_plain(name))) is None:
            problem = UnusableReply(f"{name[:60]!r} is not possible now.", remedy)
            continue
        if choice.asked is None:
            return choice
        if isinstance(arguments, str):
            required = choice.asked.get("required", [])
            arguments = next(json_objects(arguments), {required[0]: arguments} if len(required) == 1 else {})
        validate(arguments, choice.asked)
        return Choice(choice.tool, arguments)
    raise problem


def _plain(name: str) -> str:
    return name.lower().removeprefix("functions.").replace("_", " ").strip()


def calls_in(reply: AIMessage) -> Iterator[tuple[str, Any]]:
    text = reply_text(reply)
    legacy = reply.additional_kwargs.get("function_call")
    for value in [*reply.tool_calls, legacy, *json_objects(text)]:
        yield from _named_calls(value)


def _named_calls(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _named_calls(item)
    elif isinstance(value, dict):
        if name := next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), None):
            yield name, next((value[key] for key in _ARGUMENT_KEYS if value.get(key) is not None), {})
        else:
            yield from _named_calls([value.get(key) for key in (*_LIST_KEYS, "action")])
