"""The one door to a model: loaded on first use, bounded, retried and counted."""

import base64
import threading
from functools import cache, cached_property
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig

from casewright.errors import InputError
from casewright.finish_reasons import Finish, finish_of
from casewright.models import cache as replies
from casewright.models.budget import MAX_REPLY_CHARACTERS, fit
from casewright.models.dialect import Dialect
from casewright.models.providers import ModelName, build_chat_model, endpoint
from casewright.models.session import Session
from casewright.redaction import Redactor
from casewright.settings import Settings

ModelLike = str | Settings | Runnable[Any, Any] | None


class Model(Runnable[LanguageModelInput, AIMessage]):
    def __init__(self, given: ModelLike = None) -> None:
        if not isinstance(given, str | Settings | Runnable | None):
            raise InputError(
                f"A {type(given).__name__} is not a model.", "Pass a name or a LangChain chat model."
            )
        self._given = given
        self._chat = given if isinstance(given, Runnable) else None
        self._settings = given if isinstance(given, Settings) else None
        self._session: Session | None = None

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

    @property
    def is_small(self) -> bool:
        """Whether it is asked only to choose among options, and never to write steps or checks."""
        return self._chat is None and ModelName.parse(self.settings).provider == "embedded"

    @property
    def prompt_room(self) -> int:
        """The tokens that a prompt may have."""
        return self._room_in(self._stated_context or self._known_context or self.settings.context_size)

    def _room_in(self, context: int) -> int:
        return context - min(self.settings.max_tokens, context // 2)

    @property
    def _stated_context(self) -> int | None:
        chosen = self.settings.context_size if "context_size" in self.settings.model_fields_set else None
        return getattr(self._chat, "num_ctx", None) or chosen

    @cached_property
    def _known_context(self) -> int | None:
        """LangChain keeps a profile of each hosted model. Ollama's context is the one that we ask for."""
        chat = self._chat
        if chat is None and ModelName.parse(self.settings).provider not in ("none", "embedded", "ollama"):
            chat = build_chat_model(self.settings, Dialect.of(self.settings))
        profile = getattr(chat, "profile", None) or {}
        return profile.get("max_input_tokens")

    def __str__(self) -> str:
        if isinstance(self._given, Runnable):
            return type(self._given).__name__
        url = endpoint(self.settings)
        return Redactor().hide(f"{ModelName.parse(self.settings)}{f' at {url}' if url else ''}")

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        """Takes `schema`, `tools`, `image` and `fresh`; and for the reply's size, `max_tokens`, `max_lines` or `long`."""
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
        reply = replies.recall(key, days) if key else None
        if reply is None:
            self._session = self._session or Session(str(self), self.settings, self._chat)
            with _slots(str(self), self.settings.concurrency):
                reply = self._session.ask(messages, config, kwargs)
            if key and finish_of(reply) is Finish.WHOLE and len(reply.text) <= MAX_REPLY_CHARACTERS:
                replies.store(key, reply, days)
        reply.response_metadata["cache_key"] = key
        return reply

    def reject(self, reply: AIMessage) -> None:
        """Say that a reply was of no use, so that it is not served again."""
        if key := reply.response_metadata.get("cache_key"):
            replies.forget(key)

    def _prepare(self, prompt: LanguageModelInput) -> list[BaseMessage]:
        if isinstance(prompt, PromptValue):
            prompt = prompt.to_messages()
        messages = [HumanMessage(prompt)] if isinstance(prompt, str) else convert_to_messages(prompt)
        redactor = Redactor(*(message.text for message in messages))
        hidden = [message.model_copy(update={"content": redactor.hide(message.text)}) for message in messages]
        return fit(hidden, self.prompt_room)


@cache
def _slots(model: str, count: int) -> threading.Semaphore:
    return threading.Semaphore(count)
