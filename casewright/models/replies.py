"""Getting usable JSON out of what models really send."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import json_repair
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.prompt_values import PromptValue

from casewright.code import without_thinking
from casewright.errors import UnusableReply
from casewright.finish_reasons import Finish, finish_of
from casewright.models.budget import MAX_REPLY_CHARACTERS
from casewright.models.model import Model
from casewright.redaction import Redactor
from casewright.text import clip

T = TypeVar("T")
ATTEMPTS = 3
MAX_NESTING = 50
_MAX_MENDED_CHARACTERS = 10_000  # json_repair is not linear
# The model is told to be brief; the user is told which setting to change.
_AT_A_LIMIT = {
    Finish.TOKEN_LIMIT: "The reply was cut off at the token limit. Raise LLM_MAX_TOKENS.",
    Finish.CONTEXT_LIMIT: "The reply was cut off at the end of the model's context. Lower LLM_CONTEXT_SIZE.",
}
_OBJECT_START = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)""")
_STRING_OR_BRACKET = re.compile(
    r""""(?:[^"\\]|\\.)*+(?:"|\\?$)|(?<![\w\\])'(?:[^'\\\n]|\\.)*+'|[{}\[\]]""", re.S
)


def reply_text(reply: AIMessage) -> str:
    finish = finish_of(reply)
    if finish is Finish.FILTERED:
        raise UnusableReply("The reply was refused, or stopped by the provider's content filter.")
    if finish is Finish.INTERRUPTED:
        raise UnusableReply("The server cut off the reply before its end.")
    if finish is not Finish.WHOLE:
        raise UnusableReply("The reply was cut off.", "Answer more briefly.")
    if len(reply.text) > MAX_REPLY_CHARACTERS:
        raise UnusableReply("The reply was too long.", "Answer more briefly.")
    return without_thinking(reply.text)


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Every complete object in `text`. One that never closes is not completed by guessing."""
    position = 0
    while start := _OBJECT_START.search(text, position):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, start.start()):
            if token[0] in ("{", "["):
                depth += 1
            elif token[0] in ("}", "]"):
                depth -= 1
            if depth == 0 or depth > MAX_NESTING:
                break
        if depth:
            return
        position = token.end()
        if isinstance(value := _load(text[start.start() : position]), dict):
            yield value


def _load(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text, strict=False, parse_constant=lambda _: None)
    if len(text) <= _MAX_MENDED_CHARACTERS:
        with suppress(ValueError, RecursionError):
            return json_repair.loads(text)
    return None


def validate(value: Any, schema: dict[str, Any]) -> None:
    if error := best_match(Draft202012Validator(schema).iter_errors(value)):
        raise UnusableReply(f"At {error.json_path}: {clip(error.message, 300)}.")


def ask_until_usable(model: Model, prompt: PromptValue, read: Callable[[AIMessage], T], **call: Any) -> T:
    """Ask until `read` accepts a reply, telling the model what was wrong with the last one."""
    correction: list[BaseMessage] = []
    for _ in range(ATTEMPTS):
        reply = model.invoke([*prompt.to_messages(), *correction], **call)
        try:
            return read(_with_secrets(reply, prompt))
        except UnusableReply as error:
            model.reject(reply)
            problem = error
            said = clip(without_thinking(reply.text), 600).strip() or "(nothing)"
            correction += [AIMessage(said), HumanMessage(str(error))]
    last = _AT_A_LIMIT.get(finish_of(reply), problem)
    raise UnusableReply(f"The model gave no usable reply in {ATTEMPTS} attempts. Last: {last}")


def _with_secrets(reply: AIMessage, prompt: PromptValue) -> AIMessage:
    """The model saw placeholders, but a command or a check that it gives back must hold what the user wrote."""
    if "<secret-" not in reply.text + str(reply.tool_calls):
        return reply
    asked, said = prompt.to_string(), json.dumps(reply.tool_calls)
    restore = partial(Redactor(asked).restore, original=asked, in_json=True)
    return reply.model_copy(update={"content": restore(reply.text), "tool_calls": json.loads(restore(said))})


def json_reply(reply: AIMessage, schema: dict[str, Any]) -> dict[str, Any]:
    """The first object in the reply that fits the schema."""
    problem = UnusableReply("There was no complete JSON object.", f"Follow this schema: {json.dumps(schema)}")
    for value in [*(native["args"] for native in reply.tool_calls), *json_objects(reply_text(reply))]:
        try:
            validate(value, schema)
        except UnusableReply as error:
            problem = error
        else:
            return value
    raise problem


def ask_json(model: Model, prompt: PromptValue, schema: dict[str, Any], **call: Any) -> dict[str, Any]:
    return ask_until_usable(model, prompt, partial(json_reply, schema=schema), schema=schema, **call)
