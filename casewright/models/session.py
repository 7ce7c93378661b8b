"""The calls to one model: retried while a fault may pass, and adapted to what its server accepts."""

import re
import time
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, merge_message_runs
from langchain_core.prompt_values import ChatPromptValue
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.retry import RunnableRetry
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt
from tenacity.wait import wait_exponential, wait_random

from casewright import events
from casewright.errors import CasewrightError
from casewright.models.dialect import Dialect, ran_out_while_thinking
from casewright.models.faults import Fault, Kind
from casewright.models.providers import build_chat_model, endpoint
from casewright.models.transport import proxy_for, within
from casewright.results import Usage
from casewright.settings import Settings

Chat = Runnable[Any, Any]
_CONSTRAINABLE = {"ChatEmbedded", "ChatOllama", "BaseChatOpenAI"}
_LONGEST_WAIT_SECONDS = 60
_backoff = wait_exponential(multiplier=0.5, max=_LONGEST_WAIT_SECONDS) + wait_random(0, 0.5)


class NoToolCalls(CasewrightError):
    """The model or its server does not take native tool calls."""


@dataclass
class _Call:
    """Has a dialect of its own, so that a guess which led nowhere does not outlive the call."""

    messages: list[BaseMessage]
    config: RunnableConfig | None
    wishes: dict[str, Any]
    dialect: Dialect


class Session:
    def __init__(self, name: str, settings: Settings, given: Chat | None) -> None:
        """`given` is the user's own chat model, which keeps its own parameters and limits."""
        self._name, self._settings, self._given = name, settings, given
        self._dialect = Dialect.of(settings)
        self._built: tuple[Dialect, Chat] | None = None
        self._noticed: set[str] = set()

    def ask(
        self, messages: list[BaseMessage], config: RunnableConfig | None, wishes: dict[str, Any]
    ) -> AIMessage:
        dialect = self._dialect.with_room_to_write() if wishes.get("long") else self._dialect
        call = _Call(messages, config, wishes, dialect)
        retries = 0 if _retries_by_itself(self._given) else self._settings.retries
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            stop=stop_after_attempt(retries + 1),
            wait=_wait,
            before_sleep=lambda _: events.emit(events.Step(f"{self._name} did not answer; trying again")),
            reraise=True,
        )
        try:
            reply: AIMessage = retrying(self._negotiate, call)
        except CasewrightError:
            raise
        except Exception as error:  # each client library has a family of its own
            url = None if self._given else endpoint(self._settings)
            proxied = bool(url and proxy_for(url))
            raise Fault.of(error).explain(self._name, self._settings.timeout, proxied) from None
        self._dialect = call.dialect
        for setting in call.dialect.given_up(self._settings):
            self._notice(f"{self._name} does not accept this {setting}, so its own default is used.")
        return reply

    def _negotiate(self, call: _Call) -> AIMessage:
        while True:
            chat = self._chat(call.dialect)
            arguments = _arguments(chat, call)
            if tools := call.wishes.get("tools"):
                chat = _with_tools(chat, tools)
            try:
                reply = self._send(chat, call, arguments)
            except CasewrightError:
                raise
            except Exception as error:
                fault = Fault.of(error)
                adapted = None if self._given else call.dialect.after_rejection(fault)
                if not adapted and "response_format" in arguments:
                    adapted = call.dialect.without_schema(fault)
                if not adapted and tools and _may_be_about_tools(fault):
                    raise NoToolCalls(f"{self._name} does not take tool calls.") from None
                if not adapted:
                    raise
            else:
                if self._given or not ran_out_while_thinking(reply):
                    return reply
                adapted = call.dialect.with_room_to_think()
                if not adapted:
                    limit = call.dialect.reply_limit
                    self._notice(f"{self._name} spent its {limit:,} tokens on thought. Raise LLM_MAX_TOKENS.")
                    return reply
                events.emit(
                    events.Step(f"{self._name} thinks first; allowing {adapted.reply_limit:,} tokens")
                )
            call.dialect = adapted

    def _chat(self, dialect: Dialect) -> Chat:
        if self._given:
            return self._given
        built = self._built
        if not built or built[0] != dialect:
            built = self._built = dialect, build_chat_model(self._settings, dialect)
        return built[1]

    def _send(self, chat: Chat, call: _Call, arguments: dict[str, Any]) -> AIMessage:
        messages = call.messages if call.dialect.takes_system_role else _without_system_role(call.messages)
        kinds, started = _kinds(chat), time.monotonic()

        def invoke() -> Any:
            return chat.invoke(ChatPromptValue(messages=messages), call.config, **arguments)

        try:
            # The embedded model keeps its own time, which leaves out downloading and loading.
            keeps_time = self._given or "ChatEmbedded" in kinds
            answer = invoke() if keeps_time else within(self._settings.timeout, invoke)
        except Exception as error:
            answer = _unfinished_reply(error)
            if answer is None:
                raise
        reply = (
            answer if isinstance(answer, AIMessage) else AIMessage(str(getattr(answer, "content", answer)))
        )
        if "ChatOllama" in kinds and not reply.response_metadata.get("done"):
            reply.response_metadata["done_reason"] = "incomplete"  # the stream ended without its last line
        tokens: Any = reply.usage_metadata or {}
        usage = Usage(
            model_calls=1,
            input_tokens=tokens.get("input_tokens", 0),
            output_tokens=tokens.get("output_tokens", 0),
        )
        events.emit(events.ModelCalled(usage, time.monotonic() - started))
        return reply

    def _notice(self, text: str) -> None:
        if text not in self._noticed:
            self._noticed.add(text)
            events.emit(events.Notice(text))


def _kinds(chat: Chat) -> set[str]:
    # By name, since importing a provider to compare types takes a second or two.
    return {kind.__name__ for kind in type(getattr(chat, "bound", chat)).__mro__}


def _with_tools(chat: Any, tools: list[dict[str, Any]]) -> Chat:
    try:
        bound: Chat = chat.bind_tools(tools)
    except (AttributeError, NotImplementedError):
        raise NoToolCalls(f"{type(chat).__name__} does not take tool calls.") from None
    return bound


def _may_be_about_tools(fault: Fault) -> bool:
    named = re.search(r"\btool|function.call", fault.complaint, re.IGNORECASE)
    return fault.kind is Kind.REJECTED or bool(
        named and fault.kind in (Kind.SERVER, Kind.NOT_FOUND, Kind.OTHER)
    )


def _arguments(chat: Chat, call: _Call) -> dict[str, Any]:
    kinds, dialect, wishes = _kinds(chat), call.dialect, call.wishes
    arguments: dict[str, Any] = {}
    if wishes.get("schema") and dialect.takes_schema and kinds & _CONSTRAINABLE:
        described = {"name": "reply", "schema": wishes["schema"]}
        arguments["response_format"] = {"type": "json_schema", "json_schema": described}
    if wishes.get("max_tokens") and "ChatEmbedded" in kinds and not dialect.thinking:
        arguments["max_tokens"] = min(wishes["max_tokens"], dialect.max_tokens) + dialect.extra_tokens
    if wishes.get("max_lines") and "ChatEmbedded" in kinds:
        arguments["max_lines"] = wishes["max_lines"]
    return arguments


def _without_system_role(messages: list[BaseMessage]) -> list[BaseMessage]:
    spoken = [HumanMessage(item.text) if isinstance(item, SystemMessage) else item for item in messages]
    merged: list[BaseMessage] = merge_message_runs(spoken, chunk_separator="\n\n")
    return merged


def _unfinished_reply(error: Exception) -> AIMessage | None:
    """Given a schema, the OpenAI client raises where it would otherwise return the unfinished reply."""
    from openai import ContentFilterFinishReasonError, LengthFinishReasonError

    if not isinstance(error, LengthFinishReasonError | ContentFilterFinishReasonError):
        return None
    if not error.completion:
        return AIMessage("", response_metadata={"finish_reason": "content_filter"})
    choice, usage = error.completion.choices[0], error.completion.usage
    reply = AIMessage(choice.message.content or "", response_metadata={"finish_reason": choice.finish_reason})
    reply.additional_kwargs["reasoning_content"] = getattr(choice.message, "reasoning_content", None)
    if usage:
        details = usage.completion_tokens_details
        reply.usage_metadata = {
            "input_tokens": usage.prompt_tokens or 0,
            "output_tokens": usage.completion_tokens or 0,
            "total_tokens": usage.total_tokens or 0,
            "output_token_details": {"reasoning": (details and details.reasoning_tokens) or 0},
        }
    return reply


def _retries_by_itself(chat: Chat | None) -> bool:
    # In ChatOpenAI, None stands for the client's default of two.
    return isinstance(chat, RunnableRetry) or getattr(chat, "max_retries", 0) != 0


def _may_pass(error: BaseException) -> bool:
    return (
        isinstance(error, Exception) and not isinstance(error, CasewrightError) and Fault.of(error).may_pass
    )


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = Fault.of(error).retry_after if error else None
    return _backoff(state) if asked is None else min(asked, _LONGEST_WAIT_SECONDS)
