"""The one door to a model: loaded on first use, bounded, retried and counted."""

import base64
import threading
import time
from functools import cache
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.prompt_values import ChatPromptValue, PromptValue
from langchain_core.runnables import Runnable, RunnableConfig
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from casewright import events
from casewright.code import was_cut_off
from casewright.errors import CasewrightError, InputError, ModelError
from casewright.models import cache as replies
from casewright.models.budget import fit
from casewright.models.providers import ModelName, build_chat_model, endpoint
from casewright.redaction import Redactor
from casewright.results import Usage
from casewright.settings import Settings
from casewright.text import clip

ModelLike = str | Settings | Runnable[Any, Any] | None
_CONSTRAINABLE = {"ChatEmbedded", "ChatOllama", "BaseChatOpenAI"}
_LONGEST_WAIT_SECONDS = 60
_backoff = wait_exponential(multiplier=0.5, max=_LONGEST_WAIT_SECONDS) + wait_random(0, 0.5)


class Model(Runnable[LanguageModelInput, AIMessage]):
    def __init__(self, given: ModelLike = None) -> None:
        if not isinstance(given, str | Settings | Runnable | None):
            raise InputError(
                f"A {type(given).__name__} is not a model.", "Pass a name or a LangChain chat model."
            )
        self._given = given
        self._chat = given if isinstance(given, Runnable) else None
        self._settings = given if isinstance(given, Settings) else None
        self._takes_schema = True

    @classmethod
    def of(cls, given: ModelLike) -> "Model":
        return given if isinstance(given, Model) else cls(given)

    @property
    def settings(self) -> Settings:
        self._settings = self._settings or Settings(
            model=self._given if isinstance(self._given, str) else None
        )
        return self._settings

    @property
    def available(self) -> bool:
        return self._chat is not None or ModelName.parse(self.settings).provider != "none"

    def __str__(self) -> str:
        if isinstance(self._given, Runnable):
            return type(self._given).__name__
        url = endpoint(self.settings)
        return Redactor().hide(f"{ModelName.parse(self.settings)}{f' at {url}' if url else ''}")

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        """Takes `schema` to constrain the reply, `max_tokens` or `max_lines` to keep it brief, `image` and `fresh`."""
        if not self.available:
            raise InputError("This needs a model, but the model is 'none'.", "Choose one with --model.")
        messages = self._prepare(input)
        if image := kwargs.get("image"):
            url = f"data:image/png;base64,{base64.b64encode(image).decode()}"
            messages[-1].content = [
                {"type": "text", "text": messages[-1].text},
                {"type": "image_url", "image_url": {"url": url}},
            ]
        # Of a chat model object, there is no telling what else shapes its replies.
        days = 0 if isinstance(self._given, Runnable) or kwargs.get("fresh") else self.settings.cache_days
        key = replies.key_for(str(self), self.settings, kwargs, messages) if days else ""
        if not (reply := key and replies.recall(key, days)):
            reply = self._call(messages, config, kwargs)
            if key and not was_cut_off(reply):
                replies.store(key, reply, days)
        reply.response_metadata["cache_key"] = key
        return reply

    def reject(self, reply: AIMessage) -> None:
        """Say that a reply was of no use, so that it is not served again."""
        if key := reply.response_metadata.get("cache_key"):
            replies.forget(key)

    def _call(
        self, messages: list[BaseMessage], config: RunnableConfig | None, kwargs: dict[str, Any]
    ) -> AIMessage:
        self._chat = self._chat or build_chat_model(self.settings)
        retrying = Retrying(
            retry=retry_if_exception(_is_transient),
            stop=stop_after_attempt(self.settings.retries + 1),
            wait=_wait,
            before_sleep=lambda _: events.emit(events.Step(f"{self} did not answer; trying again")),
            reraise=True,
        )
        started = time.monotonic()
        try:
            with _slots(str(self), self.settings.concurrency):
                reply: AIMessage = retrying(self._send, self._chat, messages, config, kwargs)
        except CasewrightError:
            raise
        except Exception as error:  # each client library has a family of its own
            raise self._explain(error) from None
        tokens: Any = reply.usage_metadata or {}
        usage = Usage(
            model_calls=1,
            input_tokens=tokens.get("input_tokens", 0),
            output_tokens=tokens.get("output_tokens", 0),
        )
        events.emit(events.ModelCalled(usage, time.monotonic() - started))
        return reply

    def _prepare(self, prompt: LanguageModelInput) -> list[BaseMessage]:
        if isinstance(prompt, PromptValue):
            prompt = prompt.to_messages()
        messages = [HumanMessage(prompt)] if isinstance(prompt, str) else convert_to_messages(prompt)
        redactor = Redactor(*(message.text for message in messages))
        hidden = [message.model_copy(update={"content": redactor.hide(message.text)}) for message in messages]
        context = getattr(self._chat, "num_ctx", None) or self.settings.context_size
        return fit(hidden, context - min(self.settings.max_tokens, context // 2))

    def _send(
        self,
        chat: Runnable[Any, Any],
        messages: list[BaseMessage],
        config: RunnableConfig | None,
        call: dict[str, Any],
    ) -> AIMessage:
        kinds = {kind.__name__ for kind in type(getattr(chat, "bound", chat)).__mro__}
        arguments: dict[str, Any] = {}
        if call.get("schema") and self._takes_schema and kinds & _CONSTRAINABLE:
            described = {"name": "reply", "schema": call["schema"]}
            arguments["response_format"] = {"type": "json_schema", "json_schema": described}
        if call.get("max_tokens") and "ChatEmbedded" in kinds:
            arguments["max_tokens"] = min(call["max_tokens"], self.settings.max_tokens)
        if call.get("max_lines") and "ChatEmbedded" in kinds:
            arguments["max_lines"] = call["max_lines"]
        try:
            reply = chat.invoke(ChatPromptValue(messages=messages), config, **arguments)
        except Exception as error:
            if type(error).__name__ == "LengthFinishReasonError":
                return AIMessage("", response_metadata={"finish_reason": "length"})
            if "response_format" not in arguments or not _may_be_about_schema(error):
                raise
            reply = self._send(chat, messages, config, call | {"schema": None})
            self._takes_schema = False
        return reply if isinstance(reply, AIMessage) else AIMessage(str(getattr(reply, "content", reply)))

    def _explain(self, error: Exception) -> ModelError:
        status = getattr(error, "status_code", None)
        if _is_timeout(error):
            return ModelError(f"{self} took over {self.settings.timeout:g} s.", "Raise LLM_TIMEOUT.")
        if status in (401, 403):
            remedy = "Set LLM_API_KEY in the same place as LLM_BASE_URL."
        elif status == 404:
            remedy = (
                "Check the name (with Ollama: ollama pull NAME), and whether LLM_BASE_URL should end in /v1."
            )
        elif status == 429:
            remedy = "Try later, raise LLM_RETRIES or lower LLM_CONCURRENCY."
        else:
            remedy = (
                "Check that its server is running and that LLM_BASE_URL is right; casewright doctor helps."
            )
        cause = clip(Redactor().hide(_reason(error)), 400).rstrip(".")
        return ModelError(f"{self} failed: {cause}.", remedy)


@cache
def _slots(model: str, count: int) -> threading.Semaphore:
    return threading.Semaphore(count)


def _reason(error: Exception) -> str:
    # The OpenAI client may give only the status as its message, with the server's words in `body`.
    text, body = str(error) or type(error).__name__, str(getattr(error, "body", None) or "")
    return text if body in text else f"{text} - {body}"


def _is_timeout(error: BaseException) -> bool:
    return "Timeout" in type(error).__name__


def _is_transient(error: BaseException) -> bool:
    status = getattr(error, "status_code", None) or 0
    dropped = isinstance(error, ConnectionError) or any(
        word in type(error).__name__ for word in ("Connect", "ReadError", "RemoteProtocol")
    )
    return status == 429 or status >= 500 or (dropped and not _is_timeout(error))


def _may_be_about_schema(error: Exception) -> bool:
    named = any(word in _reason(error).lower() for word in ("schema", "response_format", "grammar"))
    return named or getattr(error, "status_code", None) in (400, 422, 501)


def _wait(state: RetryCallState) -> float:
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    asked = str(getattr(response, "headers", {}).get("retry-after", ""))
    return min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else _backoff(state)
