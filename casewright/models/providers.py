"""From a model's name and settings to a LangChain chat model."""

import os
from dataclasses import dataclass
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from casewright.errors import InputError
from casewright.models.weights import DEFAULT_MODEL
from casewright.settings import Settings

_OPENAI_URL = "https://api.openai.com/v1"
_NO_KEY = "none"  # given no key at all, both clients take one from the environment


@dataclass(frozen=True)
class ModelName:
    provider: str
    name: str

    @classmethod
    def parse(cls, settings: Settings) -> Self:
        prefix, _, name = settings.model.strip().partition(":")
        provider = prefix.lower()
        if provider in ("none", "embedded"):
            return cls(provider, name or DEFAULT_MODEL)
        if provider in ("ollama", "openai") or (name and _is_langchain_provider(provider)):
            if not name:
                raise InputError(f"The model {settings.model!r} has no name.", f"Write {provider}:NAME.")
            return cls(provider, name)
        return cls("openai" if settings.base_url else "ollama", settings.model.strip())

    def __str__(self) -> str:
        return "none" if self.provider == "none" else f"{self.provider}:{self.name}"


def _is_langchain_provider(prefix: str) -> bool:
    from langchain.chat_models.base import _BUILTIN_PROVIDERS

    return prefix in _BUILTIN_PROVIDERS


def endpoint(settings: Settings) -> str | None:
    match ModelName.parse(settings).provider:
        case "ollama":
            return os.environ.get("OLLAMA_HOST") or settings.base_url or "http://127.0.0.1:11434"
        case "openai":
            return settings.base_url or (None if settings.api_key else _vendor_url()) or _OPENAI_URL
        case "embedded" | "none":
            return None
    return settings.base_url


def _vendor_url() -> str | None:
    return os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")


def build_chat_model(settings: Settings) -> BaseChatModel:
    model = ModelName.parse(settings)
    builders = {"embedded": _embedded, "ollama": _ollama, "openai": _openai}
    return builders.get(model.provider, _other)(model, settings)


def _embedded(model: ModelName, settings: Settings) -> BaseChatModel:
    from casewright.models.embedded import ChatEmbedded

    shared = {"temperature", "top_p", "repetition_penalty", "max_tokens", "timeout", "thinking"}
    return ChatEmbedded(model=model.name, **settings.model_dump(include=shared))


def _ollama(model: ModelName, settings: Settings) -> BaseChatModel:
    from langchain_ollama import ChatOllama

    url = endpoint(settings) or ""
    client: dict[str, Any] = {"timeout": settings.timeout}
    # OLLAMA_API_KEY belongs to OLLAMA_HOST, and LLM_API_KEY to LLM_BASE_URL.
    if url == settings.base_url and (settings.api_key or "OLLAMA_API_KEY" in os.environ):
        key = settings.api_key.get_secret_value() if settings.api_key else _NO_KEY
        client["headers"] = {"Authorization": f"Bearer {key}"}
    return ChatOllama(
        model=model.name,
        base_url=url.rstrip("/").removesuffix("/v1"),
        temperature=settings.temperature,
        top_p=settings.top_p,
        repeat_penalty=settings.repetition_penalty,
        num_ctx=settings.context_size,
        num_predict=settings.max_tokens,
        reasoning=settings.thinking,
        client_kwargs=client,
    )


def _openai(model: ModelName, settings: Settings) -> BaseChatModel:
    from langchain_openai import ChatOpenAI

    url = endpoint(settings) or ""
    official = url.rstrip("/") == _OPENAI_URL
    key: Any = settings.api_key
    if not key and url.rstrip("/") == (_vendor_url() or _OPENAI_URL).rstrip("/"):
        key = os.environ.get("OPENAI_API_KEY")
    if official and not key:
        raise InputError(f"{model} has neither a key nor a server.", "Set LLM_API_KEY, LLM_BASE_URL or both.")
    # Compatible servers know max_tokens, and many ignore the newer max_completion_tokens.
    extra = {"max_tokens": settings.max_tokens, "repetition_penalty": settings.repetition_penalty}
    return ChatOpenAI(
        model=model.name,
        base_url=url,
        api_key=key or SecretStr(_NO_KEY),
        temperature=settings.temperature,
        top_p=settings.top_p,
        max_completion_tokens=settings.max_tokens if official else None,
        extra_body=None if official else {name: value for name, value in extra.items() if value},
        timeout=settings.timeout,
        max_retries=0,
        use_responses_api=False,
    )


def _other(model: ModelName, settings: Settings) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    arguments = settings.model_dump(
        include={"temperature", "top_p", "max_tokens", "timeout"}, exclude_none=True
    )
    if settings.base_url:
        # Without our placeholder, the provider's own key would follow to this other server.
        arguments |= {"base_url": settings.base_url, "api_key": _NO_KEY}
    if settings.api_key:
        arguments["api_key"] = settings.api_key.get_secret_value()
    try:
        chat_model: BaseChatModel = init_chat_model(model.name, model_provider=model.provider, **arguments)
    except Exception as error:  # each provider has errors of its own
        raise InputError(f"Cannot set up {model}: {error}") from None
    return chat_model
